package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/view"
)

// How many gaps of each kind are enough to overrule the rest. All are tuned on the simulation.
const (
	leastExactGaps   = 8
	leastReleaseGaps = 6
	leastLargeGaps   = 3
	leastTimerGaps   = 20 // to know a timer's own jitter
)

// estimate fits the time per record to the gaps, and then tests the fit against
// what would make it misstate a full batch. It drops the gaps of a pace that has passed.
func (ev *evidence) estimate(m model, release, newcomer time.Time) view.Range {
	ev.dropEarlierRelease(m, release)
	ev.batchCost = false
	all := m.fit(ev.gaps)
	if all.Low == 0 {
		return all
	}

	// Gaps that were busy from their start are exact. Mixed with the rest they make the
	// fit err high, so where there are enough of them, they have a veto.
	exact := gapsWhere(ev.gaps, func(g Gap) bool { return g.is(backlogged) || !m.timer && g.AllBy >= g.Length })
	if len(exact) >= leastExactGaps && len(exact) < len(ev.gaps) {
		if busy := m.fit(exact); busy.Low > 0 && busy.High < all.Best {
			all = busy
		}
	}
	if faster, found := ev.findFaster(m, all, newcomer); found {
		return faster
	}

	// A cost for each batch, such as a bulk insert: larger ones take less a record.
	usualSize := medianSize(ev.gaps)
	large := gapsWhere(ev.gaps, func(g Gap) bool { return g.Records >= 2*usualSize })
	if len(large) >= leastLargeGaps {
		if bulk := m.fit(large); bulk.High > 0 && bulk.High < all.Best*2/3 {
			ev.batchCost = true
			return view.Range{High: bulk.High}
		}
	}

	// Each gap also holds a fetch and a commit, which a full batch pays only once.
	const roundTrips = 20 * time.Millisecond
	overhead := time.Duration(float32(roundTrips) / usualSize)
	all.Floor = max(all.Floor-overhead, 0)
	// The floor allows for every telling gap being an outlier. Where many agree, the range is narrow, and they are not.
	if all.High < 2*all.Low {
		all.Floor = max(all.Floor, (all.Low-overhead)*2/3)
	}
	if m.timer && len(exact) < minSupport && len(ev.gaps) < leastTimerGaps {
		all.Floor = 0
	}
	return all
}

// dropEarlierRelease lets the present release speak for itself, once it has
// gaps enough, or is plainly slower. Till then, the last one's are the best guess.
func (ev *evidence) dropEarlierRelease(m model, release time.Time) {
	i := slices.IndexFunc(ev.gaps, func(g Gap) bool { return g.end().After(release) })
	if i <= 0 || len(ev.gaps)-i < leastReleaseGaps {
		return
	}
	earlier, present := ev.gaps[:i], ev.gaps[i:]
	watched := gapsWhere(present, func(g Gap) bool { return !g.is(unsampled) })
	if len(watched) >= maxGaps*3/4 || m.fit(present).Floor > m.fit(earlier).High {
		ev.gaps = slices.Delete(ev.gaps, 0, i)
	}
}

// findFaster tests whether the latest gaps alone rule an estimate out, as after a
// faster release. If they do, it drops the others.
func (ev *evidence) findFaster(m model, all view.Range, newcomer time.Time) (view.Range, bool) {
	recent := series.Tail(ev.gaps, recentGaps)
	if i := slices.IndexFunc(recent, func(g Gap) bool { return g.end().After(newcomer) }); i > 0 && len(recent)-i >= leastReleaseGaps {
		recent = recent[i:]
	}
	if len(recent) == len(ev.gaps) {
		return all, false
	}
	now := m.fit(recent)
	if now.High == 0 || now.High >= all.Low*3/4 {
		return all, false
	}
	ev.gaps = slices.Delete(ev.gaps, 0, len(ev.gaps)-len(recent))
	return now, true
}

func gapsWhere(gaps []Gap, wanted func(Gap) bool) []Gap {
	return slices.DeleteFunc(slices.Clone(gaps), func(g Gap) bool { return !wanted(g) })
}

func medianSize(gaps []Gap) float32 { return sizeAt(gaps, 0.5) }

// sizeAt returns the size that a share q of the gaps lie below.
func sizeAt(gaps []Gap, q float64) float32 {
	sizes := make([]float32, len(gaps))
	for i, g := range gaps {
		sizes[i] = g.Records
	}
	return quantile(sizes, q)
}

// quantile sorts values, and returns the one that a share q of them lie below.
func quantile(values []float32, q float64) float32 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[min(int(q*float64(len(values))), len(values)-1)]
}
