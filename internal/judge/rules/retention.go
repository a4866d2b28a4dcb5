package rules

import (
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	riskShare = 0.75             // of the retention, that a backlog may span
	remember  = 15 * time.Minute // how long a loss or a rewind is reported after it happened
)

// expiry describes how near retention is to deleting unread records.
func (j *judge) expiry(f *finding.Finding) string {
	e := j.Lag.Expiry
	kind := "time"
	if e.BySize {
		kind = "size"
	}
	when := "soon"
	if e.In.Known && e.In.Value > 0 {
		when = "in about " + words.Duration(e.In.Value)
		f.Facts.TimeLeftMs = e.In.Value.Milliseconds()
	}
	return fmt.Sprintf("retention by %s may delete unread records on %s %s", kind, where(e.TopicPartition), when)
}

func (j *judge) moreRetention() finding.Step {
	setting := "retention.ms"
	if j.Lag.Expiry.BySize {
		setting = "retention.bytes"
	}
	return finding.Step{Text: fmt.Sprintf("To buy time, raise `%s` on %s.", setting, words.Code(j.Lag.Expiry.Topic))}
}

// addRetention adds the risk of loss to the finding that explains why a group has stopped.
func (j *judge) addRetention(f *finding.Finding) {
	if j.Lag.Expiry.Used >= riskShare {
		f.Consequence += " Worse, " + j.expiry(f) + "."
		f.Steps = append(f.Steps, j.moreRetention())
	}
}

func (j *judge) retentionRisk() *finding.Finding {
	// A group that replays a topic starts at the edge of retention, and moves away from it.
	e := j.Lag.Expiry
	if e.Used < riskShare || !e.Gaining.Known || e.Gaining.Value || j.Lag.Lost > 1 {
		return nil
	}
	f := &finding.Finding{
		Code: finding.RetentionRisk, Severity: finding.Warning, Confidence: finding.Likely,
		Consequence: "Records that are deleted before they are read are gone for this group.",
		Steps:       append([]finding.Step{j.moreRetention()}, j.moreThroughput()...),
	}
	f.Summary = fmt.Sprintf("%s is about to lose records: %s.", j.name(), j.expiry(f))
	f.Evidence = append([]string{fmt.Sprintf("It is behind by %s. That is %s of what the topic keeps, and it is not gaining.", j.backlog(f), words.Percent(e.Used))}, j.rates()...)
	f.Facts.Topic, f.Facts.Partition = e.Topic, new(e.Partition)
	return f
}

func (j *judge) recordsLost() *finding.Finding {
	var worst cluster.TopicPartition
	var most, committed, all int64
	var partitions int
	for _, t := range j.Lag.Topics {
		for i := range t.Partitions {
			if p := &t.Partitions[i]; !t.Left && p.Lost > 1 { // one may be a transaction's marker
				all, partitions = all+p.Lost, partitions+1
				if p.Lost > most {
					worst, most, committed = cluster.TopicPartition{Topic: t.Name, Partition: p.Number}, p.Lost, p.Committed
				}
			}
		}
	}
	if partitions == 0 {
		// The group's next commit wipes out the trace, but not the loss.
		if f := j.wasOpen(finding.RecordsLost); f != nil && j.now.Sub(f.Seen) < remember {
			return new(*f)
		}
		return nil
	}
	return &finding.Finding{
		Code: finding.RecordsLost, Severity: finding.Critical, Confidence: finding.Certain, Seen: j.now,
		Summary:     fmt.Sprintf("%s has lost up to %s, which were deleted before it committed them.", j.name(), words.Count(all, "record")),
		Evidence:    []string{fmt.Sprintf("On %s its commit was at offset %s, and the log starts at %s.", where(worst), words.Number(committed), words.Number(committed+most))},
		Consequence: "It goes on from wherever `auto.offset.reset` says. With `latest`, it skips what remains too.",
		Steps: []finding.Step{
			{Text: "Send those records again from their source, if they matter."},
			{Text: "Raise the retention of " + words.Code(worst.Topic) + ", and find why the group fell so far behind."},
		},
		Facts: finding.Facts{Topic: worst.Topic, Partition: &worst.Partition, Offset: &committed, Records: all, Partitions: partitions},
	}
}

func (j *judge) rewound() *finding.Finding {
	r := j.Pace.Rewind
	if r.At.IsZero() || j.brokerNow.Sub(r.At) > remember {
		return nil
	}
	return &finding.Finding{
		Code: finding.Rewound, Severity: finding.Notice, Confidence: finding.Certain, Since: r.At,
		Summary:     fmt.Sprintf("%s was moved back by %s, %s.", j.name(), words.Count(r.Records, "record"), j.ago(r.At)),
		Evidence:    []string{fmt.Sprintf("Its commit on %s went from offset %s to %s.", where(r.Partition), words.Number(r.From), words.Number(r.To))},
		Consequence: "Those records are handled again.",
		Steps:       []finding.Step{{Text: "If nobody reset its offsets, look for a second application with the same group id, or a seek in the code."}},
		Facts:       finding.Facts{Topic: r.Partition.Topic, Partition: &r.Partition.Partition, Offset: &r.To, Records: r.Records, Partitions: r.Partitions},
	}
}
