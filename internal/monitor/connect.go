package monitor

import (
	"context"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/connect"
)

// followConnect polls apart from the brokers' loop. The next refresh publishes the outcome.
func (m *Monitor) followConnect(ctx context.Context) {
	every(ctx, max(m.interval, connect.Interval), func() { m.pollConnect(ctx) })
}

func (m *Monitor) pollConnect(ctx context.Context) {
	if len(m.cluster.Connect) == 0 {
		return
	}
	if seen := connect.Poll(ctx, m.cluster.Connect); ctx.Err() == nil {
		m.take(cluster.Observation{Connect: seen})
	}
}
