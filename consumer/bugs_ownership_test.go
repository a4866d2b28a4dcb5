package consumer_test

// Twenty bugs that other libraries of this kind have had, each with its report.
// This file has those about who owns a partition, and bugs_offsets_test.go those
// about offsets. The ledger checks order, repeats and commits throughout.

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (w *world) fill(partitions int32, n int, key func(int) string) {
	for p := range partitions {
		w.produce(records(p, n, key)...)
	}
}

func (w *world) untilOwns(m *member, partitions int) {
	w.Helper()
	w.until(fmt.Sprintf("member %d has %d partitions", m.number, partitions), func() bool { return len(m.Stats().Partitions) == partitions })
}

// https://github.com/confluentinc/parallel-consumer/issues/826
func TestBug01CommitAtRevokeCoversNoRecordThatOnlyWaited(t *testing.T) {
	inWorld(t, 2, func(w *world) {
		w.fill(2, 50, ownKey)
		a := w.start(consumer.Config{Concurrency: 1}, takes(time.Second))
		w.until("all are polled", func() bool { return a.Stats().Records > 90 })
		equal(w, "reason", a.Stats().Partitions[0].Waiting, consumer.WorkersBusy)
		b := w.start(consumer.Config{}, takes(0))
		w.untilCaughtUp()
		equal(w, "the waiting records went to the new owner", b.Stats().Handled > 40, true)
	})
}

// holdPoll stops the poller once, between franz-go's handing out records and the
// engine's taking them.
type holdPoll struct {
	held    *atomic.Bool
	release chan struct{}
}

func (h holdPoll) OnFetchRecordUnbuffered(r *kgo.Record, polled bool) {
	if polled && r.Offset >= 20 && !h.held.Swap(true) {
		<-h.release
	}
}

// https://github.com/confluentinc/parallel-consumer/pull/909
func TestBug02BatchFromAnEarlierAssignmentIsIgnored(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.fill(1, 100, keys(1))
		hold := holdPoll{new(atomic.Bool), make(chan struct{})}
		// An eager rebalance takes the partition away and gives it back.
		eager := kgo.Balancers(kgo.RangeBalancer())
		a := w.start(consumer.Config{Client: []kgo.Opt{eager, kgo.WithHooks(hold)}}, takes(time.Second))
		w.until("a batch is held", hold.held.Load)
		b := w.start(consumer.Config{Client: []kgo.Opt{eager}}, takes(time.Second))
		w.untilOwns(a, 0)
		time.Sleep(2 * time.Second)
		w.must(b.stop())
		time.Sleep(3 * time.Second)
		close(hold.release)
		w.untilCaughtUp()
	})
}

// https://github.com/confluentinc/parallel-consumer/issues/547
func TestBug03RebalancesLeakNoCapacity(t *testing.T) {
	inWorld(t, 2, func(w *world) {
		w.fill(2, 600, keys(7))
		cfg := consumer.Config{MaxRecords: 20, Concurrency: 2, Client: []kgo.Opt{kgo.HeartbeatInterval(100 * time.Millisecond)}}
		a := w.start(cfg, takes(200*time.Millisecond))
		for range 100 { // two rebalances each
			w.untilOwns(a, 2)
			b := w.start(cfg, takes(200*time.Millisecond))
			w.untilOwns(b, 1)
			w.must(b.stop())
		}
		w.untilCaughtUp()
		s := a.Stats()
		equal(w, "held", fmt.Sprint(s.Records, s.Bytes, s.Running), "0 0 0")
		w.fill(2, 100, keys(1))
		w.until("the whole bound is usable", func() bool { return a.Stats().Records == 20 })
	})
}

// https://github.com/confluentinc/parallel-consumer/issues/857
func TestBug04RevokeDuringASlowCommitDoesNotDeadlock(t *testing.T) {
	inWorld(t, 2, func(w *world) {
		w.fill(2, 400, ownKey)
		var delayed atomic.Bool
		w.cluster.ControlKey(kmsg.OffsetCommit.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			if !delayed.Swap(true) {
				w.cluster.SleepControl(func() { time.Sleep(4 * time.Second) })
			}
			return nil, nil, false
		})
		a := w.start(consumer.Config{}, takes(time.Second))
		w.until("a commit hangs", delayed.Load)
		b := w.start(consumer.Config{}, takes(time.Second))
		time.Sleep(3 * time.Second)
		equal(w, "work goes on", a.Stats().Handled > 16, true)
		w.untilOwns(b, 1)
		w.untilCaughtUp()
	})
}

// https://github.com/confluentinc/parallel-consumer/issues/832
func TestBug10FailuresDoNotOutgrowTheBounds(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		rs := records(0, 4000, ownKey)
		for _, r := range rs {
			r.Value = make([]byte, 8000)
		}
		w.produce(rs...)
		heap := func() int64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // the second empties sync.Pools
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		for _, every := range []int64{2, 40} { // the second leaves one record of many a fetch
			before := heap()
			w.allowRepeats()
			m := w.start(consumer.Config{MaxRecords: 90, Group: fmt.Sprint(every)}, func(_ context.Context, r *kgo.Record) error {
				if r.Offset%every == 0 {
					return errBroken
				}
				return nil
			})
			time.Sleep(20 * time.Second)
			s := m.Stats()
			if grown := heap() - before; s.Records > 90 || s.Records < 80 || !s.Partitions[0].Full || grown > 8<<20 {
				w.Errorf("%d records are held of a 32 MB backlog, in %d bytes of heap", s.Records, grown)
			}
			w.must(m.stop())
		}
		runtime.KeepAlive(rs)
	})
}

// https://github.com/astubbs/parallel-consumer/issues/119
func TestBug11PoisonedPartitionsStarveNoOther(t *testing.T) {
	inWorld(t, 4, func(w *world) {
		w.fill(3, 500, ownKey)
		m := w.start(consumer.Config{MaxRecords: 80}, func(_ context.Context, r *kgo.Record) error {
			if r.Partition < 3 {
				return errBroken
			}
			return nil
		})
		time.Sleep(5 * time.Second)
		w.produce(records(3, 500, ownKey)...)
		w.untilFinished(500)
		s := m.Stats()
		if p := s.Partitions[0]; s.Records > 80 || !p.Full || len(p.Blocked) != 10 || p.Backlog != 500 {
			w.Errorf("the stall does not show: %+v", s)
		}
	})
}

// https://github.com/confluentinc/parallel-consumer/issues/597
func TestBug12MemberLeavesAlthoughItsLastCommitFails(t *testing.T) {
	for _, code := range []*kerr.Error{kerr.GroupAuthorizationFailed, kerr.UnknownServerError} {
		inWorld(t, 1, func(w *world) {
			w.fill(1, 5, ownKey)
			w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: code, Count: -1})
			m := w.start(consumer.Config{}, takes(0))
			w.untilFinished(5)
			equal(w, "Run returns "+code.Message, errors.Is(m.stop(), code), true)
			equal(w, "members", len(w.cluster.GroupInfo(group).Members), 0)
		})
	}
}

// https://github.com/astubbs/parallel-consumer/pull/80
func TestBug13DrainingMemberServesRebalances(t *testing.T) {
	inWorld(t, 2, func(w *world) {
		w.produce(records(0, 20, ownKey)...)
		w.produce(records(1, 20, ownKey)...)
		cfg := consumer.Config{DrainTimeout: time.Minute}
		a := w.start(cfg, takes(30*time.Second))
		w.untilOwns(a, 2)
		time.Sleep(time.Second)
		generation := w.cluster.GroupInfo(group).Epoch
		a.cancel()
		w.start(cfg, takes(0))
		time.Sleep(10 * time.Second) // which would never pass if the member spun
		info := w.cluster.GroupInfo(group)
		equal(w, "the group moved on, with both", info.Epoch > generation && len(info.Members) == 2, true)
		equal(w, "reason", a.Stats().Partitions[0].Waiting, consumer.Draining)
		w.must(a.stop())
		w.untilCaughtUp()
	})
}

func TestMemberCommitsAndLeavesWhileAnotherHoldsUpTheRebalance(t *testing.T) {
	inWorld(t, 6, func(w *world) {
		cfg := consumer.Config{DrainTimeout: 2 * time.Minute, Client: []kgo.Opt{patient}}
		slow := w.start(consumer.Config{DrainTimeout: 2 * time.Minute, Concurrency: 1000}, takes(90*time.Second))
		quick := w.start(cfg, takes(time.Second))
		w.untilOwns(quick, 3)
		w.untilOwns(slow, 3)
		w.fill(6, 200, ownKey)
		time.Sleep(time.Second)
		w.start(cfg, takes(0))
		time.Sleep(10 * time.Second)
		equal(w, "state", w.cluster.GroupInfo(group).State, "PreparingRebalance")
		began := time.Now()
		w.must(quick.stop())
		equal(w, "it stopped promptly", time.Since(began) < 10*time.Second, true)
		equal(w, "members", len(w.cluster.GroupInfo(group).Members), 2)
		w.must(slow.stop())
		w.untilCaughtUp()
	})
}

// https://github.com/spring-projects/spring-kafka/issues/4687
func TestBug15PausedPartitionsMoveAgainAfterRebalances(t *testing.T) {
	inWorld(t, 4, func(w *world) {
		w.fill(4, 100, ownKey)
		var broken atomic.Bool
		broken.Store(true)
		handle := func(context.Context, *kgo.Record) error {
			if broken.Load() {
				return errBroken
			}
			return nil
		}
		a := w.start(consumer.Config{MaxRecords: 16}, handle)
		time.Sleep(3 * time.Second)
		for _, p := range a.Stats().Partitions {
			equal(w, "full", p.Full, true)
		}
		b := w.start(consumer.Config{MaxRecords: 16}, handle)
		w.untilOwns(b, 2)
		w.must(b.stop())
		w.untilOwns(a, 4)
		broken.Store(false)
		w.untilCaughtUp()
	})
}

// https://github.com/line/decaton/issues/201
func TestBug18NoCommitErrorStopsTheConsumer(t *testing.T) {
	for _, code := range []*kerr.Error{
		kerr.RebalanceInProgress, kerr.IllegalGeneration, kerr.StaleMemberEpoch, kerr.UnknownMemberID,
		kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress, kerr.RequestTimedOut,
		kerr.OffsetMetadataTooLarge, kerr.InvalidCommitOffsetSize, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID,
		kerr.GroupAuthorizationFailed, kerr.TopicAuthorizationFailed, kerr.GroupIDNotFound, kerr.UnknownServerError,
	} {
		t.Run(code.Message, func(t *testing.T) {
			inWorld(t, 1, func(w *world) {
				w.fill(1, 5, ownKey)
				if errors.Is(code, kerr.UnknownMemberID) { // it is the owner no longer
					w.allowRepeats()
				}
				fault := w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: code})
				m := w.start(consumer.Config{}, takes(0))
				w.untilCaughtUp()
				equal(w, "faults", fault.Hits(), 1)
				w.must(m.stop())
			})
		})
	}
}

// https://github.com/ThreeDotsLabs/watermill-kafka/pull/30
func TestBug19EvictionEndsHandlersAndCommits(t *testing.T) {
	// The member hears of it from a heartbeat, or only when it rejoins.
	for _, rejoining := range []bool{false, true} {
		inWorld(t, 1, func(w *world) {
			w.fill(1, 10, ownKey)
			var started, ended atomic.Int32
			m := w.start(consumer.Config{Concurrency: 2, CommitInterval: time.Hour}, func(ctx context.Context, _ *kgo.Record) error {
				if started.Add(1) > 2 {
					return nil
				}
				<-ctx.Done()
				ended.Add(1)
				return nil // a success that must not be committed
			})
			time.Sleep(1200 * time.Millisecond)
			late := w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Observe: true, Count: -1})
			if rejoining {
				w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.RebalanceInProgress})
			}
			w.expel(progress.ClientID)
			w.allowRepeats()
			w.until("all are finished anew", func() bool { return w.allFinished() && w.repeatCount() == 2 })
			equal(w, "contexts ended", ended.Load(), 2)
			equal(w, "commits", late.Hits(), 0)
			w.must(m.stop())
			w.untilCaughtUp()
		})
	}
}

func TestPartitionsAddedLaterAreConsumed(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		m := w.start(consumer.Config{Client: []kgo.Opt{kgo.MetadataMaxAge(10 * time.Second)}}, takes(0))
		w.untilOwns(m, 1)
		added, err := w.admin.CreatePartitions(w.Context(), 2, topic)
		w.must(errors.Join(err, added.Error()))
		w.fill(3, 10, ownKey)
		w.untilCaughtUp()
	})
}
