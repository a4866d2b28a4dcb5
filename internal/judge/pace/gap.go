package pace

import (
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	maxGaps     = 192
	maxIdleGaps = 24
	maxLongGaps = 8

	// A busy group commits more often than is worth keeping.
	keptPerSecond = 0.5
	keptAtOnce    = 24
)

// A step is one partition's move in one commit.
type step struct {
	mark     *mark
	from, to int64
}

// A Gap runs from one commit of a member to its next. Durations are in seconds,
// counted back from its end.
type Gap struct {
	End     int64 // Unix milliseconds
	Length  float32
	Records float32 // the growth of the offsets, which compaction and markers inflate
	Blur    float32 // how far off Length may be, where samples stand in for commits

	// What sampled end offsets add.
	FirstBy  float32 // the first record had been written by this; 0 if unknown
	AllBy    float32 // so had all of them; 0 if unknown
	AllAfter float32 // at this, some had not; 0 if unknown
	Flags    GapFlags

	mark *mark // a partition that moved
}

// GapFlags say more about a gap. They are stored, so their values never change.
type GapFlags uint8

const (
	leftover  GapFlags = 1 << iota // when it began, more were waiting than it took
	saturated                      // and so many, for so long, that any prefetch was full too
	spanning                       // it took records written while others waited: more than one poll
	opens                          // it began at an assignment, and includes starting up
	presumed                       // its member was taken from a sample
	blind                          // no sample was near it
)

func (g *Gap) is(f GapFlags) bool { return g.Flags&f != 0 }
func (g *Gap) end() time.Time     { return time.UnixMilli(g.End) }
func (g *Gap) start() time.Time   { return g.end().Add(-seconds(float64(g.Length))) }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// rhythm is a running summary of one member's gaps.
type rhythm struct {
	gaps            int
	mean, deviation float64 // seconds
	singles         int     // how many in a row took one record, or one and a marker
}

func (r *rhythm) add(length float64, records int64) {
	r.gaps++
	weight := 1 / float64(min(r.gaps, 16))
	if r.singles++; records > 2 {
		r.singles = 0
	}
	if r.gaps > 1 {
		r.deviation += weight * (math.Abs(length-r.mean) - r.deviation)
	}
	r.mean += weight * (length - r.mean)
}

// steady reports whether gaps are more regular than random arrivals would make
// them, which deviate by three quarters of their mean.
func (r *rhythm) steady() bool { return r.deviation < 0.4*r.mean }

// closeGap ends a member's gap with the commit whose steps it holds.
func (t *Tracker) closeGap(m *member, e *cluster.Event, blur time.Duration) {
	now, from := e.Time, m.gapFrom
	var records int64
	known := !from.IsZero() && !now.Before(from)
	for _, s := range m.steps {
		records += s.to - s.from
		known = known && s.from >= 0 && s.to >= s.from
	}
	isNew, admitted := m.gapIsNew, m.gapAdmitted
	m.polls.note(now, m.lastAssigned())
	m.noteCommit(instantOf(now))
	if records > 0 {
		m.advancedAt = now
	}
	if n := len(m.ticks); n == 0 || now.Sub(m.ticks[n-1]) >= max(m.RebalanceTimeout/20, time.Second) {
		m.ticks = keepLast(m.ticks, now, maxTicks)
	}
	ev := &t.evidence
	ev.transactional = e.Transactional
	m.gapFrom, m.gapIsNew = now, false
	defer func() { m.gapAdmitted = ev.admits(now) }()
	if !known {
		return
	}

	length := now.Sub(from)
	if !isNew {
		m.rhythm.add(length.Seconds(), records)
	}
	if records == 0 {
		if !isNew {
			ev.idle = keepLast(ev.idle, float32(length.Seconds()), maxIdleGaps)
		}
		ev.lastIdle = now
		return
	}
	limit := m.RebalanceTimeout
	if limit == 0 {
		limit = max(t.settings.PollLimit, 10*time.Second)
	}
	long := length >= limit/2
	kept := (admitted || isNew) && t.telling(m, now, records, limit)
	if !kept && !long {
		return
	}
	g := t.measure(m, from, now, records)
	g.Blur = float32(blur.Seconds())
	if isNew {
		g.Flags |= opens
	}
	if m.presumed && len(t.members) > 1 {
		g.Flags |= presumed
	}
	if ev.busy = g.is(leftover); kept {
		ev.tokens--
		ev.add(g)
	}
	if long {
		ev.long = keepLast(ev.long, g, maxLongGaps)
	}
	// A batch holds everything that is waiting, up to its size. A member whose
	// records have waited for two limits, and which is still here, has small ones.
	if waited := seconds(float64(g.AllBy)); m.RebalanceTimeout > 0 && waited > 2*limit && now.Sub(m.lastAssigned()) > 2*limit && g.is(leftover) {
		ev.outlasted = now
	}
}

// telling reports whether a gap is worth a place. Between commits for each poll,
// a sample says most about a gap that ends soon after it. The choice must not
// depend on the gap's own length, or the estimate would.
func (t *Tracker) telling(m *member, now time.Time, records int64, limit time.Duration) bool {
	if kind := t.evidence.style.Kind; kind == "" || kind == OnTimer || len(t.evidence.gaps) < maxGaps/2 {
		return true
	}
	allowed := limit / time.Duration(max(t.batch().Records, 1))
	reach := 8 * max(allowed, t.evidence.record.Best) * time.Duration(min(records, 1000))
	sampled, _ := t.arrivals.Arrival(m.steps[0].mark.tp, math.MaxInt64)
	return now.Sub(sampled) <= reach || sampled.After(now) || t.evidence.busy
}

// measure sets a gap against the times at which its records were written.
func (t *Tracker) measure(m *member, from, to time.Time, records int64) Gap {
	g := Gap{End: to.UnixMilli(), Length: float32(to.Sub(from).Seconds()), Records: float32(records)}
	ago := func(at time.Time) float32 { return float32(to.Sub(at).Seconds()) }
	allKnown := true
	g.AllBy = math.MaxFloat32
	g.Flags = blind
	for _, s := range m.steps {
		if s.to == s.from {
			continue
		}
		tp := s.mark.tp
		g.mark = s.mark

		// The first of several offsets may be a marker that had long been there.
		if _, by := t.arrivals.Arrival(tp, min(s.from+1, s.to-1)); !by.IsZero() {
			g.FirstBy = max(g.FirstBy, ago(by))
		}
		lastAfter, lastBy := t.arrivals.Arrival(tp, s.to-1)
		if !lastAfter.IsZero() && (g.AllAfter == 0 || ago(lastAfter) < g.AllAfter) {
			g.AllAfter = max(ago(lastAfter), 0.001)
		}
		if !lastAfter.IsZero() || !lastBy.IsZero() && lastBy.Before(to) {
			g.Flags &^= blind
		}
		if lastBy.IsZero() || !lastBy.Before(to) {
			allKnown = false
		} else {
			g.AllBy = min(g.AllBy, ago(lastBy))
		}
		// A single waiting offset may be a transaction's marker, so these ask for the second.
		if _, second := t.arrivals.Arrival(tp, s.from+1); s.to > s.from+2 && !second.IsZero() && !lastAfter.Before(latest(second, from)) {
			g.Flags |= spanning
		}
		if _, next := t.arrivals.Arrival(tp, s.to+1); !next.IsZero() && !next.After(from) {
			g.Flags |= leftover
			_, deep := t.arrivals.Arrival(tp, s.to+max(records/2, 3))
			if !deep.IsZero() && !deep.After(from.Add(-to.Sub(from))) {
				g.Flags |= saturated
			}
		}
	}
	if !allKnown {
		g.AllBy = 0
	}
	return g
}

// relight marks the gaps of history that today's backlog proves to have been
// busy: its oldest record was already waiting when they began.
func (t *Tracker) relight() {
	ev := &t.evidence
	for _, gaps := range [][]Gap{ev.gaps, ev.long} {
		for i := range gaps {
			g := &gaps[i]
			if !g.is(blind) || g.mark == nil {
				continue
			}
			b := t.backlog(g.mark.tp)
			if b.Since.IsZero() || b.Since.After(g.start()) || b.Records < max(deepBacklog, 2*int64(g.Records)) {
				continue
			}
			g.Flags = g.Flags&^blind | leftover
			if b.Since.Before(g.start().Add(-seconds(float64(g.Length)))) {
				g.Flags |= saturated
			}
			ev.fresh = maxGaps
		}
	}
}
