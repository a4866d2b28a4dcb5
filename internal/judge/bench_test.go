package judge_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A throng is busy groups. Each has one member, which reads a topic of its own
// with ten others, and commits as fast as the topic is written.
type throng struct {
	judgetest.Feed
	sampled time.Time
	now     time.Time
	end     int64
	groups  []cluster.Group
	perTurn int // partitions in one commit
}

const throngPartitions = 20

func newThrong(groups, perTurn int) *throng {
	t := &throng{Feed: judgetest.NewFeed("bench", nil), now: time.Unix(2e9, 0), perTurn: perTurn}
	for g := range groups {
		m := cluster.Member{ID: "m", ClientID: "consumer-g-1", RebalanceTimeout: 5 * time.Minute}
		for p := range int32(throngPartitions) {
			m.Assigned = append(m.Assigned, cluster.TopicPartition{Topic: fmt.Sprintf("topic-%05d", g/10), Partition: p})
		}
		group := cluster.Group{Name: fmt.Sprintf("group-%05d", g), Type: cluster.Classic, Protocol: "consumer", State: "Stable", Members: []cluster.Member{m}}
		t.groups = append(t.groups, group)
		t.Apply(&cluster.Event{Kind: cluster.Generation, Group: group.Name, Time: t.now, Members: group.Members})
	}
	for range 40 {
		t.commit(refresh)
		t.refresh()
	}
	return t
}

// commit has every group commit every partition once.
func (t *throng) commit(after time.Duration) {
	t.now, t.end = t.now.Add(after), t.end+10
	e := &cluster.Event{Kind: cluster.Committed, Time: t.now}
	for i := range t.groups {
		e.Group = t.groups[i].Name
		for _, tp := range t.groups[i].Members[0].Assigned {
			e.Offsets = append(e.Offsets, cluster.Offset{TopicPartition: tp, At: t.end - 5})
			if len(e.Offsets) == t.perTurn {
				t.Apply(e)
				e.Offsets, e.Time = e.Offsets[:0], e.Time.Add(time.Microsecond)
			}
		}
		e.Time = t.now
	}
}

func (t *throng) refresh() {
	s := &cluster.Snapshot{Time: t.now.Add(time.Millisecond), Brokers: []cluster.Broker{{ID: 1}}}
	for i, g := range t.groups {
		if i%10 == 0 {
			topic := cluster.Topic{Name: g.Members[0].Assigned[0].Topic, Partitions: make([]cluster.Partition, throngPartitions)}
			for p := range topic.Partitions {
				topic.Partitions[p] = cluster.Partition{Leader: 1, End: t.end, Stable: cluster.Unknown, ReadAt: s.Time}
			}
			s.Topics = append(s.Topics, topic)
		}
		g.Offsets = make([]cluster.Offset, throngPartitions)
		for p, tp := range g.Members[0].Assigned {
			g.Offsets[p] = cluster.Offset{TopicPartition: tp, At: t.end - 5}
		}
		s.Groups = append(s.Groups, g)
	}
	t.sampled = s.Time
	t.Refresh(s, logRead)
}

// BenchmarkRefresh shows how the cost of a refresh, and of a commit by every group, grows with the groups.
func BenchmarkRefresh(b *testing.B) {
	for _, groups := range []int{2000, 20_000} {
		b.Run(fmt.Sprint("groups=", groups), func(b *testing.B) {
			t := newThrong(groups, throngPartitions)
			b.ReportAllocs()
			for b.Loop() {
				t.commit(refresh)
				t.refresh()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*groups), "ns/group")
		})
	}
}

// BenchmarkFollow times a decoded commit, in requests of one partition and of twenty.
func BenchmarkFollow(b *testing.B) {
	const groups, perSecond = 100, 50_000
	for _, perTurn := range []int{1, throngPartitions} {
		b.Run(fmt.Sprint("partitions=", perTurn), func(b *testing.B) {
			t := newThrong(groups, perTurn)
			for b.Loop() {
				if t.commit(time.Second * groups * throngPartitions / perSecond); t.now.Sub(t.sampled) >= refresh {
					t.refresh()
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*groups*throngPartitions), "ns/commit")
		})
	}
}
