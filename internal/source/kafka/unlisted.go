package kafka

import "github.com/foghorn/foghorn/internal/model/cluster"

// A group that vanished would look resolved. But a broker that is starting lists none,
// nobody lists one that is moving, and Event Hubs lists only those that run. So
// a group is gone only once its coordinator says that it has no commits.

// askAfterUnlisted adds the groups that nobody has listed to every broker's set, and returns them as they were.
func (r *round) askAfterUnlisted(sets map[int32]groupSet) (unlisted []*cluster.Group) {
	known := r.knownGroups()
	for i := range known {
		was := &known[i]
		if sets[was.Coordinator][was.Name] != nil || listedIn(sets, was.Name) || r.ShedGroups.Has(was.Name) {
			continue
		}
		unlisted = append(unlisted, was)
		if len(was.Members) > 0 { // it may only be between two lists, and would seem to have lost them
			continue
		}
		for broker, groups := range sets {
			if groups != nil {
				groups[was.Name] = &cluster.Group{Name: was.Name, Type: was.Type, Protocol: was.Protocol, State: "Empty", Coordinator: broker, LogPartition: r.LogPartition(was.Name)}
			}
		}
	}
	return unlisted
}

func (r *round) knownGroups() (known []cluster.Group) {
	if r.last != nil {
		return r.last.Groups
	}
	for _, name := range r.expected {
		known = append(known, cluster.Group{Name: name, Type: cluster.Classic, Protocol: "consumer"})
	}
	return known
}

func listedIn(sets map[int32]groupSet, name string) bool {
	for _, groups := range sets {
		if groups[name] != nil {
			return true
		}
	}
	return false
}

// settleUnlisted takes those groups out of the sets again. It returns the ones that are not known to be gone.
func (r *round) settleUnlisted(unlisted []*cluster.Group, sets map[int32]groupSet) (kept []cluster.Group) {
	for _, was := range unlisted {
		g := cluster.Group{Name: was.Name, Type: was.Type, Protocol: was.Protocol, Coordinator: cluster.Unknown, LogPartition: r.LogPartition(was.Name), Problem: noAnswer}
		for _, groups := range sets {
			answer := groups[was.Name]
			delete(groups, was.Name)
			if answer != nil && g.Problem != "" && answer.Problem != changing && answer.Problem != noAnswer {
				g = *answer
			}
		}
		switch {
		case r.GroupsPartial && g.Problem == "" && len(g.Offsets) > 0: // its coordinator has just loaded it, perhaps with members
			g.Offsets, g.State, g.Problem = nil, "", changing
		case g.Problem == justDeleted, g.Problem == "" && len(g.Offsets) == 0:
			continue
		}
		kept = append(kept, g)
	}
	return kept
}
