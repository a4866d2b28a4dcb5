package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	maxDepartures = 256
	maxTicks      = 48 // commits kept for drawing a member's tenure
)

// A member is one tenure: from a join to the departure that ends it.
type member struct {
	cluster.Member
	joined   time.Time // zero if before the known history
	presumed bool      // known from a sample only

	assignedAt []time.Time // when it was lately given work
	commitTimes
	polls      lastPolls
	advancedAt time.Time // its last commit that made progress
	ticks      []time.Time
	rhythm     rhythm

	gapFrom     time.Time // the start of the gap that its next commit ends
	gapAdmitted bool
	gapIsNew    bool   // that gap began with an assignment
	steps       []step // scratch for Tracker.commit
}

func (t *Tracker) find(id string) *member {
	for _, m := range t.members {
		if m.ID == id {
			return m
		}
	}
	return nil
}

// changeRoster takes an event about membership.
func (t *Tracker) changeRoster(e *cluster.Event) {
	if e.Time.Before(t.presumedAt) {
		t.dropPresumed()
	}
	t.changedAt = e.Time
	switch e.Kind {
	case cluster.Generation:
		t.newGeneration(e)
	case cluster.GroupDeleted: // or converted to another protocol
		for _, m := range slices.Clone(t.members) {
			t.remove(m, nil)
		}
		t.rostered = false
	case cluster.MemberJoined:
		described := e.Members[0]
		if m := t.find(described.ID); m != nil {
			described.Assigned, described.Away = m.Assigned, m.Away
			m.Member, m.presumed = described, false
		} else {
			t.join(described, e.Time)
		}
	case cluster.MemberAssigned:
		m := t.find(e.Members[0].ID)
		if m == nil {
			m = t.add(cluster.Member{ID: e.Members[0].ID})
		}
		t.reassign(m, &e.Members[0], departing{at: e.Time, heartbeats: true})
	case cluster.MemberLeft:
		if m := t.find(e.Members[0].ID); m != nil {
			t.leave(m, departing{at: e.Time, heartbeats: true})
		} else {
			t.openWith(e)
		}
	}
}

// dropPresumed forgets members taken from a sample, when the topic is about to
// tell of an earlier time. Commits may have been credited to the wrong ones.
func (t *Tracker) dropPresumed() {
	presumed := slices.DeleteFunc(slices.Clone(t.members), func(m *member) bool { return !m.presumed })
	for _, m := range presumed {
		t.remove(m, nil)
		if m.rhythm.mean > t.past.rhythm.mean {
			t.past.rhythm = m.rhythm
		}
	}
	t.evidence.dropPresumed()
	t.presumedAt = time.Time{}
}

// newGeneration compares a classic group's roster with the last.
func (t *Tracker) newGeneration(e *cluster.Event) {
	if !t.rostered && len(t.members) == 0 && e.Number > 0 {
		t.openWith(e)
	}
	rebalanced := !t.rostered || e.Number != t.generation
	t.rostered, t.generation = true, e.Number

	listed := make(map[string]bool, len(e.Members))
	instances := make(map[string]bool)
	for _, m := range e.Members {
		listed[m.ID] = true
		instances[m.InstanceID] = m.InstanceID != ""
	}
	stayed := make(map[string]*member, len(t.members))
	var gone []*member
	for _, m := range t.members {
		if listed[m.ID] {
			stayed[m.ID] = m
		} else {
			gone = append(gone, m)
		}
	}

	wasEmpty := len(t.members) == 0
	how := departing{at: e.Time, earliest: rebalanceStart(e.Time, stayed)}
	// A lone member that leaves empties its group at once. If another takes its
	// place with no empty generation between, it had not left: it had died.
	how.overlapped = len(t.members) == 1 && len(e.Members) > 0 && !t.awaitsReturn(e.Time)
	for _, m := range gone {
		how.replaced = instances[m.InstanceID]
		t.leave(m, how)
	}
	for _, described := range e.Members {
		m := stayed[described.ID]
		switch {
		case m == nil:
			m = t.add(cluster.Member{ID: described.ID})
			m.joined = e.Time
			t.welcome(&described, e.Time, joinDelay(wasEmpty, len(e.Members)))
		case !rebalanced:
			continue
		}
		t.assign(m, described.Assigned, e.Time)
		m.Member, m.presumed = described, false
	}
	if len(e.Members) == 0 && t.emptySince.IsZero() {
		t.emptySince = e.Time
	}
}

// rebalanceStart returns the earliest time at which a rebalance that ended now
// can have begun. It waits for each peer's next heartbeat, and then for the end
// of that peer's batch.
func rebalanceStart(end time.Time, peers map[string]*member) time.Time {
	if len(peers) == 0 {
		return end
	}
	start := end
	for _, peer := range peers {
		if end.Sub(peer.advancedAt) < classicHeartbeat+time.Second {
			start = earliest(start, latest(peer.previousAt.time(), peer.lastAssigned()))
		}
	}
	return start.Add(-classicHeartbeat - time.Second)
}

// joinDelay is group.initial.rebalance.delay.ms at its default. An empty group
// waits that long for members, and again if more came.
func joinDelay(wasEmpty bool, members int) time.Duration {
	if !wasEmpty {
		return 0
	}
	return time.Duration(min(members, 2)) * 3 * time.Second
}

func (t *Tracker) add(described cluster.Member) *member {
	m := &member{Member: described}
	m.Assigned = nil
	t.members = append(t.members, m)
	return m
}

func (t *Tracker) join(described cluster.Member, now time.Time) *member {
	t.noteActivity(now)
	m := t.add(described)
	m.joined = now
	t.welcome(&described, now, 0)
	return m
}

// welcome finds the departure that a new member makes good, if any.
func (t *Tracker) welcome(m *cluster.Member, now time.Time, delay time.Duration) *Departure {
	if len(t.members) == 1 && !t.emptySince.IsZero() {
		t.longestAway = max(t.longestAway, now.Sub(latest(t.emptySince, t.lastCommit)))
	}
	t.emptySince = time.Time{}

	var best *Departure
	bestScore := -1
	for _, d := range t.departures {
		if !d.Back.IsZero() {
			continue
		}
		score := 0
		switch old := &d.Member; {
		case old.ID == m.ID:
			score = 6
		case old.InstanceID != "" && old.InstanceID == m.InstanceID:
			score = 4
		case old.ClientID == m.ClientID && old.Host == m.Host:
			score = 2
		}
		// Of equals, the first to leave is the first to return, unless it was
		// long ago: that one was scaled away.
		if now.Sub(d.At) < max(3*d.Member.RebalanceTimeout, time.Minute) {
			score++
		}
		if score > bestScore || score == bestScore && score%2 == 0 {
			best, bestScore = d, score
		}
	}
	if best != nil {
		best.Back, best.joinDelay = now, delay
		best.sameID, best.samePlace = bestScore >= 6, bestScore >= 2
	}
	if best == nil || !best.sameID {
		t.evidence.noteNewcomer(now)
	}
	return best
}

func (t *Tracker) awaitsReturn(now time.Time) bool {
	return slices.ContainsFunc(t.departures, func(d *Departure) bool { return d.Back.IsZero() && now.Sub(d.At) < time.Hour })
}

// reassign takes a new-protocol member's changed assignment.
func (t *Tracker) reassign(m *member, described *cluster.Member, how departing) {
	switch {
	case described.Away && !m.Away:
		t.record(m, how)
	case !described.Away && m.Away:
		t.welcome(&m.Member, how.at, 0)
		m.joined = how.at
		t.assign(m, described.Assigned, how.at)
	case !slices.Equal(m.Assigned, described.Assigned):
		t.assign(m, described.Assigned, how.at)
	}
	m.Away = described.Away
}

// assign hands partitions to a member. The time may be zero, if unknown.
func (t *Tracker) assign(m *member, partitions []cluster.TopicPartition, now time.Time) {
	t.release(m, nil)
	m.Assigned = partitions
	for _, tp := range partitions {
		mark := t.mark(tp)
		mark.owner, mark.orphanedBy = m, nil
		if m.joined.IsZero() && len(m.assignedAt) == 0 && !m.presumed {
			m.merge(mark.commits) // it was there before the known history, so they were its own
		}
	}
	m.gapFrom, m.gapIsNew = now, true
	if !now.IsZero() && len(partitions) > 0 {
		m.assignedAt = keepLast(m.assignedAt, now, 4)
	}
}

func (t *Tracker) release(m *member, d *Departure) {
	for _, tp := range m.Assigned {
		if mark := t.marks[tp]; mark != nil && mark.owner == m {
			mark.owner, mark.orphanedBy = nil, d
		}
	}
}

func (t *Tracker) remove(m *member, d *Departure) {
	t.release(m, d)
	t.members = slices.DeleteFunc(t.members, func(other *member) bool { return other == m })
}

func (t *Tracker) leave(m *member, how departing) {
	var d *Departure
	if !m.Away { // else it has left already
		d = t.record(m, how)
	}
	t.remove(m, d)
	if len(t.members) == 0 {
		t.emptySince = how.at
	}
}

func (m *member) lastAssigned() time.Time {
	if len(m.assignedAt) == 0 {
		return time.Time{}
	}
	return m.assignedAt[len(m.assignedAt)-1]
}
