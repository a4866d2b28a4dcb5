package monitor

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

const loopCycles = 100

// writeHistory gives the group "loop" an eviction every 20 s up to now, and
// "calm", in another partition, a hundred times as many commits.
func (s *scene) writeHistory() {
	began := time.Now().Add(-loopCycles * 20 * time.Second)
	s.Topic("work", 1)
	s.ProduceSpread("work", 0, 2000, began.Add(-time.Minute), time.Second)
	s.Commit("loop", "work", 0, 1)
	s.Commit("calm", "t", 0, 1000)
	var records []*kgo.Record
	add := func(group string, at time.Duration, key, value []byte) {
		records = append(records, &kgo.Record{Topic: cluster.OffsetsTopic, Partition: cluster.LogPartition(group, logPartitions), Key: key, Value: value, Timestamp: began.Add(at)})
	}
	add("loop", 0, (&kmsg.OffsetCommitKey{Version: 1, Group: "loop", Topic: "work"}).AppendTo(nil), commitValue(1))
	key := (&kmsg.GroupMetadataKey{Version: 2, Group: "loop"}).AppendTo(nil)
	for i := range int32(loopCycles) {
		at := time.Duration(i) * 20 * time.Second
		member := kmsg.GroupMetadataValueMember{
			MemberID: fmt.Sprint("m", i), ClientID: "consumer-loop-1", RebalanceTimeoutMillis: 10_000, SessionTimeoutMillis: 45_000,
			Subscription: (&kmsg.ConsumerMemberMetadata{Topics: []string{"work"}}).AppendTo(nil),
			Assignment:   (&kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "work", Partitions: []int32{0}}}}).AppendTo(nil),
		}
		add("loop", at, key, (&kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Protocol: new("range"), Generation: 2*i + 1, Members: []kmsg.GroupMetadataValueMember{member}}).AppendTo(nil))
		add("loop", at+10*time.Second, key, (&kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Generation: 2*i + 2}).AppendTo(nil))
	}
	for i := range 200 * loopCycles {
		add("calm", time.Duration(i)*100*time.Millisecond, (&kmsg.OffsetCommitKey{Version: 1, Group: "calm", Topic: "t"}).AppendTo(nil), commitValue(1000))
	}
	s.Must(s.Admin().ProduceSync(context.Background(), records...).FirstErr())
}

// briefly returns a monitor whose first pass takes so many records.
func (s *scene) briefly(records int64) *Monitor {
	m, err := newMonitor(Cluster{Name: "test", Kafka: s.options, Interval: refresh}, slog.New(slog.DiscardHandler), records)
	s.Must(err)
	return m
}

// delayFetches stands for distance.
func (s *scene) delayFetches(delay time.Duration) {
	s.t.Cleanup(func() { time.Sleep(delay) }) // for the last of them
	s.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		s.SleepControl(func() { time.Sleep(delay) })
		return nil, nil, false
	})
}

func namesLoop(g *view.Group) bool {
	return slices.ContainsFunc(g.Findings, func(f finding.Finding) bool { return f.Code == rules.EvictionLoop.Code })
}

func TestHistoryReadInStagesGivesWhatOneReadingDoes(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.writeHistory()
		options := CheckOptions{Deadline: time.Minute}
		whole, staged := s.briefly(0).Check(s.t.Context(), options), s.briefly(60).Check(s.t.Context(), options)
		equal(t, "evictions", s.group(whole, "loop").Evictions.Total, loopCycles)
		equal(t, "complete", staged.Log.Complete(), true)
		equal(t, "records", staged.Log.Records, whole.Log.Records)
		// The first pass has dated more records, which tightens these bounds.
		bounds := cmpopts.IgnoreFields(view.Departure{}, "Waiting", "InHand", "Held")
		if diff := cmp.Diff(s.group(whole, "loop").Evictions, s.group(staged, "loop").Evictions, bounds); diff != "" {
			t.Error(diff)
		}
	})
}

func TestACheckThatCannotReadAllJudgesAllAndReadsTheSickInFull(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.writeHistory()
		s.delayFetches(100 * time.Millisecond)
		began := time.Now()
		v := s.briefly(60).Check(s.t.Context(), CheckOptions{Deadline: 15 * time.Second})
		loop, calm := s.group(v, "loop"), s.group(v, "calm")
		equal(t, "the loop is named", namesLoop(loop), true)
		equal(t, "its evictions", loop.Evictions.Total, loopCycles)
		equal(t, "the calm group is unjudged", calm.AwaitsHistory(), false)
		equal(t, "it was read briefly", v.Log.Of(calm.Group).Brief, true)
		if took := time.Since(began); took > 5*time.Second {
			t.Errorf("it took %s", took)
		}
	})
}

func TestALoopStaysNamedWhileItsHistoryIsReadAgain(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.writeHistory()
		s.delayFetches(4 * time.Second)
		m := s.briefly(60)
		ctx, cancel := context.WithTimeout(s.t.Context(), 40*time.Second)
		defer cancel()
		var running sync.WaitGroup
		defer running.Wait()
		running.Go(func() { m.Run(ctx) })

		var totals []int
		for named := false; ctx.Err() == nil; {
			v, newer := m.View()
			if g := v.Group("loop"); g != nil {
				if named && !namesLoop(g) {
					t.Errorf("the loop is no longer named, from source %d", g.Source)
				}
				if named = namesLoop(g); named {
					totals = append(totals, g.Evictions.Total)
				}
			}
			select {
			case <-newer:
			case <-ctx.Done():
			}
		}
		if len(totals) == 0 || !slices.IsSorted(totals) || totals[0] >= loopCycles || totals[len(totals)-1] != loopCycles {
			t.Errorf("evictions, view by view: %v", totals)
		}
	})
}
