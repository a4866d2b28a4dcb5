package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// past is what is needed to join recent history to the older records, which
// are read later. A group's first recent change may be an eviction, and only
// the older records say who was there and with what limit.
type past struct {
	members  map[string]cluster.Member // as of the start of recent history
	openings []opening
	rhythm   rhythm // of the commits before the first opening
	closed   bool
}

// An opening is a change of members whose starting point was unknown.
type opening struct {
	at      time.Time
	left    string           // the new protocols: who left
	listed  []cluster.Member // classic: who remained
	commits map[cluster.TopicPartition]commitTimes
}

func (t *Tracker) openWith(e *cluster.Event) {
	const maxOpenings = 32
	if t.past.closed || len(t.past.openings) == maxOpenings {
		return
	}
	o := opening{at: e.Time, commits: make(map[cluster.TopicPartition]commitTimes, len(t.marks))}
	if e.Kind == cluster.MemberLeft {
		o.left = e.Members[0].ID
	} else {
		o.listed = e.Members
	}
	for tp, m := range t.marks {
		o.commits[tp] = m.commits
	}
	t.past.openings = append(t.past.openings, o)
}

// WantsOlder reports whether older records could tell something new.
func (t *Tracker) WantsOlder() bool {
	return len(t.past.openings) > 0 ||
		slices.ContainsFunc(t.members, func(m *member) bool { return m.RebalanceTimeout == 0 }) ||
		slices.ContainsFunc(t.departures, func(d *Departure) bool { return d.Member.RebalanceTimeout == 0 })
}

// Recall takes an event from before recent history.
func (t *Tracker) Recall(e *cluster.Event) {
	t.heard = true
	p := &t.past
	if e.Kind == cluster.Committed || e.Kind == cluster.OffsetsDeleted || p.closed {
		return
	}
	if p.members == nil || e.Kind == cluster.Generation || e.Kind == cluster.GroupDeleted {
		p.members = make(map[string]cluster.Member)
	}
	for _, m := range e.Members {
		known := p.members[m.ID]
		switch e.Kind {
		case cluster.MemberLeft:
			delete(p.members, m.ID)
		case cluster.MemberAssigned:
			known.ID, known.Assigned, known.Away = m.ID, m.Assigned, m.Away
			p.members[m.ID] = known
		case cluster.MemberJoined:
			m.Assigned = known.Assigned
			fallthrough
		default:
			p.members[m.ID] = m
			t.describe(&m)
		}
	}
}

// describe fills in a member that recent history knew only by its id. A member
// keeps its limit for life, so an old record is as good as a new one.
func (t *Tracker) describe(old *cluster.Member) {
	fill := func(m *cluster.Member) {
		if m.ID == old.ID && m.RebalanceTimeout == 0 {
			assigned, away := m.Assigned, m.Away
			*m = *old
			m.Assigned, m.Away = assigned, away
		}
	}
	if m := t.find(old.ID); m != nil {
		fill(&m.Member)
	}
	for _, d := range t.departures {
		fill(&d.Member)
	}
}

// closePast turns the openings into departures, once the older records are all read.
func (t *Tracker) closePast() {
	for _, o := range t.past.openings {
		for id, old := range t.past.members {
			stayed := slices.ContainsFunc(o.listed, func(m cluster.Member) bool { return m.ID == id })
			if o.left != id && (o.left != "" || stayed) || old.Away {
				continue
			}
			d := &Departure{Tenure: Tenure{Member: old}, At: o.at, rhythm: t.past.rhythm}
			d.departing = departing{at: o.at, earliest: o.at, heartbeats: o.left != ""}
			if len(o.listed) > 0 {
				d.earliest = o.at.Add(-classicHeartbeat - time.Second)
				d.replaced = old.InstanceID != "" && slices.ContainsFunc(o.listed, func(m cluster.Member) bool { return m.InstanceID == old.InstanceID })
			}
			for _, tp := range old.Assigned {
				d.merge(o.commits[tp])
			}
			if d.commitAt != 0 {
				d.Silence = o.at.Sub(d.commitAt.time())
			}
			t.findReturn(d, len(o.listed) >= len(t.past.members))
			t.insert(d)
		}
	}
	t.past = past{closed: true}
}

// findReturn looks among later members for the one that made a departure good.
// If atOnce, that may have been in the same generation.
func (t *Tracker) findReturn(d *Departure, atOnce bool) {
	consider := func(m *cluster.Member, joined time.Time) {
		if same := m.ID == d.Member.ID; (joined.After(d.At) || atOnce && joined.Equal(d.At)) && (same || !d.sameID) {
			if same && !d.sameID {
				d.Back, d.sameID = joined, true
			}
			d.Back = earliest(d.Back, joined)
		}
	}
	for _, m := range t.members {
		consider(&m.Member, m.joined)
	}
	for _, later := range t.departures {
		consider(&later.Member, later.Joined)
	}
}
