package rules

import (
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// settled is the claim of the rules about share groups.
const settled = "No record keeps coming back, or has been given up on, in %s."

const shareTopic = "`" + cluster.ShareTopic + "`"

// unlessUnseen is the answer of a rule about deliveries that has found nothing.
func (g *Group) unlessUnseen() Answer {
	const subject = "Redeliveries and records given up on in %s, since "
	switch log := g.Deliveries.Log; {
	case log.Denied:
		return unknown(subject + "this login may not read " + shareTopic + ". Grant it Read on that topic.")
	case log.Partitions == 0:
		return unknown(subject + shareTopic + " has not been seen.")
	case !log.Followed():
		return unknown(subject + shareTopic + " has not been read to its end.")
	}
	return fine
}

// termsOfDelivery says what the lock and the limit are, and which of them are assumed.
func (g *Group) termsOfDelivery() string {
	d := g.Deliveries
	lock, limit := words.Exact(d.Lock.Value), words.Number(d.Limit.Value)
	switch {
	case !d.Lock.Known:
		return fmt.Sprintf("Its settings could not be read, so Foghorn assumes a lock of %s and a limit of %s deliveries.", lock, limit)
	case !d.Limit.Known:
		return fmt.Sprintf("Its lock lasts %s. The broker does not show its delivery limit, so Foghorn assumes %s.", lock, limit)
	}
	return fmt.Sprintf("Its lock lasts %s, and a record gets %s deliveries.", lock, limit)
}

// offsets names a range in a sentence, without its partition.
func offsets(r view.DeliveredRange) string {
	if r.First == r.Last {
		return words.Number(r.First)
	}
	return words.Number(r.First) + " to " + words.Number(r.Last)
}

func (g *Group) pointAtRange(f *finding.Finding, r view.DeliveredRange) {
	f.Facts.Topic, f.Facts.Partition, f.Facts.Offset = r.Topic, &r.Partition, &r.First
}

// explainEnding gives a finding the causes that fit how deliveries failed.
func explainEnding(f *finding.Finding, ending view.Ending, cycle time.Duration) {
	expired := finding.Explanation{
		Cause: finding.LockTimeout,
		Text:  "The handler outlasts the lock, so the broker takes the records back and refuses the late acknowledgement.",
		Test:  "The members' acknowledgements fail with `InvalidRecordStateException`.",
	}
	released := finding.Explanation{
		Cause: finding.StuckRecord,
		Text:  "The handler fails on the record each time, and releases it.",
		Test:  "The members' logs have the same error for each delivery of that offset.",
	}
	died := finding.Explanation{
		Cause: finding.Crash,
		Text:  "The member dies or closes while it holds the record, which gives it back.",
		Test:  "Its process restarts at each delivery.",
	}
	apart := words.Duration(cycle)
	switch ending {
	case view.LockExpired:
		expired.Text += " Deliveries fail " + apart + " apart, which is time for a lock to run out."
		f.Explain(expired)
	case view.Released:
		released.Text += " Deliveries fail " + apart + " apart."
		f.Explain(released)
		if cycle >= fastestRestart {
			f.Explain(died)
		}
	case view.MemberDied:
		died.Text += " Its members changed at about the last failure."
		f.Explain(died, released)
	default:
		f.Explain(released, expired, died)
	}
}

// fastestRestart is less than any process takes to start, join and fetch.
const fastestRestart = time.Second

func mendHandler(r view.DeliveredRange) []finding.Step {
	return []finding.Step{
		{Text: fmt.Sprintf("Look in the members' logs for what fails at offset %s of %s, and mend the handler or what it calls.", words.Number(r.First), Where(r.TopicPartition))},
		{Text: "If a record can never succeed, keep a copy of it and acknowledge it with `REJECT`, not `RELEASE`. That needs `share.acknowledgement.mode=explicit`."},
	}
}

// tool returns the script that manages groups of this type.
func (g *Group) tool() string {
	if g.Type == cluster.Share {
		return "kafka-share-groups.sh"
	}
	return "kafka-consumer-groups.sh"
}

// configureGroup returns the command that changes one of the group's settings on the broker.
func (g *Group) configureGroup(setting string) string {
	broker := words.Shell(g.bootstrap())
	return fmt.Sprintf("kafka-configs.sh --bootstrap-server %s --alter --entity-type groups --entity-name %s --add-config %s", broker, words.Shell(g.Name), setting)
}
