package judge

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Where history is long, a group is first judged from its latest minutes. All that
// those taught is dropped when the rest is read, so the outcome is that of one long reading.

// briefing says how far a group is in that.
type briefing struct {
	brief     bool // only its latest minutes have been read
	deepening bool // they are being read again, from further back
	evictions int  // that they showed
}

func (b *briefing) note(read cluster.PartitionCoverage) {
	b.brief, b.deepening = read.Brief, b.deepening && !read.Replayed && !read.GivenUp()
}

// provisional reports whether what is known of the group is not to be stored.
func (b *briefing) provisional() bool { return b.brief || b.deepening }

// evictions never falls, even while they are being counted again.
func (g *group) evictions() int { return max(g.ledger.Total(), g.briefing.evictions) }

// startOver returns a group to where it was before its history was read.
func (g *group) startOver() {
	g.briefing = briefing{deepening: true, evictions: g.evictions()}
	g.beginHistory()
	g.tracker.Restore(nil, g.judge.earlier.ended) // what the rest shows counts as seen at the first look
	if find := g.judge.earlier.memory; find != nil {
		if memory, found := find(g.name); found {
			g.restoreHistory(memory)
		}
	}
	// The roster learns today's members before the replay credits commits to them.
	if g.sample.Group != nil {
		g.sample.Source = view.Replaying
		g.roster.Observe(&g.sample)
	}
}

// Urgency says how sick the groups look in each partition of the offsets topic. It is 0 if none does.
func (j *Judge) Urgency() map[int32]int {
	urgency := make(map[int32]int)
	for _, g := range j.groups {
		urgency[g.logPartition] = max(urgency[g.logPartition], g.urgency())
	}
	return urgency
}

func (g *group) urgency() (urgency int) {
	const longWait = 30 * time.Second // several commits, at the usual period
	seen := g.sample.Group
	if seen == nil {
		return 0
	}
	if g.lag.Age.Value >= longWait && g.lag.Backlogged() {
		urgency++
		if len(seen.Members) > 0 { // or it may have been given up long ago
			urgency++
		}
	}
	if seen.Rebalancing() || g.evictions() > 0 {
		urgency += 2
	}
	return urgency
}
