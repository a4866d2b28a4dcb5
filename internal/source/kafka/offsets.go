package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// What ListOffsets takes in place of a time.
const (
	latest           = -1
	earliest         = -2
	highestTimestamp = -3 // from version 7
	earliestLocal    = -4 // from version 8
)

// A listing is one ListOffsets request to each leader.
type listing struct {
	committedOnly bool
	// when says what to ask of a partition, if anything.
	when func(t *cluster.Topic, number int32) (timestamp int64, ok bool)
	take func(t *cluster.Topic, reply *kmsg.ListOffsetsResponseTopicPartition, at time.Time)
}

func (r *round) list(ctx context.Context, broker int32, l listing) error {
	req := kmsg.NewPtrListOffsetsRequest()
	req.TimeoutMillis = int32(brokerTimeout.Milliseconds() / 2)
	if l.committedOnly {
		req.IsolationLevel = 1
	}
	for i := range r.Topics {
		t := &r.Topics[i]
		var partitions []kmsg.ListOffsetsRequestTopicPartition
		for n := range t.Partitions {
			if t.Partitions[n].Leader != broker {
				continue
			}
			if timestamp, ok := l.when(t, int32(n)); ok {
				if partitions == nil {
					partitions = make([]kmsg.ListOffsetsRequestTopicPartition, 0, len(t.Partitions)/len(r.Brokers)+1)
				}
				partitions = append(partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: int32(n), CurrentLeaderEpoch: -1, Timestamp: timestamp, MaxNumOffsets: 1})
			}
		}
		if len(partitions) > 0 {
			req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: t.Name, Partitions: partitions})
		}
	}
	if len(req.Topics) == 0 {
		return nil
	}
	reply, err := ask[*kmsg.ListOffsetsResponse](ctx, r.Client, broker, req)
	if err != nil {
		return err
	}
	at := time.Now()
	for _, answered := range reply.Topics {
		t := r.Topic(answered.Topic)
		for i := range answered.Partitions {
			a := &answered.Partitions[i]
			if p := t.Partition(a.Partition); p != nil && p.Leader == broker && a.ErrorCode == 0 {
				l.take(t, a, at)
			}
		}
	}
	return nil
}

// readStarts asks for every start in every sample. Even a group that has kept up can lose records
// in a burst, and it erases the evidence with its next commit.
func (r *round) readStarts(ctx context.Context) {
	if !r.budget.allows(starts) {
		r.carryOver(func(p, was *cluster.Partition) { p.Start = was.Start })
		return
	}
	r.each(ctx, func(ctx context.Context, broker int32) error {
		return r.list(ctx, broker, listing{
			when: func(*cluster.Topic, int32) (int64, bool) { return earliest, true },
			take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, _ time.Time) {
				t.Partitions[a.Partition].Start = a.Offset
			},
		})
	})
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

func (r *round) readEnds(ctx context.Context) {
	r.each(ctx, func(ctx context.Context, broker int32) error {
		return r.list(ctx, broker, listing{
			when: func(*cluster.Topic, int32) (int64, bool) { return latest, true },
			take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, at time.Time) {
				p := &t.Partitions[a.Partition]
				p.End, p.ReadAt = a.Offset, at
				if p.Start > p.End {
					p.Start = cluster.Unknown // it was of a log that has since been replaced
				}
			},
		})
	})
}

// listBetweenSamples asks the brokers that answered in the last sample. Calls of take do not overlap.
func (c *Client) listBetweenSamples(ctx context.Context, l listing) {
	r := &round{Client: c, Snapshot: c.last, failures: make(map[int32]error)}
	take := l.take
	l.take = func(t *cluster.Topic, reply *kmsg.ListOffsetsResponseTopicPartition, at time.Time) {
		r.mu.Lock()
		defer r.mu.Unlock()
		take(t, reply, at)
	}
	r.each(ctx, func(ctx context.Context, broker int32) error {
		if c.health.failing[broker] != nil {
			return nil
		}
		return r.list(ctx, broker, l)
	})
}

// Stamps asks, for each partition, which record is the first at or after a
// time. It leaves out what it gets no answer to.
func (c *Client) Stamps(ctx context.Context, questions map[cluster.TopicPartition]time.Time) (stamps []cluster.Stamp) {
	c.listBetweenSamples(ctx, listing{
		when: func(t *cluster.Topic, n int32) (int64, bool) {
			at, ok := questions[cluster.TopicPartition{Topic: t.Name, Partition: n}]
			return max(at.UnixMilli(), 0), ok
		},
		take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, _ time.Time) {
			tp := cluster.TopicPartition{Topic: t.Name, Partition: a.Partition}
			stamp := cluster.Stamp{TopicPartition: tp, Asked: questions[tp], Offset: a.Offset, Time: time.UnixMilli(a.Timestamp)}
			if a.Timestamp < 0 {
				stamp.Offset = cluster.Unknown
			}
			stamps = append(stamps, stamp)
		},
	})
	return stamps
}

// Ends samples the end offsets of a few partitions. It leaves out what it gets no answer to.
func (c *Client) Ends(ctx context.Context, partitions []cluster.TopicPartition) (ends []cluster.End) {
	c.listBetweenSamples(ctx, listing{
		when: func(t *cluster.Topic, n int32) (int64, bool) {
			return latest, slices.Contains(partitions, cluster.TopicPartition{Topic: t.Name, Partition: n})
		},
		take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, at time.Time) {
			ends = append(ends, cluster.End{TopicPartition: cluster.TopicPartition{Topic: t.Name, Partition: a.Partition}, Offset: a.Offset, ReadAt: at})
		},
	})
	return ends
}
