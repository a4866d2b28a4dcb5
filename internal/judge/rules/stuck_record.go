package rules

import (
	"fmt"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// stuckRecord names the record that Foghorn's library reports in its commits, if there is one.
func (g *Group) stuckRecord() *finding.Finding {
	var worst *view.PartitionLag
	var stuck *view.StuckRecord
	var at cluster.TopicPartition
	var partitions int
	for _, t := range g.Lag.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if !p.Stuck || p.Owner < 0 {
				continue
			}
			record := t.Stuck[p.Number]
			if age := g.since(record.Since); age < stalledAfter || record.Attempts == 0 && age < runningAfter {
				continue
			}
			partitions++
			if worst == nil || record.Since.Before(stuck.Since) {
				worst, stuck, at = p, record, cluster.TopicPartition{Topic: t.Name, Partition: p.Number}
			}
		}
	}
	if worst == nil {
		return nil
	}
	age := words.Duration(g.since(stuck.Since))
	trouble := "its handler has been running for " + age
	if stuck.Attempts > 0 {
		trouble = fmt.Sprintf("it has failed %s in %s", words.Times(stuck.Attempts), age)
	}
	f := &finding.Finding{
		Since:       stuck.Since,
		Summary:     fmt.Sprintf("%s is stuck on the record at offset %s of %s: %s.", g.name(), words.Number(stuck.Offset), Where(at), trouble),
		Consequence: "Later records with its key wait for it. Other keys go on, until the consumer's buffer is full.",
		Facts: finding.Facts{
			Topic:      at.Topic,
			Partition:  &at.Partition,
			Offset:     &stuck.Offset,
			Records:    worst.Records,
			Partitions: partitions,
			Client:     string(client.Foghorn),
		},
	}
	owner := blame(f, g.Members[worst.Owner])
	f.Explain(finding.Explanation{Cause: finding.StuckRecord, Text: "The handler cannot finish that record."})
	f.Evidence = []string{fmt.Sprintf("Its owner, %s, says so in its commits. It has finished %s beyond the commit.", owner, words.Count(worst.Finished, "record"))}
	f.Steps = []finding.Step{
		{Text: "Read the log of " + owner + " for that offset, and mend the cause."},
		{Text: "To set such records aside, give the consumer a dead-letter topic and a handler timeout."},
	}
	return f
}
