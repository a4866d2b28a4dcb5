package eviction

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// ClientOf returns a member's client: the one that is stated, or else the one that it looks like.
func ClientOf(m *cluster.Member, settings cluster.GroupSettings) client.Kind {
	if settings.Client != client.Unknown {
		return settings.Client
	}
	return m.Client()
}

// LimitOf returns a member's poll limit.
func (l *Ledger) LimitOf(m *cluster.Member, settings cluster.GroupSettings) view.Limit {
	kind := ClientOf(m, settings)
	stated := view.Limit{Value: settings.PollLimit, Source: view.LimitStated}
	switch {
	case !kind.HasPollLimit():
		return view.Limit{}
	case kind == client.Unknown && stated.Value > 0:
		return stated
	case m.RebalanceTimeout > 0 && !kind.Profile().HidesLimit:
		return view.Limit{Value: m.RebalanceTimeout, Source: view.LimitPublished}
	case stated.Value > 0:
		return stated
	case l.observed > 0:
		return view.Limit{Value: l.observed, Source: view.LimitObserved}
	}
	return view.Limit{Value: client.DefaultPollLimit, Source: view.LimitDefault}
}

// observeLimit finds an unpublished limit: two members fell silent for the
// same time, left, and then proved by a commit that they had been at work.
func observeLimit(cases []*Case) time.Duration {
	const (
		shortest = 2 * time.Second        // less is a commit that crossed a clean shutdown
		jitter   = 300 * time.Millisecond // measured in the lab
		latest   = 8
	)
	var seen []time.Duration
	for _, c := range slices.Backward(cases) {
		silence := c.Silence()
		if !c.LateCommit || c.Resolution > 0 || silence < shortest || len(seen) == latest {
			continue
		}
		for _, other := range seen {
			if (other - silence).Abs() <= jitter+other/100 {
				return min(other, silence).Round(time.Second)
			}
		}
		seen = append(seen, silence)
	}
	return 0
}
