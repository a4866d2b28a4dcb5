package traffic

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/view"
)

// These are tuned.
const (
	// A surge is so many times the usual rate, and so many more records in a minute. Chance brings neither.
	surgeTimes, surgeRecords = 3, 100
	// surgeEnds is the multiple of the usual rate below which it is over. The usual rate follows it up.
	surgeEnds = 1.5
	// pastPeak is how many times its busiest recent minute a topic must take, for that not to be one of its clumps.
	pastPeak = 2

	usualOver  = 15 * time.Minute
	usualAfter = 2 * time.Minute
)

// usualRate is a moving average of a topic's records a second.
type usualRate struct {
	value          float64
	first, sampled time.Time
}

func (u *usualRate) add(now time.Time, rate float64) {
	u.first = cmp.Or(u.first, now)
	weight := 1.0
	if watched := now.Sub(u.first); watched > 0 {
		weight = min(now.Sub(u.sampled).Seconds()/min(watched, usualOver).Seconds(), 1)
	}
	u.value, u.sampled = u.value+weight*(rate-u.value), now
}

// ObserveRate takes the topic's records a second, after [Pulse.Observe] has taken the same sample.
func (p *Pulse) ObserveRate(now time.Time, rate float64) {
	usual := p.usual.value
	p.usual.add(now, rate)
	far := rate > surgeTimes*usual && (rate-usual)*time.Minute.Seconds() >= surgeRecords
	switch {
	case p.Surge.Since.IsZero() && far && now.Sub(p.usual.first) >= usualAfter:
		p.Surge = view.Rise{Since: now, Usual: usual, Unusual: p.unheardOf(now, rate)}
	case rate <= surgeEnds*usual:
		p.Surge = view.Rise{}
	}
}

// unheardOf reports whether a rate is new for a steady topic. A job that starts is no surge, nor is a producer that comes back.
func (p *Pulse) unheardOf(now time.Time, rate float64) bool {
	if len(p.minutes) <= leastBefore {
		return false
	}
	before := series.Tail(p.minutes[:len(p.minutes)-1], mostBefore) // the last may hold its start
	peak := slices.MaxFunc(before, func(a, b minute) int { return cmp.Compare(a.records, b.records) })
	fewest, _ := steadiness(before)
	clump := rate*time.Minute.Seconds() < pastPeak*float64(peak.records)
	return fewest >= leastSteady && !clump && !p.Week.reached(now, int64(rate*view.Stretch.Seconds()/surgeEnds))
}
