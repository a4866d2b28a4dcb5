package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Checks gathers the answers that were no finding, so that calm is evidence too.
// The zero value has none.
type Checks struct {
	cluster []finding.Check
	lines   []line // about groups

	// Scratch for one group.
	claims, refuted, doubts []string
}

// A line is a sentence with %s for its groups.
type line struct {
	finding.Check
	groups []string
}

func (c *Checks) add(status finding.Status, format string, args ...any) {
	c.cluster = append(c.cluster, finding.Check{Status: status, Text: fmt.Sprintf(format, args...)})
}

func (c *Checks) addNote(a Answer) {
	switch {
	case a.note == "":
	case a.status == isUnknown:
		c.add(finding.Unchecked, "%s", a.note)
	default:
		c.add(finding.Fine, "%s", a.note)
	}
}

func (c *Checks) beginGroup() {
	c.claims, c.refuted, c.doubts = c.claims[:0], c.refuted[:0], c.doubts[:0]
}

func (c *Checks) addAnswer(r *Rule, a Answer) {
	switch {
	case a.status == isUnknown:
		c.refuted, c.doubts = append(c.refuted, r.Claim), append(c.doubts, a.note)
	case len(a.findings) > 0:
		c.refuted = append(c.refuted, r.Claim)
	case a.status == isFine:
		c.claims = append(c.claims, cmp.Or(a.note, r.Claim))
	}
}

func (c *Checks) endGroup(g *Group, findings []finding.Finding) {
	// A finding says more of its group than any list would.
	troubled := func(f finding.Finding) bool {
		return f.Severity != finding.Notice || f.Code == LatentOverrun.Code || f.Code == Abandoned.Code
	}
	switch {
	case slices.ContainsFunc(findings, troubled):
		return
	case g.Filtered || g.TopicsFiltered && len(g.Lag.Topics) == 0 && len(c.claims) > 0:
		c.list(finding.Unchecked, "%s, on the topics that the filter leaves out. A filter must match the whole name.", g.Name)
		return
	}
	for _, claim := range c.claims {
		if !slices.Contains(c.refuted, claim) {
			c.list(finding.Fine, claim, g.Name)
		}
	}
	for _, doubt := range c.doubts {
		c.list(finding.Unchecked, doubt, g.Name)
	}
}

func (c *Checks) list(status finding.Status, text, group string) {
	if text == "" {
		return
	}
	i := slices.IndexFunc(c.lines, func(l line) bool { return l.Text == text })
	if i < 0 {
		c.lines = append(c.lines, line{finding.Check{Status: status, Text: text}, []string{group}})
	} else if l := &c.lines[i]; l.groups[len(l.groups)-1] != group {
		l.groups = append(l.groups, group)
	}
}

// Lines returns the checks, and what the sources left out of a view. What is fine comes first.
func (c *Checks) Lines(v *view.View, unmatched []string) []finding.Check {
	for _, l := range c.lines {
		c.cluster = append(c.cluster, finding.GroupCheck(l.Status, l.Text, l.groups))
	}
	if len(unmatched) > 0 {
		c.add(finding.Unchecked, "The settings for %s in Foghorn's configuration, since no such group is seen. Names are case-sensitive.", words.Names(unmatched, 3))
	}
	c.addSources(v)
	slices.SortStableFunc(c.cluster, func(a, b finding.Check) int { return cmp.Compare(a.Status, b.Status) })
	return c.cluster
}
