package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// History is how long departures are kept.
const History = 24 * time.Hour

// A Report is what is known of a group at one instant. It shares nothing that
// the tracker will change.
type Report struct {
	Source Source
	Client client.Kind
	Static bool
	Limit  Limit
	Style  Style
	Record Range
	Batch  Batch

	// LongPolls are the present members' latest batches of half the limit or more.
	LongPolls []Poll
	// Detached says that work goes on apart from the poll loop: a member has
	// held records for longer than its limit, and stayed.
	Detached bool
	// Outlasted says that the present members have worked through a backlog
	// that a batch of the assumed size would not have survived.
	Outlasted bool

	Members    []Tenure
	Departures []Departure // oldest first
	Episode    Episode     // the latest
	Evictions  int         // ever; it never falls

	Watched     time.Time // since when Foghorn has sampled the group
	LastActive  time.Time // its last commit or departure; zero if before the known history
	LongestAway time.Duration
	CommitGap   time.Duration // the longest that a busy member has lately gone between commits
	Rewind      Rewind
	Waits       []Wait
	Rebalancing Rebalancing
}

// A Wait is a backlog that its owner has not moved for a minute or more.
type Wait struct {
	cluster.TopicPartition
	Since time.Time
	Owner cluster.Member
}

// Observe takes a sample and returns the state of the group.
func (t *Tracker) Observe(s *Sample) Report {
	t.observe(s)
	r := Report{Source: s.Source, Watched: t.firstSeen, Evictions: t.count.total}
	if s.Source == Replaying {
		return r
	}
	ev := &t.evidence
	typical := t.typicalMember()
	if typical != nil {
		t.client = t.clientOf(typical)
		// Of the clients on the new protocol, only Java repeats a commit on a timer.
		if t.client == client.Unknown && s.Group.Type == cluster.Consumer && ev.repeats() {
			t.client = client.Java
		}
	}
	t.relight()
	ev.conclude(t.client, s.Time)
	t.judge()
	for len(t.departures) > 0 && s.Time.Sub(t.departures[0].At) > History {
		t.drop(1)
	}
	r.Episode = t.count.update(t.departures)
	r.Evictions = t.count.total

	r.Client, r.Style = t.client, ev.style
	if t.client == client.Foghorn { // its handlers overlap, so gaps show neither its style nor how long one takes
		r.Style.Kind = OnTimer
	} else {
		r.Record = ev.record
	}
	r.LastActive, r.LongestAway, r.Rewind = latest(t.lastCommit, t.emptySince), t.longestAway, t.rewind
	if typical != nil && s.Group.Type != cluster.Share {
		r.Static = typical.InstanceID != ""
		r.Limit = t.limitOf(typical, t.observedLimit())
		r.Batch = t.batch()
		t.reportPolls(&r)
	}
	for _, g := range ev.gaps[max(len(ev.gaps)-recentGaps, 0):] {
		if g.is(leftover) {
			r.CommitGap = max(r.CommitGap, seconds(float64(g.Length)))
		}
	}
	r.CommitGap = max(r.CommitGap, ev.style.Period)
	r.Rebalancing = t.rebalancing(s)
	for _, m := range t.members {
		if !m.Away {
			r.Members = append(r.Members, m.tenure())
			r.Waits = t.appendWaits(r.Waits, m, s)
		}
	}
	for _, d := range t.departures {
		r.Departures = append(r.Departures, *d)
	}
	return r
}

// typicalMember returns the newest member, which runs the latest settings, or
// else the last to leave.
func (t *Tracker) typicalMember() *cluster.Member {
	for _, m := range slices.Backward(t.members) {
		// Without its subscription, a member that is still joining says less than one that left.
		if len(m.Assigned) > 0 || m.RebalanceTimeout > 0 || len(t.departures) == 0 {
			return &m.Member
		}
	}
	if n := len(t.departures); n > 0 {
		return &t.departures[n-1].Member
	}
	return nil
}

func (t *Tracker) reportPolls(r *Report) {
	ev, joined := &t.evidence, t.oldestJoin()
	r.Outlasted = !ev.outlasted.IsZero() && !t.evictedSince(ev.outlasted)
	model := ev.model(t.client)
	for i := range ev.long {
		poll := t.pollIn(&ev.long[i], model, r.Batch)
		switch limit := r.Limit.Value; {
		case limit == 0 || poll.End.Before(joined):
		case poll.Took > limit+limit/10+newHeartbeat:
			r.Detached = true
		case poll.Took >= limit/2:
			r.LongPolls = append(r.LongPolls, poll)
		}
	}
}

func (t *Tracker) appendWaits(waits []Wait, m *member, s *Sample) []Wait {
	// A poll drains one partition before the next, so a member that is working
	// through one deep backlog has not stopped on the others.
	var busyAt instant
	for _, tp := range m.Assigned {
		if mark := t.marks[tp]; mark != nil && mark.movedAt > busyAt && len(m.Assigned) > 1 {
			if b := s.Backlog(tp); b.Records > 1 && s.Time.Sub(b.Sure) > time.Minute && mark.movedAt.time().Sub(b.Sure) > time.Minute {
				busyAt = mark.movedAt
			}
		}
	}
	for _, tp := range m.Assigned {
		mark := t.marks[tp]
		if mark == nil {
			continue
		}
		mark.passedOver = max(mark.passedOver, busyAt)
		since := latest(max(mark.movedAt, mark.passedOver).time(), m.joined)
		if s.Source == Sampling {
			since = latest(since, t.firstSeen)
		}
		if s.Time.Sub(since) < time.Minute {
			continue
		}
		if b := s.Backlog(tp); b.Records > 1 {
			if b.Sure.IsZero() {
				b.Sure = t.firstSeen
			}
			if since = latest(since, b.Sure); s.Time.Sub(since) >= time.Minute {
				waits = append(waits, Wait{tp, since, m.Member})
			}
		}
	}
	return waits
}
