package rules

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// These give explain the causes and advice of a cluster's findings, from the little that a log shows.

// CausesOfLoggedOverrun returns what may make a batch overrun. failing says that the log shows a record being retried.
func CausesOfLoggedOverrun(b finding.Budget, failing bool) []finding.Explanation {
	switch profile := b.Client.Profile(); {
	case b.Batch == 1:
		only := slowRecord("It polls for each record.")
		only.Test = ""
		return []finding.Explanation{only}
	case failing:
		return []finding.Explanation{slowRecord("The log shows a record that fails and is tried again."), batchSize("")}
	case profile.Limit == client.BreaksOff:
		return []finding.Explanation{slowRecord(profile.Title + " breaks off to poll between records, but not within one."), batchSize("")}
	}
	return []finding.Explanation{batchSize("It is the most common cause, and a log does not show the time per record."), slowRecord(""), batchCost("")}
}

// AdviseOnStarvedHeartbeats adds the steps for a handler that holds up its heartbeats for took.
func AdviseOnStarvedHeartbeats(f *finding.Finding, profile *client.Profile, took time.Duration) {
	adviseOnSession(f, profile, took, 0)
}

// AdviseOnTransaction adds the steps for work that takes longer than its transaction may. limit may be unknown.
func AdviseOnTransaction(f *finding.Finding, profile *client.Profile, took, limit time.Duration) {
	g := &Group{Group: &view.Group{}}
	g.Pace.Limit.Value = limit
	g.adviseOnTransaction(f, profile, took)
}

// AdviseOnLock adds the cause and the steps for a share group whose locks expire once in each cycle.
func AdviseOnLock(f *finding.Finding, group string, cycle time.Duration) {
	const defaultLock = 30 * time.Second // group.share.record.lock.duration.ms
	g := &Group{Group: &view.Group{Group: &cluster.Group{Name: group}, Deliveries: &view.Deliveries{}}}
	g.Deliveries.Lock.Value = defaultLock
	explainEnding(f, view.LockExpired, cycle)
	g.fitLock(f, cluster.Maybe[time.Duration]{}, cycle)
}

// IsStorm reports whether so many rebalances, which took so long within view.RebalanceWindow, are a storm.
func IsStorm(count int, spent time.Duration) bool {
	return count >= stormCount && float64(spent) >= stormShare*float64(view.RebalanceWindow)
}
