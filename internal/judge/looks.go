package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A record's time shows only in a sample that falls while it is in hand. Where a
// short limit allows each record a few milliseconds, hardly any snapshot does.
const (
	// rarelyCaught is the share of a refresh below which that is so.
	rarelyCaught = 25
	// lookFor is how long a release is given extra samples. It is tuned.
	lookFor = 30 * time.Minute
	// mostLooks keeps a request small.
	mostLooks = 64

	// How many samples there are between two snapshots. A few show that a full batch may overrun,
	// and it takes some twenty that fall within the work to be sure. Both are tuned.
	usualLooks, looksAtSuspect = 3, 10
)

// Looks returns the partitions whose ends are worth sampling before the next snapshot, and how many times.
func (j *Judge) Looks() (looks []cluster.TopicPartition, times int) {
	var suspect, other []cluster.TopicPartition
	for i := range j.view.Groups {
		g := &j.view.Groups[i]
		if j.view.Problem != "" || !j.undecided(g) {
			continue
		}
		list := &other
		if g.FullBatch().Share > 1 {
			list = &suspect
		}
		for _, m := range g.Members {
			*list = append(*list, m.Assigned...)
		}
	}
	looks = j.inTurn(suspect, mostLooks)
	looks = append(looks, j.inTurn(other, mostLooks-len(looks))...)
	switch {
	case len(suspect) > 0:
		return looks, looksAtSuspect
	case len(other) > 0:
		return looks, usualLooks
	}
	return nil, 0
}

// inTurn returns as many partitions as there is room for, and the next ones at the next refresh.
func (j *Judge) inTurn(all []cluster.TopicPartition, room int) []cluster.TopicPartition {
	if len(all) <= room {
		return all
	}
	turn := int(j.view.Time.Sub(j.started).Round(j.setup.Interval) / j.setup.Interval)
	first := max(turn, 0) * room % len(all)
	return slices.Concat(all[first:], all[:first])[:room]
}

// undecided reports whether more samples could show whether a group's full batch fits.
func (j *Judge) undecided(g *view.Group) bool {
	p, now := &g.Pace, j.brokerTime(j.view.Time)
	if !g.PollBound() || p.Style.Kind == "" || p.Style.Kind == view.OnTimer || p.Client.Profile().Delays {
		return false
	}
	batch := cmp.Or(p.Batch.Records, p.Client.Profile().LikelyBatch())
	quick := batch > 0 && p.Limit.Value/time.Duration(batch) < j.setup.Interval/rarelyCaught
	lately := now.Sub(series.Latest(p.Release, g.Roster.Watched)) < lookFor && now.Sub(g.Roster.Progressed) < time.Minute
	return quick && lately && !g.FullBatch().Settled()
}
