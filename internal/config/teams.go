package config

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/foghorn/foghorn/internal/model/team"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A Team owns the groups and topics whose names match.
type Team struct {
	Name    string        `yaml:"name"`
	Groups  StrictPattern `yaml:"groups"`
	Topics  StrictPattern `yaml:"topics"`
	Runbook URL           `yaml:"runbook"`
}

// Owners returns the teams.
func (c *Config) Owners() (teams team.Teams) {
	for _, t := range c.Teams {
		owner := team.Team{Name: t.Name, Groups: t.Groups.re, Topics: t.Topics.re}
		if t.Runbook.Parsed != nil {
			owner.Runbook = t.Runbook.Parsed.String()
		}
		teams = append(teams, owner)
	}
	return teams
}

func (c *Config) checkTeams(root *yaml.Node) (faults []fault) {
	for i, t := range c.Teams {
		line := lineOf(root, "teams", i)
		switch {
		case t.Name == "" || t.Groups.re == nil && t.Topics.re == nil:
			faults = append(faults, fault{line, "a team needs a `name`, and `groups`, `topics` or both"})
		case slices.ContainsFunc(c.Teams[:i], func(other Team) bool { return other.Name == t.Name }):
			faults = append(faults, fault{line, "an earlier team is also named " + words.Code(t.Name) + ". List all its patterns in one place"})
		case t.Runbook.Parsed != nil && t.Runbook.Parsed.User != nil:
			faults = append(faults, fault{line, "a `runbook` is shown to everyone. Take the login out of its address"})
		}
	}
	return faults
}
