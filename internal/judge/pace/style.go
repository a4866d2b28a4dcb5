package pace

import (
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/view"
)

// How many gaps it takes to show a style. These and the shares below are tuned
// on the lab's recordings and the simulation.
const (
	leastIdleGaps  = 3
	leastTimedGaps = 4
	leastStyleGaps = 6
)

func (ev *evidence) findStyle(profile *client.Profile) view.Style {
	recent := gapsWhere(series.Tail(ev.gaps, 2*recentGaps), func(g Gap) bool { return g.Resolution == 0 && !g.is(first) })
	if period := timerPeriod(recent, ev.idle); period > 0 {
		return view.Style{
			Kind:    view.OnTimer,
			Period:  series.Seconds(float64(period)).Round(10 * time.Millisecond),
			Repeats: len(ev.idle) >= leastIdleGaps,
		}
	}
	switch {
	case len(recent) < leastStyleGaps:
		return view.Style{}
	case profile.Timer == client.TimerAlways || spansPolls(recent):
		return view.Style{Kind: view.OnTimer, Repeats: len(ev.idle) >= leastIdleGaps}
	case ev.transactional:
		return view.Style{Kind: view.InTransaction}
	case commitsEachRecord(recent):
		return view.Style{Kind: view.EachRecord}
	}
	return view.Style{Kind: view.EachPoll}
}

// spansPolls reports whether over a fifth of the gaps of several records held several polls.
func spansPolls(gaps []Gap) bool {
	spans := count(gaps, func(g Gap) bool { return g.is(spanning) })
	several := count(gaps, func(g Gap) bool { return g.Records >= leastSize && !g.is(unsampled) })
	return spans >= 2 && spans*5 > several
}

// commitsEachRecord reports whether gaps take one record even while others wait.
func commitsEachRecord(gaps []Gap) bool {
	busy := count(gaps, func(g Gap) bool { return g.is(backlogged) })
	busySingles := count(gaps, func(g Gap) bool { return g.is(backlogged) && g.Records == 1 })
	allSingles := !slices.ContainsFunc(gaps, func(g Gap) bool { return g.Records > 1 })
	return allSingles && busy >= 2 || busy >= leastExactGaps && busySingles*10 >= busy*9
}

// timerPeriod looks for a length that many gaps share and hardly any fall short of. It returns 0 without one.
func timerPeriod(gaps []Gap, idle []float32) float32 {
	if len(idle) >= leastIdleGaps {
		return idlePeriod(gaps, idle)
	}
	if len(gaps) < leastTimedGaps {
		return 0
	}
	lengths := make([]float32, len(gaps))
	for i, g := range gaps {
		lengths[i] = g.Length
	}
	floor := wholeSeconds(quantile(lengths, 0.1))
	var onTime int
	var fewest, most float32 = math.MaxFloat32, 0
	for _, g := range gaps {
		if samePeriod(g.Length, floor) {
			onTime++
			fewest, most = min(fewest, g.Records), max(most, g.Records)
		}
	}
	const shortestTimer = 0.25 // seconds; less is lost in the jitter
	usualTimer := onTime >= leastIdleGaps && samePeriod(floor, float32(roster.AutoCommit.Seconds()))
	// A steady handler repeats its gaps too, but only for the same number of records.
	otherTimer := onTime >= leastTimedGaps && onTime*4 >= len(gaps) && floor >= shortestTimer && most > fewest*1.05
	if usualTimer || otherTimer {
		return floor
	}
	return 0
}

// idlePeriod returns the usual time between commits of nothing new. Some programs
// commit after every poll, even an empty one. Their idle gaps are regular too, but
// a record ends a gap early.
func idlePeriod(gaps []Gap, idle []float32) float32 {
	period := wholeSeconds(quantile(slices.Clone(idle), 0.5))
	if early := count(gaps, func(g Gap) bool { return g.Length < period*0.9 }); early*4 > len(gaps) {
		return 0
	}
	return period
}

func samePeriod(a, b float32) bool {
	const jitter, drift = 0.03, 0.01 // seconds, and a share of the period
	return math.Abs(float64(a-b)) <= jitter+drift*float64(b)
}

// wholeSeconds takes a period near a whole second to be that, and the rest to be jitter.
func wholeSeconds(period float32) float32 {
	const near = 0.025
	if whole := float32(math.Round(float64(period))); math.Abs(float64(period-whole)) < near*float64(whole) {
		return whole
	}
	return period
}

func count(gaps []Gap, wanted func(Gap) bool) (n int) {
	for _, g := range gaps {
		if wanted(g) {
			n++
		}
	}
	return n
}
