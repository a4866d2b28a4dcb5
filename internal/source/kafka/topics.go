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

	"github.com/foghorn/foghorn/internal/model/cluster"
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
		if *t.Topic == cluster.ShareTopic {
			r.ShareLog = new(topicOf(t))
		}
		if r.opts.Topics == nil || r.opts.Topics(*t.Topic) {
			r.Topics = append(r.Topics, topicOf(t))
		}
	}
	slices.SortFunc(r.Topics, func(a, b cluster.Topic) int { return cmp.Compare(a.Name, b.Name) })
	r.shedTopics()
	if r.OffsetsLog == nil && r.hidden(ctx, cluster.OffsetsTopic) {
		r.deny("Read on "+cluster.OffsetsTopic, "evictions and poll limits", cluster.OffsetsTopic)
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
			answered++
			if err == nil || timedOut(err) {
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

// hidden tells a topic that is hidden from one that does not exist:
// a listing leaves out both.
func (r *round) hidden(ctx context.Context, topic string) bool {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	req.AllowAutoTopicCreation = false
	reply, err := req.RequestWith(ctx, r.kgo)
	return err == nil && len(reply.Topics) == 1 && reply.Topics[0].ErrorCode == kerr.TopicAuthorizationFailed.Code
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
