// Package monitor runs the loop. It owns all of a cluster's mutable state, and
// publishes an immutable view, so that no page or scrape waits for a broker.
package monitor

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/source/kafka"
	"github.com/foghorn/foghorn/internal/source/offsetlog"
	"github.com/foghorn/foghorn/internal/source/prometheus"
)

// A Cluster says what to watch, and how.
type Cluster struct {
	Name       string
	Kafka      kafka.Options      // without brokers if only Prometheus is named
	Prometheus *prometheus.Poller // may be nil

	// Only, if set, narrows the watch to these groups, and to their partitions
	// of the offsets topic.
	Only     []string
	Settings func(group string) cluster.GroupSettings   // may be nil
	Stated   []string                                   // the groups that have settings
	Muted    func(code finding.Code, group string) bool // may be nil

	Interval          time.Duration
	OldBytesPerSecond int
}

func (c *Cluster) hasBrokers() bool { return len(c.Kafka.Brokers) > 0 }

func (c *Cluster) watches(group string) bool {
	if len(c.Only) > 0 {
		return slices.Contains(c.Only, group)
	}
	return c.Kafka.Groups == nil || c.Kafka.Groups(group)
}

func (c *Cluster) settings(group string) cluster.GroupSettings {
	if c.Settings == nil {
		return cluster.GroupSettings{}
	}
	return c.Settings(group)
}

// A Monitor watches one cluster.
type Monitor struct {
	cluster Cluster
	client  *kafka.Client
	reader  *offsetlog.Reader
	log     *slog.Logger

	mu     sync.Mutex // the reader's workers and the loop share the state
	state  *State
	Record func(cluster.Observation)

	published atomic.Pointer[published]
}

// published is a view, and a signal for when there is a newer one.
type published struct {
	view     *View
	replaced chan struct{}
}

// New returns a monitor that does nothing until Run or Check is called.
func New(c Cluster, log *slog.Logger) (*Monitor, error) {
	m := &Monitor{cluster: c, state: NewState(c), log: log.With("cluster", c.Name)}
	m.published.Store(&published{&View{Name: c.Name, Brokers: c.hasBrokers(), Interval: c.Interval}, make(chan struct{})})
	if !c.hasBrokers() {
		m.cluster.Interval = max(c.Interval, prometheus.Interval)
		return m, nil
	}
	opts := c.Kafka
	opts.Groups = c.watches
	opts.Quiet = func(group string, since time.Time) bool { return m.reader.Quiet(group, since) }
	var err error
	if m.client, err = kafka.New(opts); err != nil {
		return nil, err
	}
	m.reader = offsetlog.NewReader(offsetlog.Options{Request: m.client.Request, Sink: sink{m}, Groups: c.Only, OldBytesPerSecond: c.OldBytesPerSecond})
	return m, nil
}

// View returns the latest view, and a channel that closes when there is a newer one.
func (m *Monitor) View() (*View, <-chan struct{}) {
	p := m.published.Load()
	return p.view, p.replaced
}

func (m *Monitor) publish(v *View, began time.Time) {
	v = v.without(m.cluster.Muted)
	v.Interval, v.Took = m.cluster.Interval, time.Since(began)
	old := m.published.Swap(&published{v, make(chan struct{})})
	close(old.replaced)
	if v.Problem != old.view.Problem && v.Brokers {
		if v.Problem != "" {
			m.log.Error("cannot reach the cluster", "problem", v.Problem)
		} else {
			m.log.Info("reached the cluster again")
		}
	}
}

// Run refreshes the view until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	if !m.cluster.hasBrokers() {
		m.followPrometheus(ctx)
		return
	}
	defer m.close()
	if m.cluster.Prometheus != nil {
		var polling sync.WaitGroup
		defer polling.Wait()
		polling.Go(func() { m.followPrometheus(ctx) })
	}
	ticker := time.NewTicker(m.cluster.Interval)
	defer ticker.Stop()
	for dated, replayed := false, false; ; {
		// The first view has the lag. Ages and history follow as soon as they are in.
		next := time.Now().Add(m.cluster.Interval)
		if m.refresh(ctx) && !replayed {
			began := time.Now()
			if !dated {
				m.dateBacklog(ctx, began.Add(m.cluster.Interval*3/4))
				dated = true
			}
			if replayed = m.awaitReplay(ctx, next, func(cluster.Coverage) {}); replayed {
				m.judge(began)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (m *Monitor) close() {
	m.reader.Wait()
	m.client.Close()
}

// refresh samples the cluster and publishes a view. It reports whether any broker answered.
func (m *Monitor) refresh(ctx context.Context) bool {
	began := time.Now()
	snapshot, err := m.client.Sample(ctx)
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		m.publish(m.take(cluster.Observation{Outage: &cluster.Outage{Time: time.Now(), Problem: err.Error()}}), began)
		return false
	}
	first := m.state.snapshot == nil
	m.take(cluster.Observation{Snapshot: snapshot})

	if first {
		// Trackers learn today's members before the replay credits commits to them.
		m.judge(began)
		m.reader.Update(ctx, snapshot)
		return true
	}
	m.reader.Update(ctx, snapshot)
	for range 2 {
		if questions := m.questions(); len(questions) > 0 && m.client.MayAskForStamps() {
			m.dateRecords(ctx, questions)
		}
	}
	m.judge(began)
	return true
}

// questions returns what the brokers could say next about the age of unread records.
func (m *Monitor) questions() map[cluster.TopicPartition]time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state.book.Questions()
}

// dateBacklog asks about the backlog that was there at the start, until it is dated or the deadline.
func (m *Monitor) dateBacklog(ctx context.Context, deadline time.Time) {
	const mostRounds = 48
	for rounds := 0; rounds < mostRounds && ctx.Err() == nil && time.Now().Before(deadline); rounds++ {
		questions := m.questions()
		if len(questions) == 0 {
			return
		}
		m.dateRecords(ctx, questions)
	}
}

// awaitReplay reports whether history has been read by the deadline.
func (m *Monitor) awaitReplay(ctx context.Context, deadline time.Time, progress func(cluster.Coverage)) bool {
	for ; ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		coverage := m.reader.Coverage(time.Now())
		if progress(coverage); coverage.Complete() {
			return true
		}
	}
	return false
}

// sink passes the reader's events to the state, under the lock.
type sink struct{ *Monitor }

func (s sink) Apply(e *cluster.Event)  { s.take(cluster.Observation{Event: e}) }
func (s sink) Recall(e *cluster.Event) { s.take(cluster.Observation{Older: e}) }
func (s sink) Reread(partition int32)  { s.take(cluster.Observation{Reread: &partition}) }

func (s sink) WantsOlder(partition int32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.WantsOlder(partition)
}

func (m *Monitor) take(o cluster.Observation) *View {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.Record != nil {
		m.Record(o)
	}
	return m.state.Take(o)
}

func (m *Monitor) judge(began time.Time) {
	m.publish(m.take(cluster.Observation{Coverage: new(m.reader.Coverage(time.Now()))}), began)
}

func (m *Monitor) dateRecords(ctx context.Context, questions map[cluster.TopicPartition]time.Time) {
	m.take(cluster.Observation{Dates: &cluster.Dates{
		Asked:  slices.SortedFunc(maps.Keys(questions), cluster.TopicPartition.Compare),
		Stamps: m.client.Stamps(ctx, questions),
	}})
}
