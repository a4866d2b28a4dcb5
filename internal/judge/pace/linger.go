package pace

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A call such as librdkafka's consume(500, timeout) waits its whole timeout for a
// batch that does not fill. Records wait with it, and that would pass for work.
// But each gap is then a whole number of timeouts, and the work is what is left over.

// These are tuned.
const (
	leastLingerGaps = 16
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
	if smallest := smallestBatches(gaps); count(smallest, onTheSecond)*4 >= len(smallest) { // with nothing left over, it may as well be a timer
		ev.style.Kind = view.OnTimer
		return record, false
	}
	if count(gaps, func(g Gap) bool { return g.Records > 1 }) < minSupport {
		return record, false
	}
	record, lingers = lingering(gaps)
	if lingers {
		ev.style, ev.takesBatches = view.Style{Kind: view.EachPoll}, true
	}
	return record, lingers
}

// onTheSecond reports whether a gap is whole seconds, or just under. A timer's are as often early as late, and work only adds.
func onTheSecond(g Gap) bool {
	over := math.Remainder(float64(g.Length), 1)
	return -timerNoise <= over && over <= callJitter/2
}

func lingering(gaps []Gap) (view.Range, bool) {
	shortest := slices.MinFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Length, b.Length) }).Length
	for timeout := min(math.Floor(float64(shortest)+callJitter), longestLinger); timeout >= 1; timeout-- {
		if record, found := leftOver(gaps, timeout); found {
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

// smallestBatches returns the gaps of the least size that is common. Their work is the least blurred.
func smallestBatches(gaps []Gap) []Gap {
	size := sizeAt(gaps, 0.2)
	return gapsWhere(gaps, func(g Gap) bool { return g.Records == size })
}

// leftOver returns the longest time per record that, with whole timeouts, makes up the gaps.
func leftOver(gaps []Gap, timeout float64) (record float64, found bool) {
	smallest := smallestBatches(gaps)
	over := make([]float32, len(smallest))
	for i, g := range smallest {
		over[i] = float32(math.Mod(float64(g.Length)+callJitter, timeout) - callJitter)
	}
	room := math.Inf(1) // the most that a record can take, after one timeout
	for _, g := range gaps {
		room = min(room, (float64(g.Length)-timeout+callJitter)/float64(g.Records)/(1-recordSpread))
	}
	// Work that is longer by whole timeouts leaves the same over.
	const mostTimeouts = 16
	for more := range mostTimeouts {
		work := max(float64(quantile(over, 0.5)), 0) + float64(more)*timeout
		if each := work / float64(smallest[0].Records); each <= room && fitsLinger(gaps, timeout, each) {
			record, found = each, true
		}
	}
	return record, found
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
