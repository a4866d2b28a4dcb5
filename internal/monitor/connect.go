package monitor

import (
	"context"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/connect"
)

// followConnect polls apart from the brokers' loop. The next refresh publishes the outcome.
func (m *Monitor) followConnect(ctx context.Context) {
	ticker := time.NewTicker(max(m.interval, connect.Interval))
	defer ticker.Stop()
	for {
		m.pollConnect(ctx)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (m *Monitor) pollConnect(ctx context.Context) {
	if len(m.cluster.Connect) == 0 {
		return
	}
	if seen := connect.Poll(ctx, m.cluster.Connect); ctx.Err() == nil {
		m.take(cluster.Observation{Connect: seen})
	}
}
