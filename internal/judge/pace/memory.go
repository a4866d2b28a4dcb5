package pace

import (
	"cmp"
	"slices"

	"github.com/foghorn/foghorn/internal/judge/series"
)

// Memory is what a tracker has learned that the offsets topic cannot tell it again.
type Memory struct {
	Gaps    []Gap
	Long    []Gap
	Idle    []float32
	Size    Size
	Release Release
}

// Memory returns a copy of what is worth keeping.
func (t *Tracker) Memory() Memory {
	ev := &t.evidence
	return Memory{
		Gaps:    worthKeeping(ev.gaps),
		Long:    worthKeeping(ev.long),
		Idle:    slices.Clone(ev.idle),
		Size:    t.size,
		Release: t.release,
	}
}

func worthKeeping(gaps []Gap) []Gap {
	kept := gapsWhere(gaps, func(g Gap) bool { return !g.is(unsampled) || g.is(backlogged) })
	for i := range kept {
		kept[i].origin = 0 // it means nothing to another tracker
	}
	return kept
}

// Restore gives a new tracker an earlier one's memory.
func (t *Tracker) Restore(m Memory) {
	ev := &t.evidence
	ev.gaps = slices.Clone(series.Tail(m.Gaps, maxGaps))
	ev.long = slices.Clone(series.Tail(m.Long, maxLongGaps))
	ev.markTold()
	if len(ev.gaps) > 0 {
		ev.idle, ev.lastIdle = slices.Clone(series.Tail(m.Idle, maxIdleGaps)), ev.told
		ev.revised()
	}
	t.size, t.release = m.Size, m.Release
}

// Longest returns the gaps that may serve as a Memory's Long, oldest first.
func Longest(gaps []Gap) []Gap {
	byLength := slices.SortedFunc(slices.Values(gaps), func(a, b Gap) int { return cmp.Compare(a.Length, b.Length) })
	return slices.SortedFunc(slices.Values(series.Tail(byLength, maxLongGaps)), func(a, b Gap) int { return cmp.Compare(a.End, b.End) })
}
