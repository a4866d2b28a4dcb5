package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// PartitionStalled is a live member that does not move a backlog.
var PartitionStalled = &Rule{
	Code:        "partition-stalled",
	Severity:    finding.Warning,
	Symptom:     Stop,
	Explains:    effectsOfStop,
	Consequence: "Nothing behind that record is being finished.",
	Claim:       calm,
	Manual: Manual{
		Section: Lag,
		Text: "A live member has not moved a backlog for longer than its limit and session timeout, and for at least two minutes. " +
			"A client without a limit gets about six minutes. A partition that waits its turn behind another deep backlog has not stalled.\n\n" +
			"[Foghorn's library](consumer.md) names its stuck record itself: one that has been failing for two minutes, or running for thirty.",
		Evidence: "the partition, offset and owner.",
		Remedy:   "read the owner's log around that offset.",
	},
	Group: partitionStalled,
}

const (
	stalledAfter = 2 * time.Minute
	// runningAfter is how long a handler may run in a client whose handlers
	// overlap, before it looks hung. Slow handlers are what such a client is for.
	runningAfter = 30 * time.Minute
	// evictionShowsWithin allows for a rebalance, and for a refresh.
	evictionShowsWithin = 15 * time.Second
	// largestAborted is more records than an aborted transaction usually holds.
	largestAborted = 1000
)

func partitionStalled(g *Group) Answer {
	if f := g.stuckRecord(); f != nil {
		return found(f)
	}
	if g.Type == cluster.Share {
		return fine
	}
	stalled := slices.DeleteFunc(slices.Clone(g.Roster.Waits), func(w view.Wait) bool { return !g.isStall(&w) })
	if len(stalled) == 0 {
		stalled = g.stallFromEarlierRun()
	}
	switch {
	case len(stalled) == 0:
		return fine
	case g.Rebalancing():
		return unknown("Whether partitions have stalled in %s, in the middle of a rebalance.")
	}

	w := slices.MinFunc(stalled, func(a, b view.Wait) int { return a.Since.Compare(b.Since) })
	f := &finding.Finding{
		Since:   w.Since,
		Summary: fmt.Sprintf("%s has stopped on %s: its commit has not moved for %s.", g.name(), Where(w.TopicPartition), words.Duration(g.since(w.Since))),
		Facts:   finding.Facts{Partitions: len(stalled)},
	}
	owner := blame(f, w.Owner)
	f.Evidence = []string{
		g.pointAt(f, w.TopicPartition),
		"Its owner, " + owner + ", is still in the group, so it has paused the partition, is retrying a record, or is blocked.",
	}
	if others := len(stalled) - 1; others > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s %s stopped too.", words.Count(others, "other partition"), words.Verb(others, "has", "have")))
	} else if g.Lag.Out.Value > 0 {
		f.Evidence = append(f.Evidence, "Other partitions advance, so one record may be failing again and again.")
	}
	f.Steps = []finding.Step{{Text: fmt.Sprintf("Read the log of %s around offset %s.", owner, words.Number(*f.Facts.Offset))}}
	return found(f)
}

// stallFromEarlierRun returns the stall of a finding that was open when Foghorn
// started, if its commit has not moved. A compacted history may not show for how long.
func (g *Group) stallFromEarlierRun() []view.Wait {
	if g.open == nil || g.Now.Sub(g.open.Since) < g.Watched {
		return nil
	}
	tp, p := g.unmoved(&g.open.Facts)
	if p == nil || p.Owner < 0 || p.Blocked || !p.Backlogged() {
		return nil
	}
	return []view.Wait{{TopicPartition: tp, Since: g.open.Since, Owner: g.Members[p.Owner]}}
}

// isStall rules out the waits that have another explanation.
func (g *Group) isStall(w *view.Wait) bool {
	// Until it would have been evicted, a member may simply be in a long batch.
	limit := cmp.Or(g.Pace.Limit.Value, client.DefaultPollLimit)
	if g.Pace.Client.Profile().Concurrent {
		limit = runningAfter
	}
	evictedAfter := g.Pace.Style.Period + limit + limit/10 + w.Owner.SessionTimeout + evictionShowsWithin
	patience := max(stalledAfter, evictedAfter, 3*g.Pace.CommitGap)
	p := g.Lag.Partition(w.TopicPartition)
	if g.since(w.Since) < patience || p == nil || !p.Backlogged() || p.Blocked {
		return false
	}
	// The tail of an idle log may be an aborted transaction, which nobody commits past.
	t := g.Lag.Topic(w.Topic)
	return !t.Transactional || !t.In.Known || t.In.Value > 0 || p.Records >= largestAborted
}

// stuckRecord names the record that Foghorn's library reports in its commits, if there is one.
func (g *Group) stuckRecord() *finding.Finding {
	var worst *view.PartitionLag
	var at cluster.TopicPartition
	var partitions int
	for _, t := range g.Lag.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if p.Stuck == nil || p.Owner < 0 {
				continue
			}
			if age := g.since(p.Stuck.Since); age < stalledAfter || p.Stuck.Attempts == 0 && age < runningAfter {
				continue
			}
			partitions++
			if worst == nil || p.Stuck.Since.Before(worst.Stuck.Since) {
				worst, at = p, cluster.TopicPartition{Topic: t.Name, Partition: p.Number}
			}
		}
	}
	if worst == nil {
		return nil
	}
	stuck, age := worst.Stuck, words.Duration(g.since(worst.Stuck.Since))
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
	f.Evidence = []string{fmt.Sprintf("Its owner, %s, says so in its commits. It has finished %s beyond the commit.", owner, words.Count(worst.Finished, "record"))}
	f.Steps = []finding.Step{
		{Text: "Read the log of " + owner + " for that offset, and mend the cause."},
		{Text: "To set such records aside, give the consumer a dead-letter topic and a handler timeout."},
	}
	return f
}
