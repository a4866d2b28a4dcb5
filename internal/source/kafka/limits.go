package kafka

import (
	"cmp"
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Limits bound what is watched of one cluster, after the filters. The rest is
// left out of the snapshot, and counted there.
type Limits struct {
	Partitions int
	Groups     int
	Lags       int // the partitions of the topics that a group reads, summed over groups
}

// DefaultLimits keep a refresh to seconds, and memory to a few gigabytes.
var DefaultLimits = Limits{Partitions: 200_000, Groups: 50_000, Lags: 1_000_000}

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
	var lags int
	for _, groups := range sets {
		for _, g := range groups {
			all, lags = append(all, g), lags+r.size(g)
		}
	}
	room := r.opts.Limits
	if len(all) <= room.Groups && lags <= room.Lags {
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
		size := r.size(g)
		r.nextSizes[g.Name] = size
		if room.Groups > 0 && room.Lags >= size {
			room.Groups, room.Lags = room.Groups-1, room.Lags-size
		} else {
			r.ShedGroups = append(r.ShedGroups, g.Name)
			delete(sets[g.Coordinator], g.Name)
		}
	}
	slices.Sort(r.ShedGroups)
}

// size counts the partitions of the topics that a group reads. Each has a lag, with a commit or without.
func (r *round) size(g *cluster.Group) (size int) {
	counted := make(map[string]bool)
	var last string
	count := func(topic string) {
		if topic != last && !counted[topic] {
			last = topic
			counted[topic] = true
			if t := r.Topic(topic); t != nil {
				size += len(t.Partitions)
			}
		}
	}
	for i := range g.Offsets {
		count(g.Offsets[i].Topic)
	}
	for i := range g.Members {
		for _, tp := range g.Members[i].Assigned {
			count(tp.Topic)
		}
	}
	return cmp.Or(size, r.sizes[g.Name])
}
