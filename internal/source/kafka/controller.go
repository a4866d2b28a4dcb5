package kafka

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A broker passes these requests on to the controller. Without one it holds them, and
// all that follows on the connection, for a minute. So they have connections of their own.

const controllerEvery = 15 * time.Second

type controllerFacts struct {
	client *Client // nil until it is needed

	quorumAt time.Time
	quorum   *cluster.Quorum
	turn     int

	movesAt time.Time
	adding  map[cluster.TopicPartition][]int32 // nil if unknown
}

// connectAhead opens the controller's connection while the first sample is being taken,
// since from far away that takes half a second. It returns a function that stops it.
func (r *round) connectAhead(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var connecting sync.WaitGroup
	if client, err := r.twin(&r.controller.client); err == nil {
		broker := r.Brokers[r.controller.turn%len(r.Brokers)].ID
		connecting.Go(func() { _, _ = client.Request(ctx, broker, versionsRequest()) })
	}
	return func() {
		cancel()
		connecting.Wait()
	}
}

func (r *round) readController(ctx context.Context) {
	c := &r.controller
	if broker, found := r.anyBroker(); found {
		ctx, cancel := context.WithTimeout(ctx, r.patience(broker))
		defer cancel()
		if known, _ := r.supports(ctx, broker, kmsg.DescribeQuorum, 1); known && r.Time.Sub(c.quorumAt) >= controllerEvery && r.budget.allows(quorum) {
			c.quorumAt, c.quorum = r.Time, r.describeQuorum(ctx, cmp.Or(c.quorum, &cluster.Quorum{}))
		}
		r.readMoves(ctx, broker)
	}
	r.Quorum = c.quorum
	r.markMoves()
}

// describeQuorum turns to another broker after a failure, since one may be cut off from the controllers.
func (r *round) describeQuorum(ctx context.Context, was *cluster.Quorum) *cluster.Quorum {
	live := slices.DeleteFunc(slices.Clone(r.Brokers), func(b cluster.Broker) bool { return r.failures[b.ID] != nil })
	req := kmsg.NewPtrDescribeQuorumRequest()
	req.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}}}
	var reply *kmsg.DescribeQuorumResponse
	client, err := r.twin(&r.controller.client)
	if err == nil {
		reply, err = ask[*kmsg.DescribeQuorumResponse](ctx, client, live[r.controller.turn%len(live)].ID, req)
	}

	refused := *was
	refused.Refusal = cluster.Unanswered
	switch {
	case err != nil:
		r.controller.turn++
		return &refused
	case reply.ErrorCode == kerr.ClusterAuthorizationFailed.Code:
		refused.Refusal = cluster.Denied
		return &refused
	case reply.ErrorCode != 0 || len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 || reply.Topics[0].Partitions[0].ErrorCode != 0:
		return &refused
	}
	return quorumOf(&reply.Topics[0].Partitions[0], was, r.Time)
}

func quorumOf(seen *kmsg.DescribeQuorumResponseTopicPartition, was *cluster.Quorum, now time.Time) *cluster.Quorum {
	q := &cluster.Quorum{At: now, Leader: seen.LeaderID, Epoch: seen.LeaderEpoch}
	var leadersNow int64 // its own entry has the time by its clock
	for _, v := range seen.CurrentVoters {
		leadersNow = max(leadersNow, v.LastCaughtUpTimestamp)
	}
	for _, v := range seen.CurrentVoters {
		voter := cluster.Voter{ID: v.ReplicaID, Behind: cluster.Unknown}
		before := slices.IndexFunc(was.Voters, func(old cluster.Voter) bool { return old.ID == v.ReplicaID })
		if v.LastCaughtUpTimestamp > 0 {
			voter.Behind = time.Duration(leadersNow-v.LastCaughtUpTimestamp) * time.Millisecond
		} else if before >= 0 && was.Voters[before].Behind >= 0 { // a new leader knows nothing of it
			voter.Behind = was.Voters[before].Behind + now.Sub(was.At)
		}
		q.Voters = append(q.Voters, voter)
	}
	slices.SortFunc(q.Voters, func(a, b cluster.Voter) int { return cmp.Compare(a.ID, b.ID) })
	return q
}

// readMoves asks only while some replica is out of sync, as a new one is at first.
func (r *round) readMoves(ctx context.Context, broker int32) {
	c := &r.controller
	short := func(p cluster.Partition) bool { return len(p.ISR) < len(p.Replicas) }
	if !slices.ContainsFunc(r.Topics, func(t cluster.Topic) bool { return slices.ContainsFunc(t.Partitions, short) }) {
		c.movesAt, c.adding = time.Time{}, map[cluster.TopicPartition][]int32{}
		return
	}
	if known, _ := r.supports(ctx, broker, kmsg.ListPartitionReassignments, 0); !known || r.Time.Sub(c.movesAt) < controllerEvery || !r.budget.allows(moves) {
		return
	}
	c.movesAt, c.adding = r.Time, nil
	client, err := r.twin(&c.client)
	if err != nil {
		return
	}
	reply, err := kmsg.NewPtrListPartitionReassignmentsRequest().RequestWith(ctx, client.kgo)
	if err != nil || reply.ErrorCode != 0 {
		return
	}
	c.adding = make(map[cluster.TopicPartition][]int32)
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			c.adding[cluster.TopicPartition{Topic: t.Topic, Partition: p.Partition}] = p.AddingReplicas
		}
	}
}

func (r *round) markMoves() {
	if r.controller.adding == nil {
		return
	}
	all, sized := &cluster.Reassignment{}, true
	for tp, adding := range r.controller.adding {
		p := r.Topic(tp.Topic).Partition(tp.Partition)
		if p == nil {
			continue
		}
		for _, id := range adding {
			if slices.Contains(p.ISR, id) || !slices.Contains(p.Replicas, id) {
				continue
			}
			var copied int64
			if held := r.disks.brokers[id]; held != nil {
				copied = held.sizes[tp.Topic].bytes[tp.Partition]
			}
			p.Arriving++
			all.Total, all.Left, sized = all.Total+max(p.Bytes, 0), all.Left+max(p.Bytes-copied, 0), sized && p.Bytes >= 0
		}
		all.Partitions += int(min(p.Arriving, 1))
	}
	if !sized {
		all.Left = cluster.Unknown
	}
	r.Reassignment = all
}
