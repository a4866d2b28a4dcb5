package kafka

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	// transactionsTopic is made for the first transactional producer.
	transactionsTopic = "__transaction_state"
	// deniedFor keeps refusals from filling a broker's audit log.
	deniedFor = time.Hour
)

// waiting holds the partitions on which a member has offsets to read, and does not move.
type waiting map[cluster.TopicPartition]*cluster.Partition

// readTransactions looks for transactions wherever one could explain a wait.
func (r *round) readTransactions(ctx context.Context) {
	waits := make(waiting)
	for i := range r.Groups {
		if g := &r.Groups[i]; len(g.Members) > 0 {
			for o := range r.unmoved(g) {
				if p := r.Topic(o.Topic).Partition(o.Partition); p != nil && o.At < p.End {
					waits[o.TopicPartition] = p
				}
			}
		}
	}
	r.readStables(ctx, waits)
	r.readProducers(ctx, waits)
	r.readOpenTransactions(ctx, r.holding(waits))
}

// holding reports whether some transaction has been open since the last sample, or in the first.
func (r *round) holding(waits waiting) bool {
	for tp, p := range waits {
		if was := r.before(tp); 0 <= p.Stable && p.Stable < p.End && (was == nil || was.Stable == p.Stable) {
			return true
		}
	}
	return false
}

// unmoved yields the group's offsets that the last sample did not show lower.
func (r *round) unmoved(g *cluster.Group) iter.Seq[*cluster.Offset] {
	var before []cluster.Offset
	if r.last != nil && r.last.Group(g.Name) != nil {
		before = r.last.Group(g.Name).Offsets
	}
	return func(yield func(*cluster.Offset) bool) {
		for i := range g.Offsets {
			o := &g.Offsets[i]
			moved := i < len(before) && before[i].At < o.At && before[i].TopicPartition == o.TopicPartition
			if !moved && !yield(o) {
				return
			}
		}
	}
}

// before returns what the last sample said of a partition, or nil.
func (r *round) before(tp cluster.TopicPartition) *cluster.Partition {
	if r.last == nil {
		return nil
	}
	if t := r.last.Topic(tp.Topic); t != nil && t.ID == r.Topic(tp.Topic).ID {
		return t.Partition(tp.Partition)
	}
	return nil
}

// readStables finds the open transactions. One stays open until a broker says otherwise.
func (r *round) readStables(ctx context.Context, waits waiting) {
	if r.last != nil && r.last.NoTransactions && !r.named[transactionsTopic] {
		for _, p := range waits {
			p.Stable = p.End
		}
		return
	}
	for tp, p := range waits {
		if was := r.before(tp); was != nil && was.Stable < was.End {
			p.Stable = min(was.Stable, p.End)
		}
	}
	if len(waits) == 0 || !r.budget.allows(stables) {
		return
	}
	r.each(ctx, func(ctx context.Context, broker int32) error {
		return r.list(ctx, broker, listing{
			committedOnly: true,
			when: func(t *cluster.Topic, n int32) (int64, bool) {
				return latest, waits[cluster.TopicPartition{Topic: t.Name, Partition: n}] != nil
			},
			take: func(t *cluster.Topic, a *kmsg.ListOffsetsResponseTopicPartition, _ time.Time) {
				p := &t.Partitions[a.Partition]
				p.Stable = min(a.Offset, p.End)
			},
		})
	})
}

// producerFacts say when a broker last refused to tell of each topic's producers.
type producerFacts map[string]time.Time

// readProducers asks whether a quiet log may end in transaction markers. That needs
// Read on the topic, which Foghorn does not ask for, so it goes without in silence.
func (r *round) readProducers(ctx context.Context, waits waiting) {
	// Without that topic there are none, or this is a service whose answer may mean something else.
	if !r.named[transactionsTopic] {
		return
	}
	maps.DeleteFunc(r.producers, func(_ string, at time.Time) bool { return time.Since(at) > deniedFor })
	wanted := make(map[int32]map[string][]int32) // by leader and topic
	for tp, p := range waits {
		was := r.before(tp)
		quiet := was == nil || was.End == p.End
		if quiet && was != nil {
			p.Producers = was.Producers
		}
		if !quiet || p.Producers != "" || !r.producers[tp.Topic].IsZero() {
			continue
		}
		if wanted[p.Leader] == nil {
			wanted[p.Leader] = make(map[string][]int32)
		}
		wanted[p.Leader][tp.Topic] = append(wanted[p.Leader][tp.Topic], tp.Partition)
	}
	if len(wanted) == 0 || !r.budget.allows(producers) {
		return
	}
	r.each(ctx, func(ctx context.Context, broker int32) error {
		if len(wanted[broker]) > 0 {
			r.describeProducers(ctx, broker, wanted[broker], waits)
		}
		return nil
	})
}

func (r *round) describeProducers(ctx context.Context, broker int32, topics map[string][]int32, waits waiting) {
	if ok, _ := r.supports(ctx, broker, kmsg.DescribeProducers, 0); !ok {
		return
	}
	req := kmsg.NewPtrDescribeProducersRequest()
	for name, partitions := range topics {
		req.Topics = append(req.Topics, kmsg.DescribeProducersRequestTopic{Topic: name, Partitions: partitions})
	}
	reply, err := ask[*kmsg.DescribeProducersResponse](ctx, r.Client, broker, req)
	if err != nil {
		return
	}
	// A producer has a coordinator's epoch from its first marker on.
	transacts := func(p kmsg.DescribeProducersResponseTopicPartitionActiveProducer) bool {
		return p.CoordinatorEpoch >= 0 || p.CurrentTxnStartOffset >= 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range reply.Topics {
		for _, answer := range t.Partitions {
			switch p := waits[cluster.TopicPartition{Topic: t.Topic, Partition: answer.Partition}]; {
			case answer.ErrorCode == kerr.TopicAuthorizationFailed.Code:
				r.producers[t.Topic] = time.Now()
			case answer.ErrorCode != 0 || p == nil:
			case slices.ContainsFunc(answer.ActiveProducers, transacts):
				p.Producers = cluster.Transactional
			default:
				p.Producers = cluster.NonTransactional
			}
		}
	}
}
