package pace

import (
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
)

// StyleKind is when a group's members commit. It is empty until it shows.
type StyleKind string

// The ways to commit.
const (
	EachRecord    StyleKind = "each record"
	EachPoll      StyleKind = "each poll"
	OnTimer       StyleKind = "on a timer"
	InTransaction StyleKind = "in transactions"
)

// Style is how a group commits. It has to be known before a gap means
// anything: on a timer, a quick handler's records wait as long as a slow one's.
type Style struct {
	Kind   StyleKind
	Period time.Duration // a timer's, if it shows
}

func (ev *evidence) findStyle(kind client.Kind) Style {
	var recent []Gap
	for _, g := range ev.gaps[max(len(ev.gaps)-2*recentGaps, 0):] {
		if g.Blur == 0 && !g.is(opens) {
			recent = append(recent, g)
		}
	}
	if period := timerPeriod(recent, ev.idle); period > 0 {
		return Style{OnTimer, seconds(period).Round(10 * time.Millisecond)}
	}
	if len(recent) < 6 {
		return Style{}
	}

	var spans, several, busy, busySingles int
	for _, g := range recent {
		if g.is(spanning) {
			spans++
		}
		if g.Records > 2 && !g.is(blind) {
			several++
		}
		if g.is(leftover) {
			busy++
			if g.Records == 1 {
				busySingles++
			}
		}
	}
	allSingles := !slices.ContainsFunc(recent, func(g Gap) bool { return g.Records > 1 })
	switch {
	case kind == client.Streams || kind == client.Connect || spans >= 2 && spans*5 > several:
		return Style{Kind: OnTimer}
	case ev.transactional:
		return Style{Kind: InTransaction}
	case allSingles && busy >= 2 || busy >= 8 && busySingles*10 >= busy*9:
		return Style{Kind: EachRecord}
	}
	return Style{Kind: EachPoll}
}

// timerPeriod looks for a length that many gaps share and hardly any fall short of.
func timerPeriod(gaps []Gap, idle []float32) float64 {
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 0.03+0.01*float64(b) }
	if len(idle) >= 3 {
		period := rounded(quantile(slices.Clone(idle), 0.5))
		var short int
		for _, g := range gaps {
			if g.Length < period*0.9 {
				short++
			}
		}
		// Some programs commit after every poll, even an empty one. Their idle
		// gaps are regular too, but a record ends a gap early.
		if short*4 <= len(gaps) {
			return float64(period)
		}
		return 0
	}
	if len(gaps) < 4 {
		return 0
	}
	lengths := make([]float32, len(gaps))
	for i, g := range gaps {
		lengths[i] = g.Length
	}
	floor := rounded(quantile(lengths, 0.1))
	var at int
	var fewest, most float32 = math.MaxFloat32, 0
	for _, g := range gaps {
		if near(g.Length, floor) {
			at++
			fewest, most = min(fewest, g.Records), max(most, g.Records)
		}
	}
	switch {
	case at >= 3 && near(floor, float32(autoCommit.Seconds())):
	// A steady handler repeats its gaps too, but only for the same number of records.
	case at >= 4 && at*4 >= len(gaps) && floor >= 0.25 && most > fewest*1.05:
	default:
		return 0
	}
	return float64(floor)
}

// rounded takes a period near a whole second to be that, and the rest to be jitter.
func rounded(period float32) float32 {
	if whole := float32(math.Round(float64(period))); math.Abs(float64(period-whole)) < 0.025*float64(whole) {
		return whole
	}
	return period
}
