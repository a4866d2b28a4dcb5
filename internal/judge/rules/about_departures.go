package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A chain is the members that left one partition stuck, one after another.
type chain struct {
	partition  cluster.TopicPartition
	backlog    int64
	onlyOld    bool // no record there is known to be the group's to read
	departures []*view.Departure
}

func (c *chain) last() *view.Departure { return series.Last(c.departures) }

func evictionsAmong(departures []*view.Departure) []*view.Departure {
	return slices.DeleteFunc(slices.Clone(departures), func(d *view.Departure) bool { return !d.Evicted })
}

// mostlyEvictions tells a loop from restarts that fit the limit by chance, and
// still knows it after someone has restarted it once or twice.
func (c *chain) mostlyEvictions() bool {
	const latest, least = 4, 2
	return len(evictionsAmong(series.Tail(c.departures, latest))) >= least
}

// chains returns those of two departures or more, the largest backlog first.
func (g *Group) chains() (chains []*chain) {
	if len(g.Evictions.Departures) < 2 {
		return nil
	}
	byPartition := make(map[cluster.TopicPartition]*chain)
	for i := range g.Evictions.Departures {
		d := &g.Evictions.Departures[i]
		if d.CommitLanded { // that member was working its way towards its other partitions
			continue
		}
		for _, stuck := range d.Stuck {
			c := byPartition[stuck.TopicPartition]
			if c == nil {
				c = &chain{partition: stuck.TopicPartition}
				byPartition[c.partition], chains = c, append(chains, c)
			}
			c.departures, c.onlyOld = append(c.departures, d), stuck.OnlyOld
		}
	}
	chains = slices.DeleteFunc(chains, func(c *chain) bool {
		if p := g.Lag.Partition(c.partition); p != nil {
			c.backlog = p.Records
		}
		// One unread offset beside partitions that move is a transaction's marker.
		return len(c.departures) < 2 || c.backlog == 1 && (c.last().Progressed || c.last().LateCommit)
	})
	slices.SortStableFunc(chains, func(a, b *chain) int { return cmp.Compare(b.backlog, a.backlog) })
	return chains
}

// episode returns the latest episode's evictions, oldest first.
func (g *Group) episode() (evictions []*view.Departure) {
	for i := range g.Evictions.Departures {
		if d := &g.Evictions.Departures[i]; d.Evicted && !d.At.Before(g.Evictions.Episode.First) {
			evictions = append(evictions, d)
		}
	}
	return evictions
}

// noDeparture is the answer of a rule that finds nothing among the departures.
func (g *Group) noDeparture() Answer {
	switch {
	case g.Evictions.Undated:
		return unknown("Why members left %s. The brokers have yet to say when the records that they held were written.")
	// The departures behind an open finding may have been compacted away while Foghorn was stopped.
	case g.open != nil && g.stuckWithoutDepartures() && g.Watched < 2*HungAfter(g.Pace.Limit.Value):
		return unknown("")
	case g.Source == view.Sampling && g.Watched < 2*g.Pace.Limit.Value:
		return unknown("Evictions in %s. Without `" + cluster.OffsetsTopic + "` they show only while Foghorn watches.")
	}
	return fine
}

// stuckWithoutDepartures reports whether the open finding's commit has not moved,
// though the departures that it began with are not known.
func (g *Group) stuckWithoutDepartures() bool {
	departures := g.Evictions.Departures
	_, p := g.unmoved(&g.open.Facts)
	return p != nil && (len(departures) == 0 || departures[0].At.After(g.open.Since))
}

// HungAfter is how long an evicted member may stay away before it counts as hung.
func HungAfter(limit time.Duration) time.Duration { return max(3*limit, time.Minute) }

func confidenceOf(evictions ...*view.Departure) finding.Confidence {
	if slices.ContainsFunc(evictions, func(d *view.Departure) bool { return d.Certain }) {
		return finding.Certain
	}
	return finding.Likely
}

// membersOf returns who left, the latest first.
func membersOf(departures []*view.Departure) (members []cluster.Member) {
	for _, d := range slices.Backward(departures) {
		members = append(members, d.Member)
	}
	return members
}

// evictionsSeen says who left, and why that looks like an eviction.
func (g *Group) evictionsSeen(f *finding.Finding, count int) string {
	evictions := g.episode()
	last, members := series.Last(evictions), blame(f, membersOf(evictions)...)
	how := "one poll limit after it took a batch"
	switch {
	case last.Committing:
		how = "in the middle of a batch (it commits each record, but a commit is not a poll)"
	case !slices.ContainsFunc(evictions, func(d *view.Departure) bool { return !d.TwoBatches }):
		how = "one poll limit after it took the first of two batches"
	case last.Member.InstanceID != "" && g.Type == cluster.Classic:
		how = "after more than a poll limit of silence"
	}
	if count == 1 {
		return fmt.Sprintf("%s left the group %s, %s.", members, g.ago(last.At), how)
	}
	return fmt.Sprintf("A member left the group %s, each time %s: first %s, last %s. Seen on %s.",
		words.Times(count), how, g.ago(g.Evictions.Episode.First), g.ago(last.At), members)
}
