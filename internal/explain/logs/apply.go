package logs

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// apply folds one recognised line into the story.
func (s *Story) apply(l *line) {
	from := streamKey{l.file, strings.Clone(l.stream)}
	st := s.streams[from]
	if st == nil {
		if !s.room() {
			return
		}
		st = &stream{}
		s.streams[from] = st
	}
	switch l.meaning {
	case dumpBegins, dumpEnds, setting:
		s.applyDump(l, st)
		return
	case workerTimeout:
		s.workerTimeouts.add(l.place)
		return
	}
	// Connect's workers rebalance in the same words as consumers.
	if strings.Contains(l.text, "[Worker clientId=") {
		return
	}
	m := s.memberOf(l, from, st)
	if m == nil {
		return
	}
	g := m.group
	g.client, g.static = cmp.Or(g.client, l.client), g.static || staticField.MatchString(l.text)
	g.limit = cmp.Or(millis(l.fields["limit"]), g.limit)
	id := cmp.Or(l.fields["member"], capture(memberField, l.text))

	switch l.meaning {
	case evicted:
		m.evict(l, id)
	case overran:
		// Java also logs this at a first poll that comes late, with no eviction.
		if m.out != nil {
			m.out.overrun = millis(l.fields["by"])
			m.comeBack(l.place)
		}
	case returned:
		// An application may log the error, and not the library's own line.
		if l.client == client.Librdkafka && l.fields["by"] != "" && (m.out == nil || m.out.late != millis(l.fields["by"])) {
			m.evict(l, id)
			m.out.back = l.place
		}
		m.comeBack(l.place)
	case joining, joined:
		m.comeBack(l.place)
		if m.leaving.known() && (!l.broker || id == m.id) { // the same process left, and is back
			g.unexplained.add(m.leaving)
		}
		m.leaving, m.chatty = (place{}), true
		if l.meaning == joined {
			m.joined, m.id, m.out, m.dropped = l.place, cmp.Or(id, m.id), nil, false
			m.holds = nil
		}
	case resumed:
		s.resume(m, l)
	case started:
		m.fresh, m.clean = !m.clean, false
		m.leaving, m.dropped, m.chatty = place{}, false, true
		if m.out != nil && !m.out.back.known() {
			m.out.back, m.out = l.place, nil // replaced, which says nothing of its batch
		}
	case closed:
		if !m.clean || l.broker {
			g.shutdowns.add(l.place)
		}
		m.clean = true
	case left:
		if m.out == nil {
			m.leaving, m.id = l.place, cmp.Or(id, m.id)
		}
	case unheard:
		g.unheard = l.place
	case expired, removed, commitFailed:
		m.lose(l, id)
	case disturbed:
		g.disturbances.add(l.place)
	case undecodable:
		if _, offset, p := s.partitionOf(g, l); p != nil {
			if p.bad != offset {
				p.bad, p.failures = offset, tally{}
			}
			p.failures.add(l.place)
		}
	}
}

// evict counts an eviction, unless this is a second line about the same one.
func (m *member) evict(l *line, id string) {
	g := m.group
	if e := m.out; e != nil && !e.back.known() && (id == "" || e.id == "" || id == e.id) && l.since(e.place) < 2*time.Second && (id != "" || l.broker || l.line == e.line) {
		e.id, m.chatty = cmp.Or(id, e.id), m.chatty || !l.broker
		return
	}
	// The same line may be in two files, as when a log was copied before it was rotated.
	// But peers that took their batches together may be evicted in the same millisecond.
	copied := func(e *eviction) bool {
		return e.file != l.file && e.time.Equal(l.time) && e.member.name == m.name && (e.id == "" || m.id == "" || e.id == m.id)
	}
	if !l.time.IsZero() && slices.ContainsFunc(g.latest, copied) {
		m.out = &eviction{place: l.place}
		return
	}
	e := &eviction{place: l.place, member: m, id: id, held: maps.Clone(m.holds), late: millis(l.fields["by"])}
	if m.out == nil {
		e.tenure, e.id = l.since(m.joined), cmp.Or(id, m.id)
	}
	if m.previous != nil {
		e.previous = m.previous.place
	}
	m.out, m.previous, m.leaving, m.fresh, m.clean = e, e, place{}, false, true
	m.chatty = m.chatty || id != "" && !l.broker
	g.evictions.add(l.place)
	g.latest = append(g.latest, e)
	if len(g.latest) > maxEvictions {
		slices.SortStableFunc(g.latest, compareEvictions)
		g.latest = slices.Delete(g.latest, 0, 1)
	}
}

func compareEvictions(a, b *eviction) int {
	if a.after(b.place) {
		return 1
	}
	return -1
}

// comeBack notes the first line that an evicted member's poll loop has logged.
func (m *member) comeBack(at place) {
	// Two clocks in one log, librdkafka's and the application's, may be time zones apart.
	const plausible = 55 * time.Minute
	if e := m.out; e != nil && !e.back.known() {
		e.back = at
		if away := at.since(e.place); e.overrun == 0 && (away < plausible || m.group.client != client.Librdkafka) {
			e.overrun = away + e.late
		}
	}
}

// lose notes that a member is out of its group, other than by a known eviction.
func (m *member) lose(l *line, id string) {
	g := m.group
	if m.out != nil && !l.broker {
		m.comeBack(l.place) // this is that eviction's consequence
		return
	}
	if l.meaning == commitFailed {
		g.blamed = true
		// A commit that was queued may fail just after the member has rejoined.
		if m.previous != nil && l.since(m.joined) < 5*time.Second {
			return
		}
	}
	if m.dropped && (id == "" || id == m.id) && (g.client != client.Librdkafka || l.meaning != expired) {
		return
	}
	m.dropped, m.id, m.leaving = true, cmp.Or(id, m.id), place{}
	if l.meaning == expired || g.unheard.known() && (!m.joined.known() || g.unheard.after(m.joined)) {
		g.sessions.add(l.place)
	} else {
		g.unexplained.add(l.place)
	}
}

func (s *Story) resume(m *member, l *line) {
	tp, offset, p := s.partitionOf(m.group, l)
	if p == nil {
		return
	}
	if m.holds == nil {
		m.holds = make(map[cluster.TopicPartition]int64)
	}
	if len(m.holds) < 256 {
		m.holds[tp] = offset
	}
	// Files come in any order, so only a later line replaces the offset.
	if p.resumes.count == 0 || p.offset != offset && l.after(p.resumes.last) {
		p.offset, p.resumes, p.restarts = offset, tally{}, tally{}
	}
	if p.offset == offset {
		if p.resumes.add(l.place); m.fresh {
			p.restarts.add(l.place)
		}
	}
}
