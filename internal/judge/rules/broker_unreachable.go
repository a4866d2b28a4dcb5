package rules

import (
	"fmt"
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/text/words"
)

// BrokerUnreachable is a broker that is down, or all of them.
var BrokerUnreachable = &Rule{
	Code:        "broker-unreachable",
	Severity:    finding.Critical,
	Consequence: "The other replicas carry its load, with one copy fewer.",
	Manual: Manual{
		Section: TheCluster,
		Text: "A broker has failed two refreshes in a row, has never answered, or holds replicas but is no longer listed. It hides the `under-replicated` that it causes. " +
			"With the subject `all brokers`, nothing can be reached, and other findings stay as they were.",
		Remedy: "start the broker, or mend the network.",
	},
	Cluster:        brokerUnreachable,
	ScrapedCluster: scrapedBrokerUnreachable,
}

func brokerUnreachable(c *Cluster) Answer {
	if c.Outage != nil {
		return allUnreachable(c)
	}
	var answer Answer
	for id, held := range c.replication().down {
		answer.findings = append(answer.findings, c.describeDown(id, held))
	}
	brokers := c.Snapshot.Brokers
	if len(answer.findings) > 0 || slices.ContainsFunc(brokers, func(b cluster.Broker) bool { return b.Problem != "" }) {
		return answer
	}
	return fineBecause("%s %s.", words.Count(len(brokers), "broker"), words.Verb(len(brokers), "answers", "answer"))
}

func allUnreachable(c *Cluster) Answer {
	answer := unknown("")
	// One lost refresh of a cluster that was fine is no outage.
	if c.Problem == "" && c.Snapshot != nil {
		return answer
	}
	answer.findings = []finding.Finding{{
		Subject:     "all brokers",
		Summary:     "No broker can be reached.",
		Evidence:    []string{c.Outage.Problem},
		Consequence: "Nothing can be checked. Any other finding or figure is from before the outage.",
	}}
	return answer
}

func (c *Cluster) describeDown(id int32, held *tally) finding.Finding {
	f := finding.Finding{
		Subject: fmt.Sprint("broker ", id),
		Since:   c.Silent[id],
		Summary: fmt.Sprintf("Broker %d is down: the cluster no longer lists it.", id),
		Steps:   []finding.Step{{Text: "Start it again. If it is gone for good, reassign its partitions."}},
		Facts:   finding.Facts{Partitions: held.partitions},
	}
	if i := slices.IndexFunc(c.Snapshot.Brokers, func(b cluster.Broker) bool { return b.ID == id }); i >= 0 {
		listed := &c.Snapshot.Brokers[i]
		f.Summary = fmt.Sprintf("Broker %d at %s does not answer.", id, words.Code(listed.Address))
		f.Evidence = []string{words.Plain(listed.Problem)}
		f.Consequence = "The groups that it coordinates, and the lag on the partitions that it leads, cannot be checked."
		f.Steps = []finding.Step{{Text: "Check the broker's process and log, and whether this machine can reach that address."}}
	}
	if held.partitions > 0 {
		f.Evidence = append(f.Evidence, "It holds a replica of "+held.String()+".")
	}
	return f
}

func scrapedBrokerUnreachable(c *Cluster) Answer {
	answer := c.scrapedCount(measure.FencedBrokers, "broker", "cut off by the controller", "No broker is cut off.")
	for i := range answer.findings {
		answer.findings[i].Steps = []finding.Step{{Text: "Start it again. If it is gone for good, unregister it."}}
	}
	return answer
}
