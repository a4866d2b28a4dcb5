package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

func (r *round) readOffsets(ctx context.Context, broker int32, groups groupSet) error {
	if err := r.readShareOffsets(ctx, broker, groups); err != nil {
		return err
	}
	names := groups.names(func(g *cluster.Group) bool { return g.Consumes() && g.Type != cluster.Share && g.Problem == "" })
	if len(names) == 0 {
		return nil
	}
	batches, err := r.supports(ctx, broker, kmsg.OffsetFetch, 8)
	if err != nil {
		return err
	}
	if !batches {
		return r.readOffsetsSingly(ctx, broker, groups, names)
	}
	req := kmsg.NewPtrOffsetFetchRequest()
	for _, name := range names {
		req.Groups = append(req.Groups, kmsg.OffsetFetchRequestGroup{Group: name, MemberEpoch: -1})
	}
	reply, err := ask[*kmsg.OffsetFetchResponse](ctx, r.Client, broker, req)
	if err != nil {
		return err
	}
	for _, fetched := range reply.Groups {
		g := groups[fetched.Group]
		if r.fail(g, fetched.ErrorCode) {
			continue
		}
		for _, t := range fetched.Topics {
			g.Offsets = slices.Grow(g.Offsets, len(t.Partitions))
			add := r.offsetsOn(g, t.Topic)
			for i := range t.Partitions {
				p := &t.Partitions[i]
				add(p.Partition, p.Offset, p.Metadata, p.ErrorCode)
			}
		}
		sortOffsets(g)
	}
	return nil
}

// readOffsetsSingly serves brokers before Kafka 3.0, which take one group a request.
func (r *round) readOffsetsSingly(ctx context.Context, broker int32, groups groupSet, names []string) error {
	var work errgroup.Group
	work.SetLimit(64)
	for _, name := range names {
		work.Go(func() error {
			req := kmsg.NewPtrOffsetFetchRequest()
			req.Group = name
			reply, err := ask[*kmsg.OffsetFetchResponse](ctx, r.Client, broker, req)
			if g := groups[name]; err == nil && !r.fail(g, reply.ErrorCode) {
				for _, t := range reply.Topics {
					add := r.offsetsOn(g, t.Topic)
					for _, p := range t.Partitions {
						add(p.Partition, p.Offset, p.Metadata, p.ErrorCode)
					}
				}
				sortOffsets(g)
			}
			return err
		})
	}
	return work.Wait()
}

func (r *round) readShareOffsets(ctx context.Context, broker int32, groups groupSet) error {
	names := groups.names(func(g *cluster.Group) bool { return g.Type == cluster.Share && g.Problem == "" })
	if len(names) == 0 {
		return nil
	}
	if ok, err := r.supports(ctx, broker, kmsg.DescribeShareGroupOffsets, 0); !ok {
		return err
	}
	req := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, name := range names {
		req.Groups = append(req.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: name})
	}
	reply, err := ask[*kmsg.DescribeShareGroupOffsetsResponse](ctx, r.Client, broker, req)
	if err != nil {
		return err
	}
	for _, fetched := range reply.Groups {
		g := groups[fetched.GroupID]
		if r.fail(g, fetched.ErrorCode) {
			continue
		}
		for _, t := range fetched.Topics {
			add := r.offsetsOn(g, t.Topic)
			for _, p := range t.Partitions {
				if reply.Version < 1 {
					p.Lag = cluster.Unknown
				}
				if o := add(p.Partition, p.StartOffset, nil, p.ErrorCode); o != nil {
					o.Remarks = &cluster.Remarks{ShareLag: p.Lag}
				}
			}
		}
		sortOffsets(g)
	}
	return nil
}

// offsetsOn returns a function that adds one of the group's offsets on a topic.
func (r *round) offsetsOn(g *cluster.Group, topic string) func(partition int32, at int64, metadata *string, code int16) *cluster.Offset {
	t := r.Topic(topic)
	return func(partition int32, at int64, metadata *string, code int16) *cluster.Offset {
		if t == nil && r.ShedTopics.Has(topic) {
			g.Shed++
		}
		g.Filtered = g.Filtered || t == nil && !r.watchesTopic(topic)
		// Leaving it out would pass for a partition that was never committed on.
		if t != nil && code != 0 && kerr.IsRetriable(kerr.ErrorForCode(code)) && code != kerr.UnknownTopicOrPartition.Code {
			r.fail(g, code)
		}
		if t == nil || code != 0 || at < 0 {
			return nil
		}
		o := cluster.Offset{TopicPartition: cluster.TopicPartition{Topic: t.Name, Partition: partition}, At: at}
		if metadata != nil {
			o.SetMetadata(*metadata)
		}
		g.Offsets = append(g.Offsets, o)
		return &g.Offsets[len(g.Offsets)-1]
	}
}

func sortOffsets(g *cluster.Group) {
	slices.SortFunc(g.Offsets, func(a, b cluster.Offset) int { return a.Compare(b.TopicPartition) })
}
