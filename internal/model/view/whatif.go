package view

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// MostSetting is the largest batch or limit, since clients hold those in 32 bits.
const MostSetting = math.MaxInt32

// A Trial is other figures for a group's budget. Times are in milliseconds, and zero keeps today's.
type Trial struct{ Batch, Limit, Record float64 }

// An Outcome says whether a full batch would fit.
type Outcome struct {
	Fit             finding.Fit
	Verdict, Detail string
	Share           float64 // of the limit; 0 without a verdict
	Paste           string  // the settings that were tried, if they fit
}

// Today returns the group's own figures. Those that are unknown are zero.
func (g *Group) Today() Trial {
	b, ms := g.SeenBudget(), float64(time.Millisecond)
	return Trial{float64(b.Batch), float64(b.Limit) / ms, float64(cmp.Or(b.PerRecord(), g.Pace.Record.High)) / ms}
}

// WhatIf tries other figures.
func (g *Group) WhatIf(t Trial) (o Outcome) {
	today, seen := g.Today(), g.SeenBudget()
	batch, limit, record := cmp.Or(t.Batch, today.Batch), cmp.Or(t.Limit, today.Limit), cmp.Or(t.Record, today.Record)
	bounded := seen.PerRecord() == 0 && t.Record == 0
	switch {
	case limit == 0 && !g.Pace.Client.HasPollLimit():
		return Outcome{Verdict: "No batch can overrun.", Detail: g.Pace.Client.Title() + " has no poll limit."}
	case batch == 0 || limit == 0 || record == 0:
		return Outcome{Verdict: "Fill in what is unknown.", Detail: "Foghorn has not learned all three figures for this group."}
	case bounded && finding.FitOf(batch*record/limit) != finding.Fits:
		return Outcome{Verdict: "Fill in the time per record.", Detail: "Foghorn has seen only that it is at most " + words.Duration(g.Pace.Record.High) + ", which is too vague to say."}
	}
	b := finding.Budget{Batch: int(batch), Limit: millis(limit).Round(time.Millisecond), Record: max(millis(record).Round(time.Microsecond), time.Microsecond)}
	o = g.outcome(b, batch*record/limit, bounded)
	if bounded {
		o.Detail += " The time per record is the most that it can be."
	}
	if t.Batch == 0 && seen.BatchAssumed {
		o.Detail += " Today's batch size is assumed."
	}
	spelling := g.Pace.Client.Profile().Spelling
	if o.Fit == finding.Fits && t.Batch > 0 {
		o.Paste = spelling.Batch.Records(b.Batch)
	}
	if o.Fit == finding.Fits && t.Limit > 0 {
		o.Paste = strings.TrimSpace(o.Paste + "\n" + spelling.Limit.Time(b.Limit))
	}
	return o
}

// longestMillis is about the most that a Duration holds.
const longestMillis = 9e12

func millis(ms float64) time.Duration {
	return time.Duration(min(ms, longestMillis) * float64(time.Millisecond))
}

var verdicts = map[finding.Fit]string{finding.Fits: "A full batch fits.", finding.BarelyFits: "A full batch barely fits.", finding.Overruns: "A full batch overruns the limit."}

// outcome takes the share apart from the budget, whose durations a huge batch would overflow.
func (g *Group) outcome(b finding.Budget, share float64, bounded bool) Outcome {
	took := "centuries"
	if ms := share * float64(b.Limit.Milliseconds()); ms < longestMillis {
		took = words.Duration(millis(ms)) + ", which is " + words.Share(share) + " of " + words.Duration(b.Limit)
	}
	// A batch that takes the whole limit has overrun it.
	fit := words.Count(int64(min(math.Ceil(float64(b.Batch)/share-1e-9)-1, MostSetting)), "record")
	largest := "At most " + fit + " would fit."
	if bounded {
		took, largest = "at most "+took, "At least "+fit+" would fit."
	} else if share >= float64(b.Batch) {
		largest = "One record alone overruns, so a smaller batch cannot help."
	}
	var pause string
	if p := g.LongestPause(b); p.Known && share >= 1 {
		pause = " At its recent mean of " + words.Rate(g.Lag.UsualIn.Value) + ", a pause of " + words.Duration(p.Value) + " leaves more."
	}
	if g.Pace.Limit.Value > 0 && !g.PollBound() {
		pause = " But this group polls while it works, so the limit does not bind it."
	}
	return Outcome{Fit: finding.FitOf(share), Share: share, Verdict: verdicts[finding.FitOf(share)], Detail: "It takes " + took + ". " + largest + pause}
}
