package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Source says what a tracker has to go on.
type Source uint8

// The states of a tracker's source.
const (
	Replaying Source = iota // the offsets topic is being read, and has not reached the present
	Following               // recent history is read
	Recalled                // and so are the older records
	Sampling                // the topic is of no use, and samples stand in for it
)

// A Sample is the group as the admin API showed it at one instant.
type Sample struct {
	Time     time.Time
	Group    *cluster.Group
	Source   Source
	Settings cluster.GroupSettings
	Backlog  func(cluster.TopicPartition) Backlog
}

func (t *Tracker) observe(s *Sample) {
	t.settings, t.backlog = s.Settings, s.Backlog
	if t.firstSeen.IsZero() {
		t.firstSeen = s.Time
	}
	if s.Source == Recalled && !t.past.closed {
		t.closePast()
	}
	switch {
	case s.Group.Problem != "":
	case s.Source == Sampling:
		t.compare(s)
	default:
		t.presume(s)
	}
}

// presume takes from a sample the members that recent history does not name,
// because they joined before it.
func (t *Tracker) presume(s *Sample) {
	// The topic may be ahead of a sample that took a while.
	const margin = 3 * time.Second
	g := s.Group
	if g.Rebalancing() || s.Time.Sub(t.changedAt) < margin || s.Source == Replaying && t.heard {
		return
	}
	known := make(map[string]*member, len(t.members))
	for _, m := range t.members {
		known[m.ID] = m
	}
	for _, described := range g.Members {
		m := known[described.ID]
		switch {
		case m == nil && t.rostered:
			continue
		case m == nil:
			m = t.add(described)
			m.presumed, t.presumedAt, t.emptySince = true, s.Time, time.Time{}
		case m.ClientID == "":
			m.adopt(&described)
		}
		// An assignment may also have named a topic that was too new to resolve.
		if len(m.Assigned) < len(described.Assigned) {
			t.assign(m, described.Assigned, m.lastAssigned())
		}
	}
}

// compare derives events from the difference between two samples.
func (t *Tracker) compare(s *Sample) {
	g, first := s.Group, t.sampledAt.IsZero()
	var blur time.Duration
	now := time.Time{} // what the first sample shows happened at no known time
	if !first {
		blur, now = s.Time.Sub(t.sampledAt), s.Time
	}
	how := departing{at: s.Time, earliest: t.sampledAt, blur: blur, heartbeats: g.Type != cluster.Classic}
	t.sampling, t.sampledAt = true, s.Time

	moved := cluster.Event{Time: s.Time}
	for _, o := range g.Offsets {
		if m := t.mark(o.TopicPartition); first {
			if m.offset >= 0 && m.offset != o.At { // since the offsets topic last spoke
				m.movedAt = instantOf(s.Time)
			}
			m.offset = o.At
		} else if m.offset != o.At {
			moved.Offsets = append(moved.Offsets, o)
		}
	}
	if len(moved.Offsets) > 0 {
		t.commit(&moved, blur)
	}

	listed := make(map[string]bool, len(g.Members))
	instances := make(map[string]bool)
	for _, m := range g.Members {
		listed[m.ID] = true
		instances[m.InstanceID] = m.InstanceID != "" && g.Type == cluster.Classic
	}
	known := make(map[string]*member, len(t.members))
	for _, m := range slices.Clone(t.members) {
		switch {
		case listed[m.ID]:
			known[m.ID] = m
		case first:
			t.remove(m, nil)
		default:
			how.replaced = instances[m.InstanceID]
			t.leave(m, how)
		}
	}
	how.replaced = false
	for _, described := range g.Members {
		m := known[described.ID]
		if m == nil {
			t.changedAt = now
		}
		switch {
		case m != nil:
		case first:
			m = t.add(described)
			// It may be one whose leaving was the last that the offsets topic told.
			if t.awaitsReturn(s.Time) {
				t.welcome(&described, s.Time, 0).samePlace = false // so its time away is not taken for a batch's
			}
		default:
			m = t.join(described, s.Time)
		}
		// A classic group shows neither subscriptions nor assignments while it rebalances.
		if g.Type == cluster.Classic && g.Rebalancing() {
			continue
		}
		if m.RebalanceTimeout == 0 {
			m.adopt(&described)
		}
		how.at = now
		if first {
			m.Away = described.Away
		}
		t.reassign(m, &described, how)
	}
}

// adopt takes what a sample says of who a member is.
func (m *member) adopt(seen *cluster.Member) {
	m.ClientID, m.Host, m.InstanceID, m.Traits = seen.ClientID, seen.Host, seen.InstanceID, seen.Traits
}
