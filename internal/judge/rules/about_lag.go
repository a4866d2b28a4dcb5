package rules

import (
	"fmt"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// neverCatchesUp is a consequence.
const neverCatchesUp = "At this rate it will never catch up."

func (g *Group) rates() []string {
	if l := &g.Lag; l.In.Known && l.Out.Known {
		return []string{fmt.Sprintf("It is sent %s, and finishes %s.", words.Rate(l.In.Value), words.Rate(l.Out.Value))}
	}
	return nil
}

// ageUnknown reports whether records wait that have yet to be dated.
func (g *Group) ageUnknown() bool { return !g.Lag.Age.Known && g.Lag.Backlogged() }

// untilHabitShows makes a notice of a finding that the group's habit may explain. It pages nobody, and hides nothing.
func (g *Group) untilHabitShows(f *finding.Finding, doubt string) Answer {
	f.Severity, f.Confidence = finding.Notice, finding.Assumed
	f.Evidence = append(f.Evidence, doubt)
	f.Steps = append(f.Steps, g.state("To settle it, state the longest that it goes between commits when all is well, in `foghorn.yaml`:", "commits_every", "10m"))
	answer := found(f)
	answer.aside = true
	return answer
}
