package view

import (
	"slices"
	"sync"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/silence"
	"github.com/foghorn/foghorn/internal/model/team"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Marks are what people have said of findings. The judge knows nothing of them.
type Marks struct {
	Muted    func(code finding.Code, group string) bool // may be nil
	Teams    team.Teams
	Silences []silence.Silence // those in force
}

// Marked returns a copy of the judge's view that lacks the muted findings, and says that it does.
// The others say who owns them, and whether they are silenced.
func (v *View) Marked(m Marks) *View {
	marked := *v
	marked.Teams = m.Teams
	marked.parts = &parts{whole: &marked}
	// The long lists are copied only once something in them changes.
	ownFindings := sync.OnceFunc(func() { marked.Findings = slices.Clone(v.Findings) })
	ownGroups := sync.OnceFunc(func() { marked.Groups = slices.Clone(v.Groups) })
	var f finding.Finding
	for i := range v.Findings {
		was := &v.Findings[i] // one from an earlier run has that run's marks
		f = *was
		m.Teams.Mark(&f)
		f.Silenced = slices.ContainsFunc(m.Silences, func(s silence.Silence) bool { return s.Covers(was) })
		muted := m.mutes(f)
		if !muted && f.Team == was.Team && f.Runbook == was.Runbook && f.Silenced == was.Silenced {
			continue
		}
		ownFindings()
		marked.Findings[i] = f
		if muted {
			marked.muted = append(marked.muted, f)
		}
		if f.Group != "" && v.Group(f.Group) != nil {
			ownGroups()
			marked.Group(f.Group).mark(&f, muted)
		}
	}
	if len(marked.muted) > 0 {
		marked.Findings = slices.DeleteFunc(marked.Findings, m.mutes)
		marked.Checks = append(slices.Clip(v.Checks), mutedCheck(marked.muted))
	}
	return &marked
}

func (m Marks) mutes(f finding.Finding) bool {
	return m.Muted != nil && m.Muted(f.Code, team.GroupOf(&f))
}

// mark changes a group's own copy of a finding, if it has one.
func (g *Group) mark(f *finding.Finding, muted bool) {
	i := slices.IndexFunc(g.Findings, func(own finding.Finding) bool { return own.Key() == f.Key() })
	if i < 0 {
		return
	}
	g.Findings = slices.Clone(g.Findings)
	g.Findings[i] = *f
	if muted {
		g.Findings = slices.Delete(g.Findings, i, i+1)
		g.Muted = append(g.Muted, f.Code)
	}
}

func mutedCheck(muted []finding.Finding) finding.Check {
	var names []string
	for i := range muted {
		name := string(muted[i].Code)
		if group := muted[i].Group; group != "" {
			name += " in " + words.Code(group)
		}
		names = append(names, name)
	}
	return finding.Check{Status: finding.Unchecked, Text: "Muted by the configuration: " + words.List(names, 3) + "."}
}
