package pace

import (
	"math"
	"slices"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A model reads gaps in the light of the way that the group commits.
type model struct {
	timer     bool
	period    float64 // set if a late commit means a batch in progress
	repeats   bool
	jitter    float64 // lateness that means nothing
	falseLate float64 // share of commits that are later than that for no reason
}

func (ev *evidence) model(profile *client.Profile) model {
	const usualLateness = 0.85 // the quantile of idle gaps' lateness that half of the jitter is
	m := model{
		timer:     ev.style.Kind == view.OnTimer || ev.style.Kind == "",
		repeats:   ev.style.Repeats,
		jitter:    timerNoise,
		falseLate: outliers,
	}
	if profile.Timer == client.TimerInPoll {
		m.period = ev.style.Period.Seconds()
	}
	if m.period > 0 && len(ev.idle) > 0 {
		late := make([]float32, len(ev.idle))
		for i, length := range ev.idle {
			late[i] = float32(math.Abs(float64(length) - m.period))
		}
		m.jitter = max(m.jitter, 2*float64(quantile(late, usualLateness)))
		beyond := slices.DeleteFunc(late, func(l float32) bool { return float64(l) <= m.jitter })
		m.falseLate = max(m.falseLate, float64(len(beyond))/float64(len(ev.idle)))
	}
	return m
}

// work returns bounds on the time spent on a gap's records.
func (m model) work(g *Gap) (least, most float64) {
	length, n := float64(g.Length), float64(g.Records)
	switch {
	case g.Resolution > 0:
		if g.is(backlogged) && !g.is(first) {
			least = max(length-float64(g.Resolution), 0)
		}
		return least, length + max(float64(g.Resolution), roster.AutoCommit.Seconds())
	case g.is(first):
		return 0, length
	case g.is(backlogged) && m.timer: // a background timer may cut a record in two
		return length * n / (n + 1), length * (n + 1) / n
	case g.is(backlogged):
		return length, length
	case m.timer:
		return 0, length
	case float64(g.AllBy) >= length:
		return length, length
	case g.AllAfter == 0:
		return float64(g.AllBy), length
	}
	// The gap's length is a tighter bound, but one that is short just when the
	// work is. Only bounds that fall at random leave the fit unbiased.
	return float64(g.AllBy), float64(max(g.AllAfter, g.AllBy))
}

// lateness returns how long a timer's commit waited for a batch to end, and
// whether the gap shows that at all.
func (m model) lateness(g *Gap) (float64, bool) {
	const earlyTimer = 0.1 // seconds; a commit that is earlier than this was not the timer's
	late := float64(g.Length) - m.period
	if m.period == 0 || g.Resolution > 0 || g.is(first|backlogged) || late < -m.jitter-earlyTimer {
		return 0, false
	}
	// Without repeats, a commit is also late when it has nothing to say.
	return max(late, 0), m.repeats || late <= m.jitter || float64(g.FirstBy) >= late
}
