package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// fencedEvery is for when the same brokers are listed. A fenced one that is unregistered changes no list.
const fencedEvery = 5 * time.Minute

// readFenced asks for the brokers that metadata leaves out. It needs no right.
func (r *round) readFenced(ctx context.Context) {
	if r.last != nil {
		r.Fenced = r.last.Fenced
		if !slices.EqualFunc(r.Brokers, r.last.Brokers, func(a, b cluster.Broker) bool { return a.ID == b.ID }) {
			r.Fenced, r.fencedAt = nil, time.Time{}
		}
	}
	broker, found := r.anyBroker()
	if !found || r.Time.Sub(r.fencedAt) < fencedEvery {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.patience(broker))
	defer cancel()
	if known, _ := r.supports(ctx, broker, kmsg.DescribeCluster, 2); !known || !r.budget.allows(fenced) {
		return
	}
	r.Fenced, r.fencedAt = nil, r.Time
	req := kmsg.NewPtrDescribeClusterRequest()
	req.IncludeFencedBrokers = true
	reply, err := ask[*kmsg.DescribeClusterResponse](ctx, r.Client, broker, req)
	if err != nil || reply.ErrorCode != 0 {
		return
	}
	r.Fenced = &cluster.Fenced{}
	for _, b := range reply.Brokers {
		if b.IsFenced {
			r.Fenced.Brokers = append(r.Fenced.Brokers, brokerOf(b.NodeID, b.Host, b.Port, b.Rack))
		}
	}
	slices.SortFunc(r.Fenced.Brokers, func(a, b cluster.Broker) int { return cmp.Compare(a.ID, b.ID) })
}
