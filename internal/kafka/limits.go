package kafka

import (
	"cmp"
	"slices"

	"github.com/foghorn/foghorn/internal/cluster"
)

// Limits bound what is watched of one cluster, after the filters. The rest is
// left out of the snapshot, and counted there.
type Limits struct {
	Partitions int
	Groups     int
	Commits    int // committed partitions, summed over groups
}

// DefaultLimits keep a refresh to seconds, and memory to a few gigabytes.
var DefaultLimits = Limits{Partitions: 200_000, Groups: 50_000, Commits: 1_000_000}

// shedTopics keeps the first topics by name that fit.
func (r *round) shedTopics() {
	room := r.opts.Limits.Partitions
	r.Topics = slices.DeleteFunc(r.Topics, func(t cluster.Topic) bool {
		if len(t.Partitions) > room {
			r.ShedTopics = append(r.ShedTopics, t.Name)
			return true
		}
		room -= len(t.Partitions)
		return false
	})
}

// shedGroups removes the groups that do not fit. Those with members come first,
// and then those that were watched before, so that one between members stays.
//
// A group's size shows only once its commits have been read. So this runs before
// and after that, and remembers the sizes of those that it removes.
func (r *round) shedGroups(sets map[int32]groupSet) {
	var all []*cluster.Group
	var commits int
	size := func(g *cluster.Group) int { return cmp.Or(len(g.Offsets), r.sizes[g.Name]) }
	for _, groups := range sets {
		for _, g := range groups {
			all, commits = append(all, g), commits+size(g)
		}
	}
	room := r.opts.Limits
	if len(all) <= room.Groups && commits <= room.Commits {
		return
	}
	rank := func(g *cluster.Group) int {
		switch {
		case g.State != "Empty":
			return 0
		case r.last != nil && r.last.Group(g.Name) != nil:
			return 1
		}
		return 2
	}
	slices.SortFunc(all, func(a, b *cluster.Group) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name)) })
	for _, g := range all {
		if r.nextSizes[g.Name] = size(g); room.Groups > 0 && room.Commits >= size(g) {
			room.Groups, room.Commits = room.Groups-1, room.Commits-size(g)
		} else {
			r.ShedGroups = append(r.ShedGroups, g.Name)
			delete(sets[g.Coordinator], g.Name)
		}
	}
	slices.Sort(r.ShedGroups)
}
