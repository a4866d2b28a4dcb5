package rules

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/text/words"
)

// UnderReplicated is partitions that lack a replica on a broker that is up.
var UnderReplicated = &Rule{
	Code:        "under-replicated",
	Severity:    finding.Warning,
	For:         time.Minute, // a replica catches up sooner after a restart
	Consequence: "One more failure could stop writes or lose records.",
	Steps:       []finding.Step{{Text: "Unless a reassignment is under way, check the logs, disks and network of the brokers that are behind."}},
	Manual: Manual{
		Section: TheCluster,
		Text:    "Partitions have lacked a replica for a minute, or from the moment that Foghorn first looked.",
		Remedy:  "check the brokers that are behind, unless a reassignment is under way.",
	},
	Cluster:        underReplicated,
	ScrapedCluster: scrapedUnderReplicated,
}

const shortOfAReplica = "short of a replica"

func underReplicated(c *Cluster) Answer {
	r := c.replication()
	if r.lacking > 0 || r.partitions == 0 {
		return r.short.answer(shortOfAReplica)
	}
	return fineBecause("%s in %s %s a leader, and every replica is in sync.",
		words.Count(r.partitions, "partition"), words.Count(len(c.Snapshot.Topics), "topic"), words.Verb(r.partitions, "has", "have"))
}

func scrapedUnderReplicated(c *Cluster) Answer {
	answer := c.scrapedCount(measure.UnderReplicated, "partition", shortOfAReplica, "Every replica is in sync.")
	if fenced, _ := c.Metrics.Totals[measure.FencedBrokers].Total(); fenced >= 1 {
		answer.findings = nil // the broker is the cause
	}
	return answer
}
