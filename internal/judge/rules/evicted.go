package rules

import (
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Evicted is an eviction that is not, or no longer, a loop.
var Evicted = &Rule{
	Code:        "evicted",
	Severity:    finding.Warning,
	Symptom:     SlowBatch,
	Explains:    SlowBatch | Churn | Growth,
	Repeats:     true,
	Consequence: "Each eviction stops the group for a rebalance, and may repeat records.",
	Claim:       calm,
	Manual: Manual{
		Section: PollLimit,
		Text: "A member was evicted within the last 15 minutes or three limits, whichever is longer, but the group is not in a loop. It lasts for longer while that batch may still be in hand. " +
			"Once a smaller batch, a longer limit or a new release has got past the records that evicted it, the finding says that the fix holds.",
		Evidence: "as for `eviction-loop`.",
		Causes:   "likewise.",
		Remedy:   "likewise, until the fix holds.",
	},
	Group: evicted,
}

func evicted(g *Group) Answer {
	evictions := g.episode()
	last, count := series.Last(evictions), g.Evictions.Episode.Evictions
	if last == nil || g.since(last.At) > view.Recent(last.Limit) && !g.unresolved(last) {
		return g.noDeparture()
	}
	f := &finding.Finding{Confidence: g.confidenceOfEvictions(evictions), Since: g.Evictions.Episode.First, Facts: finding.Facts{Evictions: count}}
	if g.Pace.Limit.Source == view.LimitObserved && count == 1 { // it is inferred from this very departure
		f.Confidence = finding.Likely
	}
	if last.Back.IsZero() && !last.Certain { // the count may end with a kill
		f.Confidence = finding.Likely
	}
	f.Summary = EvictedSummary(g.name(), f, last.Limit)
	f.Evidence = []string{g.evictionsSeen(f, evictions, count, f.Since), g.sinceEviction(f, last)}
	if limit := g.Pace.Limit.Value; limit > last.Limit {
		f.Evidence = append(f.Evidence, "Its limit has since been raised to "+words.Duration(limit)+".")
	}

	f.Explain(g.causesOfOverrun(evictions)...)
	budget := g.budgetAt(evictions, f.Causes)
	took, holds := g.fixHolds(evictions, budget)
	// A restart after the fix may have undone it, and only a prediction can say so.
	restarted := !holds && !last.Retry.At.IsZero() && g.Pace.Release.After(last.Retry.At) && g.Pace.Batch.LoweredTo > 0
	if restarted {
		f.Evidence = append(f.Evidence, "Its members have restarted since its batch was lowered, and no backlog has shown whether it still is.")
	}
	// The limit has done its part, and what is left is for another finding to name.
	outlived := !holds && g.Pace.Limit.Value > last.Limit && g.stillStuck(last) && g.since(g.Pace.Release) > g.Pace.Limit.Value
	switch {
	case holds:
		g.describeFix(f, took, last)
	case outlived:
		f.Consequence = "It is no longer evicted, but nothing behind that record is being finished."
		f.Steps = []finding.Step{{Text: "The longer limit holds, but the commit has not moved. A record that fails every time is retried for ever, so read the log around that offset."}}
	default:
		g.explainOverrun(f, budget, last)
	}
	answer := found(f)
	answer.aside = holds || restarted || outlived
	return answer
}

// unresolved reports whether an evicted member may still be at work on its batch, or has yet to finish it again.
func (g *Group) unresolved(d *view.Departure) bool {
	if d.Back.IsZero() {
		return g.stillStuck(d) && g.served(d.At) <= g.hungAfter(d)
	}
	return g.stillStuck(d) && g.served(d.Back) <= HungAfter(d.Limit)
}

// EvictedSummary words the headline of a finding that has its count of evictions.
func EvictedSummary(subject string, f *finding.Finding, limit time.Duration) string {
	return fmt.Sprintf("%s was %sevicted %s for overrunning %s.", subject, Hedge(f), words.Times(f.Facts.Evictions), ItsLimit(limit))
}

// sinceEviction says what has become of the records that a member held.
func (g *Group) sinceEviction(f *finding.Finding, last *view.Departure) string {
	var since string
	switch {
	case g.stillStuck(last):
		f.Consequence = "Its commit was lost, so it will be given the same batch again. If that takes as long, it will loop."
		return g.pointAt(f, g.source(last.Stuck))
	case len(last.Stuck) > 0 && last.CommitLanded:
		since = "It was making progress when it left"
	case g.Roster.Progressed.After(last.At):
		since = "It has made progress since"
	default:
		since = "Nothing that it held is waiting any more" // as when its topic has been deleted
	}
	return since + ", so it is not in a loop."
}

// fixHolds reports whether something has changed since the evictions, and the
// present release has shown that it is enough. took is the most that a full
// batch now takes, or 0 if that has not shown.
func (g *Group) fixHolds(evictions []*view.Departure, then finding.Budget) (took time.Duration, holds bool) {
	last, now := series.Last(evictions), g.SeenBudget()
	retry := last.Retry
	retried := !retry.At.IsZero() && !last.CommitLanded && !retry.At.Before(g.Pace.Release)
	// The old size must explain the overrun, or the size was never what was assumed.
	perRecord := now.Record
	if retried {
		perRecord = max(perRecord, retry.Took/time.Duration(max(retry.Records, 1)))
	}
	smaller := !now.BatchAssumed && 0 < now.Batch && now.Batch < then.Batch && view.Explains(perRecord, then.Batch, then.Limit)
	// A failure that repeated does not pass by chance.
	redeployed := g.Pace.Release.After(last.At) && len(evictions) >= 2 && (retried || g.Pace.Outlasted)
	raised := now.Limit > last.Limit
	if g.stillStuck(last) || !smaller && !raised && !redeployed {
		return 0, false
	}

	switch {
	case retried:
		took = max(retry.Took, now.Took)
	case smaller:
		took = now.FullBatch()
	case raised:
		took = then.FullBatch()
	}
	if finding.FitOf(float64(took)/float64(now.Limit)) == finding.Fits {
		return took, true
	}
	// A timer's commit can come many polls after the first. It has got past the records all the same.
	timed := g.Pace.Style.Kind == view.OnTimer && g.Pace.Style.Period > now.Limit/4 || g.Pace.Client.Profile().Timer == client.TimerAlways
	return 0, g.Pace.Outlasted || retried && (timed || g.Pace.Style.Kind != view.EachPoll && took > now.Limit)
}

func (g *Group) describeFix(f *finding.Finding, took time.Duration, last *view.Departure) {
	limit := g.Pace.Limit
	proof := "It now works through a backlog without being evicted."
	if took > 0 {
		proof = fmt.Sprintf("A full batch now takes %s, which is %s of its limit.", words.Duration(took), words.Percent(float64(took)/float64(limit.Value)))
	}
	f.Steps = []finding.Step{{Text: fmt.Sprintf("Nothing more: the fix holds. %s This clears %s after the last eviction.", proof, words.Duration(view.Recent(last.Limit)))}}
	f.Facts.PollLimitMs, f.Facts.BatchMs = limit.Value.Milliseconds(), took.Milliseconds()
	f.Facts.PollLimitSource, f.Facts.MaxPollRecordsSource = string(limit.Source), string(g.Pace.Batch.Source)
}
