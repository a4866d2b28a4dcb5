package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// RebalanceWindow is the time over which rebalancing is added up.
const RebalanceWindow = 10 * time.Minute

// Rebalancing is what samples show of a group's rebalances.
type Rebalancing struct {
	Since   time.Time        // the start of the present one, or zero
	Holders []cluster.Member // who it most likely waits for
	Count   int              // within RebalanceWindow
	Spent   time.Duration    // likewise
}

// rebalances holds the stretches during which samples showed a rebalance.
type rebalances struct {
	spans   []span
	sampled time.Time
	open    bool
}

func (t *Tracker) rebalancing(s *Sample) Rebalancing {
	h, g := &t.rebalances, s.Group
	if g.Problem != "" {
		return Rebalancing{}
	}
	if h.open {
		h.spans[len(h.spans)-1].to = s.Time
	}
	// A new generation between two samples means that one rebalance ended and another began.
	restarted := g.Type == cluster.Classic && t.rostered && t.changedAt.After(h.sampled)
	if g.Rebalancing() && (!h.open || restarted) {
		h.spans = keepLast(h.spans, span{s.Time, s.Time}, 256)
	}
	h.open, h.sampled = g.Rebalancing(), s.Time
	from := s.Time.Add(-RebalanceWindow)
	h.spans = slices.DeleteFunc(h.spans, func(sp span) bool { return sp.to.Before(from) })

	r := Rebalancing{Count: len(h.spans)}
	for _, sp := range h.spans {
		r.Spent += sp.to.Sub(latest(sp.from, from))
	}
	if h.open {
		r.Since = h.spans[len(h.spans)-1].from
		if g.Type != cluster.Classic { // each change of members starts new work
			r.Since = latest(r.Since, t.changedAt)
		}
		r.Holders = t.holders(s, r.Since)
	}
	return r
}

// holders guesses who a rebalance waits for. The new protocols say. A classic
// group does not, but a member that rejoins commits first, or had nothing to do.
func (t *Tracker) holders(s *Sample, since time.Time) (holders []cluster.Member) {
	for _, seen := range s.Group.Members {
		holds := seen.Revoking || seen.Away
		if m := t.find(seen.ID); m != nil && s.Group.Type == cluster.Classic {
			holds = m.commitAt.time().Before(since.Add(-autoCommit)) && slices.ContainsFunc(m.Assigned, func(tp cluster.TopicPartition) bool {
				b := s.Backlog(tp)
				return b.Records > 0 && b.Since.Before(since)
			})
		}
		if holds {
			holders = append(holders, seen)
		}
	}
	return holders
}
