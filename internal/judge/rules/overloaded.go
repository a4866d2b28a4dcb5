package rules

import (
	"fmt"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Overloaded says what Foghorn has set aside, because there is more than it can take.
var Overloaded = &Rule{
	Code:     "overloaded",
	Severity: finding.Warning,
	Manual: Manual{
		Section: TheCluster,
		Text: "Foghorn has set something aside, because the cluster is past [the limits of one instance](scale.md#limits): " +
			"too many groups, commits or partitions, or commits that come faster than it can read them. It says what is unknown as a result.",
		Remedy: "filter, or split the cluster between instances. For commits, lift any fetch quota on Foghorn's login.",
	},
	Cluster: overloaded,
}

func overloaded(c *Cluster) Answer {
	var findings []finding.Finding
	s := c.Snapshot
	if n := len(s.ShedGroups); n > 0 {
		findings = append(findings, finding.Finding{
			Subject:     "groups",
			Summary:     fmt.Sprintf("Foghorn leaves out %s, since the cluster has more groups, or larger ones, than one instance watches.", words.Count(n, "group")),
			Evidence:    []string{fmt.Sprintf("It watches %s, with those that have members first. It leaves out %s.", words.Count(len(s.Groups), "group"), words.Names(s.ShedGroups, 3))},
			Consequence: "Their lag and their findings are unknown.",
			Steps:       []finding.Step{{Text: "Exclude the groups that nobody needs, or split them between instances, with `filters` in Foghorn's configuration."}},
		})
	}
	if n := len(s.ShedTopics); n > 0 {
		findings = append(findings, finding.Finding{
			Subject:     "topics",
			Summary:     fmt.Sprintf("Foghorn leaves out %s, since the cluster has more partitions than one instance watches.", words.Count(n, "topic")),
			Evidence:    []string{fmt.Sprintf("It watches %s, and leaves out %s.", words.Count(len(s.Topics), "topic"), words.Names(s.ShedTopics, 3))},
			Consequence: "Their health, and any lag on them, are unknown.",
			Steps:       []finding.Step{{Text: "Exclude the topics that nobody needs, or split them between instances, with `filters` in Foghorn's configuration."}},
		})
	}
	if shed, needed := c.Log.Count(func(p cluster.PartitionCoverage) bool { return p.Shed }); shed > 0 {
		findings = append(findings, finding.Finding{
			Subject:     cluster.OffsetsTopic,
			Summary:     fmt.Sprintf("Foghorn cannot read commits as fast as they are written, in %d of %s of `%s`.", shed, words.Count(needed, "partition"), cluster.OffsetsTopic),
			Evidence:    []string{"It gained little or nothing on their backlog in two minutes, so it has stopped reading them. It will try again."},
			Consequence: "Lag is still right. The groups that are kept there are judged from samples, so their evictions are only likely.",
			Steps:       []finding.Step{{Text: "Lift any fetch quota on Foghorn's login, or run it nearer to the brokers. Or find the group that commits most often, and have it commit less."}},
		})
	}
	return foundAll(findings)
}
