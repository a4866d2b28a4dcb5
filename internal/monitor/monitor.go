// Package monitor runs the loop: it asks the sources, hands their observations
// to the judge, and publishes each view, so that no page or scrape waits for a broker.
package monitor

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/kafka"
	"github.com/foghorn/foghorn/internal/source/offsetlog"
	"github.com/foghorn/foghorn/internal/source/rawlog"
	"github.com/foghorn/foghorn/internal/source/sharelog"
)

// A Monitor watches one cluster.
type Monitor struct {
	cluster  Cluster
	interval time.Duration
	client   *kafka.Client
	reader   *offsetlog.Reader
	shares   *sharelog.Reader
	log      *slog.Logger
	sampled  bool // some refresh has succeeded

	mu     sync.Mutex // the sources' goroutines share the judge
	judge  *judge.Judge
	record func(cluster.Observation) // may be nil

	latest *view.Latest
}

// New returns a monitor that does nothing until Run, Check or Record is called.
func New(c Cluster, log *slog.Logger) (*Monitor, error) { return newMonitor(c, log, 0) }

// newMonitor also takes how many records the first pass over history reads, or 0 for the usual number.
func newMonitor(c Cluster, log *slog.Logger, briefRecords int64) (*Monitor, error) {
	setup := c.Setup()
	m := &Monitor{cluster: c, interval: setup.Interval, judge: judge.New(setup), log: log.With("cluster", c.Name)}
	m.latest = view.NewLatest(view.Unseen(setup))
	if !setup.Brokers {
		return m, nil
	}
	opts := c.Kafka
	opts.Groups = c.watches
	opts.Dated = func(topic string) bool { return c.TopicRules.MaxSilence(topic) > 0 }
	// The client and the reader each need the other.
	request := func(ctx context.Context, broker int32, req kmsg.Request) (kmsg.Response, error) {
		return m.client.Request(ctx, broker, req)
	}
	lane := func(n int) rawlog.Request { return m.client.Lane(n + 1) }
	m.reader = offsetlog.NewReader(offsetlog.Options{Request: request, Lane: lane, Sink: sink{m}, Groups: c.Only, OldBytesPerSecond: c.OldBytesPerSecond, Brief: briefRecords})
	opts.Log = m.reader
	var err error
	if m.client, err = kafka.New(opts); err != nil {
		return nil, err
	}
	m.shares = sharelog.NewReader(m.client.Lane(0), func(s *cluster.ShareState) { m.take(cluster.Observation{Share: s}) })
	return m, nil
}

// resume carries on from an earlier run. A group that had a finding is looked for even if no broker lists it.
func (m *Monitor) resume(earlier judge.Earlier) {
	m.judge.Resume(earlier)
	var groups []string
	for _, f := range earlier.Open {
		if f.Group != "" && m.cluster.watches(f.Group) {
			groups = append(groups, f.Group)
		}
	}
	slices.Sort(groups)
	if m.client != nil {
		m.client.Expect(slices.Compact(groups))
	}
}

// View returns the latest view, and a channel that closes when there is a newer one.
func (m *Monitor) View() (*view.View, <-chan struct{}) { return m.latest.View() }

// take is the one way from the sources to the judge. It returns the view, if there is a new one.
func (m *Monitor) take(o cluster.Observation) *view.View {
	if !m.cluster.narrow(&o) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.record != nil {
		m.record(o)
	}
	return m.judge.Take(o)
}

func (m *Monitor) publish(v *view.View, began time.Time) {
	timed := *v // the judge keeps its own
	timed.Took = time.Since(began)
	old := m.latest.Publish(&timed)
	switch {
	case v.Problem == old.Problem || !v.Brokers:
	case v.Problem != "":
		m.log.Error("cannot reach the cluster", "problem", v.Problem)
	default:
		m.log.Info("reached the cluster again")
	}
}

// Run refreshes the view until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	var polling sync.WaitGroup
	defer polling.Wait()
	polling.Go(func() { m.followConnect(ctx) })
	if !m.cluster.hasBrokers() {
		m.followPrometheus(ctx)
		return
	}
	defer m.close()
	if m.cluster.Prometheus != nil {
		polling.Go(func() { m.followPrometheus(ctx) })
	}
	history := historyReader{Monitor: m}
	every(ctx, m.interval, func() {
		// The first view has the lag. Ages and history follow as soon as they are in.
		next := time.Now().Add(m.interval)
		if m.refresh(ctx) {
			history.advance(ctx, next)
		}
		m.lookUntil(ctx, next)
	})
}

// every does some work at once, and then at each interval until ctx ends.
func every(ctx context.Context, interval time.Duration, work func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		work()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (m *Monitor) close() {
	m.reader.Wait()
	m.shares.Wait()
	m.client.Close()
}
