package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/eviction"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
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

// removals returns the departures at one other limit, if they are most of the latest.
func (c *chain) removals(at ...view.Removal) []*view.Departure {
	const latest, least = 4, 2
	other := func(d *view.Departure) bool { return !slices.Contains(at, d.Removal) }
	if len(slices.DeleteFunc(slices.Clone(series.Tail(c.departures, latest)), other)) < least {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.departures), other)
}

// overdue reports whether the next of a loop's departures should have come by now.
func (g *Group) overdue(c *chain, departures []*view.Departure, limit time.Duration) bool {
	if g.movedOn(c.last()) {
		return true
	}
	// Where members take turns, short and long periods alternate.
	const latest = 4
	departures, since := series.Tail(departures, latest), c.last().At
	var period time.Duration
	for i, d := range departures {
		period = max(period, d.Took*3/4, d.Away*3/4)
		if i > 0 && (len(g.Roster.Members) > 0 || d.Took == 0 && departures[i-1].Took == 0) { // an empty group waits only for a batch
			period = max(period, d.At.Sub(departures[i-1].At))
		}
	}
	atWork := g.mayTake(g.Pace.Record.Best, c.last().InHand)
	// Compaction may have taken the latest departures while Foghorn was stopped. What is left is
	// the last change of members, and whoever holds the records now has yet to overrun.
	if p := g.Lag.Partition(c.partition); g.open != nil && p != nil && p.Owner >= 0 {
		since = series.Latest(since, g.tenure(g.Members[p.Owner].ID).Joined)
	} else if g.open != nil && len(g.Roster.Members) == 0 {
		since = series.Latest(since, g.Roster.LastActive)
	}
	return g.served(since) > max(HungAfter(limit), 2*min(period, longestLoop), atWork)
}

// movedOn reports whether those who have a departure's partitions now are at work, and are not
// losing their place. A poll drains one partition before the next, so some may only wait their turn.
func (g *Group) movedOn(d *view.Departure) bool {
	return len(d.Stuck) > 0 && !g.Rebalancing() && !slices.ContainsFunc(d.Stuck, func(s view.Stuck) bool {
		p := g.Lag.Partition(s.TopicPartition)
		if p == nil || p.Owner < 0 {
			return true
		}
		owner := g.tenure(g.Members[p.Owner].ID)
		shownBy := max(g.Pace.Limit.Value*11/10, d.Took) + owner.Member.SessionTimeout + evictionShowsWithin
		return owner.Joined.Before(d.At) || owner.Rate == 0 || g.since(owner.Joined) < shownBy
	})
}

// stillStuck reports whether records that a member held still wait, and not just for their turn.
func (g *Group) stillStuck(d *view.Departure) bool {
	return len(d.Stuck) > 0 && !d.CommitLanded && !g.movedOn(d)
}

// longestLoop bounds the period of a loop whose last two departures were far apart.
const longestLoop = eviction.History / 4

// tenure returns a present member's, which is zero if its events have not come yet.
func (g *Group) tenure(id string) view.Tenure {
	if i := slices.IndexFunc(g.Roster.Members, func(m view.Tenure) bool { return m.Member.ID == id }); i >= 0 {
		return g.Roster.Members[i]
	}
	return view.Tenure{}
}

// stuckOn records the first of some chains in a finding's facts, and describes them.
func (g *Group) stuckOn(f *finding.Finding, chains []*chain) string {
	stuck := g.pointAt(f, chains[0].partition)
	if others := len(chains) - 1; others > 0 {
		stuck += fmt.Sprintf(" %s %s stuck too.", words.Count(others, "other partition"), words.Verb(others, "is", "are"))
	}
	f.Facts.Partitions = len(chains)
	return stuck
}

// downstream orders a partition after those that feed it. A framework's own
// topics are written from its source topics, and stick when those do.
func (g *Group) downstream(tp cluster.TopicPartition) int {
	if g.Pace.Client.Profile().Owns(tp.Topic) {
		return 1
	}
	return 0
}

// chains returns those of two departures or more, the largest backlog at the source first.
func (g *Group) chains() []*chain {
	if len(g.Evictions.Departures) < 2 || g.Pace.Client.Profile().IdleMember {
		return nil
	}
	if g.chained != g.Group {
		g.chained, g.knownChains = g.Group, g.findChains()
	}
	return slices.Clone(g.knownChains)
}

func (g *Group) findChains() (chains []*chain) {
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
	slices.SortStableFunc(chains, func(a, b *chain) int {
		return cmp.Or(g.downstream(a.partition)-g.downstream(b.partition), cmp.Compare(b.backlog, a.backlog))
	})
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
	case g.forcedInDoubt && g.open == nil:
		return unknown("Why a member left %s. Its timing fits a limit, but its brokers were away or slow then.")
	case g.open == nil && g.mayHaveBeenEvicted():
		return unknown("Why a member left %s, and came back. Its timing fits an eviction, and also a restart.")
	case g.Source == view.Sampling && !g.Roster.Distrusted.IsZero() && g.since(g.Roster.Distrusted) < 2*cmp.Or(g.Pace.Limit.Value, client.DefaultPollLimit):
		return unknown("Evictions in %s. Its records in `" + cluster.OffsetsTopic + "` make no sense to Foghorn, so they show only while it watches.")
	case g.Source == view.Sampling && g.Watched < 2*g.Pace.Limit.Value:
		return unknown("Evictions in %s. Without `" + cluster.OffsetsTopic + "` they show only while Foghorn watches.")
	}
	return fine
}

// mayHaveBeenEvicted reports whether a member lately left a backlog, at a time that fits its limit
// but proves nothing, and came back.
func (g *Group) mayHaveBeenEvicted() bool {
	for i := range g.Evictions.Departures {
		d := &g.Evictions.Departures[i]
		doubtful := d.Reason == view.LikeKill || d.Reason == view.LikeRestart || d.Reason == view.OftenSilent
		if doubtful && d.InHand >= eviction.DeepBacklog && d.SamePlace && !d.Overlapped && g.since(d.At) < view.Recent(d.Limit) {
			return true
		}
	}
	return false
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
func membersOf(departures []*view.Departure) []cluster.Member {
	members := make([]cluster.Member, 0, len(departures))
	for _, d := range slices.Backward(departures) {
		members = append(members, d.Member)
	}
	return members
}

// evictionsSeen says who left, and why that looks like an eviction. first is that of the count.
func (g *Group) evictionsSeen(f *finding.Finding, evictions []*view.Departure, count int, first time.Time) string {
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
		words.Times(count), how, g.ago(first), g.ago(last.At), members)
}

// source returns the first of some partitions that is not downstream of another.
func (g *Group) source(stuck []view.Stuck) cluster.TopicPartition {
	return slices.MinFunc(stuck, func(a, b view.Stuck) int { return g.downstream(a.TopicPartition) - g.downstream(b.TopicPartition) }).TopicPartition
}
