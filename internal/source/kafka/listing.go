package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// describeGroupsOfKafka4 came with the release that replaced the group coordinator.
const describeGroupsOfKafka4 = 6

// listAllGroups returns each broker's groups, and notes whether those are all.
func (r *round) listAllGroups(ctx context.Context) map[int32]groupSet {
	sets, whole := make(map[int32]groupSet), 0
	probes, claimed := r.probesOfCoordinators(), make(map[string]bool)
	r.each(ctx, func(ctx context.Context, broker int32) error {
		own := r.coordinated(ctx, broker, probes)
		var ends sync.WaitGroup
		ends.Go(func() { r.readLogEnds(ctx, broker) })
		groups, complete, err := r.listGroups(ctx, broker)
		ends.Wait()
		r.mu.Lock()
		defer r.mu.Unlock()
		sets[broker] = groups
		if complete {
			whole++
		}
		for _, name := range own {
			claimed[name] = true
		}
		return err
	})
	leaderless := r.OffsetsLog != nil && slices.ContainsFunc(r.OffsetsLog.Partitions, func(p cluster.Partition) bool { return p.Offline() })
	r.GroupsPartial = whole < len(r.Brokers) || leaderless || len(claimed) < len(probes)
	return sets
}

func (r *round) listGroups(ctx context.Context, broker int32) (groups groupSet, complete bool, err error) {
	if ok, err := r.supports(ctx, broker, kmsg.ListGroups, 0); !ok {
		return make(groupSet), false, err
	}
	reply, err := ask[*kmsg.ListGroupsResponse](ctx, r.Client, broker, kmsg.NewPtrListGroupsRequest())
	if err != nil {
		return nil, false, err
	}
	if reply.ErrorCode == kerr.ClusterAuthorizationFailed.Code {
		r.denyCluster()
	}
	current, _ := r.supports(ctx, broker, kmsg.DescribeGroups, describeGroupsOfKafka4)
	groups = make(groupSet, len(reply.Groups))
	all := make([]cluster.Group, 0, len(reply.Groups))
	for _, listed := range reply.Groups {
		if r.opts.Groups != nil && !r.opts.Groups(listed.Group) {
			continue
		}
		all = append(all, cluster.Group{
			Name: listed.Group, Protocol: listed.ProtocolType, State: listed.GroupState, Coordinator: broker, LogPartition: r.LogPartition(listed.Group),
			Type: cmp.Or(cluster.GroupType(strings.ToLower(listed.GroupType)), cluster.Classic),
		})
		groups[listed.Group] = &all[len(all)-1]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.OldCoordinator = r.OldCoordinator || !current
	r.FilteredGroups += len(reply.Groups) - len(groups)
	r.GroupsFiltered = r.FilteredGroups > 0
	return groups, reply.ErrorCode == 0, nil
}

// probesOfCoordinators returns a name of no group for each partition of the offsets
// topic. It returns none while those are led as they were in a whole sample.
func (r *round) probesOfCoordinators() []string {
	log := r.OffsetsLog
	sameLeader := func(a, b cluster.Partition) bool { return a.Leader == b.Leader }
	settled := func(last *cluster.Snapshot) bool {
		return last != nil && !last.GroupsPartial && last.OffsetsLog != nil && slices.EqualFunc(last.OffsetsLog.Partitions, log.Partitions, sameLeader)
	}
	if log == nil || !r.health.outage && settled(r.last) {
		return nil
	}
	names := make([]string, len(log.Partitions))
	for i, missing := 0, len(names); missing > 0; i++ {
		name := fmt.Sprint(probeName, " ", i)
		if p := r.LogPartition(name); names[p] == "" {
			names[p], missing = name, missing-1
		}
	}
	return names
}

// coordinated returns the probes for which a broker is ready to be the coordinator. One that has
// yet to load its groups lists none, and gives no error, but then nobody claims their probes.
func (r *round) coordinated(ctx context.Context, broker int32, probes []string) (own []string) {
	if len(probes) == 0 {
		return nil
	}
	req := kmsg.NewPtrDescribeGroupsRequest()
	req.Groups = probes
	reply, err := ask[*kmsg.DescribeGroupsResponse](ctx, r.Client, broker, req)
	if err != nil {
		return nil
	}
	for _, g := range reply.Groups {
		switch g.ErrorCode {
		case kerr.CoordinatorLoadInProgress.Code, kerr.NotCoordinator.Code, kerr.CoordinatorNotAvailable.Code:
		default:
			own = append(own, g.Group)
		}
	}
	return own
}
