package rules

import (
	"cmp"
	"fmt"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// LatentOverrun is the prediction: all is well, until a batch is full.
var LatentOverrun = &Rule{
	Code:        "latent-overrun",
	Severity:    finding.Warning,
	Symptom:     SlowBatch,
	Consequence: "All is well while batches stay small. After an outage, a deploy or a burst, it will be evicted before it can commit.",
	Claim:       "A full batch fits within the poll limit in %s.",
	Manual: Manual{
		Section: PollLimit,
		Text: "All is well today, but a full batch would overrun the limit. It is a warning only where the batch size, the limit and a handler that blocks the poll loop are all known. Otherwise it is a notice that names what it assumes. " +
			"For a week after a batch has been lowered, a restart brings that notice back until a backlog shows the size again, since a rollback looks like any other restart.",
		Evidence: "the time per record, the largest batch that the group survives, and the pause that would leave one.",
		Remedy:   "as for `eviction-loop`. If what it assumes is not so, [state that](configuration.md#groups) with the lines that the finding prints.",
	},
	Group: latentOverrun,
}

// The best estimate of a full batch's share of the limit must overrun, and the
// evidence must rule out a safe half. An open finding needs less, so that it
// does not flap. These are tuned on the simulation.
const (
	opensAtShare, opensAtLeast = 1.0, 0.5
	holdsAtShare, holdsAtLeast = 0.85, 0.35
	// A batch size that is only a guess must overrun by more than a handler drifts from minute to minute.
	guessOpensAtShare = 1.05
)

func latentOverrun(g *Group) Answer {
	switch p := &g.Pace; {
	case p.Limit.Value == 0 && p.Client == client.Unknown && len(g.Roster.Members) > 0 && g.Type != cluster.Share:
		return unknown("Whether a full batch fits in %s, whose client is not recognised. State `client`, or `max_poll_interval_ms` and `max_poll_records`.")
	case p.Limit.Value > 0 && p.Handler == client.Detached:
		return Answer{status: isFine, note: "The handler runs apart from the poll loop in %s, so no batch can overrun the limit."}
	case !g.PollBound():
		return moot
	case len(g.Roster.Members) == 0:
		return unknown("") // between two releases, or stopped
	case p.Client.Profile().Delays:
		return unknown("Whether a full batch fits in %s. Records wait on purpose in a retry topic, which hides how long one takes.")
	}
	full, b := g.FullBatch(), g.Budget()
	if b.Batch == 0 && g.Pace.TakesBatches { // its code sets the size, so there is no default
		b.Batch, b.BatchAssumed = g.Pace.Client.Profile().LikelyBatch(), true
		full.Least = float64(g.Pace.Record.Floor) * float64(b.Batch) / float64(b.Limit)
	}
	share, least := opensAtShare, opensAtLeast
	if b.BatchAssumed {
		share = guessOpensAtShare
	}
	if g.open != nil {
		share, least = holdsAtShare, holdsAtLeast
	}
	switch {
	case full.Fit == finding.Fits && len(g.Lag.Topics) > 1: // one slow topic is averaged with the rest
		return Answer{status: isFine, note: "A full batch of the usual mix of topics fits within the poll limit in %s."}
	case full.Fit == finding.Fits:
		return fine
	case g.open == nil && g.sizeAboutToShow(b):
	case b.Share() > share && full.Least > least:
		return found(g.describePrediction(b))
	case g.open != nil && (full.Most > 0 || b.Batch == 0):
		return moot // there are figures, and they no longer bear it out
	}
	return unknown("Whether a full batch fits in %s. That shows after some minutes of watched traffic, and needs a known batch size.")
}

// sizeAboutToShow reports whether the group is getting through a backlog of more than the batch that is assumed.
func (g *Group) sizeAboutToShow(b finding.Budget) bool {
	getsThrough := g.Roster.Progressed.After(g.Pace.Release) && g.since(g.Roster.Progressed) < b.Limit
	return b.BatchAssumed && g.Pace.Batch.LoweredTo == 0 && getsThrough && g.Lag.Records.Value > int64(b.Batch)
}

func (g *Group) describePrediction(b finding.Budget) *finding.Finding {
	p := &g.Pace
	verb, fate := "will", "loop"
	if b.Share() <= opensAtShare {
		verb = "may"
	}
	if p.Style.Kind == view.EachRecord {
		fate = "be evicted"
	}
	f := &finding.Finding{
		Confidence: finding.Likely,
		Summary:    fmt.Sprintf("%s %s %s at its first full batch%s.", g.name(), verb, fate, g.assumptions(b)),
	}
	f.Evidence = []string{
		fmt.Sprintf("%s So a batch of %s needs %s, and its limit is %s.", g.paceSeen(), words.Number(b.Batch), words.Duration(b.FullBatch()), words.Duration(b.Limit)),
		g.batchSeen(),
		g.margin(f, b),
	}
	g.advise(f, b, p.Batch)
	f.Explain(finding.Explanation{Cause: finding.BatchSize, Text: "A full batch holds more records than it can handle within the limit."})
	if g.assumptions(b) == "" {
		return f
	}

	f.Severity, f.Confidence = finding.Notice, finding.Assumed
	const unseen = "Calm traffic cannot show that the setting has been changed. Once it has, or if it already was, state its real value in `foghorn.yaml`:"
	switch {
	case b.BatchAssumed:
		f.Steps = append(f.Steps, g.state(unseen, "max_poll_records", cmp.Or(p.Batch.LoweredTo, b.SafeBatch(), 1)))
	case p.Limit.Source == view.LimitDefault:
		f.Steps = append(f.Steps, g.state(unseen, "max_poll_interval_ms", b.SafeLimit().Milliseconds()))
	}
	g.askAboutHandler(f)
	return f
}

// assumptions returns the clauses that a prediction depends on, if there are any.
func (g *Group) assumptions(b finding.Budget) string {
	const blocks = "its handler blocks the poll loop"
	switch setting := g.assumedSetting(b); {
	case g.Pace.Handler == client.Blocking:
		return setting
	case setting == "":
		return ", if " + blocks
	default:
		return setting + " and " + blocks
	}
}

func (g *Group) assumedSetting(b finding.Budget) string {
	p := &g.Pace
	setting := words.Code(p.Client.Profile().Spelling.Batch.Name)
	switch {
	case p.Batch.Records == 0:
		return fmt.Sprintf(", if it asks for more than %s at a time", words.Count(b.LargestBatch(), "record"))
	case p.Batch.Source == view.BatchDefault:
		return fmt.Sprintf(", if %s is still %s's default of %d", setting, p.Client.Title(), p.Batch.Records)
	case p.Batch.LoweredTo > 0:
		return fmt.Sprintf(", if %s is back at %d", setting, p.Batch.Records)
	case p.Batch.Source == view.BatchEarlier:
		return fmt.Sprintf(", if %s is still %d", setting, p.Batch.Records)
	case p.Limit.Source == view.LimitDefault:
		return ", if its poll limit is still the default of " + words.Duration(p.Limit.Value)
	}
	return ""
}

func (g *Group) batchSeen() string {
	batch := g.Pace.Batch
	size := words.Number(batch.Records)
	switch {
	case batch.Records == 0:
		return "It takes several records at a time. Its code says how many, and a broker cannot see that."
	case batch.Source == view.BatchStated:
		return "The batch size of " + size + " is the one stated in Foghorn's configuration."
	case batch.Source == view.BatchMeasured:
		return "Under backlog, its batches stop at " + size + "."
	case batch.LoweredTo > 0:
		return "Its batch was lowered from " + size + " to " + words.Number(batch.LoweredTo) + ", and its members have restarted since. A rollback would look the same."
	case batch.Source == view.BatchEarlier:
		return "In an earlier release, its batches stopped at " + size + "."
	}
	return "A broker cannot see the batch size. Its members look like " + g.Pace.Client.Title() + ", whose default is " + size + "."
}
