package monitor

import (
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/cluster"
)

// Under the new protocol, Java's timer can run through two polls. It then leaves
// as it commits the second, and joins again at once.
func TestTwoBatchesThatOverrunTogetherAreAnEviction(t *testing.T) {
	for batch, evictions := range map[time.Duration]int{150 * time.Second: 1, 10 * time.Second: 0} {
		s := newScript(t)
		s.edit = func(seen *cluster.Snapshot) { seen.Groups[0].Type = cluster.Consumer }
		s.restart()
		tell := func(kinds ...cluster.EventKind) {
			for _, kind := range kinds {
				s.state.Apply(&cluster.Event{Kind: kind, Group: "g", Time: s.now, Members: s.members})
			}
		}
		tell(cluster.MemberJoined, cluster.MemberAssigned)
		s.wait(10 * time.Minute)
		s.commit(0, 0)
		s.ends[0] += 2000
		for _, at := range []int64{250, 500} {
			s.wait(batch)
			s.commit(0, at)
		}
		tell(cluster.MemberLeft)
		s.now = s.now.Add(10 * time.Millisecond)
		tell(cluster.MemberJoined, cluster.MemberAssigned)
		s.wait(refresh)
		equal(t, "evictions after batches of "+batch.String(), s.view.Group("g").Pace.Evictions, evictions)
	}
}
