package monitor

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/capture"
)

// writeDrop has a group's member commit, fall silent for a minute, be dropped, and rejoin at once.
func (s *scene) writeDrop(group string, silentFrom time.Time, limit time.Duration) {
	s.Commit(group, "work", 0, 2000)
	var records []*kgo.Record
	add := func(after time.Duration, key, value []byte) {
		records = append(records, &kgo.Record{Topic: cluster.OffsetsTopic, Partition: cluster.LogPartition(group, logPartitions), Key: key, Value: value, Timestamp: silentFrom.Add(after)})
	}
	generation := func(after time.Duration, number int32, ids ...string) {
		value := kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Protocol: new("range"), Generation: number}
		for _, id := range ids {
			value.Members = append(value.Members, kmsg.GroupMetadataValueMember{
				MemberID: id, ClientID: "consumer-" + group + "-1", RebalanceTimeoutMillis: int32(limit.Milliseconds()), SessionTimeoutMillis: 6000,
				Subscription: (&kmsg.ConsumerMemberMetadata{Topics: []string{"work"}}).AppendTo(nil),
				Assignment:   (&kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "work", Partitions: []int32{0}}}}).AppendTo(nil),
			})
		}
		add(after, (&kmsg.GroupMetadataKey{Version: 2, Group: group}).AppendTo(nil), value.AppendTo(nil))
	}
	commit := (&kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "work"}).AppendTo(nil)
	generation(-10*time.Second, 1, "first")
	add(0, commit, commitValue(1))
	generation(time.Minute, 2)
	generation(time.Minute+4*time.Second, 3, "second")
	add(time.Minute+5*time.Second, commit, commitValue(2000))
	generation(2*time.Minute, 4)
	s.Must(s.Admin().ProduceSync(context.Background(), records...).FirstErr())
}

func isEvicted(g *view.Group) bool {
	return slices.ContainsFunc(g.Findings, func(f finding.Finding) bool { return f.Code == rules.Evicted.Code })
}

func TestACheckOfOneGroupLearnsOfAnOutageFromTheOthers(t *testing.T) {
	for apart, want := range map[time.Duration]bool{0: false, 20 * time.Second: true} {
		inSceneWithLog(t, func(s *scene) {
			began := time.Now().Add(-5 * time.Minute)
			s.Topic("work", 1)
			s.ProduceSpread("work", 0, 2000, began.Add(-time.Hour), time.Second)
			s.writeDrop("named", began, time.Minute)
			// One broker coordinates all that share its partition.
			others := 0
			for name := "other"; others < 3; name += "x" {
				if cluster.LogPartition(name, logPartitions) == cluster.LogPartition("named", logPartitions) {
					others++
					s.writeDrop(name, began.Add(time.Duration(others)*apart), 5*time.Minute)
				}
			}
			m, err := New(Cluster{Name: "test", Kafka: s.options, Interval: refresh, Only: []string{"named"}}, slog.New(slog.DiscardHandler))
			s.Must(err)
			v := m.Check(s.t.Context(), CheckOptions{Deadline: 15 * time.Second})
			equal(t, "groups", len(v.Groups), 1)
			equal(t, "evicted, with the others dropped "+apart.String()+" apart", isEvicted(s.group(v, "named")), want)
		})
	}
}

func TestAReplayOfOneGroupLearnsOfAnOutageFromTheOthers(t *testing.T) {
	for _, group := range []string{"java-batch", "rdkafka-record"} {
		f, err := os.Open("../../lab/recordings/killed-broker.capture")
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		r, err := capture.NewReader(f)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		replay, err := (&Cluster{Only: []string{group}}).Replay(t.Context(), r, view.Marks{}, func(*view.View) {})
		if err != nil {
			t.Fatal(err)
		}
		v, _ := replay.View()
		equal(t, group+" is evicted", isEvicted(v.Group(group)), false)
		equal(t, group+" is called fine", v.Group(group).Doubt == "", false)
	}
}
