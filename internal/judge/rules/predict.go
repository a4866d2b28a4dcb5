package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// PollBound reports whether the time that a batch takes counts against a limit.
// Kafka Streams breaks off its work to poll.
func (g *Group) PollBound() bool {
	p := &g.Pace
	return p.Limit.Value > 0 && p.Client != client.Streams && !p.Detached
}

// SeenBudget is Budget with the batches that have lately been seen to run long.
func (g *Group) SeenBudget() finding.Budget {
	b := g.Budget()
	for _, poll := range g.Pace.LongPolls {
		if b.Record*time.Duration(poll.Records) >= poll.Took*2/3 { // else it was a stall
			b.Took = max(b.Took, poll.Took)
		}
	}
	var stuck []*pace.Departure
	for i := range g.Pace.Departures {
		if d := &g.Pace.Departures[i]; d.Evicted && len(d.Stuck) > 0 {
			stuck = append(stuck, d)
		}
	}
	b.Took = cmp.Or(usualBatch(stuck), b.Took)
	return b
}

// Record returns the mean time that one record takes.
func (g *Group) Record() cluster.Maybe[time.Duration] {
	record := g.SeenBudget().PerRecord()
	return cluster.Maybe[time.Duration]{Value: record, Known: record > 0}
}

// LimitUse returns the share of its poll limit that the group's full batch takes.
func (g *Group) LimitUse() cluster.Maybe[float64] {
	b := g.SeenBudget()
	if !g.PollBound() || b.FullBatch() == 0 || b.Took == 0 && b.BatchAssumed && g.Pace.Outlasted {
		return cluster.Maybe[float64]{}
	}
	return cluster.Some(float64(b.FullBatch()) / float64(b.Limit))
}

// LongestPause returns the pause after which today's traffic leaves one member
// more than it can finish within the limit.
func (g *Group) LongestPause(b finding.Budget) cluster.Maybe[time.Duration] {
	working := 0
	for _, m := range g.Pace.Members {
		if len(m.Member.Assigned) > 0 {
			working++
		}
	}
	if g.Lag.UsualIn.Value <= 0 || working == 0 || b.LargestBatch() == 0 {
		return cluster.Maybe[time.Duration]{}
	}
	seconds := float64(b.LargestBatch()) * float64(working) / g.Lag.UsualIn.Value
	return cluster.Some(time.Duration(min(seconds, 1e9) * float64(time.Second)))
}

func (j *judge) nearPollLimit() *finding.Finding {
	if !j.PollBound() {
		return nil
	}
	limit := j.Pace.Limit.Value
	near := slices.DeleteFunc(slices.Clone(j.Pace.LongPolls), func(p pace.Poll) bool {
		return float64(p.Took) < finding.NearShare*float64(limit) || j.brokerNow.Sub(p.End) > pace.Recent(limit)
	})
	// A stall makes one batch look slow. It counts if the usual pace explains it, or if it keeps happening.
	explained := slices.ContainsFunc(near, func(p pace.Poll) bool { return j.Pace.Record.Best*time.Duration(p.Records) >= p.Took*2/3 })
	if !explained && len(near) < 3 || j.Pace.Limit.Source == pace.LimitDefault && len(near) < 3 {
		return nil
	}
	slowest := slices.MaxFunc(near, func(a, b pace.Poll) int { return cmp.Compare(a.Took, b.Took) })
	b := j.Budget()
	b.Took, b.TookRecords = slowest.Took, slowest.Records
	if b.Batch > 0 && slowest.Records > b.Batch {
		b.Batch = slowest.Records
	}
	f := &finding.Finding{
		Code: finding.NearPollLimit, Severity: finding.Warning, Confidence: finding.Certain, Since: near[0].End,
		Summary: fmt.Sprintf("%s is close to eviction: a batch takes %s, which is %s of its poll limit of %s.",
			j.name(), words.Duration(slowest.Took), words.Percent(float64(slowest.Took)/float64(limit)), words.Duration(limit)),
		Evidence: []string{fmt.Sprintf("At least %s lately took three quarters of the limit or more, the last %s. The slowest held %s.",
			words.Count(len(near), "batch"), j.ago(near[len(near)-1].End), words.Count(slowest.Records, "record"))},
		Consequence: fmt.Sprintf("If its handler slows by %s, it will be evicted, lose its commit and repeat the batch.", words.Percent(max(float64(limit)/float64(slowest.Took)-1, 0.01))),
	}
	if j.Pace.Limit.Source == pace.LimitDefault {
		f.Confidence = finding.Likely
	}
	f.Evidence = slices.Concat(f.Evidence, []string{j.margin(f, b)}, j.reportedGap(), j.doubts())
	b.Advise(f)
	j.addSources(f)
	return f
}

func (j *judge) latentOverrun() *finding.Finding {
	p, b := &j.Pace, j.Budget()
	if !j.PollBound() || b.Batch == 0 || b.Record == 0 || len(p.Members) == 0 || b.BatchAssumed && p.Outlasted {
		return nil
	}
	// The best estimate must overrun, and the evidence must rule out a safe half.
	best, least := 1.0, 0.5
	if j.wasOpen(finding.LatentOverrun) != nil {
		best, least = 0.85, 0.35
	}
	share := func(record time.Duration) float64 { return float64(record) * float64(b.Batch) / float64(b.Limit) }
	if share(p.Record.Best) <= best || share(p.Record.Floor) <= least {
		return nil
	}

	fate := "loop"
	if p.Style.Kind == pace.EachRecord {
		fate = "be evicted"
	}
	verb := "will"
	if share(p.Record.Best) <= 1 {
		verb = "may"
	}
	f := &finding.Finding{
		Code: finding.LatentOverrun, Severity: finding.Warning, Confidence: finding.Likely,
		Summary: fmt.Sprintf("%s %s %s at its first full batch", j.name(), verb, fate),
		Evidence: []string{
			fmt.Sprintf("%s So a batch of %s needs %s, and its limit is %s.", j.paceSeen(), words.Number(b.Batch), words.Duration(b.FullBatch()), words.Duration(b.Limit)),
			j.batchSeen(),
		},
		Consequence: "All is well while batches stay small. After an outage, a deploy or a burst, it will be evicted before it can commit.",
	}
	f.Evidence = slices.Concat(f.Evidence, []string{j.margin(f, b)}, j.reportedGap(), j.doubts())
	b.Advise(f)
	j.addSources(f)

	setting := words.Code(p.Client.Profile().Spelling.BatchName)
	switch {
	case p.Batch.Source == pace.BatchDefault:
		f.Summary += fmt.Sprintf(", if %s is still %s's default of %d", setting, p.Client.Title(), b.Batch)
	case p.Batch.Source == pace.BatchEarlier:
		f.Summary += fmt.Sprintf(", if %s is still %d", setting, b.Batch)
	case p.Limit.Source == pace.LimitDefault:
		f.Summary += ", if its poll limit is still the default of " + words.Duration(b.Limit)
	}
	f.Summary += "."
	if b.BatchAssumed || p.Limit.Source == pace.LimitDefault {
		f.Severity, f.Confidence = finding.Notice, finding.Assumed
		key, value := "max_poll_records", int64(max(b.SafeBatch(), 1))
		if !b.BatchAssumed {
			key, value = "max_poll_interval_ms", b.SafeLimit().Milliseconds()
		}
		f.Steps = append(f.Steps, finding.Step{
			Text:  "Calm traffic cannot show that the setting has been changed. Once it has, or if it already was, state its real value in `foghorn.yaml`:",
			Paste: finding.Statement(j.Cluster, j.Name, key, value),
		})
	}
	return f
}

func (j *judge) paceSeen() string {
	r := j.Pace.Record
	text := "It takes about " + words.Duration(r.Best) + " a record"
	if low, high := words.Duration(r.Low), words.Duration(r.High); low != high {
		text += fmt.Sprintf(" (between %s and %s)", low, high)
	}
	return text + "."
}

func (j *judge) batchSeen() string {
	size := words.Number(j.Pace.Batch.Records)
	switch j.Pace.Batch.Source {
	case pace.BatchStated:
		return "The batch size of " + size + " is the one stated in Foghorn's configuration."
	case pace.BatchMeasured:
		return "Under backlog, its batches stop at " + size + "."
	case pace.BatchEarlier:
		return "Before its members last restarted, its batches stopped at " + size + "."
	}
	return "A broker cannot see the batch size. Its members look like " + j.Pace.Client.Title() + ", whose default is " + size + "."
}

// margin says how much the group can take.
func (j *judge) margin(f *finding.Finding, b finding.Budget) string {
	text := "It survives a batch of at most " + words.Count(b.LargestBatch(), "record") + "."
	if pause := j.LongestPause(b); pause.Known && b.LargestBatch() < b.Batch {
		f.Facts.LongestPauseMs = pause.Value.Milliseconds()
		text += fmt.Sprintf(" At its recent mean of %s, any pause over %s leaves more than that.", words.Rate(j.Lag.UsualIn.Value), words.Duration(pause.Value))
	}
	return text
}
