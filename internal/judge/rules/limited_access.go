package rules

import (
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// LimitedAccess says what cannot be checked, and which right would allow it.
var LimitedAccess = &Rule{
	Code:     "limited-access",
	Severity: finding.Notice,
	Manual: Manual{
		Section: TheCluster,
		Text:    `Something cannot be checked. It names the right that would allow it. A login that sees nothing at all is "could not check", never "healthy".`,
	},
	Cluster: limitedAccess,
}

func limitedAccess(c *Cluster) Answer {
	var findings []finding.Finding
	for _, d := range c.Snapshot.Denials {
		if !slices.Contains(d.Names, cluster.OffsetsTopic) && !slices.Contains(d.Names, cluster.ShareTopic) {
			findings = append(findings, describeDenial(d))
		}
	}
	// A cluster makes the topic when its first group appears.
	if c.Log.Problem != "" && (c.Log.Denied || len(c.Snapshot.Groups) > 0) {
		findings = append(findings, describeUnreadLog(&c.Log))
	}
	if c.Log.Shares.Denied {
		findings = append(findings, describeUnreadShares())
	}
	return foundAll(findings)
}

func describeDenial(d cluster.Denial) finding.Finding {
	f := finding.Finding{
		Subject: d.Right,
		Summary: "Foghorn cannot check " + words.Plain(d.Hides) + ".",
		Steps:   []finding.Step{{Text: "Grant its login " + words.Plain(d.Right) + "."}},
	}
	if len(d.Names) > 0 {
		f.Evidence = []string{"The broker refused " + words.Names(d.Names, 5) + "."}
	}
	return f
}

func describeUnreadShares() finding.Finding {
	return finding.Finding{
		Subject:     "Read on " + cluster.ShareTopic,
		Summary:     "Foghorn cannot see redeliveries in share groups, or records that Kafka gives up on: this login may not read " + shareTopic + ".",
		Consequence: "A share group's lag counts such records as done, so it can fall while none is acknowledged.",
		Steps:       []finding.Step{{Text: "Grant its login Read on the topic " + shareTopic + ". It holds offsets and counts, and no application's records."}},
	}
}

func describeUnreadLog(log *cluster.Coverage) finding.Finding {
	f := finding.Finding{
		Subject:     "Read on " + cluster.OffsetsTopic,
		Summary:     "Foghorn cannot see past evictions, poll limits or commit times: " + words.Plain(log.Problem) + ".",
		Consequence: "It infers evictions from the members that it samples, so it has to be watching when they happen, and takes each limit to be 5 min unless told.",
	}
	if log.Denied {
		f.Steps = append(f.Steps, finding.Step{Text: "Grant its login Read on the topic `" + cluster.OffsetsTopic + "`."})
	}
	f.Steps = append(f.Steps, finding.Step{Text: "Where that cannot be had, state each group's `max_poll_interval_ms` in Foghorn's configuration, and use `serve` or `check --watch`."})
	return f
}
