package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
)

// evidence is a group's recent gaps, and what has been concluded from them.
type evidence struct {
	gaps          []Gap     // those that took records, oldest first
	long          []Gap     // those of half a limit or more
	idle          []float32 // the lengths of those that took none
	lastIdle      time.Time
	transactional bool
	busy          bool      // the last gap that was measured left records waiting
	restored      time.Time // gaps up to here came from Memory, and are not taken again

	tokens  float64
	tokenAt time.Time

	newcomer  time.Time // when a new process last joined
	outlasted time.Time // when a member last proved that its batches fit

	fresh    int // gaps since the last conclusion
	fittedAt time.Time
	style    Style
	record   Range
	ceiling  ceiling
}

// admits limits the rate at which gaps are kept. It is asked as a gap begins:
// the first to end after a wait would more often be a long one.
func (ev *evidence) admits(now time.Time) bool {
	if now.After(ev.tokenAt) {
		ev.tokens = min(ev.tokens+keptPerSecond*now.Sub(ev.tokenAt).Seconds(), keptAtOnce)
		ev.tokenAt = now
	}
	return ev.tokens >= 1
}

func (ev *evidence) add(g Gap) {
	if g.end().After(ev.restored) {
		if g.is(blind) && len(ev.gaps) == maxGaps && !ev.gaps[0].is(blind) {
			return // history read after a restart must not displace what was watched
		}
		ev.gaps = keepLast(ev.gaps, g, maxGaps)
		ev.fresh++
	}
}

func (ev *evidence) dropPresumed() {
	isPresumed := func(g Gap) bool { return g.is(presumed) }
	ev.gaps, ev.long = slices.DeleteFunc(ev.gaps, isPresumed), slices.DeleteFunc(ev.long, isPresumed)
}

func (ev *evidence) noteNewcomer(now time.Time) { ev.newcomer = latest(ev.newcomer, now) }

// repeats reports whether members commit even when they have nothing new.
func (ev *evidence) repeats() bool { return len(ev.idle) >= 3 && ev.style.Kind == OnTimer }

// conclude brings the style, time per record and ceiling up to date. The fit
// is the dearest thing that a tracker does, so it waits for enough news.
func (ev *evidence) conclude(client client.Kind, now time.Time) {
	due := ev.fresh > len(ev.gaps)/4 || ev.fresh > 0 && now.Sub(ev.fittedAt) > time.Duration(max(len(ev.gaps), 20))*time.Second/2
	if !due && (ev.style.Kind != "" || len(ev.idle) == 0) {
		return
	}
	ev.fresh, ev.fittedAt = 0, now
	if n := len(ev.gaps); n >= recentGaps && ev.lastIdle.Before(ev.gaps[0].end()) {
		ev.idle = nil // a release may have changed the way it commits
	}
	ev.style = ev.findStyle(client)
	if ev.style.Kind == "" && !slices.ContainsFunc(ev.gaps, func(g Gap) bool { return g.is(leftover) }) {
		ev.record = Range{}
		return
	}
	ev.record = ev.estimate(client)
	ev.ceiling.update(ev.gaps, ev.style)
}

// recentGaps is how many gaps speak for the present.
const recentGaps = 32

// estimate fits the time per record to the gaps, and then tests the fit
// against the two things that would make it overstate a full batch.
func (ev *evidence) estimate(client client.Kind) Range {
	model := ev.model(client)
	all := model.fit(ev.gaps)
	if all.Low == 0 {
		return all
	}

	// Gaps that were busy from their start are exact. Mixed with the rest they make the
	// fit err high, so where there are enough of them, they have a veto.
	exact := slices.DeleteFunc(slices.Clone(ev.gaps), func(g Gap) bool { return !g.is(leftover) && (model.timer || g.AllBy < g.Length) })
	if len(exact) >= 8 && len(exact) < len(ev.gaps) {
		if busy := model.fit(exact); busy.Low > 0 && busy.High < all.Best {
			all = busy
		}
	}

	// A faster release: the latest gaps alone rule the estimate out.
	recent := ev.gaps[max(len(ev.gaps)-recentGaps, 0):]
	if i := slices.IndexFunc(recent, func(g Gap) bool { return g.end().After(ev.newcomer) }); i > 0 && len(recent)-i >= 6 {
		recent = recent[i:]
	}
	if len(recent) < len(ev.gaps) {
		if now := model.fit(recent); now.High > 0 && now.High < all.Low*3/4 {
			ev.gaps = slices.Delete(ev.gaps, 0, len(ev.gaps)-len(recent))
			return now
		}
	}

	// A cost for each batch, such as a bulk insert: larger ones take less a record.
	sizes := make([]float32, len(ev.gaps))
	for i, g := range ev.gaps {
		sizes[i] = g.Records
	}
	usual := quantile(sizes, 0.5)
	large := slices.DeleteFunc(slices.Clone(ev.gaps), func(g Gap) bool { return g.Records < 2*usual })
	if len(large) >= 3 {
		if bulk := model.fit(large); bulk.High > 0 && bulk.High < all.Best*2/3 {
			return Range{High: bulk.High}
		}
	}

	// Each gap also holds a fetch and a commit, which a full batch pays only once.
	const roundTrips, enoughTicks = 20 * time.Millisecond, 20
	all.Floor = max(all.Floor-time.Duration(float32(roundTrips)/usual), 0)
	if model.timer && len(exact) < 3 && len(ev.gaps) < enoughTicks {
		all.Floor = 0 // the timer's own jitter is not yet known
	}
	return all
}

// quantile sorts values, and returns the one that a share q of them lie below.
func quantile(values []float32, q float64) float32 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[min(int(q*float64(len(values))), len(values)-1)]
}

// exact returns the evidence without what samples alone have given.
func (ev *evidence) exact() evidence {
	gaps := slices.DeleteFunc(ev.gaps, func(g Gap) bool { return g.Blur > 0 })
	kept := evidence{gaps: gaps, idle: ev.idle, lastIdle: ev.lastIdle, ceiling: ev.ceiling, outlasted: ev.outlasted, fresh: len(gaps)}
	if len(gaps) > 0 {
		kept.restored = gaps[len(gaps)-1].end()
	}
	return kept
}
