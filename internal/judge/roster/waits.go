package roster

import (
	"cmp"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// ShortestWait is longer than the usual timers leave between commits.
const ShortestWait = time.Minute

// appendWaits adds the backlogs that a member has not moved for a while.
func (r *Roster) appendWaits(waits []view.Wait, m *Member, s *Sample, every time.Duration) []view.Wait {
	busyAt, first := r.busyAt(m, s), len(waits)
	lately := cluster.InstantOf(s.Time.Add(-ShortestWait))
	for _, tp := range m.Assigned {
		p := r.positions.get(tp)
		if p == nil {
			continue
		}
		p.passedOver = max(p.passedOver, busyAt)
		if p.movedAt > lately && len(r.remembered.unmoved) == 0 { // as nearly all have
			continue
		}
		since := series.Latest(r.unmovedSince(p, s), p.passedOver.Time(), m.Joined)
		if s.Time.Sub(since) < ShortestWait {
			continue
		}
		backlog := s.Backlog(tp)
		if backlog.Records <= 1 { // one may be a transaction's marker
			continue
		}
		if backlog.RecordSince.IsZero() {
			backlog.RecordSince = r.watched
		}
		since = series.Latest(since, backlog.RecordSince)
		if s.Time.Sub(since) >= ShortestWait {
			h := r.habits.of(p, every)
			waits = append(waits, view.Wait{
				TopicPartition: tp,
				Since:          since,
				Owner:          m.Member,
				PassedOver:     m.advancedAt.Sub(since) > ShortestWait/2,
				Usual:          h.usual(),
				Longest:        max(h.Last, h.Before),
				Rate:           m.flow.rate(0),
				Gap:            series.Seconds(m.flow.last),
				Step:           h.Step,
			})
		}
	}
	r.addInHand(waits[first:], s)
	return waits
}

// addInHand counts the records that one member's batch may hold: those that waited as it fell silent.
func (r *Roster) addInHand(waits []view.Wait, s *Sample) {
	var inHand int64
	for _, w := range waits {
		records := s.Backlog(w.TopicPartition).Records
		if end, commit := s.EndAt(w.TopicPartition, w.Since.Add(promptHold)), r.positions.get(w.TopicPartition).offset; end >= 0 && commit >= 0 {
			records = min(records, end-commit)
		}
		inHand += records
	}
	for i := range waits {
		waits[i].InHand = inHand
	}
}

// busyAt returns when a member last moved a deep backlog. A poll drains one
// partition before the next, so it has not stopped on its others till then.
func (r *Roster) busyAt(m *Member, s *Sample) (at cluster.Instant) {
	if len(m.Assigned) == 1 || s.Prompt {
		return 0
	}
	for _, tp := range m.Assigned {
		p := r.positions.get(tp)
		if p == nil || p.movedAt <= at {
			continue
		}
		moved := r.rememberedMove(p, p.movedAt.Time())
		if backlog := s.Backlog(tp); backlog.Records > 1 && moved.Sub(backlog.RecordSince) > ShortestWait {
			at = max(at, cluster.InstantOf(moved))
		}
	}
	return at
}

// unmovedSince returns the time since which its present owner has surely not moved a commit.
func (r *Roster) unmovedSince(p *position, s *Sample) time.Time {
	since := cmp.Or(max(p.movedAt, p.ownedAt).Time(), s.Horizon)
	if s.Source == view.Sampling {
		since = series.Latest(since, r.watched)
	}
	if p.ownedAt.Time().After(r.remembered.through) {
		return series.Latest(r.rememberedMove(p, since), p.ownedAt.Time())
	}
	return r.rememberedMove(p, since)
}

// rememberedMove prefers what an earlier run saw. Compaction leaves only the
// last of many equal commits, and that would pass for a move.
func (r *Roster) rememberedMove(p *position, seen time.Time) time.Time {
	if was, ok := r.remembered.unmoved[p.TopicPartition]; ok && was.Commit == p.offset && was.Since.Before(seen) {
		return was.Since
	}
	return seen
}
