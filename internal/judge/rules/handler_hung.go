package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// HandlerHung is an evicted member that never comes back.
var HandlerHung = &Rule{
	Code:        "handler-hung",
	Severity:    finding.Critical,
	Symptom:     Stop,
	Explains:    effectsOfLoop,
	Repeats:     true,
	Consequence: "The process may look healthy, but it has left the group and reads nothing until its handler returns.",
	Claim:       calm,
	Manual: Manual{
		Section: PollLimit,
		Text: "A member was evicted, and is still away after three limits, at least a minute, and longer than its usual pace explains. Until then it is `evicted`. " +
			"A member that was looping and then stays away has more likely been stopped, so that is `evicted` and `no-consumers`.",
		Evidence: "the member, its host, and its stuck partition.",
		Causes:   "`slow-record` and `stuck-record`, or `crash` if the process has gone since. `batch-size` comes first if the batch was full, and no pace rules that out.",
		Remedy:   "take a thread dump, restart it, and put timeouts on the handler's calls.",
		Clears:   "when a member joins in its place; after an hour, if its peers have taken over; and otherwise after a day.",
	},
	Group: handlerHung,
}

// scaledAwayAfter is when a hung member whose peers have taken over may have been removed on purpose.
const scaledAwayAfter = time.Hour

func handlerHung(g *Group) Answer {
	evictions := g.episode()
	// One that is back, and waits for the rebalance, is not yet in the offsets topic.
	if len(evictions) == 0 || g.atWork() > len(g.Roster.Members) || cameBackTwice(evictions) {
		return g.noDeparture()
	}
	for _, d := range slices.Backward(evictions) {
		overdue := g.served(d.At) - g.hungAfter(d)
		if d.Back.IsZero() && !d.LateCommit && overdue >= 0 && (len(d.Stuck) > 0 || overdue <= scaledAwayAfter) {
			return found(g.describeHang(d))
		}
	}
	return g.noDeparture()
}

// atWork counts the members that the admin API shows.
func (g *Group) atWork() (n int) {
	for i := range g.Members {
		if !g.Members[i].Away {
			n++
		}
	}
	return n
}

// cameBackTwice reports whether members kept returning to the same batch. Such
// a handler is slow, not hung, and someone has stopped it.
func cameBackTwice(evictions []*view.Departure) bool {
	returns := 0
	for _, d := range evictions {
		if d.Took > 0 && len(d.Stuck) > 0 {
			returns++
		}
	}
	return returns >= 2
}

func (g *Group) describeHang(d *view.Departure) *finding.Finding {
	f := &finding.Finding{
		Confidence: confidenceOf(d),
		Since:      d.At,
		Summary:    HangSummary(g.name(), ItsLimit(d.Limit)+", "+g.ago(d.At)),
		Facts: finding.Facts{
			Evictions:       g.Evictions.Episode.Evictions,
			PollLimitMs:     d.Limit.Milliseconds(),
			PollLimitSource: string(g.Pace.Limit.Source),
			Client:          string(g.Pace.Client),
		},
	}
	member := blame(f, d.Member)
	// With a full batch and no pace, it may only be a long way from the end of that.
	o := g.overrunOf([]*view.Departure{d})
	mayBeSize := o.records > 1 && o.whyNotSize() == ""
	if mayBeSize {
		f.Confidence = finding.Likely
		f.Explain(finding.Explanation{
			Cause: finding.BatchSize,
			Text:  fmt.Sprintf("It is still at work on a batch of up to %s.", words.Count(o.records, "record")),
			Test:  "See whether its log shows new records.",
		})
	}
	f.Explain(
		finding.Explanation{Cause: finding.SlowRecord, Text: "One record takes far longer than the limit, by itself or with its retries.", Test: "Take two thread dumps, a minute apart."},
		finding.Explanation{Cause: finding.StuckRecord, Text: "The handler waits for something that will never answer, such as a lock, or a call with no timeout."},
		finding.Explanation{Cause: finding.Crash, Text: "The process was stopped after its eviction, and has not been started again.", Test: "See whether it still runs."},
	)
	f.Evidence = []string{fmt.Sprintf("%s left after %s of silence.", member, words.Duration(d.Silence))}
	if len(d.Stuck) > 0 {
		f.Evidence = append(f.Evidence, g.pointAt(f, g.source(d.Stuck)))
	}
	f.Evidence = append(f.Evidence, g.doubts()...)
	f.Steps = HangSteps(member)
	if mayBeSize {
		f.Steps = []finding.Step{
			{Text: "Take two thread dumps of " + member + ", a minute apart."},
			{Text: "If it has moved on to other records, lower its batch to a tenth or less, and restart it."},
			{Text: "If it has not, restart it, and put a timeout on every call that the handler makes."},
		}
	}
	return f
}

// HangSummary words a hang's headline, given the limit at which the member was evicted.
func HangSummary(subject, at string) string {
	return fmt.Sprintf("%s has a handler that seems to hang: a member left at %s, and has not come back.", subject, at)
}

// HangSteps say what to do about a member that hangs.
func HangSteps(member string) []finding.Step {
	return []finding.Step{
		{Text: "Take a thread dump of " + member + " to see what it waits for, and then restart it."},
		{Text: "Put a timeout on every call that the handler makes. A smaller batch or a longer limit will not help."},
	}
}
