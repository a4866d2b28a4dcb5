package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// budgetAt returns the budget with which members were evicted. Their limit and
// batch size are those of that time, so advice holds still while it is followed.
func (g *Group) budgetAt(evictions []*view.Departure) finding.Budget {
	last, b := series.Last(evictions), g.Budget()
	b.Limit, b.Session = last.Limit, last.Member.SessionTimeout
	b.Batch, b.BatchAssumed = last.Batch.Records, last.Batch.Assumed()
	b.Took = view.UsualBatchTime(evictions)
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
	return b
}

// explainOverrun adds the evidence and the advice that every eviction shares.
func (g *Group) explainOverrun(f *finding.Finding, b finding.Budget, last *view.Departure) {
	add := func(format string, args ...any) { f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...)) }
	if b.Took > 0 {
		add("It comes back %s after taking a batch, so that is how long the batch takes.", words.Duration(b.Took))
	}
	switch usual := g.Pace.Record; {
	case b.Pair > 0:
		add("Two batches took %s together. On the new protocol, Java can count two against one limit.", words.Duration(b.Pair))
	case usual.High > 0 && b.Batch > 0 && usual.High*time.Duration(b.Batch) < last.Limit:
		add("Its records usually take under %s, so look for one slow record, or a dependency that has slowed.", words.Duration(usual.High))
	case b.Record > 0:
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
		lines = append(lines, "This client does not publish its limit. It is inferred from members that left after the same time, and lived on.")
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
