package rules

import (
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// RedeliveryLoop is a share group that is given the same records again and again.
var RedeliveryLoop = &Rule{
	Code:     "redelivery-loop",
	Severity: finding.Warning,
	Symptom:  Stop,
	Explains: effectsOfLoop | GivingUp,
	Claim:    settled,
	Manual: Manual{
		Section: ShareGroups,
		Text: "The same records keep coming back to a [share group](share-groups.md). Either their locks have expired again, or they have been given back for 30 seconds and have at most one delivery left. " +
			"It is critical once Kafka gives records up.",
		Evidence: "how many records came back, how often and how far apart, the time per record, and how many were given up on",
		Remedy:   "`share.acquire.mode=record_limit` with a lower `max.poll.records`, or a longer lock. If the handler releases the records, mend it, or have it reject them",
		Clears:   "when those records are finished, and none has come back for two minutes. A group with a backlog must also acknowledge new records, or stay quiet for three of its longest cycles",
	},
	Group: redeliveryLoop,
}

func redeliveryLoop(g *Group) Answer {
	if g.Type != cluster.Share {
		return moot
	}
	d := g.Deliveries
	switch stopped := len(g.Members) == 0 && g.since(d.Loop.Last) > emptyAfter; {
	case d.Loop.Records > 0 && !stopped:
		return found(g.describeRedelivery(&d.Loop))
	case d.Unclaimed && len(g.Members) > 0:
		return unknown("Whether the handler outlasts its lock in %s. Records came back, and no member has finished them since.")
	}
	return g.unlessUnseen()
}

func (g *Group) describeRedelivery(loop *view.Redelivery) *finding.Finding {
	f := &finding.Finding{
		Since:       loop.Since,
		Summary:     g.name() + " keeps giving the same records back, and is given them again.",
		Consequence: "Their work is repeated. After the last delivery Kafka gives a record up, and lag falls as if it were done.",
		Facts:       finding.Facts{Records: loop.Records, Partitions: loop.Partitions},
	}
	g.pointAtRange(f, loop.Worst)
	for _, r := range loop.Spans {
		f.Facts.Repeated = append(f.Facts.Repeated, rangeOf(r, true))
	}
	f.Evidence = []string{
		fmt.Sprintf("At least %s on %s came back twice or more, most recently %s.", words.Count(loop.Records, "record"), words.Count(loop.Partitions, "partition"), g.ago(loop.Last)),
		fmt.Sprintf("On %s, the delivery of %s has failed %s.", Where(loop.Worst.TopicPartition), offsetsNamed(loop.Worst), words.Times(loop.Worst.Deliveries)),
		g.termsOfDelivery(),
	}
	explainEnding(f, loop.Ending, loop.Cycle)
	if loop.Ending == view.LockExpired {
		g.describeExpiry(f, loop)
	} else {
		f.Steps = mendHandler(loop.Worst)
	}
	if loop.GivenUp > 0 {
		f.Severity = finding.Critical
		f.Evidence = append(f.Evidence, fmt.Sprintf("At least %s been given up on, never acknowledged.", recordsHave(loop.GivenUp)))
	}
	return f
}

func (g *Group) describeExpiry(f *finding.Finding, loop *view.Redelivery) {
	if !g.Deliveries.Lock.Known {
		f.Confidence = finding.Likely
	}
	f.Summary = fmt.Sprintf("%s is given the same records again and again: its handler %soutlasts the lock of %s.", g.name(), Hedge(f), words.Exact(g.Deliveries.Lock.Value))
	pace := "Each time another member took them, so the time per record is not known yet."
	if loop.PerRecord.Known {
		f.Facts.RecordMs = float64(loop.PerRecord.Value.Round(time.Millisecond).Milliseconds())
		pace = "If its members do nothing else, a record takes about " + words.Duration(loop.PerRecord.Value) + "."
	}
	f.Evidence = append(f.Evidence, "They come back "+words.Duration(loop.Cycle)+" apart. "+pace)
	g.fitLock(f, loop.PerRecord, loop.Cycle)
}

func offsetsNamed(r view.DeliveredRange) string {
	return words.Verb(int(min(r.Last-r.First, 1))+1, "offset ", "offsets ") + offsets(r)
}

func recordsHave(n int64) string {
	return words.Count(n, "record") + words.Verb(int(min(n, 2)), " has", " have")
}
