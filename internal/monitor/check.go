package monitor

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/judge/eviction"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// leastDating is how long the departures in history may be asked about, even past the deadline.
const leastDating = 2 * time.Second

// CheckOptions bound a single check.
type CheckOptions struct {
	Deadline time.Duration // for reading history
	Watch    time.Duration // how long to go on sampling
	// Progress is told what is going on, and the share of it that is done.
	Progress func(doing string, done float64)
}

// Check judges the cluster once, from its history and what happens during the
// watch. If ctx ends early, it returns what it has.
func (m *Monitor) Check(ctx context.Context, opts CheckOptions) *view.View {
	if !m.cluster.hasBrokers() {
		m.pollConnect(ctx)
		m.poll(ctx, nil)
		v, _ := m.View()
		return v
	}
	var polling sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer m.close()
	defer polling.Wait()
	defer cancel()
	if m.cluster.Prometheus != nil {
		polling.Go(func() { m.poll(ctx, nil) })
	}
	polling.Go(func() { m.pollConnect(ctx) })
	progress := opts.Progress
	if progress == nil {
		progress = func(string, float64) {}
	}

	began := time.Now()
	progress("Connecting", 0)
	if !m.refresh(ctx) {
		v, _ := m.View()
		return v
	}
	deadline := time.Now().Add(opts.Deadline)
	progress("Reading history", 0)
	m.readHistory(ctx, deadline, func(c cluster.Coverage) {
		progress("Reading history", float64(c.Records)/float64(max(c.Total, 1)))
	})
	polling.Wait()
	// History has moved on since the first sample, and must be judged against a newer one.
	if time.Since(began) < time.Second || m.refresh(ctx) || ctx.Err() != nil {
		m.dateDepartures(ctx, began, series.Latest(deadline, time.Now().Add(leastDating)))
	}
	outOfTime := !time.Now().Before(deadline)

	end := began.Add(opts.Watch)
	for next := time.Now(); ctx.Err() == nil && time.Now().Before(end); {
		next = next.Add(m.interval)
		m.lookUntil(ctx, series.Earliest(next, end))
		for ctx.Err() == nil && time.Now().Before(next) && time.Now().Before(end) {
			progress("Watching", float64(time.Since(began))/float64(opts.Watch))
			time.Sleep(min(100*time.Millisecond, time.Until(next)))
		}
		m.refresh(ctx)
	}
	v, _ := m.View()
	last := *v
	last.OutOfTime, last.Stopped = outOfTime, ctx.Err() != nil
	return &last
}

// dateDepartures concludes history until every departure is judged, since a check has no later
// refresh to leave questions to. It gives up when the brokers are asked nothing new.
func (m *Monitor) dateDepartures(ctx context.Context, began, deadline time.Time) {
	asked := make(map[eviction.Question]bool)
	for {
		before := len(asked)
		maps.Copy(asked, m.concludeHistory(ctx, began, deadline))
		if v, _ := m.View(); len(asked) == before || !undated(v) {
			return
		}
	}
}

func undated(v *view.View) bool {
	return slices.ContainsFunc(v.Groups, func(g view.Group) bool { return g.Evictions.Undated })
}
