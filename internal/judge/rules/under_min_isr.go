package rules

import (
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
)

// UnderMinISR is partitions that refuse writes.
var UnderMinISR = &Rule{
	Code:        "under-min-isr",
	Severity:    finding.Critical,
	Consequence: "Producers with `acks=all` are refused.",
	Steps:       []finding.Step{{Text: "Bring the missing replicas back: check their brokers' logs, disks and network."}},
	Manual: Manual{
		Section: TheCluster,
		Text:    "Partitions have fewer replicas in sync than `min.insync.replicas`, and refuse writes with `acks=all`.",
		Remedy:  "bring the missing replicas back.",
	},
	Cluster: func(c *Cluster) Answer { return c.replication().refusing.answer(belowMinISR) },
	ScrapedCluster: func(c *Cluster) Answer {
		return c.scrapedCount(measure.UnderMinISR, "partition", belowMinISR, "No partition is "+belowMinISR+".")
	},
}

const belowMinISR = "below `min.insync.replicas`"
