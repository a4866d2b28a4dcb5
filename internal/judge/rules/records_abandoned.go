package rules

import (
	"fmt"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// RecordsAbandoned is records of a share group that ran out of deliveries.
var RecordsAbandoned = &Rule{
	Code:     "records-abandoned",
	Severity: finding.Warning,
	Symptom:  GivingUp,
	Claim:    settled,
	Manual: Manual{
		Section: ShareGroups,
		Text: "Records of a [share group](share-groups.md) reached the delivery limit, and were given up on, never acknowledged. A record that is rejected sooner does not count. " +
			"It is critical if they are a hundred or more, and outnumber those acknowledged. It is a notice if they all went to a dead-letter topic, or if a `redelivery-loop` has told of them. " +
			"`explain` gives this notice for records that a framework's error handler gave up on.",
		Evidence: "how many, and the latest offsets",
		Remedy:   "mend the handler, and write those records again if their work was not done",
		Clears:   "15 minutes after the last",
	},
	Group: recordsAbandoned,
}

// manyGivenUp is more than a few bad records would explain. It is tuning.
const manyGivenUp = 100

func recordsAbandoned(g *Group) Answer {
	if g.Type != cluster.Share {
		return moot
	}
	gone := &g.Deliveries.GivenUp
	if gone.Records == 0 {
		return g.unlessUnseen()
	}
	latest := gone.Ranges[len(gone.Ranges)-1]
	var ranges []string
	for _, r := range gone.Ranges {
		ranges = append(ranges, offsets(r))
	}
	f := &finding.Finding{
		Since:       gone.Since,
		Severity:    severityOfGivingUp(gone),
		Summary:     fmt.Sprintf("%s: at least %s been given up on, never acknowledged.", g.name(), recordsHave(gone.Records)),
		Consequence: "Kafka will not deliver them again, and its lag counts them as done. The handler may have done their work several times, or never.",
		Evidence: []string{
			fmt.Sprintf("The last was %s, after its delivery had failed %s.", g.ago(gone.Last), words.Times(latest.Deliveries)),
			fmt.Sprintf("The latest offsets on %s: %s.", Where(latest.TopicPartition), words.List(ranges, len(ranges))),
			g.termsOfDelivery(),
		},
		Facts: finding.Facts{Records: gone.Records},
	}
	if !g.Deliveries.Limit.Known && gone.Ending != view.LockExpired {
		f.Confidence = finding.Assumed // under a higher limit, they were rejected
	}
	for _, r := range gone.Ranges {
		f.Facts.GivenUp = append(f.Facts.GivenUp, rangeOf(r, false))
	}
	g.pointAtRange(f, latest)
	explainEnding(f, gone.Ending, gone.Cycle)
	switch {
	case gone.InLoop:
		f.Evidence = append(f.Evidence, "The redelivery loop in which that happened has ended.")
	case gone.Ending == view.LockExpired:
		g.fitLock(f, cluster.Some(gone.Cycle), gone.Cycle) // a last delivery is of one record
	default:
		f.Steps = mendHandler(latest)
	}
	g.addRecovery(f, gone)
	return found(f)
}

func severityOfGivingUp(gone *view.GivenUp) finding.Severity {
	switch {
	case gone.InLoop:
		return finding.Notice
	case gone.Records >= manyGivenUp && gone.Records > gone.Acknowledged:
		return finding.Critical
	case gone.DeadLettered == gone.Records:
		return finding.Notice
	}
	return finding.Warning
}

func (g *Group) addRecovery(f *finding.Finding, gone *view.GivenUp) {
	f.Steps = append(f.Steps, finding.Step{Text: "Check whether those records took effect. If not, read them from the topic before retention deletes them, and write them again."})
	if gone.DeadLettered > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("The group's dead-letter topic names %s of them.", words.Number(gone.DeadLettered)))
		return
	}
	f.Steps = append(f.Steps, finding.Step{Text: "To keep a list of such records, give the group a dead-letter topic with `errors.deadletterqueue.topic.name`, from Kafka 4.4."})
}
