package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/foghorn/foghorn/internal/cluster"
)

// groupSet is the groups that one broker coordinates.
type groupSet map[string]*cluster.Group

func (s groupSet) names(wanted func(*cluster.Group) bool) (names []string) {
	for name, g := range s {
		if wanted(g) {
			names = append(names, name)
		}
	}
	return names
}

// readGroups asks each broker about the groups that it lists. Those are the
// ones that it coordinates, so no coordinator has to be looked up.
func (r *round) readGroups(ctx context.Context) {
	sets, complete := make(map[int32]groupSet), 0
	r.each(ctx, func(ctx context.Context, broker int32) error {
		groups, whole, err := r.listGroups(ctx, broker)
		r.mu.Lock()
		defer r.mu.Unlock()
		if sets[broker] = groups; whole {
			complete++
		}
		return err
	})
	r.shedGroups(sets)
	for broker, groups := range sets {
		if r.listed += len(groups); r.failures[broker] == nil {
			delete(r.failing, broker)
		}
	}

	r.each(ctx, func(ctx context.Context, broker int32) error {
		if err := r.describe(ctx, broker, sets[broker]); err != nil {
			return err
		}
		return r.readOffsets(ctx, broker, sets[broker])
	})
	r.shedGroups(sets)
	r.Groups = make([]cluster.Group, 0, r.listed)
	for broker, groups := range sets {
		for _, g := range groups {
			if r.failures[broker] != nil {
				g.Problem = "its coordinator did not answer"
			}
			if g.State != "Dead" { // deleted since it was listed
				r.Groups = append(r.Groups, *g)
			}
		}
	}

	// While a group moves, two brokers may list it, and only one knows it.
	slices.SortFunc(r.Groups, func(a, b cluster.Group) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Problem, b.Problem))
	})
	r.Groups = slices.CompactFunc(r.Groups, func(a, b cluster.Group) bool { return a.Name == b.Name })

	leaderless := r.OffsetsLog != nil && slices.ContainsFunc(r.OffsetsLog.Partitions, func(p cluster.Partition) bool { return p.Offline() })
	r.GroupsPartial = complete < len(r.Brokers) || leaderless
	r.keepUnlisted()
}

// keepUnlisted carries over the names of groups that were not listed, if their
// coordinator may be the reason. A group that vanished would look resolved.
func (r *round) keepUnlisted() {
	if r.last == nil {
		return
	}
	var kept []cluster.Group
	for i := range r.last.Groups {
		g := &r.last.Groups[i]
		// A group that is moving between coordinators is listed by neither.
		if _, shed := slices.BinarySearch(r.ShedGroups, g.Name); !shed && r.Group(g.Name) == nil && (r.GroupsPartial || g.Problem == "" && r.moved(g)) {
			kept = append(kept, cluster.Group{Name: g.Name, Type: g.Type, Protocol: g.Protocol, Coordinator: cluster.Unknown, Problem: "its coordinator did not answer"})
		}
	}
	if len(kept) > 0 {
		r.Groups = append(r.Groups, kept...)
		slices.SortFunc(r.Groups, func(a, b cluster.Group) int { return cmp.Compare(a.Name, b.Name) })
	}
}

func (r *round) moved(g *cluster.Group) bool {
	log := r.OffsetsLog
	return len(g.Members) > 0 || log != nil && len(log.Partitions) > 0 && log.Partitions[cluster.LogPartition(g.Name, len(log.Partitions))].Leader != g.Coordinator
}

func (r *round) listGroups(ctx context.Context, broker int32) (groups groupSet, complete bool, err error) {
	reply, err := ask[*kmsg.ListGroupsResponse](ctx, r.Client, broker, kmsg.NewPtrListGroupsRequest())
	if err != nil {
		return nil, false, err
	}
	if reply.ErrorCode == kerr.ClusterAuthorizationFailed.Code {
		r.denyCluster()
	}
	groups = make(groupSet, len(reply.Groups))
	for _, listed := range reply.Groups {
		if r.opts.Groups != nil && !r.opts.Groups(listed.Group) {
			r.mu.Lock()
			r.GroupsFiltered = true
			r.mu.Unlock()
			continue
		}
		groups[listed.Group] = &cluster.Group{
			Name: listed.Group, Protocol: listed.ProtocolType, State: listed.GroupState, Coordinator: broker,
			Type: cmp.Or(cluster.GroupType(strings.ToLower(listed.GroupType)), cluster.Classic),
		}
	}
	return groups, reply.ErrorCode == 0, nil
}

// fail marks a group that its coordinator refused to tell about.
func (r *round) fail(g *cluster.Group, code int16) bool {
	if g == nil {
		return true
	}
	switch err := kerr.TypedErrorForCode(code); {
	case code == 0:
		return false
	case g.Problem != "":
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		g.Problem = "this login may not describe it"
		r.deny("Describe on those groups", "some groups", g.Name)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		g.Problem = "this login may not describe a topic that it reads"
		r.deny("Describe on every topic that those groups read", "some groups", g.Name)
	case errors.Is(err, kerr.GroupIDNotFound):
		g.Problem = "it has just been deleted, or changed its protocol"
	case err.Retriable:
		g.Problem = "its coordinator is changing"
	default:
		g.Problem = "its coordinator answered " + err.Message
	}
	return true
}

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
				if o := add(p.Partition, p.StartOffset, nil, p.ErrorCode); o != nil && reply.Version >= 1 {
					o.ShareLag = p.Lag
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
		if t == nil || code != 0 || at < 0 {
			return nil
		}
		o := cluster.Offset{TopicPartition: cluster.TopicPartition{Topic: t.Name, Partition: partition}, At: at, ShareLag: cluster.Unknown}
		if metadata != nil && progress.Is(*metadata) {
			o.Metadata = *metadata
		}
		g.Offsets = append(g.Offsets, o)
		return &g.Offsets[len(g.Offsets)-1]
	}
}

func sortOffsets(g *cluster.Group) {
	slices.SortFunc(g.Offsets, func(a, b cluster.Offset) int { return a.Compare(b.TopicPartition) })
}
