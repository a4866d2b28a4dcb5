package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	stalledAfter = 2 * time.Minute
	// runningAfter is how long a handler of Foghorn's library may run before it
	// looks hung. Slow handlers are what that library is for.
	runningAfter = 30 * time.Minute
)

func (j *judge) partitionStalled() *finding.Finding {
	if len(j.Pace.Waits) == 0 || j.Rebalancing() || j.Type == cluster.Share {
		return nil
	}
	// Until its limit has passed, a member may simply be in a long batch.
	limit := j.Pace.Limit.Value
	if j.Pace.Client == client.Foghorn {
		limit = runningAfter
	} else if limit == 0 {
		limit = client.DefaultPollLimit
	}
	stalled := slices.DeleteFunc(slices.Clone(j.Pace.Waits), func(w pace.Wait) bool {
		patience := max(stalledAfter, limit+limit/10+w.Owner.SessionTimeout+15*time.Second, 3*j.Pace.CommitGap)
		return j.brokerNow.Sub(w.Since) < patience || !j.isStall(&w)
	})
	if len(stalled) == 0 {
		return nil
	}
	w := slices.MinFunc(stalled, func(a, b pace.Wait) int { return a.Since.Compare(b.Since) })
	f := &finding.Finding{
		Code: finding.PartitionStalled, Severity: finding.Warning, Confidence: finding.Certain, Since: w.Since,
		Summary:     fmt.Sprintf("%s has stopped on %s: its commit has not moved for %s.", j.name(), where(w.TopicPartition), words.Duration(j.brokerNow.Sub(w.Since))),
		Consequence: "Nothing behind that record is being finished.",
	}
	owner := blame(f, w.Owner)
	f.Facts.Partitions = len(stalled)
	f.Evidence = []string{j.pointAt(f, w.TopicPartition), "Its owner, " + owner + ", is still in the group, so it has paused the partition, is retrying a record, or is blocked."}
	if others := len(stalled) - 1; others > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s %s stopped too.", words.Count(others, "other partition"), words.Verb(others, "has", "have")))
	} else if j.Lag.Out.Value > 0 {
		f.Evidence = append(f.Evidence, "Other partitions advance, so one record may be failing again and again.")
	}
	f.Steps = []finding.Step{{Text: fmt.Sprintf("Read the log of %s around offset %s.", owner, words.Number(*f.Facts.Offset))}}
	return f
}

// isStall rules out the waits that have another explanation.
func (j *judge) isStall(w *pace.Wait) bool {
	p := j.Lag.Partition(w.TopicPartition)
	if p == nil || !p.Backlogged() || p.Blocked {
		return false
	}
	// The tail of an idle log may be an aborted transaction, which nobody commits past.
	t := j.Lag.Topic(w.Topic)
	return !t.Transactional || !t.In.Known || t.In.Value > 0 || p.Records >= 1000
}

// recordStuck names the record that Foghorn's library reports in its commits.
func (j *judge) recordStuck() *finding.Finding {
	var worst *lag.Partition
	var at cluster.TopicPartition
	var partitions int
	for _, t := range j.Lag.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if p.Stuck == nil || p.Owner < 0 {
				continue
			}
			if age := j.brokerNow.Sub(p.Stuck.Since); age < stalledAfter || p.Stuck.Attempts == 0 && age < runningAfter {
				continue
			}
			if partitions++; worst == nil || p.Stuck.Since.Before(worst.Stuck.Since) {
				worst, at = p, cluster.TopicPartition{Topic: t.Name, Partition: p.Number}
			}
		}
	}
	if worst == nil {
		return nil
	}
	stuck := worst.Stuck
	trouble := "its handler has been running for " + words.Duration(j.brokerNow.Sub(stuck.Since))
	if stuck.Attempts > 0 {
		trouble = fmt.Sprintf("it has failed %s in %s", words.Times(stuck.Attempts), words.Duration(j.brokerNow.Sub(stuck.Since)))
	}
	f := &finding.Finding{
		Code: finding.PartitionStalled, Severity: finding.Warning, Confidence: finding.Certain, Since: stuck.Since,
		Summary:     fmt.Sprintf("%s is stuck on the record at offset %s of %s: %s.", j.name(), words.Number(stuck.Offset), where(at), trouble),
		Consequence: "Later records with its key wait for it. Other keys go on, until the consumer's buffer is full.",
		Facts:       finding.Facts{Topic: at.Topic, Partition: &at.Partition, Offset: &stuck.Offset, Records: worst.Records, Partitions: partitions, Client: string(client.Foghorn)},
	}
	owner := blame(f, j.Members[worst.Owner])
	f.Evidence = []string{fmt.Sprintf("Its owner, %s, says so in its commits. It has finished %s beyond the commit.", owner, words.Count(worst.Finished, "record"))}
	f.Steps = []finding.Step{
		{Text: "Read the log of " + owner + " for that offset, and mend the cause."},
		{Text: "To set such records aside, give the consumer a dead-letter topic and a handler timeout."},
	}
	return f
}
