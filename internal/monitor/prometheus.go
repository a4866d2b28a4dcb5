package monitor

import (
	"context"
	"time"

	"github.com/foghorn/foghorn/internal/source/prometheus"
)

// followPrometheus polls apart from the brokers' loop, so that neither waits for the other.
func (m *Monitor) followPrometheus(ctx context.Context) {
	ticker := time.NewTicker(max(m.cluster.Interval, prometheus.Interval))
	defer ticker.Stop()
	for {
		m.poll(ctx)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// poll reads Prometheus once. With brokers, their next refresh publishes the outcome.
func (m *Monitor) poll(ctx context.Context) {
	began := time.Now()
	m.mu.Lock()
	last := m.state.metrics
	m.mu.Unlock()
	metrics := m.cluster.Prometheus.Poll(ctx, began, last, !m.cluster.hasBrokers())
	if ctx.Err() != nil {
		return
	}
	switch was := last != nil && last.Problem != ""; {
	case metrics.Problem != "" && !was:
		m.log.Error("cannot read Prometheus", "problem", metrics.Problem)
	case metrics.Problem == "" && was:
		m.log.Info("reading Prometheus again")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state.metrics = metrics; !m.cluster.hasBrokers() {
		m.publish(m.state.judgeScraped(began), began)
	}
}
