package roster

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	maxAssignments = 4 // of a member, any of which its last batch may have followed

	// initialRebalanceDelay is the default of group.initial.rebalance.delay.ms.
	initialRebalanceDelay = 3 * time.Second
	// rejoinDelay is how long a peer takes to learn of a rebalance and ask to join.
	rejoinDelay = ClassicHeartbeat + time.Second
)

// A Member is one tenure: from a join to the departure that ends it.
type Member struct {
	cluster.Member
	Joined time.Time // zero if before the known history

	// Timed is the listener's to set: whether it will time the gap that is now running.
	Timed bool

	presumed    bool        // known only from a snapshot
	assignments []time.Time // when it was lately given work
	commits     commitTimes
	polls       lastPolls
	advancedAt  time.Time         // its last commit that made progress
	ticks       []cluster.Instant // views share them
	rhythm      Rhythm
	flow        flow
	returned    bool // from a departure, and it has not committed since

	gapFrom    time.Time // the start of the gap that its next commit ends
	gapIsFirst bool      // that gap began with an assignment
	turn       int32     // its place among the committers of the request in hand, from 1; otherwise 0
}

// LastAssigned returns when it was last given partitions, or zero.
func (m *Member) LastAssigned() time.Time { return series.Last(m.assignments) }

func (m *Member) tenure() view.Tenure {
	return view.Tenure{Member: m.Member, Joined: m.Joined, Commits: slices.Clip(m.ticks)}
}

func (r *Roster) find(id string) *Member {
	for _, m := range r.members {
		if m.ID == id {
			return m
		}
	}
	return nil
}

func (r *Roster) changeMembers(c change) {
	if c.Time.Before(r.presumedAt) {
		r.dropPresumed()
	}
	r.agreed = nil
	defer func() { r.changedAt = c.Time }()
	how := Manner{
		At:          c.Time,
		Earliest:    c.Time.Add(-c.resolution),
		Resolution:  c.resolution,
		NewProtocol: !c.classic,
		Replaced:    c.replaced,
	}
	switch c.Kind {
	case cluster.Generation:
		r.newGeneration(c.Event)
	case cluster.GroupDeleted: // or converted to another protocol
		for _, m := range slices.Clone(r.members) {
			r.remove(m, nil)
		}
		r.rostered = false
	case cluster.MemberJoined:
		r.describeOrJoin(c.Members[0], c.Time)
	case cluster.MemberAssigned:
		m := r.find(c.Members[0].ID)
		if m == nil {
			m = r.add(cluster.Member{ID: c.Members[0].ID}, time.Time{})
		}
		r.reassign(m, &c.Members[0], how)
	case cluster.MemberLeft:
		if m := r.find(c.Members[0].ID); m != nil {
			r.leave(m, how)
		} else {
			r.noteOpening(c.Event)
		}
	}
}

func (r *Roster) describeOrJoin(described cluster.Member, now time.Time) {
	if m := r.find(described.ID); m != nil {
		described.Assigned, described.Away = m.Assigned, m.Away
		m.Member, m.presumed = described, false
		return
	}
	if len(r.members) == 0 {
		r.attendance.arrive(now, false)
	}
	m := r.add(described, now)
	m.returned = r.welcome(&described, now, 0) != nil
}

// newGeneration compares a classic group's roster with the last.
func (r *Roster) newGeneration(e *cluster.Event) {
	wasEmpty := len(r.members) == 0
	if !r.rostered && wasEmpty && e.Number > 0 {
		r.noteOpening(e)
	}
	rebalanced := !r.rostered || e.Number != r.generation
	r.rostered, r.generation = true, e.Number

	listed, instances := identities(e.Members)
	stayed := make(map[string]*Member, len(r.members))
	var gone []*Member
	for _, m := range r.members {
		if listed[m.ID] {
			stayed[m.ID] = m
		} else {
			gone = append(gone, m)
		}
	}

	how := Manner{At: e.Time, Earliest: rebalanceStart(e.Time, stayed)}
	// A lone member that leaves empties its group at once. If another takes its
	// place with no empty generation between, it had not left: it had died.
	how.Overlapped = len(r.members) == 1 && len(e.Members) > 0 && !r.departures.awaitReturn(e.Time)
	if len(e.Members) > 0 {
		how.Rebalance = r.rebalanceSeen(e.Time)
	}
	for _, m := range gone {
		how.Replaced = instances[m.InstanceID]
		r.leave(m, how)
	}

	var joinDelay time.Duration
	switch {
	case len(e.Members) == 0 && !r.attendance.empty:
		r.attendance.leave(e.Time)
	case len(e.Members) > 0 && len(stayed) == 0:
		r.attendance.arrive(e.Time, e.Number <= 1)
	}
	if wasEmpty { // it waits for members, and once again if more came
		joinDelay = time.Duration(min(len(e.Members), 2)) * initialRebalanceDelay
		if r.OldCoordinator { // that waits again only in a new group, which nobody has left
			joinDelay = min(joinDelay, initialRebalanceDelay)
		}
	}
	for _, described := range e.Members {
		m := stayed[described.ID]
		switch {
		case m == nil:
			m = r.add(cluster.Member{ID: described.ID}, e.Time)
			m.returned = r.welcome(&described, e.Time, joinDelay) != nil
		case !rebalanced:
			continue
		}
		r.assign(m, described.Assigned, e.Time)
		m.Member, m.presumed = described, false
	}
}

// identities returns the sets of these members' ids and instance ids.
func identities(members []cluster.Member) (ids, instances map[string]bool) {
	ids, instances = make(map[string]bool, len(members)), make(map[string]bool)
	for _, m := range members {
		ids[m.ID] = true
		instances[m.InstanceID] = m.InstanceID != ""
	}
	return ids, instances
}

// rebalanceStart returns the earliest time at which a rebalance that ended now
// can have begun. It waits for each peer's next heartbeat, and then for the end
// of that peer's batch.
func rebalanceStart(end time.Time, peers map[string]*Member) time.Time {
	if len(peers) == 0 {
		return end
	}
	start := end
	for _, peer := range peers {
		if end.Sub(peer.advancedAt) < rejoinDelay {
			batchBegan := series.Latest(peer.commits.previous.Time(), peer.LastAssigned())
			start = series.Earliest(start, batchBegan)
		}
	}
	return start.Add(-rejoinDelay)
}

// add takes in a member, without partitions. seen may be zero, if unknown.
func (r *Roster) add(described cluster.Member, seen time.Time) *Member {
	m := &Member{Member: described, Joined: r.joinTime(described.ID, seen)}
	m.Assigned = nil
	r.members = append(r.members, m)
	return m
}

// reassign takes one member's changed assignment.
func (r *Roster) reassign(m *Member, described *cluster.Member, how Manner) {
	switch {
	case described.Away && !m.Away:
		r.depart(m, how)
	case !described.Away && m.Away:
		r.welcome(&m.Member, how.At, 0)
		m.Joined = how.At
		r.assign(m, described.Assigned, how.At)
	case !slices.Equal(m.Assigned, described.Assigned):
		r.assign(m, described.Assigned, how.At)
	}
	m.Away = described.Away
}

// assign hands partitions to a member. The time may be zero, if unknown.
func (r *Roster) assign(m *Member, partitions []cluster.TopicPartition, now time.Time) {
	for _, tp := range partitions {
		if p := r.position(tp); p.owner != m {
			p.ownedAt = cluster.InstantOf(now)
		}
	}
	r.release(m, nil)
	m.Assigned = partitions
	fromBeforeHistory := m.Joined.IsZero() && len(m.assignments) == 0 && !m.presumed
	for _, tp := range partitions {
		p := r.position(tp)
		p.owner, p.orphanedBy = m, nil
		if fromBeforeHistory {
			m.commits.merge(p.commits) // they were its own
		}
	}
	m.gapFrom, m.gapIsFirst = now, true
	if !now.IsZero() && len(partitions) > 0 {
		m.assignments = series.KeepLast(m.assignments, now, maxAssignments)
	}
}

func (r *Roster) release(m *Member, d *Departure) {
	for _, tp := range m.Assigned {
		if p := r.positions.get(tp); p != nil && p.owner == m {
			p.owner, p.orphanedBy = nil, d
		}
	}
}

func (r *Roster) remove(m *Member, d *Departure) {
	r.release(m, d)
	r.members = slices.DeleteFunc(r.members, func(other *Member) bool { return other == m })
}

func (r *Roster) leave(m *Member, how Manner) {
	var d *Departure
	if !m.Away { // else it has left already
		d = r.depart(m, how)
	}
	r.remove(m, d)
	if len(r.members) == 0 {
		r.attendance.leave(how.At)
	}
}
