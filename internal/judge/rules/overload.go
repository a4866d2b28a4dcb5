package rules

import (
	"fmt"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// overloaded says what Foghorn has set aside, because there is more than it can take.
func (c *Cluster) overloaded() (findings []finding.Finding) {
	add := func(subject, summary, evidence, consequence, step string) {
		findings = append(findings, finding.Finding{
			Code: finding.Overloaded, Severity: finding.Warning, Confidence: finding.Certain, Subject: subject,
			Summary: summary, Evidence: []string{evidence}, Consequence: consequence, Steps: []finding.Step{{Text: step}},
		})
	}
	s := c.Snapshot
	if n := len(s.ShedGroups); n > 0 {
		add("groups", fmt.Sprintf("Foghorn leaves out %s, since the cluster has more groups, or larger ones, than one instance watches.", words.Count(n, "group")),
			fmt.Sprintf("It watches %s, with those that have members first. It leaves out %s.", words.Count(len(s.Groups), "group"), words.Names(s.ShedGroups, 3)),
			"Their lag and their findings are unknown.",
			"Exclude the groups that nobody needs, or split them between instances, with `filters` in Foghorn's configuration.")
	}
	if n := len(s.ShedTopics); n > 0 {
		add("topics", fmt.Sprintf("Foghorn leaves out %s, since the cluster has more partitions than one instance watches.", words.Count(n, "topic")),
			fmt.Sprintf("It watches %s, and leaves out %s.", words.Count(len(s.Topics), "topic"), words.Names(s.ShedTopics, 3)),
			"Their health, and any lag on them, are unknown.",
			"Exclude the topics that nobody needs, or split them between instances, with `filters` in Foghorn's configuration.")
	}
	if shed, needed := c.Log.Count(func(p cluster.PartitionCoverage) bool { return p.Shed }); shed > 0 {
		add(cluster.OffsetsTopic, fmt.Sprintf("Foghorn cannot read commits as fast as they are written, in %d of %s of `%s`.", shed, words.Count(needed, "partition"), cluster.OffsetsTopic),
			"It gained little or nothing on their backlog in two minutes, so it has stopped reading them. It will try again.",
			"Lag is still right. The groups that are kept there are judged from samples, so their evictions are only likely.",
			"Lift any fetch quota on Foghorn's login, or run it nearer to the brokers. Or find the group that commits most often, and have it commit less.")
	}
	return findings
}
