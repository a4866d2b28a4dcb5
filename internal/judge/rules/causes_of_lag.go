package rules

import (
	"fmt"
	"math"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// plainRise is a multiple of a rate or a time that no noise explains. It is tuned.
const plainRise = 1.5

var fasterHandler = finding.Step{Text: "Make the handler faster, or handle several records at a time."}

// explainLag adds why a group is behind, and how many members it needs. What
// keeps it behind comes before what changed, since that is what a remedy must mend.
func (g *Group) explainLag(f *finding.Finding) {
	c := &g.Capacity
	if c.PerMember > 0 || c.Slow != nil {
		f.Facts.MembersNeeded, f.Facts.MembersToCatchUp = c.KeepUp.Value, c.CatchUp.Value
	}
	g.explainHotPartition(f)
	g.explainSlowMember(f)
	switch {
	case c.PerMember == 0:
	case c.Short && c.KeepUp.Value > c.Working:
		f.Explain(finding.Explanation{Cause: finding.TooFewMembers, Text: fmt.Sprintf("One member finishes %s, and it has %s.", words.Rate(c.PerMember), words.Number(c.Working))})
	case c.Short && !c.Shared && len(f.Causes) == 0 && c.Working >= c.Partitions:
		g.explainTooFewPartitions(f)
	}
	g.explainSurge(f)
	f.Explain(g.changesBeforeLag()...)
	if step, known := g.membersStep(); known {
		f.Steps = append(f.Steps, step)
	}
	f.Steps = append(f.Steps, fasterHandler)
}

func (g *Group) explainHotPartition(f *finding.Finding) {
	hot := g.Capacity.Hot
	if hot == nil {
		return
	}
	f.Facts.Topic, f.Facts.Partition = hot.Topic, new(hot.Partition)
	if p := g.Lag.Partition(hot.TopicPartition); p != nil && p.Owner >= 0 {
		blame(f, g.Members[p.Owner])
	}
	f.Explain(finding.Explanation{
		Cause: finding.HotPartition,
		Text:  fmt.Sprintf("%s takes %s, and the others %s each.", Where(hot.TopicPartition), words.Rate(hot.In), words.Rate(hot.Others)),
	})
	f.Steps = append(f.Steps, finding.Step{Text: "Find the key that sends so much to " + Where(hot.TopicPartition) + ", and have its producer spread that over more partitions."})
}

func (g *Group) explainSlowMember(f *finding.Finding) {
	slow := g.Capacity.Slow
	if slow == nil {
		return
	}
	if f.Facts.Partition == nil {
		f.Facts.Topic, f.Facts.Partition = slow.Partition.Topic, new(slow.Partition.Partition)
	}
	member := blame(f, slow.Member)
	f.Explain(finding.Explanation{
		Cause: finding.SlowMember,
		Text:  fmt.Sprintf("%s finishes %s on %s, and a peer finishes %s.", member, words.Rate(slow.Rate), Where(slow.Partition), words.Rate(slow.PeerRate)),
		Test:  "Restart it. If the lag follows the partition to another member, its records are the slow ones.",
	})
	f.Steps = append(f.Steps, finding.Step{Text: "Look at the CPU, memory and network of " + member + ", or replace it."})
}

func (g *Group) explainTooFewPartitions(f *finding.Finding) {
	c := &g.Capacity
	f.Explain(finding.Explanation{
		Cause: finding.TooFewPartitions,
		Text:  fmt.Sprintf("Each of its %s has a member to itself, and one member finishes %s.", words.Count(c.Partitions, "partition"), words.Rate(c.PerMember)),
	})
	needed := max(int(math.Ceil(g.Lag.In.Value/c.PerMember/view.Busiest)), c.Partitions+1)
	f.Steps = append(f.Steps, finding.Step{Text: fmt.Sprintf("Give its topic %s, and the group as many members. Keys then move to other partitions.", words.Count(needed, "partition"))})
}

// explainSurge names the topic that surges. Failing that, it compares with what the group was sent while it kept up.
func (g *Group) explainSurge(f *finding.Finding) {
	calm, in := &g.Capacity.Calm, g.Lag.In.Value
	var text string
	switch t := g.surgingTopic(); {
	case t != nil:
		text = describeSurge(t)
	case calm.At.IsZero():
		return
	case in > plainRise*calm.In:
		text = fmt.Sprintf("It is sent %s. Before it fell behind, that was %s.", words.Rate(in), words.Rate(calm.In))
	case float64(g.Lag.Records.Value)/g.since(calm.At).Seconds() > plainRise*calm.In: // a burst is over by now, and shows only in the backlog that it left
		text = fmt.Sprintf("More records wait than its usual %s has brought since it kept up, so they came in a burst.", words.Rate(calm.In))
	default:
		return
	}
	f.Explain(finding.Explanation{Cause: finding.Surge, Text: text})
}

// surgingTopic returns one whose surge is a plain rise in all that the group is sent, or nil.
func (g *Group) surgingTopic() *view.Topic {
	for name := range g.Reads() {
		t := g.Whole.Topic(name)
		if t == nil || t.Traffic.Surge.Since.IsZero() {
			continue
		}
		if without := g.Lag.In.Value - (t.In.Value - t.Traffic.Surge.Usual); g.Lag.In.Value > plainRise*without {
			return t
		}
	}
	return nil
}

// changesBeforeLag returns how the group's members are no longer as they were while it kept up.
func (g *Group) changesBeforeLag() (changes []finding.Explanation) {
	c, calm := &g.Capacity, &g.Capacity.Calm
	if calm.At.IsZero() {
		return nil
	}
	add := func(cause finding.Cause, format string, args ...any) {
		changes = append(changes, finding.Explanation{Cause: cause, Text: fmt.Sprintf(format, args...)})
	}
	if record := 1 / c.PerMember; c.PerMember > 0 && calm.Record > 0 && record > plainRise*calm.Record.Seconds() {
		add(finding.SlowerHandler, "A record takes %s. Before it fell behind, one took at most %s.", words.Duration(series.Seconds(record)), words.Duration(calm.Record))
	}
	if c.Working < calm.Working {
		add(finding.FewerMembers, "It has %s at work. Before it fell behind, it had %s.", words.Count(c.Working, "member"), words.Number(calm.Working))
	}
	return changes
}

// membersStep says how many members it needs, or that more cannot help.
func (g *Group) membersStep() (step finding.Step, known bool) {
	c, within := &g.Capacity, words.Duration(view.CatchUpWithin)
	catchUp := fmt.Sprintf("%s to catch up in %s", words.Number(c.CatchUp.Value), within)
	if !c.InTime {
		catchUp = words.Number(c.CatchUp.Value) + " to catch up as fast as its partitions allow"
	}
	switch {
	case c.PerMember == 0 && c.Slow == nil:
		return step, false
	case c.KeepUp.Value > c.Working:
		step.Text = fmt.Sprintf("Add members: it has %s at work, and needs %s to keep up and %s.", words.Number(c.Working), words.Number(c.KeepUp.Value), catchUp)
	case c.CatchUp.Value > c.Working:
		step.Text = fmt.Sprintf("Its %s can keep up. It needs %s.", words.Count(c.Working, "member"), catchUp)
	case c.Slow != nil && c.Slow.Partitions > 1:
		step.Text = "Mend that member first. More members would help only by taking some of its " + words.Count(c.Slow.Partitions, "partition") + "."
	case !c.Short && c.InTime:
		step.Text = fmt.Sprintf("It needs no more members: its %s will catch up within %s.", words.Number(c.Working), within)
	default:
		step.Text = "More members cannot help, since only one can read each partition."
	}
	return step, true
}
