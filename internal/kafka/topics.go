package kafka

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/cluster"
)

// What ListOffsets takes in place of a time.
const (
	latest   = -1
	earliest = -2
)

func (r *round) readMetadata(ctx context.Context) error {
	reply, err := r.metadata(ctx)
	if err != nil {
		return err
	}
	if reply.ClusterID != nil {
		r.ID = *reply.ClusterID
	}
	for _, b := range reply.Brokers {
		broker := cluster.Broker{ID: b.NodeID, Address: net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))}
		if b.Rack != nil {
			broker.Rack = *b.Rack
		}
		r.Brokers = append(r.Brokers, broker)
	}
	if len(r.Brokers) == 0 {
		return errors.New("the cluster lists no brokers. It may still be starting")
	}
	slices.SortFunc(r.Brokers, func(a, b cluster.Broker) int { return cmp.Compare(a.ID, b.ID) })

	for i := range reply.Topics {
		t := &reply.Topics[i]
		if t.Topic == nil || t.ErrorCode == kerr.UnknownTopicOrPartition.Code {
			continue
		}
		if *t.Topic == cluster.OffsetsTopic {
			r.OffsetsLog = new(topicOf(t))
		}
		if r.opts.Topics == nil || r.opts.Topics(*t.Topic) {
			r.Topics = append(r.Topics, topicOf(t))
		}
	}
	slices.SortFunc(r.Topics, func(a, b cluster.Topic) int { return cmp.Compare(a.Name, b.Name) })
	if r.OffsetsLog == nil {
		r.askForOffsetsTopic(ctx)
	}
	return nil
}

// metadata asks for every topic. kgo takes brokers in turn, so a frozen one is
// passed over by asking again.
func (r *round) metadata(ctx context.Context) (*kmsg.MetadataResponse, error) {
	const nextAfter = time.Second
	attempts, cancel := context.WithTimeout(ctx, brokerTimeout+2*nextAfter)
	defer cancel()
	type answer struct {
		reply *kmsg.MetadataResponse
		err   error
	}
	most := min(max(len(r.opts.Brokers), len(r.failing)+2), 5)
	answers := make(chan answer, most)
	var err error
	for asked, answered := 0, 0; answered < most; {
		var next <-chan time.Time
		if asked < most {
			asked++
			next = time.After(nextAfter)
			go func() {
				reply, err := kmsg.NewPtrMetadataRequest().RequestWith(attempts, r.kgo)
				answers <- answer{reply, err}
			}()
		}
		select {
		case a := <-answers:
			if a.err == nil {
				return a.reply, nil
			}
			if answered++; err == nil || timedOut(err) {
				err = a.err
			}
		case <-next:
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, r.explainSeeds(ctx, err)
}

// askForOffsetsTopic tells a topic that is hidden from one that does not exist:
// a listing leaves out both.
func (r *round) askForOffsetsTopic(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: new(cluster.OffsetsTopic)}}
	req.AllowAutoTopicCreation = false
	reply, err := req.RequestWith(ctx, r.kgo)
	if err == nil && len(reply.Topics) == 1 && reply.Topics[0].ErrorCode == kerr.TopicAuthorizationFailed.Code {
		r.deny("Read on "+cluster.OffsetsTopic, "evictions and poll limits", cluster.OffsetsTopic)
	}
}

func topicOf(t *kmsg.MetadataResponseTopic) cluster.Topic {
	topic := cluster.Topic{Name: *t.Topic, ID: t.TopicID, Internal: t.IsInternal, Partitions: make([]cluster.Partition, len(t.Partitions))}
	unknown := cluster.Partition{Leader: cluster.Unknown, Start: cluster.Unknown, End: cluster.Unknown, Stable: cluster.Unknown, Bytes: cluster.Unknown}
	for i := range topic.Partitions {
		topic.Partitions[i] = unknown
	}
	for i := range t.Partitions {
		seen := &t.Partitions[i]
		if p := topic.Partition(seen.Partition); p != nil {
			p.Leader, p.Replicas, p.ISR = seen.Leader, seen.Replicas, seen.ISR
		}
	}
	return topic
}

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

func (r *round) readStarts(ctx context.Context, broker int32) error {
	return r.list(ctx, broker, listing{
		when: func(*cluster.Topic, int32) (int64, bool) { return earliest, true },
		take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, _ time.Time) {
			t.Partitions[a.Partition].Start = a.Offset
		},
	})
}

func (r *round) readEnds(ctx context.Context) {
	// An open transaction matters where a member has records and does not move.
	waiting := make(map[cluster.TopicPartition]int64)
	for i := range r.Groups {
		if g := &r.Groups[i]; len(g.Members) > 0 {
			for _, o := range r.unmoved(g) {
				if at, ok := waiting[o.TopicPartition]; !ok || o.At < at {
					waiting[o.TopicPartition] = o.At
				}
			}
		}
	}
	r.each(ctx, func(ctx context.Context, broker int32) error {
		err := r.list(ctx, broker, listing{
			when: func(*cluster.Topic, int32) (int64, bool) { return latest, true },
			take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, at time.Time) {
				p := &t.Partitions[a.Partition]
				p.End, p.ReadAt = a.Offset, at
			},
		})
		if err != nil {
			return err
		}
		return r.list(ctx, broker, listing{
			committedOnly: true,
			when: func(t *cluster.Topic, n int32) (int64, bool) {
				at, ok := waiting[cluster.TopicPartition{Topic: t.Name, Partition: n}]
				return latest, ok && at < t.Partitions[n].End
			},
			take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, _ time.Time) {
				p := &t.Partitions[a.Partition]
				p.Stable = min(a.Offset, p.End)
			},
		})
	})
}

// unmoved returns the group's offsets that the last sample did not show lower.
func (r *round) unmoved(g *cluster.Group) []cluster.Offset {
	if r.last == nil || r.last.Group(g.Name) == nil {
		return g.Offsets
	}
	before := r.last.Group(g.Name).Offsets
	var unmoved []cluster.Offset
	for i, o := range g.Offsets {
		if i >= len(before) || before[i].TopicPartition != o.TopicPartition || before[i].At >= o.At {
			unmoved = append(unmoved, o)
		}
	}
	return unmoved
}

// Stamps asks, for each partition, which record is the first at or after a
// time. It leaves out what it gets no answer to.
func (c *Client) Stamps(ctx context.Context, questions map[cluster.TopicPartition]time.Time) (stamps []cluster.Stamp) {
	r := &round{Client: c, Snapshot: c.last, failures: make(map[int32]error)}
	r.each(ctx, func(ctx context.Context, broker int32) error {
		if c.failing[broker] {
			return nil
		}
		return r.list(ctx, broker, listing{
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
				r.mu.Lock()
				defer r.mu.Unlock()
				stamps = append(stamps, stamp)
			},
		})
	})
	return stamps
}
