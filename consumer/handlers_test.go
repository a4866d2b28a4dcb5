package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/twmb/franz-go/pkg/kgo"
)

const deadLetters = "orders-dlt"

// notes collects values from handlers.
type notes[T any] struct {
	mu     sync.Mutex
	values []T
}

func (n *notes[T]) add(v T) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.values = append(n.values, v)
}

func (n *notes[T]) all() []T {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.values)
}

func TestRetriesBackOffWithoutHoldingAWorker(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 10, keys(5))...)
		var attempts notes[string]
		began := time.Now()
		m := w.start(consumer.Config{
			Concurrency: 1, Backoff: func(n int) time.Duration { return time.Duration(n) * 10 * time.Second },
		}, func(ctx context.Context, r *kgo.Record) error {
			if r.Offset != 0 {
				return nil
			}
			attempts.add(fmt.Sprint(consumer.Attempt(ctx), " at ", time.Since(began).Round(time.Second)))
			if consumer.Attempt(ctx) < 3 {
				return errBroken
			}
			return nil
		})
		time.Sleep(5 * time.Second)
		equal(w, "finished meanwhile", w.finishedCount(), 8)
		p := m.Stats().Partitions[0]
		b := p.Blocked[0]
		equal(w, "blocked", fmt.Sprintln(b.Offset, string(b.Key), b.Reason, b.Behind, b.Failures, b.Err), fmt.Sprintln(0, "key-0", consumer.Retrying, 1, 1, errBroken))
		equal(w, "backlog", p.Backlog, 2)
		w.untilCaughtUp()
		equal(w, "attempts", fmt.Sprint(attempts.all()), "[1 at 0s 2 at 10s 3 at 30s]")
	})
}

func TestNothingIsDroppedByDefault(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 3, ownKey)...)
		m := w.start(consumer.Config{}, func(_ context.Context, r *kgo.Record) error {
			if r.Offset == 0 {
				return fmt.Errorf("wrapped: %w", consumer.Permanent(errBroken))
			}
			return consumer.Permanent(nil)
		})
		time.Sleep(time.Second) // the ledger knows nothing of groups, so keep their calls apart
		other := w.start(consumer.Config{Group: "other"}, func(context.Context, *kgo.Record) error { return errBroken })
		time.Sleep(3 * time.Minute)
		b := m.Stats().Partitions[0].Blocked
		equal(w, "blocked", fmt.Sprintln(len(b), b[0].Reason, b[0].Failures), fmt.Sprintln(1, consumer.FailedForGood, 1))
		equal(w, "commit", w.progress().Offset, 0)
		if s := other.Stats(); s.Records != 3 || s.Partitions[0].Blocked[0].Failures < 12 {
			w.Errorf("a record that keeps failing is no longer tried: %+v", s)
		}
	})
}

func TestEveryKindOfFailureEndsAsADeadLetter(t *testing.T) {
	isPanic := func(err error) bool {
		p, ok := errors.AsType[*consumer.PanicError](err)
		return ok && p.Value == "oops" && len(p.Stack) > 0
	}
	for name, c := range map[string]struct {
		fail     consumer.Handler
		attempts int32
		is       func(error) bool
	}{
		"error":     {failsAt(0), 3, func(err error) bool { return errors.Is(err, errBroken) }},
		"permanent": {func(context.Context, *kgo.Record) error { return consumer.Permanent(errBroken) }, 1, func(err error) bool { return errors.Is(err, errBroken) }},
		"panic":     {func(context.Context, *kgo.Record) error { panic("oops") }, 3, isPanic},
		"goexit":    {func(context.Context, *kgo.Record) error { runtime.Goexit(); return nil }, 3, func(err error) bool { return err != nil }},
		"timeout":   {takes(time.Hour), 3, func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 1, func(w *world) {
				w.produce(records(0, 2, keys(1))...)
				var attempts, letters atomic.Int32
				m := w.start(consumer.Config{
					Concurrency: 1, MaxAttempts: 3, HandlerTimeout: time.Second,
					DeadLetter: func(_ context.Context, _ *kgo.Record, err error) error {
						equal(w, fmt.Sprint("the cause ", err, " fits"), c.is(err), true)
						if letters.Add(1) == 1 {
							return errBroken
						}
						return nil
					},
				}, func(ctx context.Context, r *kgo.Record) error {
					if r.Offset > 0 {
						return nil
					}
					attempts.Add(1)
					return c.fail(ctx, r)
				})
				w.untilCaughtUp()
				equal(w, "attempts", attempts.Load(), c.attempts)
				equal(w, "calls for the dead letter", letters.Load(), 2)
				equal(w, "dead letters", m.Stats().DeadLetters, 1)
			})
		})
	}
}

func (w *world) readDeadLetter(offset int64) *kgo.Record {
	w.Helper()
	reader := w.newClient(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{deadLetters: {0: kgo.NewOffset().At(offset)}}))
	defer reader.Close()
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	defer cancel()
	fetches := reader.PollRecords(ctx, 1)
	w.must(fetches.Err())
	return fetches.Records()[0]
}

func TestDeadLetterTopicHasSpringsHeaders(t *testing.T) {
	inWorld(t, 3, func(w *world) {
		rs := records(2, 2, ownKey)
		rs[1].Timestamp, rs[1].Headers = time.UnixMilli(0xdc6acfad02), []kgo.RecordHeader{{Key: "trace", Value: []byte("7")}}
		w.produce(rs...)
		w.excuse(1)
		m := w.start(consumer.Config{DeadLetterTopic: deadLetters}, func(_ context.Context, r *kgo.Record) error {
			if r.Offset == 1 {
				return consumer.Permanent(&fs.PathError{Op: "open", Path: "logo", Err: errBroken})
			}
			return nil
		})
		time.Sleep(40 * time.Second)
		equal(w, "commit while the topic is missing", w.commitOf(topic, 2).Offset, 1)
		equal(w, "reason", m.Stats().Partitions[2].Blocked[0].Reason, consumer.DeadLetterPending)
		w.wantLog(m, "dead-letter topic "+deadLetters)

		w.createTopic(deadLetters, 1, nil)
		w.untilCaughtUp()
		letter, got := w.readDeadLetter(0), map[string]string{}
		for _, h := range letter.Headers {
			got[h.Key] = string(h.Value)
		}
		want := map[string]string{
			"trace":                             "7",
			"kafka_dlt-original-topic":          topic,
			"kafka_dlt-original-consumer-group": group,
			"kafka_dlt-original-partition":      "\x00\x00\x00\x02",
			"kafka_dlt-original-offset":         "\x00\x00\x00\x00\x00\x00\x00\x01",
			"kafka_dlt-original-timestamp":      "\x00\x00\x00\xdc\x6a\xcf\xad\x02",
			"kafka_dlt-original-timestamp-type": "CreateTime",
			"kafka_dlt-exception-fqcn":          "*fs.PathError",
			"kafka_dlt-exception-cause-fqcn":    "*errors.errorString",
			"kafka_dlt-exception-message":       "open logo: broken",
			"kafka_dlt-exception-stacktrace":    "open logo: broken",
		}
		if !maps.Equal(got, want) || string(letter.Key) != "key-1" || string(letter.Value) != string(rs[1].Value) {
			w.Errorf("the dead letter is %q: %q with %q", letter.Key, letter.Value, got)
		}
	})
}

func TestBatchesFillAndLinger(t *testing.T) {
	for _, order := range []consumer.Order{consumer.ByKey, consumer.ByPartition, consumer.Unordered} {
		inWorld(t, 1, func(w *world) {
			w.produce(records(0, 25, keys(4))...)
			var batches notes[string]
			began := time.Now()
			m := w.startBatch(consumer.Config{Order: order, Concurrency: 1}, 10, 5*time.Second, func(_ context.Context, rs []*kgo.Record) error {
				batches.add(fmt.Sprint(len(rs), " at ", time.Since(began).Round(time.Second)))
				return nil
			})
			time.Sleep(2 * time.Second)
			equal(w, "reason", m.Stats().Partitions[0].Waiting, consumer.Lingering)
			w.untilCaughtUp()
			equal(w, "batches", fmt.Sprint(batches.all()), "[10 at 0s 10 at 0s 5 at 5s]")
		})
	}
}

func TestFailedBatchIsSplitUntilTheFaultIsAlone(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 200, keys(50))...)
		var letters notes[int64]
		var calls atomic.Int32
		w.startBatch(consumer.Config{MaxAttempts: 2, DeadLetter: func(_ context.Context, r *kgo.Record, _ error) error {
			letters.add(r.Offset)
			return nil
		}}, 64, time.Second, func(_ context.Context, rs []*kgo.Record) error {
			calls.Add(1)
			if slices.ContainsFunc(rs, func(r *kgo.Record) bool { return r.Offset == 77 }) {
				return errBroken
			}
			return nil
		})
		w.untilCaughtUp()
		equal(w, "dead letters", fmt.Sprint(letters.all()), "[77]")
		if calls.Load() > 30 {
			w.Errorf("%d calls", calls.Load())
		}
	})
}

func TestRateLimit(t *testing.T) {
	inWorld(t, 2, func(w *world) {
		w.produce(append(records(0, 500, ownKey), records(1, 500, ownKey)...)...)
		m := w.start(consumer.Config{RateLimit: 20}, takes(0))
		time.Sleep(10*time.Second + 5*time.Millisecond) // between two starts
		s := m.Stats()
		if s.Handled < 198 || s.Handled > 202 {
			w.Errorf("%d records in 10 s", s.Handled)
		}
		equal(w, "reason", s.Partitions[0].Waiting, consumer.RateLimited)
		if a, b := s.Partitions[0].Backlog, s.Partitions[1].Backlog; max(a-b, b-a) > 2 {
			w.Errorf("the partitions did not take turns: backlogs of %d and %d", a, b)
		}
		w.must(m.stop())
	})
}

func TestHandlerHasRunsValuesAndCopiesOfRecords(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		rs := records(0, 2, func(int) string { return "" })
		rs[1].Key = []byte{}
		w.produce(rs...)
		type name struct{}
		ctx, stop := context.WithCancel(context.WithValue(w.Context(), name{}, "value"))
		var seen notes[string]
		c, err := consumer.New(consumer.Config{
			Brokers: w.cluster.ListenAddrs(), Group: group, Topics: []string{topic}, Order: consumer.ByPartition,
			Client: []kgo.Opt{kgo.Dialer(w.network.DialContext)}, Logger: quiet,
		}, func(ctx context.Context, r *kgo.Record) error {
			if r.Offset == 1 {
				stop()
			}
			seen.add(fmt.Sprint(ctx.Value(name{}), " ", ctx.Err(), r.Key == nil, cap(r.Value)))
			return nil
		})
		w.must(err)
		w.excuse(0, 1)
		w.must(c.Run(ctx))
		equal(w, "seen", fmt.Sprint(seen.all()), "[value <nil> true 4 value <nil> false 4]")
		equal(w, "a second Run fails", c.Run(w.Context()) != nil, true)
	})
}
