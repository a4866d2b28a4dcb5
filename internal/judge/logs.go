package judge

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// These answer a group's parts from the book, and convert to the broker's clock.

// backlog returns what the group has yet to read on a partition.
func (g *group) backlog(tp cluster.TopicPartition) roster.Backlog {
	j := g.judge
	if p := g.lag.Partition(tp); p != nil {
		b := roster.Backlog{Records: p.Records, Since: p.Since.Time(), RecordSince: p.WaitingSince.Time()}
		if b.Since.After(j.started) { // dated by our own samples
			b.Since = j.brokerTime(b.Since)
		}
		if b.RecordSince.After(j.started) {
			b.RecordSince = j.brokerTime(b.RecordSince)
		}
		return b
	}
	// A group that is between members, and has never committed, shows no topics.
	if p := j.snapshot.Topic(tp.Topic).Partition(tp.Partition); p != nil && p.End > 0 {
		return roster.Backlog{Records: p.End - max(p.Start, 0)}
	}
	return roster.Backlog{}
}

// prompt reports whether every record that waits is known to be young.
func (g *group) prompt() bool {
	// Our own samples date those. Half of the wait leaves room for the clocks to differ.
	young := cluster.InstantOf(series.Latest(g.judge.snapshot.Time.Add(-roster.ShortestWait/2), g.judge.started))
	for i := range g.lag.Topics {
		for n := range g.lag.Topics[i].Partitions {
			if p := &g.lag.Topics[i].Partitions[n]; p.Records > 1 && p.WaitingSince <= young {
				return false
			}
		}
	}
	return len(g.lag.Topics) > 0
}

// Arrivals makes it a [pace.Logs].
func (g *group) Arrivals(tp cluster.TopicPartition) lag.Arrivals {
	return g.judge.book.Arrivals(tp, g.judge.skew)
}

// Arrival makes it a [roster.Listener].
func (g *group) Arrival(tp cluster.TopicPartition, offset int64) (after, by time.Time) {
	without, with := g.Arrivals(tp).Of(offset)
	return without.Time(), with.Time()
}

// The rest make it an [eviction.Logs].

func (g *group) Written(tp cluster.TopicPartition, offset int64) series.Span {
	after, by := g.Arrival(tp, offset)
	if !after.IsZero() {
		return series.Span{From: after, To: by}
	}
	written := g.judge.book.Stamped(tp, offset)
	written.To = series.Earliest(written.To, by)
	return written
}

func (g *group) EndAt(tp cluster.TopicPartition, at time.Time) int64 {
	return g.judge.book.EndAt(tp, at.Add(g.judge.skew), at)
}

func (g *group) Dated(tp cluster.TopicPartition, at time.Time) bool {
	return g.judge.book.Dated(tp, at.Add(g.judge.skew), at)
}

func (g *group) Position(tp cluster.TopicPartition) (commit int64, moved time.Time, backlog int64) {
	commit, moved = g.roster.Position(tp)
	p := g.lag.Partition(tp)
	if commit < 0 && p != nil {
		commit = p.Committed
	}
	backlog = g.backlog(tp).Records
	if p != nil {
		backlog += p.Lost // retention ends no loop until the commit moves
	}
	return commit, moved, backlog
}

// Load makes it a [capacity.Partitions] too.
func (g *group) Load(tp cluster.TopicPartition) float64 { return g.judge.book.Load(tp) }
