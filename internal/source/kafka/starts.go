package kafka

import (
	"cmp"
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A group that loses records erases the evidence with its next commit, so each sample reads
// a log's start wherever a group is behind. The other starts can wait: what those groups
// have not committed is seconds old, and they have most likely fetched it.

const (
	// allStartsEvery is about the longest that they wait.
	allStartsEvery = 30 * time.Second
	// slowSamples are too far apart for that: a group can fall behind, lose records and move on within two.
	slowSamples = 7 * time.Second
)

type startFacts struct {
	allAt  time.Time
	behind map[cluster.TopicPartition]bool // as of the last sample
}

func (r *round) readStarts(ctx context.Context) {
	// A log's size tells the size of its records only with the start that it had then.
	const sampleTakes = 2 * time.Second
	now := time.Now()
	slow := r.last == nil || now.Sub(r.last.Time) >= slowSamples
	all := slow || now.Sub(r.starts.allAt) >= allStartsEvery || r.disks.due.Sub(now) < sampleTakes || r.health.outage
	r.carryOver(func(p, was *cluster.Partition) { p.Start = was.Start })
	if !r.budget.allows(starts) {
		return
	}
	if all {
		r.starts.allAt = now
	}
	r.carryOver(func(p, was *cluster.Partition) {
		if p.Leader != was.Leader { // its log may start earlier
			p.Start = cluster.Unknown
		}
	})
	wanted := func(t *cluster.Topic, n int32) bool {
		anonymous := t.ID == cluster.TopicID{} // it may have been made anew
		return all || anonymous || r.starts.behind[cluster.TopicPartition{Topic: t.Name, Partition: n}]
	}
	// One that is asked for and not given is unknown.
	for i := range r.Topics {
		t := &r.Topics[i]
		for n := range t.Partitions {
			if p := &t.Partitions[n]; p.Offline() || wanted(t, int32(n)) {
				p.Start = cluster.Unknown
			}
		}
	}
	r.each(ctx, func(ctx context.Context, broker int32) error {
		return r.list(ctx, broker, listing{
			when: func(t *cluster.Topic, n int32) (int64, bool) { return earliest, t.Partitions[n].Start < 0 },
			take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, _ time.Time) {
				t.Partitions[a.Partition].Start = a.Offset
			},
		})
	})
}

// noteBehind finds the partitions on which some group has yet to commit what the last sample showed, or a burst since.
func (r *round) noteBehind() {
	const burst = 1000 // offsets: more than a client's usual poll
	behind := make(map[cluster.TopicPartition]bool, len(r.starts.behind))
	earlier := cmp.Or(r.last, r.Snapshot)
	var t, now *cluster.Topic
	for i := range r.Groups {
		for n := range r.Groups[i].Offsets {
			o := &r.Groups[i].Offsets[n]
			if t == nil || t.Name != o.Topic {
				t, now = earlier.Topic(o.Topic), r.Topic(o.Topic)
			}
			was, p := t.Partition(o.Partition), now.Partition(o.Partition)
			if was == nil || was.End < 0 || o.At < was.End || p != nil && p.End-o.At >= burst {
				behind[o.TopicPartition] = true
			}
		}
	}
	r.starts.behind = behind
}

// carryOver pairs each partition with what the last sample said of it.
func (r *round) carryOver(carry func(p, was *cluster.Partition)) {
	for i := 0; r.last != nil && i < len(r.Topics); i++ {
		t := &r.Topics[i]
		if before := r.last.Topic(t.Name); before != nil && before.ID == t.ID {
			for n := range min(len(t.Partitions), len(before.Partitions)) {
				carry(&t.Partitions[n], &before.Partitions[n])
			}
		}
	}
}
