// Package team says who owns a group, a topic or a finding.
package team

import (
	"regexp"
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// A Team owns the groups and topics whose names match. A nil pattern matches none.
type Team struct {
	Name           string
	Groups, Topics *regexp.Regexp
	Runbook        string // a web address, or empty
}

// Teams are in order, and the first that matches owns.
type Teams []Team

func (all Teams) first(matches func(*Team) bool) Team {
	for i := range all {
		if matches(&all[i]) {
			return all[i]
		}
	}
	return Team{}
}

// Has reports whether there is a team of that name.
func (all Teams) Has(name string) bool {
	return slices.ContainsFunc(all, func(t Team) bool { return t.Name == name })
}

// Names returns theirs.
func (all Teams) Names() (names []string) {
	for _, t := range all {
		names = append(names, t.Name)
	}
	return names
}

// OfGroup returns a group's owner, or the zero Team.
func (all Teams) OfGroup(name string) Team {
	return all.first(func(t *Team) bool { return t.Groups != nil && t.Groups.MatchString(name) })
}

// OfTopic returns a topic's owner, or the zero Team.
func (all Teams) OfTopic(name string) Team {
	return all.first(func(t *Team) bool { return t.Topics != nil && t.Topics.MatchString(name) })
}

// GroupOf returns the group by which a finding is owned, if any. A connector goes by
// the name of its group even while it has none, as a sink that failed at its start.
func GroupOf(f *finding.Finding) string {
	if f.Group == "" && f.Facts.Connector != "" {
		return cluster.ConnectGroup(f.Facts.Connector)
	}
	return f.Group
}

// Mark gives a finding its owner. A group's finding is never that of its topic's owner, who cannot mend it.
func (all Teams) Mark(f *finding.Finding) {
	var owner Team
	if group := GroupOf(f); group != "" {
		owner = all.OfGroup(group)
	} else if f.Topic != "" {
		owner = all.OfTopic(f.Topic)
	}
	f.Team, f.Runbook = owner.Name, owner.Runbook
}
