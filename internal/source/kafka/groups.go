package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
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
	sets, complete := make(map[int32]groupSet), make(map[int32]bool)
	r.each(ctx, func(ctx context.Context, broker int32) error {
		groups, whole, err := r.listGroups(ctx, broker)
		r.mu.Lock()
		defer r.mu.Unlock()
		sets[broker] = groups
		if whole {
			complete[broker] = true
		}
		return err
	})
	r.shedGroups(sets)
	for broker, groups := range sets {
		r.listed += len(groups)
		if r.failures[broker] == nil {
			delete(r.failing, broker)
		}
	}

	topics := r.compareTopics()
	r.each(ctx, func(ctx context.Context, broker int32) error {
		if err := r.describe(ctx, broker, sets[broker]); err != nil {
			return err
		}
		return r.readUnlessResting(ctx, broker, sets[broker], topics)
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
	r.GroupsPartial = len(complete) < len(r.Brokers) || leaderless
	r.keepUnlisted(complete)
	r.placeGroups()
}

// placeGroups notes which partition of the offsets topic holds each group.
func (r *round) placeGroups() {
	if r.OffsetsLog == nil || len(r.OffsetsLog.Partitions) == 0 {
		return
	}
	for i := range r.Groups {
		g := &r.Groups[i]
		g.LogPartition = cluster.LogPartition(g.Name, len(r.OffsetsLog.Partitions))
	}
}

// keepUnlisted carries over the names of groups that were not listed, if their
// coordinator may be the reason. A group that vanished would look resolved.
func (r *round) keepUnlisted(complete map[int32]bool) {
	if r.last == nil {
		return
	}
	var kept []cluster.Group
	for i := range r.last.Groups {
		g := &r.last.Groups[i]
		if r.Group(g.Name) != nil || r.ShedGroups.Has(g.Name) {
			continue
		}
		coordinator, known := r.coordinatorOf(g.Name)
		// A group that is moving between coordinators is listed by neither.
		moved := g.Problem == "" && (len(g.Members) > 0 || known && coordinator != g.Coordinator)
		if moved || r.GroupsPartial && (!known || !complete[coordinator]) {
			kept = append(kept, cluster.Group{Name: g.Name, Type: g.Type, Protocol: g.Protocol, Coordinator: cluster.Unknown, Problem: "its coordinator did not answer"})
		}
	}
	if len(kept) > 0 {
		r.Groups = append(r.Groups, kept...)
		slices.SortFunc(r.Groups, func(a, b cluster.Group) int { return cmp.Compare(a.Name, b.Name) })
	}
}

func (r *round) coordinatorOf(group string) (broker int32, known bool) {
	if log := r.OffsetsLog; log != nil && len(log.Partitions) > 0 {
		return log.Partitions[cluster.LogPartition(group, len(log.Partitions))].Leader, true
	}
	return cluster.Unknown, false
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
