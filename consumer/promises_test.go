package consumer_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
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

// The world's ledger checks order, repeats and commits in all of these.

func TestSlowHandlerKeepsItsMembershipAndIsNamed(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 1, ownKey)...)
		began := time.Now()
		m := w.start(consumer.Config{}, takes(4*time.Minute))
		time.Sleep(30 * time.Second)
		before := w.cluster.GroupInfo(group)
		equal(w, "stuck after 30 s", w.progress().Stuck, nil)
		time.Sleep(time.Minute)
		if s := w.progress().Stuck; s == nil || s.Offset != 0 || s.Attempts != 0 || s.Since.Sub(began) > time.Second {
			w.Errorf("stuck: %+v", s)
		}
		equal(w, "reason", m.Stats().Partitions[0].Blocked[0].Reason, consumer.HandlerRunning)
		w.untilCaughtUp()
		after := w.cluster.GroupInfo(group)
		equal(w, "generation", after.Epoch, before.Epoch)
		equal(w, "member", after.Members[0].MemberID, before.Members[0].MemberID)
		equal(w, "stuck at the end", w.progress().Stuck, nil)
	})
}

// gauge is a handler that notes how many calls overlap at most.
type gauge struct {
	mu        sync.Mutex
	now, most int
}

func (g *gauge) handle(ctx context.Context, _ *kgo.Record) error {
	g.add(1)
	defer g.add(-1)
	return work(ctx, time.Second)
}

func (g *gauge) add(n int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.most = max(g.most, g.now)
	return g.most
}

func TestOrders(t *testing.T) {
	for name, c := range map[string]struct {
		order consumer.Order
		key   func(int) string
		want  int
	}{
		"three keys":      {consumer.ByKey, keys(3), 3},
		"many keys":       {consumer.ByKey, ownKey, 8},
		"no keys":         {consumer.ByKey, func(int) string { return "" }, 8},
		"partition order": {consumer.ByPartition, ownKey, 1},
		"no order":        {consumer.Unordered, keys(1), 8},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 1, func(w *world) {
				w.produce(records(0, 24, c.key)...)
				var g gauge
				w.start(consumer.Config{Order: c.order, Concurrency: 8}, g.handle)
				w.untilCaughtUp()
				equal(w, "calls at once", g.add(0), c.want)
			})
		})
	}
}

// scatteredHotKey gives one record in five the key "hot". Behind it, 24,000
// records leave more holes than 4,096 bytes can list.
func scatteredHotKey() []*kgo.Record {
	random := rand.New(rand.NewPCG(1, 1))
	return records(0, 30_000, func(i int) string {
		if random.IntN(5) == 0 {
			return "hot"
		}
		return ownKey(i)
	})
}

func TestHotKeyHoldsUpOnlyItselfAndIsHandedOverWithoutRepeats(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		rs, cold := scatteredHotKey(), 0
		for _, r := range rs {
			if string(r.Key) != "hot" {
				cold++
			}
		}
		w.produce(rs...)
		var hot, others atomic.Int64
		began := time.Now()
		m := w.start(consumer.Config{Concurrency: 1000}, func(ctx context.Context, r *kgo.Record) error {
			err := work(ctx, 100*time.Millisecond)
			if string(r.Key) == "hot" {
				hot.Add(1)
			} else {
				others.Add(1)
			}
			return err
		})
		w.until("the other keys are done", func() bool { return others.Load() == int64(cold) })
		rounds := int64(time.Since(began) / (100 * time.Millisecond)) // in virtual time, so exact
		if ideal := int64(cold)/999 + 1; rounds > ideal+1 || hot.Load() < rounds-1 {
			w.Errorf("the others took %d rounds for %d, in which the hot key moved %d", rounds, ideal, hot.Load())
		}
		w.must(m.stop())
		p := w.progress()
		equal(w, "named keys", len(p.Keys) > 0, true)
		equal(w, "finished, by the commit", p.Offset+p.Finished(), int64(w.finishedCount()))

		// This owner has room for only a part of what it inherits, and passes on the rest.
		m = w.start(consumer.Config{MaxRecords: 500}, takes(time.Second))
		time.Sleep(3 * time.Second)
		w.must(m.stop())
		p = w.progress()
		equal(w, "finished, by the next commit", p.Offset+p.Finished(), int64(w.finishedCount()))
		w.start(consumer.Config{}, takes(0))
		w.untilCaughtUp()
	})
}

func TestMetadataThatCannotFitIsCutWhileWorkGoesOn(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		const brokerLimit = 200
		tooLarge := func(req kmsg.Request) bool {
			return len(*req.(*kmsg.OffsetCommitRequest).Topics[0].Partitions[0].Metadata) > brokerLimit
		}
		w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.OffsetMetadataTooLarge, Count: -1, When: tooLarge})
		w.produce(records(0, 3000, ownKey)...)
		m := w.start(consumer.Config{}, func(_ context.Context, r *kgo.Record) error {
			if r.Offset%3 == 0 {
				return consumer.Permanent(errBroken)
			}
			return nil
		})
		w.untilFinished(2000)
		w.must(m.stop())
		kept := int(w.progress().Finished())
		if kept < 300 || kept >= 2000 || m.Stats().CutCommits == 0 {
			w.Errorf("the commit keeps %d records: %+v", kept, m.Stats().Totals)
		}
		w.allowRepeats()
		w.start(consumer.Config{}, takes(0))
		w.untilCaughtUp()
		equal(w, "repeats", w.repeatCount(), 2000-kept)
	})
}

func TestCrashBehindAStuckRecordRepeatsOnlyTheLatestWork(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 1001, ownKey)...)
		began := time.Now()
		m := w.start(consumer.Config{Concurrency: 10}, func(ctx context.Context, r *kgo.Record) error {
			return errors.Join(work(ctx, 100*time.Millisecond), failsAt(0)(ctx, r))
		})
		time.Sleep(5*time.Second + 450*time.Millisecond)
		w.kill(m)
		w.allowRepeats()
		stuck := *w.progress().Stuck
		if stuck.Offset != 0 || stuck.Attempts < 3 || stuck.Since.Sub(began) > time.Second {
			w.Errorf("stuck: %+v", stuck)
		}
		w.start(consumer.Config{}, func(ctx context.Context, r *kgo.Record) error {
			if r.Offset == 0 {
				equal(w, "attempt under the next owner", consumer.Attempt(ctx), stuck.Attempts+1)
			}
			return nil
		})
		w.untilCaughtUp()
		if n := w.repeatCount(); n == 0 || n > 50 {
			w.Errorf("%d repeats, where half a second's work is 50", n)
		}
	})
}

func TestDrainTimeoutEndsHandlersAndLosesNothing(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 3, ownKey)...)
		m := w.start(consumer.Config{DrainTimeout: 5 * time.Second}, func(ctx context.Context, r *kgo.Record) error {
			switch r.Offset {
			case 0:
				return work(ctx, time.Hour)
			case 1:
				time.Sleep(20 * time.Second) // deaf to its context
				return errBroken
			}
			return work(ctx, 3*time.Second)
		})
		time.Sleep(time.Second)
		began := time.Now()
		equal(w, "ErrDrainTimeout", errors.Is(m.stop(), consumer.ErrDrainTimeout), true)
		equal(w, "seconds to stop", time.Since(began).Round(time.Second), 6*time.Second)
		equal(w, "failures", m.Stats().Failures, 0)
		equal(w, "finished beyond the commit", w.progress().Finished(), 1)
		time.Sleep(20 * time.Second)
		w.start(consumer.Config{}, takes(0))
		w.untilCaughtUp()
	})
}

func TestKeyWaitsForAHandlerThatOutlivedItsAssignment(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 6, keys(2))...)
		var calls atomic.Int32
		m := w.start(consumer.Config{}, func(_ context.Context, r *kgo.Record) error {
			if r.Offset == 0 && calls.Add(1) == 1 {
				time.Sleep(40 * time.Second)
				return errBroken
			}
			return nil
		})
		time.Sleep(time.Second)
		w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.UnknownMemberID})
		time.Sleep(20 * time.Second)
		equal(w, "reason", m.Stats().Partitions[0].Blocked[0].Reason, consumer.OldHandlerRunning)
		w.untilCaughtUp()
	})
}

func TestMemoryIsBoundedInBytes(t *testing.T) {
	inWorld(t, 2, func(w *world) {
		const size, limit = 20_000, 300_000
		for p := range int32(2) {
			rs := records(p, 100, ownKey)
			for _, r := range rs {
				r.Value = make([]byte, size)
			}
			rs[50].Value = make([]byte, 2*limit) // larger than the whole bound
			w.produce(rs...)
		}
		m := w.start(consumer.Config{MaxBytes: limit, Concurrency: 2}, takes(time.Second))
		for range 20 {
			time.Sleep(time.Second)
			if held := m.Stats().Bytes; held > limit || held < size {
				w.Fatalf("it holds %d bytes", held)
			}
		}
		w.untilCaughtUp()
	})
}

func TestLogThatIsTruncatedAndWrittenAgainIsNotSkipped(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 5, ownKey)...)
		w.must(w.cluster.MoveTopicPartition(topic, 0, (w.cluster.LeaderFor(topic, 0)+1)%3))
		w.produce(records(0, 5, ownKey)...)
		// The commit claims offsets 1 to 9 of epoch 0, but 5 to 9 are now of a later one.
		stale := progress.Progress{TopicID: w.cluster.TopicInfo(topic).TopicID, Done: []progress.Range{{From: 1, To: 10}}}
		metadata, _ := stale.Encode(progress.DefaultLimit)
		w.setCommit(0, 0, metadata)
		w.excuse(1, 2, 3, 4)
		m := w.start(consumer.Config{}, takes(0))
		w.untilCaughtUp()
		equal(w, "skipped", m.Stats().Skipped, 4)

		w.allowRepeats()
		w.truncatedAt.Store(7)
		w.must(w.cluster.MoveTopicPartition(topic, 0, (w.cluster.LeaderFor(topic, 0)+1)%3))
		w.until("the running member goes back", func() bool { return w.repeatCount() == 3 })
		w.wantLog(m, "log went back")
	})
}

func TestStaticMemberKeepsItsPartitionsAcrossARestart(t *testing.T) {
	inWorld(t, 2, func(w *world) {
		w.produce(append(records(0, 200, ownKey), records(1, 200, ownKey)...)...)
		a := w.start(consumer.Config{InstanceID: "a"}, takes(2*time.Second))
		time.Sleep(time.Second)
		b := w.start(consumer.Config{InstanceID: "b"}, takes(time.Second))
		w.until("both work", func() bool { return b.Stats().Handled > 0 })
		w.must(b.stop())
		time.Sleep(sessionTimeout / 2)
		equal(w, "partitions of the other", len(a.Stats().Partitions), 1)
		equal(w, "members", len(w.cluster.GroupInfo(group).Members), 2)
		b = w.start(consumer.Config{InstanceID: "b"}, takes(time.Second))
		w.untilCaughtUp()
		equal(w, "it went on", b.Stats().Handled > 0, true)

		w.start(consumer.Config{InstanceID: "b"}, takes(0))
		<-b.done
		equal(w, "fenced", errors.Is(b.err, kerr.FencedInstanceID), true)
	})
}

func TestMonitorRecognisesAMemberBesideAPlainOne(t *testing.T) {
	for name, balancer := range map[string]kgo.GroupBalancer{"cooperative": kgo.CooperativeStickyBalancer(), "range": kgo.RangeBalancer()} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 6, func(w *world) {
				plain := w.newClient(kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.Balancers(balancer))
				defer plain.Close()
				time.Sleep(time.Second) // so that the plain one leads, and reads our subscriptions
				w.start(consumer.Config{}, takes(0))
				w.start(consumer.Config{Client: []kgo.Opt{kgo.ClientID("mine")}}, takes(0))
				time.Sleep(15 * time.Second)
				groups, err := w.admin.DescribeGroups(w.Context(), group)
				w.must(err)
				marked := map[string]bool{}
				for _, m := range groups[group].Members {
					subscription, _ := m.Join.AsConsumer()
					marked[m.ClientID] = progress.Marked(subscription.UserData)
					assignment, _ := m.Assigned.AsConsumer()
					equal(w, "partitions of "+m.ClientID, len(assignment.Topics[0].Partitions), 2)
				}
				equal(w, "marks", [3]bool{marked[progress.ClientID], marked["mine"], marked["kgo"]}, [3]bool{true, true, false})
			})
		})
	}
}

func TestServerSideBalancerIsHonoured(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 5, ownKey)...)
		heartbeats := w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ConsumerGroupHeartbeat}, Observe: true, Count: -1})
		w.start(consumer.Config{Client: []kgo.Opt{kgo.ServerSideBalancer()}}, takes(0))
		w.untilCaughtUp()
		equal(w, "it speaks the new protocol", heartbeats.Hits() > 0, true)
	})
}

func TestMissingTopicIsReportedAndAwaited(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		m := w.start(consumer.Config{Topics: []string{"late"}}, takes(0))
		time.Sleep(time.Second)
		equal(w, "last error", errors.Is(m.Stats().LastError, kerr.UnknownTopicOrPartition), true)
		w.wantLog(m, "topic late")
		w.createTopic("late", 1, nil)
		w.produce(&kgo.Record{Topic: "late"})
		w.untilCaughtUp("late")
	})
}

func TestRefusedFetchIsNotRepeatedAtFullSpeed(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.produce(records(0, 5, ownKey)...)
		denied := w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: topic, Err: kerr.TopicAuthorizationFailed, Count: 200})
		m := w.start(consumer.Config{}, takes(0))
		time.Sleep(10 * time.Second)
		if n := denied.Hits(); n > 40 {
			w.Errorf("%d fetches in 10 s", n)
		}
		equal(w, "last error", errors.Is(m.Stats().LastError, kerr.TopicAuthorizationFailed), true)
		denied.Remove()
		w.untilCaughtUp()
	})
}
