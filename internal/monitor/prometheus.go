package monitor

import (
	"context"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus"
)

// followPrometheus polls apart from the brokers' loop, so that neither waits for the other.
func (m *Monitor) followPrometheus(ctx context.Context) {
	var last *measure.Metrics
	every(ctx, max(m.interval, prometheus.Interval), func() { last = m.poll(ctx, last) })
}

// poll reads Prometheus once. With brokers, their next refresh publishes the outcome. last may be nil.
func (m *Monitor) poll(ctx context.Context, last *measure.Metrics) *measure.Metrics {
	began := time.Now()
	metrics := m.cluster.Prometheus.Poll(ctx, began, last, !m.cluster.hasBrokers())
	if ctx.Err() != nil {
		return last
	}
	switch was := last != nil && last.Problem != ""; {
	case metrics.Problem != "" && !was:
		m.log.Error("cannot read Prometheus", "problem", metrics.Problem)
	case metrics.Problem == "" && was:
		m.log.Info("reading Prometheus again")
	}
	if v := m.take(cluster.Observation{Metrics: metrics}); v != nil {
		m.publish(v, began)
	}
	return metrics
}
