package view

import (
	"slices"
	"sync"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/team"
)

// parts keeps each team's part of a view, since making one runs the teams' patterns over every name.
type parts struct {
	whole  *View    // a copy of that view may have been changed, and must not use these
	byTeam sync.Map // of func() *View
}

// OfTeam returns the part of the view that concerns a team: its groups, its topics and those that its groups read. The empty name keeps all.
func (v *View) OfTeam(name string) *View {
	switch {
	case name == "":
		return v
	case v.parts == nil || v.parts.whole != v || !v.Teams.Has(name):
		return v.narrow(name)
	}
	part, _ := v.parts.byTeam.LoadOrStore(name, sync.OnceValue(func() *View { return v.narrow(name) }))
	return part.(func() *View)()
}

// Concerns reports whether a finding, open or past, belongs in this part of a view: it is
// the team's own, or about one of the part's topics, or about the cluster that all teams share.
func (v *View) Concerns(f *finding.Finding) bool {
	return v.team == "" || f.Team == v.team || team.GroupOf(f) == "" && (f.Topic == "" || v.Topic(f.Topic) != nil)
}

func (v *View) narrow(name string) *View {
	part := *v
	part.team = name
	part.Groups, part.Topics = v.ownedBy(name)
	part.Findings = part.concerning(v.Findings)
	part.muted = part.concerning(v.muted)
	part.Checks = part.checksOf(v)
	part.Changes = slices.DeleteFunc(slices.Clone(v.Changes), func(c Change) bool {
		return c.Kind != BrokerRestart && part.Group(c.Group) == nil && part.Topic(c.Topic) == nil
	})
	if v.Metrics != nil { // its totals are the whole cluster's
		metrics := *v.Metrics
		metrics.Totals = nil
		part.Metrics = &metrics
	}
	return &part
}

// ownedBy returns a team's groups, and the topics that it owns or that they read.
func (v *View) ownedBy(name string) (groups []Group, topics []Topic) {
	read := make(map[string]bool)
	for i := range v.Groups {
		g := &v.Groups[i]
		if v.Teams.OfGroup(g.Name).Name != name {
			continue
		}
		groups = append(groups, *g)
		for topic := range g.Reads() {
			read[topic] = true
		}
		for i := range g.Findings { // a group that has never committed shows no topic between its members
			read[g.Findings[i].Facts.Topic] = true
		}
	}
	for _, t := range v.Topics {
		if read[t.Name] || v.Teams.OfTopic(t.Name).Name == name {
			topics = append(topics, t)
		}
	}
	return groups, topics
}

func (v *View) concerning(all []finding.Finding) (findings []finding.Finding) {
	for i := range all {
		if v.Concerns(&all[i]) {
			findings = append(findings, all[i])
		}
	}
	return findings
}

// checksOf returns the whole view's checks, as far as they are about this part or about the cluster.
func (v *View) checksOf(whole *View) (checks []finding.Check) {
	allMuted := mutedCheck(whole.muted)
	for _, c := range whole.Checks {
		kept := true
		switch {
		case c == allMuted:
			c, kept = mutedCheck(v.muted), len(v.muted) > 0
		case c.Of != nil:
			ours := slices.DeleteFunc(slices.Clone(c.Of.Groups), func(group string) bool { return v.Group(group) == nil })
			c, kept = finding.GroupCheck(c.Status, c.Of.Format, ours), len(ours) > 0
		}
		if kept {
			checks = append(checks, c)
		}
	}
	return checks
}
