package judge

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge/delivery"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

func (j *Judge) applyShare(s *cluster.ShareState) {
	if g := j.named(s.Group); g != nil {
		g.deliveries.Apply(s, j.snapshot.SettingsOfShare(s.Group))
	}
}

// reportDeliveries fills in what has become of a share group's records. Its roster must be filled in already.
func (g *group) reportDeliveries(shown *view.Group, log cluster.ShareCoverage) {
	snapshot := g.judge.snapshot
	// History that is half read would look like a loop that has ended.
	if !log.Replaying {
		*shown.Deliveries = g.deliveries.Report(&delivery.Present{
			Time:       g.judge.brokerTime(snapshot.Time),
			Group:      shown.Group,
			Settings:   snapshot.SettingsOfShare(g.name),
			Joins:      joins(shown),
			Backlogged: shown.Lag.Backlogged(),
		})
	}
	shown.Deliveries.Log = log
	if g.deliveries.Changed() {
		g.saving.due = true
	}
}

func joins(g *view.Group) (times []time.Time) {
	for i := range g.Roster.Members {
		times = append(times, g.Roster.Members[i].Joined)
	}
	for i := range g.Evictions.Departures {
		times = append(times, g.Evictions.Departures[i].Joined)
	}
	return times
}
