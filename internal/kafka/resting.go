package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/cluster"
)

// Groups and topics that are out of use can cost a broker more than all the
// rest. This file decides what need not be asked about them again.

// readUnlessResting reads the groups' commits. A group rests once it has had no
// members and the same commits twice, and for as long as it is known to be quiet.
func (r *round) readUnlessResting(ctx context.Context, broker int32, groups groupSet) error {
	if r.opts.Quiet == nil || !r.sameTopics() {
		return r.readOffsets(ctx, broker, groups)
	}
	// Quiet may be a moment behind, and an old commit beside a new start would seem a loss.
	trimmed := r.topicsWhere(func(p, was *cluster.Partition) bool { return p.Start != was.Start })
	onTrimmed := func(o cluster.Offset) bool { return trimmed[o.Topic] }
	unsure := make(groupSet)
	for name, g := range groups {
		if was := r.emptyBefore(g); was != nil && was.Resting() && !slices.ContainsFunc(was.Offsets, onTrimmed) && r.opts.Quiet(name, was.RestedAt) {
			g.Offsets, g.Shed, g.RestedAt = was.Offsets, was.Shed, was.RestedAt
		} else {
			unsure[name] = g
		}
	}
	asked := time.Now()
	if err := r.readOffsets(ctx, broker, unsure); err != nil {
		return err
	}
	for _, g := range unsure {
		if was := r.emptyBefore(g); was != nil && slices.Equal(g.Offsets, was.Offsets) {
			g.RestedAt = asked
		}
	}
	return nil
}

// sameTopics reports whether the last sample saw these topics. A group's
// commits are kept only on those that are seen.
func (r *round) sameTopics() bool {
	return r.last != nil && slices.Equal(r.ShedTopics, r.last.ShedTopics) &&
		slices.EqualFunc(r.Topics, r.last.Topics, func(a, b cluster.Topic) bool { return a.Name == b.Name && a.ID == b.ID })
}

// emptyBefore returns what the last sample said of a group, if it had no members then or now.
func (r *round) emptyBefore(g *cluster.Group) *cluster.Group {
	empty := func(g *cluster.Group) bool { return g.State == "Empty" && g.Problem == "" && g.Type != cluster.Share }
	if was := r.last.Group(g.Name); was != nil && empty(was) && empty(g) && was.Coordinator == g.Coordinator {
		return was
	}
	return nil
}

// allStartsEvery is how often start offsets are read on topics that nobody writes or reads.
const allStartsEvery = time.Minute

type startsRead struct {
	allAt   time.Time
	written map[string]bool // topics that grew in the last sample
}

// keepRestingStarts carries over the start offsets of topics that are out of use.
func (r *round) keepRestingStarts() {
	if r.last == nil || time.Since(r.starts.allAt) >= allStartsEvery {
		r.starts.allAt = time.Now()
		return
	}
	used := maps.Clone(r.starts.written)
	for i := range r.last.Groups {
		g := &r.last.Groups[i]
		for j := 0; j < len(g.Offsets) && !g.Resting(); j++ {
			used[g.Offsets[j].Topic] = true
		}
		for j := range g.Members {
			for _, tp := range g.Members[j].Assigned {
				used[tp.Topic] = true
			}
		}
	}
	r.carryOver(func(t *cluster.Topic, p, was *cluster.Partition) {
		if !used[t.Name] && p.Leader == was.Leader {
			p.Start = was.Start
		}
	})
}

// topicsWhere returns those with a partition that has changed in some way since the last sample.
func (r *round) topicsWhere(changed func(p, was *cluster.Partition) bool) map[string]bool {
	topics := make(map[string]bool)
	r.carryOver(func(t *cluster.Topic, p, was *cluster.Partition) {
		if changed(p, was) {
			topics[t.Name] = true
		}
	})
	return topics
}
