package exporter

import (
	"strconv"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/store/charts"
)

// compatibleFamilies have the names and labels of kafka_exporter, and for lag
// in time those of kafka-lag-exporter.
var compatibleFamilies = []family{
	{name: "kafka_brokers", help: "Brokers that the cluster lists.", write: func(w *writer, v *view.View) {
		w.with().value(float64(len(v.Snapshot.Brokers)))
	}},
	{name: "kafka_broker_info", help: "Each broker's id and address.", write: func(w *writer, v *view.View) {
		for _, b := range v.Snapshot.Brokers {
			w.with("id", strconv.Itoa(int(b.ID)), "address", b.Address).value(1)
		}
	}},
	{name: "kafka_topic_partitions", help: "Partitions in the topic.", write: func(w *writer, v *view.View) {
		for _, t := range v.Topics {
			w.with("topic", t.Name).value(float64(len(t.Partitions)))
		}
	}},
	eachPartition("current_offset", "The offset that the next record will get.", func(_ *cluster.Topic, p *cluster.Partition) int64 { return p.End }),
	eachPartition("oldest_offset", "The offset at which the log starts.", func(_ *cluster.Topic, p *cluster.Partition) int64 { return p.Start }),
	eachPartition("leader", "The id of the leader.", func(_ *cluster.Topic, p *cluster.Partition) int64 { return int64(p.Leader) }),
	eachPartition("replicas", "Replicas.", func(_ *cluster.Topic, p *cluster.Partition) int64 { return int64(len(p.Replicas)) }),
	eachPartition("in_sync_replica", "Replicas that are in sync.", func(_ *cluster.Topic, p *cluster.Partition) int64 { return int64(len(p.ISR)) }),
	eachPartition("leader_is_preferred", "1 if the first replica leads.", func(_ *cluster.Topic, p *cluster.Partition) int64 {
		return int64(flag(len(p.Replicas) > 0 && p.Replicas[0] == p.Leader))
	}),
	eachPartition("under_replicated_partition", "1 if some replica is out of sync.", func(t *cluster.Topic, p *cluster.Partition) int64 {
		return int64(flag(t.UnderReplicated(p)))
	}),

	eachTopicRead("current_offset", "The committed offset.", func(w *writer, t *view.TopicLag) {
		for i := range t.Partitions {
			if p := &t.Partitions[i]; p.Committed >= 0 && p.State != view.Orphaned {
				w.partition(p.Number, float64(p.Committed))
			}
		}
	}),
	eachTopicRead("current_offset_sum", "The committed offsets, summed over partitions.", func(w *writer, t *view.TopicLag) {
		var sum int64
		var some bool
		for i := range t.Partitions {
			if p := &t.Partitions[i]; p.Committed >= 0 && p.State != view.Orphaned {
				sum, some = sum+p.Committed, true
			}
		}
		if some {
			w.value(float64(sum))
		}
	}),
	eachTopicRead("lag", "Records that can still be read after the commit.", func(w *writer, t *view.TopicLag) {
		for i := range t.Partitions {
			if p := &t.Partitions[i]; p.State == view.Measured {
				w.partition(p.Number, float64(p.Records))
			}
		}
	}),
	eachTopicRead("lag_sum", "Lag, summed over the partitions that have a commit.", func(w *writer, t *view.TopicLag) {
		if t.Records.Known && t.Unread == 0 { // a sum that lacks a partition would pass for a fall
			w.value(float64(t.Records.Value))
		}
	}),
	{name: "kafka_consumergroup_members", help: "Members of the group.", write: func(w *writer, v *view.View) {
		for n := range v.Groups {
			g := &v.Groups[n]
			if g.Problem == "" {
				w.with("consumergroup", g.Name).value(float64(len(g.Members)))
			}
		}
	}},
	{name: "kafka_consumergroup_group_lag_seconds", help: "The age of the oldest unread record.", write: func(w *writer, v *view.View) {
		for n := range v.Groups {
			g := &v.Groups[n]
			for _, t := range g.Lag.Topics {
				w.with("group", g.Name, "topic", t.Name)
				for i := range t.Partitions {
					if age := t.Partitions[i].Age(v.Snapshot.Time); age.Known {
						w.partition(t.Partitions[i].Number, charts.Coarse(age.Value.Seconds()))
					}
				}
			}
		}
	}},
}

func eachPartition(name, help string, value func(*cluster.Topic, *cluster.Partition) int64) family {
	return family{name: "kafka_topic_partition_" + name, help: help, write: func(w *writer, v *view.View) {
		for _, t := range v.Topics {
			w.with("topic", t.Name)
			for i := range t.Partitions {
				if n := value(t.Topic, &t.Partitions[i]); n >= 0 {
					w.partition(int32(i), float64(n))
				}
			}
		}
	}}
}

func eachTopicRead(name, help string, write func(*writer, *view.TopicLag)) family {
	return family{name: "kafka_consumergroup_" + name, help: help, write: func(w *writer, v *view.View) {
		for n := range v.Groups {
			g := &v.Groups[n]
			for i := range g.Lag.Topics {
				t := &g.Lag.Topics[i]
				write(w.with("consumergroup", g.Name, "topic", t.Name), t)
			}
		}
	}}
}
