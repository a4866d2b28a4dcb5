// Package judgetest drives a judge in tests, and makes views for the tests of what reads them.
package judgetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Shop returns a cluster named "shop" as of now. Its topic "orders" has two
// partitions, each 5,000,000,000 records long at first and growing by 10 a
// second. Group "invoices" has been evicted twice, in batches of 350 s with a
// limit of 300 s. Each other group keeps up, and has no commit on partition 1.
func Shop(now time.Time, others ...string) *view.View {
	const length, seconds, step = 5_000_000_000, 720, 5
	start := now.Add(-seconds * time.Second)
	state := NewFeed("shop", nil)
	log := cluster.Coverage{Records: 9, Total: 9, Partitions: []cluster.PartitionCoverage{{Needed: true, Replayed: true, Recalled: true, Current: true}}}
	on := func(p int32) cluster.TopicPartition { return cluster.TopicPartition{Topic: "orders", Partition: p} }

	var members []cluster.Member
	var view *view.View
	for second := 0; second <= seconds; second += step {
		at, end := start.Add(time.Duration(second)*time.Second), int64(length+10*second)
		if second%350 == 0 || second%350 == 300 {
			members = nil
			if second%350 == 0 {
				members = []cluster.Member{{
					ID: fmt.Sprint("member-", second), ClientID: "consumer-invoices-1", Host: "10.0.0.7",
					Assigned: []cluster.TopicPartition{on(0), on(1)}, RebalanceTimeout: 5 * time.Minute, SessionTimeout: 45 * time.Second,
				}}
			}
			state.Apply(&cluster.Event{Kind: cluster.Generation, Group: "invoices", Time: at, Number: int32(second), Members: members})
		}
		partition := cluster.Partition{Leader: 1, Replicas: []int32{1}, ISR: []int32{1}, End: end, Stable: cluster.Unknown, Bytes: 3 << 30, ReadAt: at}
		s := &cluster.Snapshot{
			Time: at, ID: "shop-id",
			Brokers: []cluster.Broker{{ID: 1, Address: "kafka-1:9092", Disks: []cluster.Disk{{Dir: "/data", Total: 100 << 30, Free: 60 << 30, Logs: 6 << 30}}}},
			Topics:  []cluster.Topic{{Name: "orders", Partitions: []cluster.Partition{partition, partition}, Config: &cluster.TopicConfig{Deletes: true, Retention: 7 * 24 * time.Hour}}},
			Groups: []cluster.Group{{
				Name: "invoices", Type: cluster.Classic, Protocol: "consumer", State: "Stable", Members: members,
				Offsets: []cluster.Offset{{TopicPartition: on(0), At: length}, {TopicPartition: on(1), At: length}},
			}},
		}
		for _, name := range others {
			s.Groups = append(s.Groups, cluster.Group{Name: name, Type: cluster.Classic, State: "Empty", Offsets: []cluster.Offset{{TopicPartition: on(0), At: end}}})
		}
		slices.SortFunc(s.Groups, func(a, b cluster.Group) int { return strings.Compare(a.Name, b.Name) })
		view = state.Refresh(s, log)
	}
	return view
}
