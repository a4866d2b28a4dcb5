package rules

import (
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
)

// PartitionOffline is partitions without a leader.
var PartitionOffline = &Rule{
	Code:        "partition-offline",
	Severity:    finding.Critical,
	Consequence: "They can be neither written nor read, and their lag is unknown.",
	Steps:       []finding.Step{{Text: "Bring back a broker that was in sync. An unclean election would also restore them, at the price of losing records."}},
	Manual: Manual{
		Section: TheCluster,
		Text:    "Partitions have no leader. Totals that lack them say so.",
		Remedy:  "bring back a broker that was in sync.",
	},
	Cluster: func(c *Cluster) Answer { return c.replication().offline.answer("offline") },
	ScrapedCluster: func(c *Cluster) Answer {
		return c.scrapedCount(measure.OfflinePartitions, "partition", "offline", "No partition is offline.")
	},
}
