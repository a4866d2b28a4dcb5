package judge_test

import (
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Each group works for 70 minutes from its start, and then leaves its offsets on a busy topic.
func TestThrowAwayGroupsWarnNobody(t *testing.T) {
	const life = 70 * time.Minute
	groups := []struct {
		name  string
		start time.Duration
		warns bool
	}{
		{"billing", 0, true},
		{"cache-0b9f6a52-7c1e-4d3a-9f10-5a6b7c8d9e0f", 0, false},
		{"cache-f3c1d2e4-1111-4d3a-9f10-5a6b7c8d9e0f", 69 * time.Minute, false},
		{"console-consumer-41873", 0, false},
		{"tenant-0b9f6a52-7c1e-4d3a-9f10-5a6b7c8d9e0f", 0, true},
		{"tenant-f3c1d2e4-1111-4d3a-9f10-5a6b7c8d9e0f", 0, true},
		{"tenant-f3c1d2e4-2222-4d3a-9f10-5a6b7c8d9e0f", 85 * time.Minute, false}, // new, and no successor
	}
	feed, tp := judgetest.NewFeed("c", nil), cluster.TopicPartition{Topic: "t"}
	var v *view.View
	for at := time.Duration(0); at < 90*time.Minute; at += refresh {
		now := epoch.Add(at)
		log := cluster.Partition{Replicas: []int32{0}, ISR: []int32{0}, End: int64(at.Seconds()) * 10, Stable: cluster.Unknown, ReadAt: now}
		s := &cluster.Snapshot{Time: now, Brokers: []cluster.Broker{{}}, NoTransactions: true, Topics: []cluster.Topic{{Name: "t", Partitions: []cluster.Partition{log}}}}
		for _, g := range groups {
			done := cluster.Offset{TopicPartition: tp, At: int64(min(at, g.start+life).Seconds()) * 10}
			shown := cluster.Group{Name: g.name, Type: cluster.Classic, Protocol: "consumer", State: "Empty", Offsets: []cluster.Offset{done}}
			if at < g.start+life {
				shown.State, shown.Members = "Stable", []cluster.Member{{ID: "m", ClientID: "c", Topics: []string{"t"}, Assigned: []cluster.TopicPartition{tp}}}
			}
			if at >= g.start {
				s.Groups = append(s.Groups, shown)
			}
		}
		v = feed.Refresh(s, cluster.Coverage{Denied: true})
	}
	for _, g := range groups {
		if found := findingsOf(v, g.name); (finding.Worst(found) == finding.Warning) != g.warns {
			t.Errorf("%s has %v", g.name, codesOf(found))
		}
	}
}
