package roster

import (
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

const maxOpenings = 32

// older is what is needed to join recent history to the older records, which
// are read later. A group's first recent change may be an eviction, and only
// the older records say who was there and with what limit.
type older struct {
	members  map[string]cluster.Member // as of the start of recent history
	openings []opening
	rhythm   Rhythm // of the commits before the first opening
	joined   bool
}

// An opening is a change of members whose starting point was unknown.
type opening struct {
	at        time.Time
	left      string           // the new protocols: who left
	listed    []cluster.Member // classic: who remained
	positions map[cluster.TopicPartition]position
}

func (r *Roster) noteOpening(e *cluster.Event) {
	if r.older.joined || len(r.older.openings) == maxOpenings {
		return
	}
	o := opening{at: e.Time, positions: make(map[cluster.TopicPartition]position)}
	if e.Kind == cluster.MemberLeft {
		o.left = e.Members[0].ID
	} else {
		o.listed = e.Members
	}
	for p := range r.positions.all() {
		o.positions[p.TopicPartition] = position{offset: p.offset, commits: p.commits}
	}
	r.older.openings = append(r.older.openings, o)
}

// WantsOlder reports whether older records could tell something new.
func (r *Roster) WantsOlder() bool {
	return len(r.older.openings) > 0 ||
		slices.ContainsFunc(r.members, func(m *Member) bool { return m.RebalanceTimeout == 0 }) ||
		slices.ContainsFunc(r.departures.list, func(d *Departure) bool { return d.Member.RebalanceTimeout == 0 })
}

// Recall takes an event from before recent history.
func (r *Roster) Recall(e *cluster.Event) {
	r.heard = true
	o := &r.older
	if e.Kind == cluster.Committed || e.Kind == cluster.OffsetsDeleted || e.Kind == cluster.Undecoded || o.joined {
		return
	}
	if o.members == nil || e.Kind == cluster.Generation || e.Kind == cluster.GroupDeleted {
		o.members = make(map[string]cluster.Member)
	}
	for _, m := range e.Members {
		known := o.members[m.ID]
		switch e.Kind {
		case cluster.MemberLeft:
			delete(o.members, m.ID)
		case cluster.MemberAssigned:
			known.ID, known.Assigned, known.Away = m.ID, m.Assigned, m.Away
			o.members[m.ID] = known
		case cluster.MemberJoined:
			m.Assigned = known.Assigned
			fallthrough
		default:
			o.members[m.ID] = m
			r.describe(&m)
		}
	}
}

// describe fills in a member that recent history knew only by its id. A member
// keeps its limit for life, so an old record is as good as a new one.
func (r *Roster) describe(old *cluster.Member) {
	fill := func(m *cluster.Member) bool {
		if m.ID != old.ID || m.RebalanceTimeout > 0 {
			return false
		}
		m.ClientID, m.Host, m.InstanceID, m.Traits = old.ClientID, old.Host, old.InstanceID, old.Traits
		m.RebalanceTimeout, m.SessionTimeout = old.RebalanceTimeout, old.SessionTimeout
		return true
	}
	if m := r.find(old.ID); m != nil {
		fill(&m.Member)
	}
	for _, d := range r.departures.list {
		if fill(&d.Member) {
			r.departures.revision++
		}
	}
}

// joinOlder turns the openings into departures, once the older records are all read.
func (r *Roster) joinOlder() {
	for _, o := range r.older.openings {
		listed, instances := identities(o.listed)
		for _, id := range slices.Sorted(maps.Keys(r.older.members)) {
			old := r.older.members[id]
			left := o.left == id || o.left == "" && !listed[id]
			if !left || old.Away {
				continue
			}
			how := Manner{At: o.at, Earliest: o.at, NewProtocol: o.left != "", Replaced: instances[old.InstanceID]}
			if len(o.listed) > 0 {
				how.Earliest = o.at.Add(-rejoinDelay)
			}
			r.departOlder(old, how, &o)
		}
	}
	r.older = older{joined: true}
}

func (r *Roster) departOlder(old cluster.Member, how Manner, o *opening) {
	var commits commitTimes
	held := make([]cluster.Offset, len(old.Assigned))
	for i, tp := range old.Assigned {
		held[i] = cluster.Offset{TopicPartition: tp, At: cluster.Unknown}
		if p, known := o.positions[tp]; known {
			held[i].At = p.offset
			commits.merge(p.commits)
		}
	}
	d := &Departure{
		Tenure:         view.Tenure{Member: old},
		Manner:         how,
		LastCommit:     commits.last.Time(),
		PreviousCommit: commits.previous.Time(),
		Rhythm:         r.older.rhythm,
	}
	r.findReturn(d, len(o.listed) >= len(r.older.members))
	r.admit(d, held)
}

// findReturn looks among later members for the one that made a departure good.
// If atOnce, that may have been in the same generation.
func (r *Roster) findReturn(d *Departure, atOnce bool) {
	consider := func(id string, joined time.Time) {
		later := joined.After(d.At) || atOnce && joined.Equal(d.At)
		itself := id == d.Member.ID
		switch {
		case !later, d.SameID() && !itself:
		case itself && !d.SameID(), series.Earliest(d.Back, joined).Equal(joined):
			d.Back, d.Successor = joined, id
		}
	}
	for _, m := range r.members {
		consider(m.ID, m.Joined)
	}
	for _, later := range r.departures.list {
		consider(later.Member.ID, later.Joined)
	}
}
