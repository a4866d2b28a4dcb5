package kafka

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

func (r *round) readMetadata(ctx context.Context) error {
	began := time.Now()
	reply, err := r.metadata(ctx)
	r.health.adjust(anySeed, err, time.Since(began))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return r.explainSeeds(ctx, err)
	}
	if reply.ClusterID != nil {
		r.ID, r.Redpanda = *reply.ClusterID, strings.HasPrefix(*reply.ClusterID, "redpanda.")
	}
	r.Brokers = brokersOf(reply)
	if len(r.Brokers) == 0 {
		return errors.New("the cluster lists no brokers. It may still be starting")
	}

	r.named = make(map[string]bool, len(reply.Topics))
	r.Topics = slices.Grow(r.Topics, len(reply.Topics))
	lists := make(replicaLists)
	for i := range reply.Topics {
		t := &reply.Topics[i]
		if t.Topic == nil || t.ErrorCode == kerr.UnknownTopicOrPartition.Code {
			continue
		}
		r.named[*t.Topic] = true
		if *t.Topic == cluster.OffsetsTopic {
			r.OffsetsLog = new(topicOf(t, lists))
		}
		if *t.Topic == cluster.ShareTopic {
			r.ShareLog = new(topicOf(t, lists))
		}
		if r.watchesTopic(*t.Topic) {
			r.Topics = append(r.Topics, topicOf(t, lists))
		} else if !t.IsInternal {
			r.FilteredTopics++
		}
	}
	slices.SortFunc(r.Topics, func(a, b cluster.Topic) int { return cmp.Compare(a.Name, b.Name) })
	r.shedTopics()
	return nil
}

func brokerOf(id int32, host string, port int32, rack *string) cluster.Broker {
	b := cluster.Broker{ID: id, Address: net.JoinHostPort(host, strconv.Itoa(int(port)))}
	if rack != nil {
		b.Rack = *rack
	}
	return b
}

func (c *Client) watchesTopic(name string) bool { return c.opts.Topics == nil || c.opts.Topics(name) }

// metadata asks for every topic. kgo takes brokers in turn, so a frozen one is
// passed over by asking again.
func (r *round) metadata(ctx context.Context) (*kmsg.MetadataResponse, error) {
	const nextAfter = time.Second
	attempts, cancel := context.WithTimeout(ctx, brokerTimeout+2*nextAfter+r.health.stretch[anySeed])
	defer cancel()
	type answer struct {
		reply *kmsg.MetadataResponse
		err   error
	}
	most := min(max(len(r.opts.Brokers), len(r.health.failing)+2), 5)
	if r.last != nil && len(r.last.Brokers) > 1 { // the first goes round kgo, whose own turn may then fall on the same broker
		most = max(most, 3)
	}
	answers := make(chan answer, most)
	var err error
	for asked, answered := 0, 0; answered < most; {
		var next <-chan time.Time
		if asked < most {
			asked++
			next = time.After(nextAfter)
			request := r.metadataThroughKgo
			if asked == 1 {
				request = r.firstMetadata()
			}
			go func() {
				reply, err := request(attempts)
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
	return nil, err
}

func (c *Client) metadataThroughKgo(ctx context.Context) (*kmsg.MetadataResponse, error) {
	reply, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, c.kgo)
	if err != nil {
		return nil, err
	}
	// kgo would keep its copy of the partitions for ever. Purging waits for its own requests, if it has any.
	var topics []string
	for _, t := range reply.Topics {
		if t.Topic != nil {
			topics = append(topics, *t.Topic)
		}
	}
	go c.kgo.PurgeTopicsFromClient(topics...)
	return reply, nil
}

// firstMetadata goes round kgo while the brokers stay as they are. kgo needs only
// their addresses, and would make two copies of all the partitions.
func (r *round) firstMetadata() func(context.Context) (*kmsg.MetadataResponse, error) {
	if r.last == nil || r.health.outage || len(r.health.failing) > 0 {
		return r.metadataThroughKgo
	}
	known := r.last.Brokers
	r.metadataTurn++
	id := known[r.metadataTurn%len(known)].ID
	return func(ctx context.Context) (*kmsg.MetadataResponse, error) {
		reply, err := ask[*kmsg.MetadataResponse](ctx, r.Client, id, kmsg.NewPtrMetadataRequest())
		sameAddress := func(a, b cluster.Broker) bool { return a.ID == b.ID && a.Address == b.Address }
		if err != nil || reply.ErrorCode != 0 || !slices.EqualFunc(brokersOf(reply), known, sameAddress) {
			return r.metadataThroughKgo(ctx)
		}
		return reply, nil
	}
}

func brokersOf(reply *kmsg.MetadataResponse) (brokers []cluster.Broker) {
	for _, b := range reply.Brokers {
		brokers = append(brokers, brokerOf(b.NodeID, b.Host, b.Port, b.Rack))
	}
	slices.SortFunc(brokers, func(a, b cluster.Broker) int { return cmp.Compare(a.ID, b.ID) })
	return brokers
}

// replicaLists hold one copy of each short list of brokers. Thousands of partitions have the same few.
type replicaLists map[[4]int32][]int32

func (l replicaLists) shared(list []int32) []int32 {
	key := [4]int32{int32(len(list))}
	if len(list) == 0 || copy(key[1:], list) < len(list) {
		return list
	}
	known := l[key]
	if known == nil {
		known = slices.Clip(list)
		l[key] = known
	}
	return known
}

func topicOf(t *kmsg.MetadataResponseTopic, lists replicaLists) cluster.Topic {
	topic := cluster.Topic{Name: cluster.Shared(*t.Topic), ID: t.TopicID, Internal: t.IsInternal, Partitions: make([]cluster.Partition, len(t.Partitions))}
	unknown := cluster.Partition{Leader: cluster.Unknown, Start: cluster.Unknown, End: cluster.Unknown, Stable: cluster.Unknown, Bytes: cluster.Unknown}
	for i := range topic.Partitions {
		topic.Partitions[i] = unknown
	}
	for i := range t.Partitions {
		seen := &t.Partitions[i]
		if p := topic.Partition(seen.Partition); p != nil {
			p.Leader, p.Replicas, p.ISR = seen.Leader, lists.shared(seen.Replicas), lists.shared(seen.ISR)
		}
	}
	return topic
}
