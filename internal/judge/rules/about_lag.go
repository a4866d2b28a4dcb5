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

func (g *Group) moreThroughput() []finding.Step {
	partitions := 0
	for i := range g.Lag.Topics {
		if t := &g.Lag.Topics[i]; !t.Left {
			partitions = max(partitions, len(t.Partitions))
		}
	}
	faster := finding.Step{Text: "Make the handler faster, or handle several records at a time."}
	switch members := len(g.Members); {
	case g.Scraped:
		return []finding.Step{faster}
	case members < partitions:
		return []finding.Step{{Text: fmt.Sprintf("Add members: it has %s for %s.", words.Number(members), words.Count(partitions, "partition"))}, faster}
	}
	return []finding.Step{faster, {Text: "More members will not help without more partitions: each has one already."}}
}

// ageUnknown reports whether records wait that have yet to be dated.
func (g *Group) ageUnknown() bool { return !g.Lag.Age.Known && g.Lag.Backlogged() }
