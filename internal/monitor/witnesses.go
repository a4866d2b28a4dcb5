package monitor

import (
	"context"
	"slices"
	"time"
)

// A broker's past outage shows only in what several of its groups did at once. A watch that
// is narrowed to a few groups takes those interruptions from a second judge, which sees all.

// witnessed returns the cluster with all the groups that its filters allow, and its brokers as the only source.
func (c *Cluster) witnessed() Cluster {
	all := Cluster{Name: c.Name, Kafka: c.Kafka, Interval: c.Interval, OldBytesPerSecond: c.OldBytesPerSecond}
	if allowed := c.Kafka.Groups; allowed != nil {
		all.Kafka.Groups = func(group string) bool { return allowed(group) || slices.Contains(c.Only, group) }
	}
	return all
}

// hearWitnesses reads the latest history of all groups, if that may excuse the ones that were named.
// It must come before they are judged, since a finding that has opened is slow to clear.
func (m *Monitor) hearWitnesses(ctx context.Context, deadline time.Time) {
	m.mu.Lock()
	wanted := len(m.cluster.Only) > 0 && m.judge.WantsWitnesses()
	m.mu.Unlock()
	if !wanted {
		return
	}
	all, err := New(m.cluster.witnessed(), m.log)
	if err != nil {
		return // the same options have served once
	}
	defer all.close()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if !all.refresh(ctx) {
		return
	}
	all.await(ctx, deadline, replayed)
	seen := all.conclude()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.judge.HearWitnesses(seen)
}
