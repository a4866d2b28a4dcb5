package pace

import (
	"cmp"
	"math"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/view"
)

// reportLongPolls says what the long gaps show of batches near the limit, or past it.
func (t *Tracker) reportLongPolls(report *view.Pace) {
	ev, limit := &t.evidence, report.Limit.Value
	if len(ev.long) == 0 {
		return
	}
	model := ev.model(t.client.Profile())
	surelyEvicted := limit + limit/10 + roster.NewHeartbeat
	for i := range ev.long {
		g := &ev.long[i]
		poll := t.longestPoll(g, model, report.Batch)
		if !t.onTimer() && g.is(saturated) && g.Resolution == 0 && !report.Batch.Assumed() && int(g.Records) <= report.Batch.Records {
			poll.Took = g.length() // it is one whole batch
		}
		switch {
		case poll.Took > surelyEvicted:
			// A member that pauses its partitions also holds records for long, but does no work.
			if view.Explains(cmp.Or(ev.record.Best, ev.record.High), poll.Records, poll.Took) && report.Limit.Source != view.LimitDefault {
				t.release.Detached = series.Latest(t.release.Detached, poll.End)
			}
		case g.length() > surelyEvicted && ev.style.Period == 0: // it stayed, so this was several polls, or none that waited
		case poll.Took >= limit/2:
			report.LongPolls = append(report.LongPolls, poll)
		}
	}
}

// longestPoll returns the least time that the longest poll within a gap took.
func (t *Tracker) longestPoll(g *Gap, m model, batch view.Batch) view.Poll {
	least, _ := m.work(g)
	records := float64(g.Records)
	switch late, timed := m.lateness(g); {
	case t.client.Profile().Limit == client.OneRecord && (batch.Records == 1 || m.timer):
		least, records = least/records, 1
	case timed:
		least = late
	case m.timer || g.Resolution > 0:
		least, records = t.shareAmongPolls(g, least, batch)
	}
	return view.Poll{End: g.end(), Took: series.Seconds(least), Records: int(records)}
}

// shareAmongPolls divides a gap that may hold several polls.
func (t *Tracker) shareAmongPolls(g *Gap, least float64, batch view.Batch) (seconds, records float64) {
	const withoutMarkers = 0.98
	if g.is(backlogged) && g.Resolution == 0 && !g.is(first) {
		least = float64(g.Length)
	}
	polls := 1.0
	if batch.Records > 0 {
		polls = math.Ceil(float64(g.Records) / float64(batch.Records) * withoutMarkers)
	}
	// Unless the step is a known batch, two polls may have fitted in one period.
	knownBatch := batch.Source == view.BatchStated || int(g.Records) == t.client.Profile().DefaultBatch
	if polls == 1 && !knownBatch {
		period := max(t.evidence.style.Period, roster.AutoCommit).Seconds()
		least = max(least-period, least/2)
	}
	return least / polls, float64(g.Records) / polls
}
