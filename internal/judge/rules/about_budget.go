package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// budgetAt returns the budget with which members were evicted. Their limit and
// batch size are those of that time, so advice holds still while it is followed.
func (g *Group) budgetAt(evictions []*view.Departure, causes []finding.Cause) finding.Budget {
	last, b := series.Last(evictions), g.Budget()
	b.Limit, b.Session, b.Causes = last.Limit, last.Member.SessionTimeout, causes
	b.Batch, b.BatchAssumed = last.Batch.Records, last.Batch.Assumed()
	earlier, present := g.byRelease(evictions)
	b.Took = cmp.Or(view.UsualBatchTime(present), view.UsualBatchTime(earlier))
	if b.Took == 0 && last.TwoBatches {
		b.Record, b.Pair = 0, max(last.Back.Sub(last.Poll), last.Limit)
		return b
	}
	if usual := g.Pace.Record; b.Took > 0 && b.Batch > 0 && usual.High > 2*usual.Low {
		b.Record = 0 // the batch itself is better evidence than a vague pace
	}
	// With no size to compare, an upper bound is none to scale from.
	if b.Batch > 0 || last.Waiting == 1 {
		b.TookRecords = int(min(last.Waiting, math.MaxInt32))
	}
	// Where the pace agrees with the batch that was seen, the batch is the more exact.
	if seen := (finding.Budget{Batch: b.Batch, Took: b.Took, TookRecords: b.TookRecords}).PerRecord(); seen >= g.Pace.Record.Low {
		b.Record = min(b.Record, cmp.Or(seen, b.Record))
	}
	// A pace that cannot explain the overrun is not the pace of the batch that overran.
	if b.Took == 0 && b.Batch > 0 && b.FullBatch() < b.Limit {
		b.Record = 0
	}
	switch before := view.UsualBatchTime(earlier); {
	case causes[0] != finding.BatchSize:
	// With no size to check it against, the pace must not err low.
	case b.Batch == 0 && b.Record > 0:
		b.Record = g.Pace.Record.High
	// A batch that a release has shortened is no longer of the size that was assumed.
	case b.BatchAssumed && shorter(b.Took, before):
		b.Record = max(b.Record, before/time.Duration(b.Batch))
		b.Batch, b.TookRecords = int(b.Took/b.Record), 0
	}
	return b
}

// byRelease parts evictions into those of the last release that had any, and those before.
func (g *Group) byRelease(evictions []*view.Departure) (earlier, latest []*view.Departure) {
	// A process comes back from its own eviction. One that joins in another's place is new.
	for i := len(evictions) - 1; i > 0; i-- {
		if before := evictions[i-1]; !evictions[i].Joined.Before(before.At) && !slices.ContainsFunc(evictions[:i], func(d *view.Departure) bool { return d.SamePlace && d.Back.Equal(evictions[i].Joined) }) {
			return evictions[:i], evictions[i:]
		}
	}
	return nil, evictions
}

// shorter reports whether a batch time is plainly less than another. Both must be known.
func shorter(took, than time.Duration) bool { return took > 0 && took < than*4/5 }

// explainOverrun adds the evidence and the advice that every eviction shares.
func (g *Group) explainOverrun(f *finding.Finding, b finding.Budget, last *view.Departure) {
	add := func(format string, args ...any) { f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...)) }
	if b.Took > 0 {
		add("It comes back %s after taking a batch, so that is how long the batch takes.", words.Duration(b.Took))
	}
	switch usual := g.Pace.Record; {
	case b.Pair > 0:
		add("Two batches took %s together. On the new protocol, Java can count two against one limit.", words.Duration(b.Pair))
	case b.Record > 0 && usual.Best > 0:
		add("%s", g.paceSeen())
	}
	if lowered := last.Batch.LoweredTo; lowered > 0 {
		add("Its batch had been lowered from %s to %s, so this looks like a rollback. If it is still %[2]s, its records have become slower.", words.Number(b.Batch), words.Number(lowered))
	}
	g.advise(f, b, last.Batch)
}

// advise adds what a verdict on the poll limit rests on, and the remedies.
func (g *Group) advise(f *finding.Finding, b finding.Budget, batch view.Batch) {
	f.Evidence = slices.Concat(f.Evidence, g.reportedGap(), g.doubts())
	b.Advise(f)
	f.Facts.PollLimitSource, f.Facts.MaxPollRecordsSource = string(g.Pace.Limit.Source), string(batch.Source)
}

// reportedGap is direct evidence, where Prometheus has it.
func (g *Group) reportedGap() []string {
	if g.PollGap.Longest == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Client %s itself reports up to %s between polls.", words.Code(g.PollGap.ClientID), words.Duration(g.PollGap.Longest))}
}

// doubts says what a verdict on the poll limit rests on, where that is weak.
func (g *Group) doubts() (lines []string) {
	if g.Source == view.Sampling {
		lines = append(lines, "This rests on sampled membership, since `"+cluster.OffsetsTopic+"` cannot be read. Times are only as exact as the refresh interval.")
	}
	switch g.Pace.Limit.Source {
	case view.LimitStated:
		lines = append(lines, "The limit is the one stated in Foghorn's configuration.")
	case view.LimitDefault:
		lines = append(lines, "The limit is the client's default, since the real one is not visible.")
	case view.LimitObserved:
		lines = append(lines, "This client does not publish its limit. It is inferred from when members left that lived on.")
	}
	return lines
}

func (g *Group) paceSeen() string {
	r := g.Pace.Record
	text := "It takes about " + words.Duration(r.Best) + " a record"
	if low, high := words.Duration(r.Low), words.Duration(r.High); low != high {
		text += fmt.Sprintf(" (between %s and %s)", low, high)
	}
	return text + "."
}

// margin says how much the group can take.
func (g *Group) margin(f *finding.Finding, b finding.Budget) string {
	text := "It survives a batch of at most " + words.Count(b.LargestBatch(), "record") + "."
	if pause := g.LongestPause(b); pause.Known && b.LargestBatch() < b.Batch {
		f.Facts.LongestPauseMs = pause.Value.Milliseconds()
		text += fmt.Sprintf(" At its recent mean of %s, any pause over %s leaves more than that.", words.Rate(g.Lag.UsualIn.Value), words.Duration(pause.Value))
	}
	return text
}

// askAboutHandler adds the step that settles whether the handler blocks, if that is not known.
func (g *Group) askAboutHandler(f *finding.Finding) {
	if g.Pace.Handler == "" {
		const text = "A broker cannot see whether it goes on polling while it works. If it does, it is safe: state that in `foghorn.yaml`. If not, write `blocking`."
		f.Steps = append(f.Steps, g.state(text, "handler", client.Detached))
	}
}

// mayTake returns the longest that one batch of some records may take, at a pace.
func (g *Group) mayTake(perRecord time.Duration, records int64) time.Duration {
	if size := g.Pace.Batch.Records; size > 0 {
		records = min(records, int64(size))
	}
	return series.Seconds(min(perRecord.Seconds()*float64(records)*allowance, lag.UnknownHold.Seconds()))
}

// hungAfter is how long a member that has left at its limit may still be at work on its batch.
func (g *Group) hungAfter(d *view.Departure) time.Duration {
	return max(HungAfter(d.Limit), g.mayTake(g.Pace.Record.Best, d.InHand)-d.Limit)
}
