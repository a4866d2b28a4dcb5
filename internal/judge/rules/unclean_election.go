package rules

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
)

// UncleanElection is a leader that was chosen although it lacked records.
var UncleanElection = &Rule{
	Code:        "unclean-election",
	Severity:    finding.Critical,
	Lingers:     15 * time.Minute,
	Consequence: "Records that only the old leader had are lost, although their producers were told that they were written.",
	Steps:       []finding.Step{{Text: "Find the partitions in the active controller's log, by the word `UNCLEAN`. Have their producers send again, and check their groups for `commit-past-end`."}},
	Manual: Manual{
		Section: TheCluster,
		Text:    "The controller's count of unclean elections has risen. Only a Prometheus that scrapes the controllers shows that.",
		Remedy:  "send the lost records again, and set `unclean.leader.election.enable=false`.",
		Clears:  "a quarter of an hour after the last.",
	},
	Cluster: uncleanElection, ScrapedCluster: uncleanElection,
}

func uncleanElection(c *Cluster) Answer {
	rate, origin, known := c.scraped(measure.UncleanElections)
	switch {
	case !known:
		return moot // /sources says what it needs
	case rate <= 0:
		return fineBecause("No unclean election in the last minutes.")
	}
	return found(&finding.Finding{
		Summary:  "A partition has been given a leader that was not in sync.",
		Evidence: []string{fromPrometheus(origin, c.Now)},
	})
}
