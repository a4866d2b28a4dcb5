package judge

import (
	"cmp"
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
)

// Looks returns the partitions whose ends are worth sampling between snapshots.
func (j *Judge) Looks() (looks []cluster.TopicPartition) {
	for i := range j.view.Groups {
		g := &j.view.Groups[i]
		if j.view.Problem != "" || !j.undecided(g) {
			continue
		}
		for _, m := range g.Members {
			looks = append(looks, m.Assigned[:min(len(m.Assigned), mostLooks-len(looks))]...)
		}
	}
	return looks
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
