package roster

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A Departure is what the broker showed of a member's leaving, and of its
// return. It is stored, so its JSON names never change.
type Departure struct {
	view.Tenure // without the member's topics and partitions
	Manner

	Partitions     int         `json:"partitions,omitzero"`   // how many it held
	Assignments    []time.Time `json:"assignments,omitempty"` // when it was lately given work
	LastCommit     time.Time   `json:"last_commit,omitzero"`
	PreviousCommit time.Time   `json:"previous_commit,omitzero"`
	EarlierPolls   []time.Time `json:"earlier_polls,omitempty"` // the two before its last commit, newest first
	Rhythm         Rhythm      `json:"rhythm,omitzero"`
	Progressed     bool        `json:"progressed,omitzero"`    // it advanced some commit
	Transactional  bool        `json:"transactional,omitzero"` // so was the group's last commit

	LateCommit bool `json:"late_commit,omitzero"` // it committed after it had left
	Return
}

// Manner is how a departure was seen.
type Manner struct {
	At       time.Time `json:"at"`       // when the broker showed it
	Earliest time.Time `json:"earliest"` // it left between this and At
	// Resolution is how much earlier than seen its commits and assignments may
	// have been. It is 0 unless snapshots stand in for the offsets topic.
	Resolution  time.Duration `json:"resolution,omitzero"`
	NewProtocol bool          `json:"new_protocol,omitzero"`
	Replaced    bool          `json:"replaced,omitzero"`   // a static member took its own place
	Overlapped  bool          `json:"overlapped,omitzero"` // a replacement joined before it had gone
	// Rebalance is the longest that the classic rebalance which ended without it can have
	// run. It is 0 if there was none, or none that a snapshot showed, and Unknown if Foghorn was not watching.
	Rebalance time.Duration `json:"rebalance,omitzero"`
}

// A Return is the join that made a departure good.
type Return struct {
	Back      time.Time     `json:"back,omitzero"`       // zero while the member is away
	Successor string        `json:"successor,omitzero"`  // the id of who joined
	SamePlace bool          `json:"same_place,omitzero"` // with the same id, instance id, or client id and host
	JoinDelay time.Duration `json:"join_delay,omitzero"` // how long the broker held that join
}

// SameID reports whether the member itself came back, as only the new protocols allow.
func (d *Departure) SameID() bool { return d.Successor == d.Member.ID && !d.Back.IsZero() }

// LastSign returns the time of its last commit or assignment, or zero.
func (d *Departure) LastSign() time.Time {
	return series.Latest(d.LastCommit, series.Last(d.Assignments))
}

// Silence returns how long it had shown no sign of work, or 0 if that is unknown.
func (d *Departure) Silence() time.Duration {
	if d.LastSign().IsZero() {
		return 0
	}
	return d.At.Sub(d.LastSign())
}

// Session returns its session timeout, or the default if that is not published.
func (d *Departure) Session() time.Duration { return cmp.Or(d.Member.SessionTimeout, DefaultSession) }

// Away returns how long the member took to ask for its place back.
func (d *Departure) Away() time.Duration { return max(d.Back.Sub(d.At)-d.JoinDelay, 0) }

// same reports whether two accounts, as from before and after a restart, are of one departure.
func (d *Departure) same(other *Departure) bool {
	if d.Member.ID != other.Member.ID {
		return false
	}
	// A classic member has a new id each time that it joins.
	return !d.NewProtocol || d.At.Sub(other.At).Abs() <= max(d.Resolution, other.Resolution)
}

// departures are those that the listener has not yet let go, oldest first.
type departures struct {
	list      []*Departure
	forgotten time.Time // the last that it let go
	revision  int       // of anything in the list
}

// DeparturesRevision returns a number that changes whenever a departure does.
func (r *Roster) DeparturesRevision() int { return r.departures.revision }

// Lapses yields the departures of members that were silent for a session, and soon asked for their place back.
func (r *Roster) Lapses() iter.Seq[*Departure] {
	const soon = 10 * time.Second // librdkafka's longest wait to reconnect
	return func(yield func(*Departure) bool) {
		for _, d := range r.departures.list {
			expired := d.Resolution == 0 && d.Silence() >= d.Session()
			if expired && d.SamePlace && d.Back.After(d.At) && d.Away() < soon && !yield(d) {
				return
			}
		}
	}
}

// ForgetDepartures lets go of those up to a time. They are not told again.
func (r *Roster) ForgetDepartures(through time.Time) {
	ds := &r.departures
	ds.forgotten = series.Latest(ds.forgotten, through)
	ds.list = slices.DeleteFunc(ds.list, func(d *Departure) bool { return !d.At.After(through) })
	ds.revision++
}

func (r *Roster) depart(m *Member, how Manner) *Departure {
	held := make([]cluster.Offset, len(m.Assigned))
	for i, tp := range m.Assigned {
		held[i] = cluster.Offset{TopicPartition: tp, At: r.position(tp).offset}
	}
	return r.admit(&Departure{
		Tenure:         m.tenure(),
		Manner:         how,
		Assignments:    slices.Clone(m.assignments),
		LastCommit:     m.commits.last.Time(),
		PreviousCommit: m.commits.previous.Time(),
		EarlierPolls:   m.polls.earlier(),
		Rhythm:         m.rhythm,
		Progressed:     !m.advancedAt.IsZero(),
		Transactional:  r.transactional,
	}, held)
}

// admit lists a departure, unless it is known. It returns the listed one, or nil.
func (r *Roster) admit(d *Departure, held []cluster.Offset) *Departure {
	ds := &r.departures
	if !d.At.After(ds.forgotten) {
		return nil
	}
	d.Partitions, d.Member.Assigned, d.Member.Topics = len(held), nil, nil
	if i := slices.IndexFunc(ds.list, d.same); i >= 0 {
		// The first account stands, since compaction may have thinned the second.
		// Only the offsets topic improves on one that was sampled.
		known := ds.list[i]
		if known.Resolution > 0 && d.Resolution == 0 {
			*known = *d
			ds.revision++
		}
		return known
	}
	at := sort.Search(len(ds.list), func(i int) bool { return ds.list[i].At.After(d.At) })
	ds.list = slices.Insert(ds.list, at, d)
	ds.revision++
	r.listener.Departed(d, held)
	return d
}

// likeness is how surely a new member is the one that left.
type likeness int

const (
	stranger likeness = iota
	sameClientAndHost
	sameInstance
	sameID
)

func likenessOf(old, m *cluster.Member) likeness {
	switch {
	case old.ID == m.ID:
		return sameID
	case old.InstanceID != "" && old.InstanceID == m.InstanceID:
		return sameInstance
	case old.ClientID == m.ClientID && old.Host == m.Host:
		return sameClientAndHost
	}
	return stranger
}

// welcome notes which departure a new member makes good. It returns that, or nil.
func (r *Roster) welcome(m *cluster.Member, now time.Time, joinDelay time.Duration) *Departure {
	d, like := r.departures.awaiting(m, now)
	if like == sameID {
		return r.noteReturn(d, Return{Back: now, Successor: m.ID, SamePlace: true, JoinDelay: joinDelay})
	}
	// History that is read again has joins that were matched the first time.
	i := slices.IndexFunc(r.departures.list, func(d *Departure) bool { return d.Successor == m.ID })
	if i < 0 || !r.departures.list[i].SameID() {
		r.newcomer = series.Latest(r.newcomer, now)
	}
	if _, known := r.remembered.members[m.ID]; d == nil || known || i >= 0 {
		return nil
	}
	return r.noteReturn(d, Return{Back: now, Successor: m.ID, SamePlace: like > stranger, JoinDelay: joinDelay})
}

// welcomeUnseen is for a member that joined at some time while nobody looked.
// Its time away says nothing of how long a batch takes.
func (r *Roster) welcomeUnseen(m *cluster.Member, now time.Time) {
	if d, _ := r.departures.awaiting(m, now); d != nil && r.welcome(m, now, 0) == d {
		d.SamePlace = false
	}
}

func (r *Roster) noteReturn(d *Departure, back Return) *Departure {
	d.Return = back
	r.departures.revision++
	return d
}

// awaiting returns the departure that a member who joins now most likely makes good, or nil.
func (ds *departures) awaiting(m *cluster.Member, now time.Time) (best *Departure, bestLike likeness) {
	for _, d := range ds.list {
		if !d.Back.IsZero() || d.At.After(now) {
			continue
		}
		// Of equals, the first to leave is the first to return, unless it was
		// long ago: that one was scaled away.
		like := likenessOf(&d.Member, m)
		if best == nil || like > bestLike || like == bestLike && best.longGone(now) {
			best, bestLike = d, like
		}
	}
	return best, bestLike
}

// longGone reports whether a slow batch or a restart would have ended by now.
func (d *Departure) longGone(now time.Time) bool {
	return now.Sub(d.At) >= max(3*d.Member.RebalanceTimeout, time.Minute)
}

// awaitReturn reports whether some member that left lately has yet to come back.
func (ds *departures) awaitReturn(now time.Time) bool {
	const lately = time.Hour
	return slices.ContainsFunc(ds.list, func(d *Departure) bool {
		away := d.Back.IsZero() || !d.Back.Before(now)
		return away && d.At.Before(now) && now.Sub(d.At) < lately
	})
}
