package roster

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// sample lets a snapshot stand in for the offsets topic.
func (r *Roster) sample(s *Sample) {
	if r.sampledAt.IsZero() {
		r.takeBaseline(s)
	} else {
		for _, c := range r.changesTo(s) {
			r.apply(c)
		}
	}
	r.retell, r.sampledAt, r.agreed = true, s.Time, nil
}

// changesTo returns the events that lead from the roster to a snapshot. Each
// happened at some time since the last one.
func (r *Roster) changesTo(s *Sample) (changes []change) {
	g, classic := s.Group, s.Group.Type == cluster.Classic
	add := func(kind cluster.EventKind, members ...cluster.Member) *change {
		event := &cluster.Event{Kind: kind, Time: s.Time, Members: members}
		changes = append(changes, change{Event: event, resolution: s.Time.Sub(r.sampledAt), classic: classic})
		return &changes[len(changes)-1]
	}

	var moved []cluster.Offset
	for _, o := range g.Offsets {
		if commit, _ := r.Position(o.TopicPartition); commit != o.At {
			moved = append(moved, o)
		}
	}
	if len(moved) > 0 {
		add(cluster.Committed).Offsets = moved
	}

	listed, instances := identities(g.Members)
	known := r.byID()
	for _, m := range r.members {
		if !listed[m.ID] {
			add(cluster.MemberLeft, m.Member).replaced = classic && instances[m.InstanceID]
		}
	}
	for _, seen := range g.Members {
		m := known[seen.ID]
		learned := m != nil && m.RebalanceTimeout == 0 && (m.ClientID != seen.ClientID || m.Traits != seen.Traits)
		if m == nil || learned && showsAssignments(g) {
			add(cluster.MemberJoined, seen)
		}
		if showsAssignments(g) && (m == nil || m.Away != seen.Away || !slices.Equal(m.Assigned, seen.Assigned)) {
			add(cluster.MemberAssigned, seen)
		}
	}
	return changes
}

// showsAssignments is false for a classic group in a rebalance, which shows no subscriptions either.
func showsAssignments(g *cluster.Group) bool { return g.Type != cluster.Classic || !g.Rebalancing() }

// takeBaseline makes the roster agree with the first snapshot. What that shows
// happened at no known time, so it gives no events.
func (r *Roster) takeBaseline(s *Sample) {
	g := s.Group
	for _, o := range g.Offsets {
		p := r.position(o.TopicPartition)
		if p.offset >= 0 && p.offset != o.At { // since the offsets topic last spoke
			p.movedAt = cluster.InstantOf(s.Time)
		}
		p.offset = o.At
	}
	listed, _ := identities(g.Members)
	for _, m := range slices.Clone(r.members) {
		if !listed[m.ID] {
			r.remove(m, nil)
		}
	}
	known := r.byID()
	for _, seen := range g.Members {
		m := known[seen.ID]
		if m == nil {
			m = r.add(seen, time.Time{})
			r.welcomeUnseen(&seen, s.Time)
		}
		if !showsAssignments(g) {
			continue
		}
		if m.RebalanceTimeout == 0 {
			m.adopt(&seen)
		}
		m.Away = seen.Away
		r.reassign(m, &seen, Manner{})
		r.recallSigns(m)
	}
}

// presume takes from a snapshot the members that recent history does not name,
// because they joined before it.
func (r *Roster) presume(s *Sample) {
	const margin = 3 * time.Second // by which the topic may be ahead of a snapshot that took a while
	g := s.Group
	if g.Rebalancing() || s.Time.Sub(r.changedAt) < margin || s.Source == view.Replaying && r.heard {
		return
	}
	known := r.byID()
	for _, seen := range g.Members {
		m := known[seen.ID]
		switch {
		case m == nil && r.rostered:
			continue
		case m == nil:
			m = r.add(seen, time.Time{})
			m.presumed, r.presumedAt = true, s.Time
		case m.ClientID == "":
			m.adopt(&seen)
		}
		// It may have come back while Foghorn was stopped, before the history that is read.
		if m.presumed && s.Source != view.Replaying && !r.caughtUp {
			r.welcomeUnseen(&seen, s.Time)
		}
		// An assignment may also have named a topic that was too new to resolve.
		if len(m.Assigned) < len(seen.Assigned) {
			r.assign(m, seen.Assigned, m.LastAssigned())
		}
	}
	r.caughtUp = r.caughtUp || s.Source != view.Replaying
	if r.caughtUp && r.agreesWith(g) {
		r.agreed = g.Members
	}
}

// stillAgrees reports whether a snapshot has carried over the very list of members that the roster last agreed with.
func (r *Roster) stillAgrees(g *cluster.Group) bool {
	return len(g.Members) > 0 && len(r.agreed) == len(g.Members) && &r.agreed[0] == &g.Members[0]
}

// dropPresumed forgets members taken from a snapshot, when the topic is about to
// tell of an earlier time. Commits may have been credited to the wrong ones.
func (r *Roster) dropPresumed() {
	for _, m := range slices.Clone(r.members) {
		if !m.presumed {
			continue
		}
		r.remove(m, nil)
		if m.rhythm.Mean > r.older.rhythm.Mean {
			r.older.rhythm = m.rhythm
		}
	}
	r.presumedAt = time.Time{}
	r.listener.Misattributed()
}

func (r *Roster) byID() map[string]*Member {
	known := make(map[string]*Member, len(r.members))
	for _, m := range r.members {
		known[m.ID] = m
	}
	return known
}

// adopt takes what a snapshot says of who a member is.
func (m *Member) adopt(seen *cluster.Member) {
	m.ClientID, m.Host, m.InstanceID, m.Traits = seen.ClientID, seen.Host, seen.InstanceID, seen.Traits
}
