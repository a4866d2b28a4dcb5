package pace

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A call such as librdkafka's consume(500, timeout) waits its whole timeout for a
// batch that does not fill. Records wait with it, and that would pass for work.
// But each gap is then a whole number of timeouts, and the work is what is left over.

// These are tuned.
const (
	leastLingerGaps = 12
	longestLinger   = 60   // seconds
	recordSpread    = 0.15 // by which one record's time may differ from the mean
	callJitter      = 0.03 // seconds
)

// findBatching notes whether a client that leaves the batch to its caller is asked for
// several records. It returns the time per record, if its polls wait to fill.
func (ev *evidence) findBatching(profile *client.Profile) (record view.Range, lingers bool) {
	ev.takesBatches = false
	if !profile.BatchOnRequest || ev.style.Kind != view.EachPoll && ev.style.Kind != view.OnTimer || ev.style.Repeats {
		return record, false
	}
	gaps := gapsWhere(series.Tail(ev.gaps, 2*recentGaps), func(g Gap) bool { return g.Resolution == 0 && !g.is(first|backlogged|unsampled) })
	if len(gaps) < leastLingerGaps {
		return record, false
	}
	if count(gaps, onTheSecond)*4 >= len(gaps) { // with nothing left over, it may as well be a timer
		ev.style.Kind = view.OnTimer
		return record, false
	}
	record, lingers = lingering(gaps)
	switch {
	case lingers:
		ev.style = view.Style{Kind: view.EachPoll}
	case ev.style.Kind == view.OnTimer, !slices.ContainsFunc(gaps, sooner):
		return record, false
	}
	ev.takesBatches = count(gaps, func(g Gap) bool { return g.Records > 1 }) >= minSupport
	return record, lingers
}

// onTheSecond reports whether a gap is whole seconds, or just under. A timer's are as often early as late, and work only adds.
func onTheSecond(g Gap) bool {
	over := math.Remainder(float64(g.Length), 1)
	return -timerNoise <= over && over <= callJitter/2
}

// sooner reports whether a gap is shorter than the usual timer's, which in sparse traffic shows in no other way.
func sooner(g Gap) bool { return g.length() < roster.AutoCommit/2 }

func lingering(gaps []Gap) (view.Range, bool) {
	shortest := slices.MinFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Length, b.Length) }).Length
	for timeout := min(math.Floor(float64(shortest)+callJitter), longestLinger); timeout >= 1; timeout-- {
		if record := leftOver(gaps, timeout); fitsLinger(gaps, timeout, record) {
			return view.Range{
				Floor: series.Seconds(max(record*(1-recordSpread)-callJitter, 0)),
				Low:   series.Seconds(record * (1 - recordSpread)),
				Best:  series.Seconds(record),
				High:  series.Seconds(record*(1+recordSpread)) + time.Millisecond,
			}, true
		}
	}
	return view.Range{}, false
}

// leftOver returns the usual time per record that the smallest batches take beyond whole timeouts.
func leftOver(gaps []Gap, timeout float64) float64 {
	usual := medianSize(gaps)
	var times []float32
	room := math.Inf(1) // the most that a record can take, after one timeout
	for _, g := range gaps {
		length, records := float64(g.Length), float64(g.Records)
		if g.Records <= usual {
			times = append(times, float32((math.Mod(length+callJitter, timeout)-callJitter)/records))
		}
		room = min(room, (length-timeout)/records)
	}
	record := max(float64(quantile(times, 0.5)), 0)
	// A record that takes longer than the timeout leaves the same over.
	return record + timeout*math.Floor(max(room/(1-recordSpread)-record, 0)/timeout)
}

// fitsLinger reports whether four gaps in five are whole timeouts and their records' work.
func fitsLinger(gaps []Gap, timeout, record float64) bool {
	fitting := count(gaps, func(g Gap) bool {
		records := float64(g.Records)
		waited, tolerance := float64(g.Length)-records*record, callJitter+recordSpread*record*math.Sqrt(records)
		return tolerance < timeout/4 && math.Abs(math.Remainder(waited, timeout)) <= tolerance
	})
	return fitting*5 >= len(gaps)*4
}
