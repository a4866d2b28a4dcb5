package view

import (
	"slices"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/silence"
	"github.com/foghorn/foghorn/internal/model/team"
)

// Marked returns a copy of the view whose findings say who owns them, and whether they are silenced.
func (v *View) Marked(teams team.Teams, silences []silence.Silence) *View {
	stale := func(f finding.Finding) bool { return f.Team != "" || f.Silenced } // as stored by an earlier run
	if len(teams)+len(silences) == 0 && !slices.ContainsFunc(v.Findings, stale) {
		return v
	}
	mark := func(findings []finding.Finding) []finding.Finding {
		findings = slices.Clone(findings)
		for i := range findings {
			f := &findings[i]
			teams.Mark(f)
			f.Silenced = slices.ContainsFunc(silences, func(s silence.Silence) bool { return s.Covers(f) })
		}
		return findings
	}
	marked := *v
	marked.Teams, marked.Findings = teams, mark(v.Findings)
	if slices.ContainsFunc(v.Findings, func(f finding.Finding) bool { return f.Group != "" }) {
		marked.Groups = slices.Clone(v.Groups)
		for i := range marked.Groups {
			marked.Groups[i].Findings = mark(v.Groups[i].Findings)
		}
	}
	return &marked
}

// Concerns reports whether a finding is a team's own, or is about the cluster that all teams share. The empty name is every team's.
func Concerns(team string, f *finding.Finding) bool {
	return team == "" || f.Team == team || f.Group == "" && f.Topic == ""
}

// OfTeam returns the part of the view that concerns a team: its groups, its topics and those that its groups read. The empty name keeps all.
func (v *View) OfTeam(name string) *View {
	if name == "" {
		return v
	}
	part, read := *v, make(map[string]bool)
	part.Groups, part.Topics, part.Findings, part.Changes = nil, nil, nil, nil
	for i := range v.Groups {
		if g := &v.Groups[i]; v.Teams.OfGroup(g.Name).Name == name {
			part.Groups = append(part.Groups, *g)
			for topic := range g.Reads() {
				read[topic] = true
			}
			for i := range g.Findings { // a group that has never committed shows no topic between its members
				read[g.Findings[i].Facts.Topic] = true
			}
		}
	}
	for _, t := range v.Topics {
		if read[t.Name] || v.Teams.OfTopic(t.Name).Name == name {
			part.Topics = append(part.Topics, t)
		}
	}
	for i := range v.Findings {
		if f := &v.Findings[i]; Concerns(name, f) || f.Group == "" && read[f.Topic] {
			part.Findings = append(part.Findings, *f)
		}
	}
	for _, c := range v.Changes {
		if c.Kind == BrokerRestart || part.Group(c.Group) != nil || part.Topic(c.Topic) != nil {
			part.Changes = append(part.Changes, c)
		}
	}
	if v.Metrics != nil { // its totals are the whole cluster's
		metrics := *v.Metrics
		metrics.Totals, part.Metrics = nil, &metrics
	}
	return &part
}
