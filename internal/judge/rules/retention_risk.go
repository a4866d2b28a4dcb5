package rules

import (
	"fmt"
	"slices"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// RetentionRisk is a backlog that retention is about to reach.
var RetentionRisk = &Rule{
	Code:        "retention-risk",
	Severity:    finding.Warning,
	Symptom:     Backlog,
	Explains:    Backlog | Growth,
	Consequence: "Records that are deleted before they are read are gone for this group.",
	Manual: Manual{
		Section: Lag,
		Text:    "The backlog spans three quarters of the topic's retention, by time or by size, and the group is not gaining. For a group that has stopped, this is part of the finding that says why.",
		Remedy:  "raise the retention to buy time, and add throughput.",
	},
	Group: retentionRisk,
}

// riskShare is how much of the retention a backlog may span.
const riskShare = 0.75

func retentionRisk(g *Group) Answer {
	e := g.Lag.Expiry
	switch {
	case e.Used < riskShare && e.Unsized:
		return unknown("Whether retention by size will delete unread records in %s. The brokers do not say how much of its tiered topics they hold.")
	case e.Used < riskShare && g.ageUnknown():
		return unknown(g.whyUndated())
	// A group that replays a topic starts at the edge of retention, and moves away from it.
	case e.Used < riskShare, e.Gaining.Value, g.Lag.Lost > 1:
		return fine
	case !e.Gaining.Known && g.open == nil:
		return unknown("Whether retention will delete unread records in %s, with a backlog near its edge. That shows after some minutes of watching.")
	}
	f := &finding.Finding{Confidence: finding.Likely, Steps: []finding.Step{g.moreRetention()}}
	g.explainLag(f)
	f.Summary = fmt.Sprintf("%s is about to lose records: %s.", g.name(), g.expiry(f))
	f.Evidence = append([]string{fmt.Sprintf("It is behind by %s. That is %s of what the topic keeps, and it is not gaining.", g.backlog(f), words.Percent(e.Used))}, g.rates()...)
	f.Facts.Topic, f.Facts.Partition = e.Topic, new(e.Partition)
	return found(f)
}

// whyUndated returns a note for a backlog whose age will stay unknown, and nothing while it may yet show.
func (g *Group) whyUndated() string {
	for _, t := range g.Lag.Topics {
		if slices.ContainsFunc(t.Partitions, func(p view.PartitionLag) bool { return p.Backlogged() && p.Dated && p.Since == 0 }) {
			return "How old the backlog is in %s. Its records have timestamps in the future or none, or are only in tiered storage."
		}
	}
	return ""
}

// addRetention adds the risk of loss to the finding that explains why a group has stopped.
func (g *Group) addRetention(f *finding.Finding) {
	if g.Lag.Expiry.Used >= riskShare {
		f.Consequence += " Worse, " + g.expiry(f) + "."
		f.Steps = append(f.Steps, g.moreRetention())
	}
}

// expiry describes how near retention is to deleting unread records.
func (g *Group) expiry(f *finding.Finding) string {
	e := g.Lag.Expiry
	kind, when := "time", "soon"
	if e.BySize {
		kind = "size"
	}
	if e.In.Value > 0 {
		when = "in about " + words.Duration(e.In.Value)
		f.Facts.TimeLeftMs = e.In.Value.Milliseconds()
	}
	return fmt.Sprintf("retention by %s may delete unread records on %s %s", kind, Where(e.TopicPartition), when)
}

func (g *Group) moreRetention() finding.Step {
	setting := "retention.ms"
	if g.Lag.Expiry.BySize {
		setting = "retention.bytes"
	}
	return finding.Step{Text: fmt.Sprintf("To buy time, raise `%s` on %s.", setting, words.Code(g.Lag.Expiry.Topic))}
}
