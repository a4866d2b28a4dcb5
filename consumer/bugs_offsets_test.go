package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// leaveHole finishes n records of partition 0 but for one, and stops.
func (w *world) leaveHole(n int, hole int64) {
	w.Helper()
	m := w.start(consumer.Config{}, failsAt(hole))
	w.untilFinished(n - 1)
	w.must(m.stop())
	equal(w, "commit", w.progress().Offset, hole)
}

// https://github.com/confluentinc/parallel-consumer/pull/893
func TestBug05OffsetAndMetadataComeFromOneMoment(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		// Handlers end at the very instants of commits, and the ledger decodes each
		// commit against its offset.
		w.fill(1, 2000, ownKey)
		m := w.start(consumer.Config{CommitInterval: 10 * time.Millisecond, Concurrency: 64}, func(ctx context.Context, r *kgo.Record) error {
			return errors.Join(work(ctx, time.Duration(1+r.Offset%7)*10*time.Millisecond), failsAt(1500)(ctx, r))
		})
		w.untilFinished(1999)
		for range 10 {
			w.must(m.stop())
			p := w.progress()
			equal(w, "commit", fmt.Sprint(p.Offset, p.Done), "1500 [{1501 2000}]")
			m = w.start(consumer.Config{}, failsAt(1500))
			time.Sleep(time.Second)
		}
		w.must(m.stop())
		w.start(consumer.Config{}, takes(0))
		w.untilCaughtUp()
	})
}

// https://github.com/confluentinc/parallel-consumer/issues/409
func TestBug06StateIsDiscardedWhenOffsetsJump(t *testing.T) {
	t.Run("records deleted past a hole", func(t *testing.T) {
		inWorld(t, 1, func(w *world) {
			w.fill(1, 10, ownKey)
			w.leaveHole(10, 2)
			w.fill(1, 5, ownKey)
			w.excuse(2)
			w.must(w.cluster.DeleteRecords(topic, 0, 6))
			m := w.start(consumer.Config{}, takes(0))
			w.untilCaughtUp()
			equal(w, "expired", m.Stats().Expired, 4)
			w.wantLog(m, "from=2 to=6")
		})
	})
	t.Run("rewound with the old metadata", func(t *testing.T) {
		inWorld(t, 1, func(w *world) {
			w.fill(1, 10, ownKey)
			w.leaveHole(10, 2)
			w.setCommit(0, 0, w.commitOf(topic, 0).Metadata)
			w.allowRepeats()
			w.start(consumer.Config{}, takes(0))
			w.untilCaughtUp()
			equal(w, "repeats", w.repeatCount(), 9)
		})
	})
	t.Run("commit beyond the end", func(t *testing.T) {
		inWorld(t, 1, func(w *world) {
			w.fill(1, 10, ownKey)
			w.setCommit(0, 500, "")
			w.start(consumer.Config{}, takes(0))
			w.untilCaughtUp()
		})
	})
}

// https://github.com/confluentinc/parallel-consumer/pull/425
func TestBug07HoleThatWasCompactedAwayCloses(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.must(w.cluster.DeleteTopic(topic))
		w.createTopic(topic, 1, map[string]string{"cleanup.policy": "compact"})
		w.fill(1, 5, ownKey)
		w.leaveHole(5, 2)
		for _, key := range []string{"key-2", "last"} {
			w.produce(&kgo.Record{Topic: topic, Key: []byte(key)})
		}
		w.excuse(2)
		w.cluster.Compact()
		m := w.start(consumer.Config{}, failsAt(2))
		w.untilCaughtUp()
		equal(w, "failures", m.Stats().Failures, 0)
	})
}

// https://github.com/confluentinc/parallel-consumer/issues/329
func TestBug08CommitPassesTransactionMarkers(t *testing.T) {
	for _, lastCommits := range []bool{true, false} {
		inWorld(t, 1, func(w *world) {
			for _, commit := range []bool{true, false, true, lastCommits} {
				w.transact(commit, records(0, 3, ownKey)...)
			}
			m := w.start(consumer.Config{}, failsAt(2))
			time.Sleep(2 * time.Second)
			w.must(m.stop())
			w.start(consumer.Config{}, takes(0))
			w.untilCaughtUp()
			equal(w, "commit", w.progress().Offset, 16)
		})
	}
}

// https://github.com/confluentinc/parallel-consumer/issues/326
func TestBug09ForeignOrDamagedMetadataIsIgnored(t *testing.T) {
	claimsAll, _ := progress.Progress{Offset: 2, Done: []progress.Range{{From: 3, To: 10}}}.Encode(progress.DefaultLimit)
	junk := []string{
		"kgo-0b5c6f0e-5f5c-4f0e-9d5e-0123456789ab", // plain franz-go
		"AgAAAYvPoXlL", // Kafka Streams
		"bgAGAAE=",     // Parallel Consumer
		"\x00\xff", "foghorn:1:", claimsAll[:len(claimsAll)-1],
		strings.Replace(claimsAll, "AAAA", "AAAB", 1), strings.Replace(claimsAll, ":1:", ":2:", 1),
	}
	inWorld(t, int32(len(junk)), func(w *world) {
		w.fill(int32(len(junk)), 10, ownKey)
		w.excuse(0, 1)
		for p, metadata := range junk {
			w.setCommit(int32(p), 2, metadata)
		}
		m := w.start(consumer.Config{}, takes(0))
		w.untilCaughtUp()
		equal(w, "handled", m.Stats().Handled, int64(8*len(junk)))
		equal(w, "ignored", m.Stats().IgnoredMetadata, int64(len(junk)))
	})
}

func permutations(n int) [][]int {
	if n == 0 {
		return [][]int{nil}
	}
	var all [][]int
	for _, shorter := range permutations(n - 1) {
		for i := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), i, n-1))
		}
	}
	return all
}

// https://github.com/spring-projects/spring-kafka/issues/4258
func TestBug14SparseOffsetsFinishInEveryOrder(t *testing.T) {
	orders := permutations(4) // one for each partition
	inWorld(t, int32(len(orders)), func(w *world) {
		for i := range 4 { // at offsets 0, 2, 4 and 6, with a marker after each
			var rs []*kgo.Record
			for p := range orders {
				rs = append(rs, &kgo.Record{Topic: topic, Partition: int32(p), Key: []byte(ownKey(i))})
			}
			w.transact(true, rs...)
		}
		w.start(consumer.Config{Concurrency: 100}, func(ctx context.Context, r *kgo.Record) error {
			return work(ctx, time.Duration(1+orders[r.Partition][r.Offset/2])*time.Second)
		})
		w.untilCaughtUp()
		equal(w, "finished", w.finishedCount(), 4*len(orders))
	})
}

// https://github.com/spring-projects/spring-kafka/issues/2677
func TestBug16DeadLetterInTheMiddleLetsTheCommitPass(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.createTopic(deadLetters, 1, nil)
		w.fill(1, 9, keys(2))
		w.excuse(4)
		w.start(consumer.Config{DeadLetterTopic: deadLetters, MaxAttempts: 2}, failsAt(4))
		w.untilCaughtUp()
		equal(w, "dead letters", w.cluster.PartitionInfo(deadLetters, 0).HighWatermark, 1)
	})
}

// https://github.com/spring-projects/spring-kafka/issues/1994
func TestBug17DeadLettersDoNotGrow(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.createTopic(deadLetters, 1, map[string]string{"max.message.bytes": "20000"})
		m := w.start(consumer.Config{DeadLetterTopic: deadLetters, Client: []kgo.Opt{kgo.ProducerBatchCompression(kgo.NoCompression())}},
			func(context.Context, *kgo.Record) error {
				return consumer.Permanent(errors.New(strings.Repeat("very ", 10_000)))
			})
		var headers []kgo.RecordHeader
		for round := range int64(50) {
			w.produce(&kgo.Record{Topic: topic, Value: make([]byte, 19_000), Headers: headers})
			w.excuse(round)
			headers = w.readDeadLetter(round).Headers
			equal(w, "headers", len(headers), 10)
		}
		w.produce(&kgo.Record{Topic: topic, Value: make([]byte, 21_000)})
		time.Sleep(10 * time.Second)
		equal(w, "commit", w.progress().Offset, 50)
		equal(w, "too large", errors.Is(m.Stats().Partitions[0].Blocked[0].Err, kerr.MessageTooLarge), true)
	})
}

// https://github.com/twmb/franz-go/pull/1426
func TestBug20RecreatedTopicIsReadFromItsStart(t *testing.T) {
	for name, cfg := range map[string]consumer.Config{"while running": {}, "while full": {MaxRecords: 1}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 1, func(w *world) {
				w.fill(1, 10, ownKey)
				m := w.start(cfg, func(_ context.Context, r *kgo.Record) error {
					if r.Offset == 5 && string(r.Key) == "key-5" {
						return consumer.Permanent(errBroken)
					}
					return nil
				})
				time.Sleep(10 * time.Second)
				w.recreateTopic(topic, 1)
				w.fill(1, 20, keys(3))
				w.untilCaughtUp()
				w.wantLog(m, "deleted and created again")
				w.must(m.stop())
			})
		})
	}
	t.Run("while stopped", func(t *testing.T) {
		inWorld(t, 1, func(w *world) {
			w.fill(1, 10, ownKey)
			w.leaveHole(10, 5)
			old := w.commitOf(topic, 0)
			w.recreateTopic(topic, 1)
			w.fill(1, 20, ownKey)
			w.setCommit(0, old.Offset, old.Metadata) // as a commit by name that raced the deletion
			m := w.start(consumer.Config{}, takes(0))
			w.untilCaughtUp()
			equal(w, "handled", m.Stats().Handled, 20)
		})
	})
}
