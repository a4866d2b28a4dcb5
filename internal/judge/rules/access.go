package rules

import (
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// limitedAccess says what cannot be checked, and which right would allow it.
func (c *Cluster) limitedAccess() (findings []finding.Finding) {
	for _, d := range c.Snapshot.Denials {
		if slices.Contains(d.Names, cluster.OffsetsTopic) {
			continue // told below
		}
		f := finding.Finding{
			Code: finding.LimitedAccess, Severity: finding.Notice, Confidence: finding.Certain, Subject: d.Right,
			Summary: "Foghorn cannot check " + d.Hides + ".",
			Steps:   []finding.Step{{Text: "Grant its login " + d.Right + "."}},
		}
		if len(d.Names) > 0 {
			f.Evidence = []string{"The broker refused " + words.Names(d.Names, 5) + "."}
		}
		findings = append(findings, f)
	}

	// A cluster makes the topic when its first group appears.
	if c.Log.Problem == "" || !c.Log.Denied && len(c.Snapshot.Groups) == 0 {
		return findings
	}
	f := finding.Finding{
		Code: finding.LimitedAccess, Severity: finding.Notice, Confidence: finding.Certain, Subject: "Read on " + cluster.OffsetsTopic,
		Summary:     "Foghorn cannot see past evictions, poll limits or commit times: " + c.Log.Problem + ".",
		Consequence: "It infers evictions from the members that it samples, so it has to be watching when they happen, and takes each limit to be 5 min unless told.",
	}
	if c.Log.Denied {
		f.Steps = append(f.Steps, finding.Step{Text: "Grant its login Read on the topic `" + cluster.OffsetsTopic + "`."})
	}
	f.Steps = append(f.Steps, finding.Step{Text: "Where that cannot be had, state each group's `max_poll_interval_ms` in Foghorn's configuration, and use `serve` or `check --watch`."})
	return append(findings, f)
}
