package logs

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// apply folds one recognised line into the story.
func (s *Story) apply(l *line) {
	st := s.streamOf(l)
	if st == nil || s.applyToStream(l, st) || l.group == noGroup {
		return
	}
	m := s.memberOf(l, st)
	if m == nil {
		return
	}
	g := m.group
	g.learn(l)
	switch l.meaning {
	case evicted:
		m.evict(l, l.member)
	case overran:
		// Java also logs this at a first poll that comes late, with no eviction.
		if m.out != nil {
			m.out.overrun = millis(l.by)
			m.comeBack(l.place)
		}
	case returned:
		m.takeError(l)
	case joining, joined:
		m.join(l)
	case revoked:
		m.revoked = l.place
	case resumed:
		s.resume(m, l, st)
	case started:
		m.start(l)
	case closed:
		if !m.clean || l.broker {
			g.shutdowns.add(l.place)
		}
		m.clean, m.closed = true, true
	case left:
		if m.out == nil {
			m.leaving, m.id = l.place, cmp.Or(l.member, m.id)
		}
	case unheard:
		if m.out == nil && !m.leaving.known() && (g.unheard.count == 0 || l.since(g.unheard.last) > oneBatch) {
			g.unheard.add(l.place)
		}
	case expired, removed, commitFailed:
		s.lose(m, l, st)
	case stabilised:
		m.countRebalance(l.place)
	case disturbed:
		g.disturbances.add(l.place)
	default:
		s.applyFailure(m, l, st)
	}
	if l.meaning.showsLife() || l.broker {
		g.present, m.closed, m.rejoining = l.place, false, place{}
		m.revoked, m.raised = place{}, place{}
	}
	if l.meaning.showsLife() || l.meaning == reached {
		g.pass()
		st.pass()
	}
}

// applyToStream takes the lines that need no member, and reports whether this is one.
func (s *Story) applyToStream(l *line, st *stream) bool {
	if l.meaning == raised {
		if st.member != nil {
			st.member.raised = l.place
		}
		return true
	}
	if l.epoch {
		st.epoch = l.time
	}
	inTrace := l.head != l.line && l.head == st.head
	if !inTrace && (l.level >= suspect || l.meaning.isTrouble() || l.meaning == failed) && l.meaning != rootCause {
		st.head, st.quote = l.head, nil
	}
	switch l.meaning {
	case dumpBegins, dumpEnds, setting:
		s.applyDump(l, st)
	case workerTimeout:
		s.workerTimeouts.add(l.place)
	case workerReached:
		// The consumers of its own topics bear its group's name, and never join to show that they are back.
		if g := s.groups[groupKey{name: l.group}]; g != nil {
			g.pass()
		}
		st.pass()
	case ticked:
		l.file.learnZone(l.time, st.epoch)
	case harmless:
		st.benign = l.head
	case disconnected:
		if !inTrace && l.head != st.benign {
			s.keep(&s.troublesOf(l, st).strays, l, st)
		}
	case sourceKilled, workerStopped, workerErred:
		s.keep(st.worker.of(l.meaning), l, st)
	case rootCause, unexplained:
		if inTrace && st.quote != nil {
			st.quote.cause = quoteOf(l.excerpt)
		} else if !inTrace && l.meaning == unexplained {
			s.keep(&s.troublesOf(l, st).strays, l, st)
		}
	case uncaught:
		s.keep(&s.troublesOf(l, st).strays, l, st)
	case passing, unreachable:
		t := s.troublesOf(l, st)
		if l.meaning == unreachable {
			t.unreachable, t.lastFailure = true, l.place
		}
		s.keep(&t.pending, l, st)
	case died:
		return st.member == nil
	default:
		return false
	}
	return true
}

func (s *Story) troublesOf(l *line, st *stream) *troubles {
	if st.namesConsumer(l) {
		if m := s.memberOf(l, st); m != nil {
			return &m.group.troubles
		}
	}
	return &st.troubles
}

// keep counts a line, and keeps its words while there is room for them.
func (s *Story) keep(qs *quotations, l *line, st *stream) {
	if s.quoted >= maxQuoted && len(qs.kinds) > 0 {
		qs.tally.add(l.place)
	} else if q := qs.add(l); q != nil {
		st.quote = q
		s.quoted++
	}
}

// learn notes what a line shows of the group's client.
func (g *group) learn(l *line) {
	switch l.client {
	case client.Spring, client.Streams, client.Connect, client.SmallRye:
		g.client, g.framework = client.Java, l.client
	default:
		g.client, g.framework = cmp.Or(g.client, l.client), cmp.Or(g.framework, l.wrapper)
	}
	g.static, g.limit = g.static || l.static, cmp.Or(millis(l.limit), g.limit)
}

// takeError handles what the poll loop logs once it is back. An application
// may log librdkafka's error, and not the library's own line.
func (m *member) takeError(l *line) {
	if l.client == client.Librdkafka && !m.isAbout(l) {
		m.evict(l, l.member)
		m.out.back = l.place
	}
	if m.out != nil && l.client == client.Librdkafka {
		m.out.reported = true
	}
	m.comeBack(l.place)
}

// isAbout reports whether librdkafka's error is that of the member's last eviction.
func (m *member) isAbout(l *line) bool {
	const echo = 2 * time.Second // within which an error is logged again, as it is passed up
	switch e := m.out; {
	case e == nil:
		return false
	case l.by != "" && e.late > 0:
		return e.late == millis(l.by) && (!e.back.known() || l.since(e.back) < echo)
	default:
		return !e.back.known() || l.since(e.back) < echo && (!l.time.IsZero() || l.line-e.back.line < 3)
	}
}

func (m *member) join(l *line) {
	m.comeBack(l.place)
	if m.leaving.known() && (!l.broker || l.member == m.id) { // the same process left, and is back
		m.group.unexplained.tally.add(m.leaving)
	}
	m.leaving, m.chatty = place{}, true
	if l.meaning == joining {
		m.rejoining = cmp.Or(m.rejoining, l.place)
		return
	}
	if !l.broker {
		m.countRebalance(l.place)
	}
	m.joined, m.id = l.place, cmp.Or(l.member, m.id)
	m.out, m.holds, m.dropped, m.closed = nil, nil, false, false
	m.aborted, m.stopped = place{}, place{}
}

// countRebalance notes a join, and whether the member does little else.
func (m *member) countRebalance(at place) {
	const beyondADeploy = 60 // each new process costs the others two or three
	if at.since(m.rebalances.first) > view.RebalanceWindow {
		m.rebalances, m.spent = tally{}, 0
	}
	m.hasty = m.rebalances.count > 0 && at.since(m.rebalances.last) < settling
	m.rebalances.add(at)
	m.spent, m.rejoining = m.spent+at.since(m.rejoining), place{}
	if rules.IsStorm(m.rebalances.count, m.spent) || m.rebalances.count >= beyondADeploy && !at.time.IsZero() {
		m.group.storm = m.rebalances
	}
}

func (m *member) start(l *line) {
	m.fresh, m.clean = !m.clean, false
	m.leaving, m.rejoining, m.dropped, m.chatty = place{}, place{}, false, true
	if m.out != nil && !m.out.back.known() {
		m.out.back, m.out = l.place, nil // replaced, which says nothing of its batch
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
	e := &eviction{place: l.place, member: m, id: id, held: maps.Clone(m.holds), late: millis(l.by)}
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

// aftermath is for how long a member may go on logging failures once it is out of its group.
const aftermath = 5 * time.Minute

// lose notes that a member is out of its group, other than by a known eviction.
func (s *Story) lose(m *member, l *line, st *stream) {
	g, id := m.group, l.member
	if e := m.out; e != nil && !l.broker && l.since(e.back) < aftermath {
		m.comeBack(l.place) // this is that eviction's consequence
		e.lostCommit = true
		return
	}
	if l.meaning == commitFailed {
		g.blamed = true
		// A commit that was queued may fail just after the member has rejoined.
		if m.previous != nil && l.since(m.joined) < 5*time.Second {
			return
		}
	}
	if m.dropped && (id == "" || id == m.id) && !m.droppedAgain(l) {
		return
	}
	starved := g.client.Profile().Starves() && !m.leaving.known()
	proven := l.meaning == expired || g.unheard.count > 0 && (!m.joined.known() || g.unheard.last.after(m.joined))
	m.dropped, m.id, m.leaving = true, cmp.Or(id, m.id), place{}
	if proven || starved {
		g.sessions.add(m, l.place, l.since(m.joined))
		g.provenSession = g.provenSession || proven
	} else {
		g.afterOutage = g.afterOutage || g.lastFailure.justBefore(l.place) || st.lastFailure.justBefore(l.place)
		s.keep(&g.unexplained, l, st)
	}
}

func (p place) justBefore(later place) bool {
	return p.known() && !p.time.IsZero() && later.after(p) && later.since(p) < settling
}

// droppedAgain tells a new drop from another line about the last, in a log that does not show joins.
func (m *member) droppedAgain(l *line) bool {
	if l.meaning == expired && m.group.client == client.Librdkafka {
		return true
	}
	last := m.group.unexplained.last
	if m.group.sessions.count > 0 {
		last = m.group.sessions.last
	}
	return !m.joined.known() && l.since(last) > aftermath
}

func (s *Story) resume(m *member, l *line, st *stream) {
	m.group.serve(l)
	tp, offset, p := s.partitionOf(m.group, l)
	if p == nil {
		return
	}
	if st.readers[tp.Topic] != nil || s.room(l.place) {
		st.readers[tp.Topic] = m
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
