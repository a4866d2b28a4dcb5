package pace

import (
	"slices"
	"time"
)

// Memory is what a tracker has learned that the offsets topic cannot tell it
// again. It is what outlives a restart.
type Memory struct {
	Gaps         []Gap
	Idle         []float32
	Ceiling      int
	CeilingAt    time.Time
	Outlasted    time.Time
	LongestAway  time.Duration
	Evictions    int
	LastEviction time.Time
}

// Memory returns a copy of what is worth keeping.
func (t *Tracker) Memory() Memory {
	ev := &t.evidence
	return Memory{
		Gaps:    slices.DeleteFunc(slices.Clone(ev.gaps), func(g Gap) bool { return g.is(blind) && !g.is(leftover) }),
		Idle:    slices.Clone(ev.idle),
		Ceiling: ev.ceiling.records, CeilingAt: ev.ceiling.seen, Outlasted: ev.outlasted,
		LongestAway: t.longestAway,
		Evictions:   t.count.total, LastEviction: t.count.through,
	}
}

// Restore gives a new tracker an earlier one's memory.
func (t *Tracker) Restore(m Memory) {
	ev := &t.evidence
	ev.gaps = slices.Clone(m.Gaps[max(len(m.Gaps)-maxGaps, 0):])
	if n := len(ev.gaps); n > 0 {
		ev.restored, ev.fresh = ev.gaps[n-1].end(), maxGaps
		ev.idle, ev.lastIdle = slices.Clone(m.Idle[max(len(m.Idle)-maxIdleGaps, 0):]), ev.restored
	}
	ev.ceiling, ev.outlasted = ceiling{m.Ceiling, m.CeilingAt}, m.Outlasted
	t.longestAway = m.LongestAway
	t.count = (&counter{total: m.Evictions, through: m.LastEviction}).restart()
}

// Learned returns a number that changes whenever Memory does.
func (t *Tracker) Learned() int64 {
	learned := int64(t.count.total) + int64(t.longestAway/time.Minute)
	if gaps := t.evidence.gaps; len(gaps) > 0 {
		learned += gaps[len(gaps)-1].End
	}
	return learned
}
