package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/eviction"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// How many rounds of questions about when records were written there may be.
const (
	roundsInRefresh = 2
	roundsAtStart   = 48
)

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
	m.take(cluster.Observation{Snapshot: snapshot})
	if !m.sampled {
		// Rosters learn today's members before the replay credits commits to them.
		m.sampled = true
		m.publish(m.conclude(), began)
		m.prefer()
		m.follow(ctx, snapshot)
		return true
	}
	m.follow(ctx, snapshot)
	for range roundsInRefresh {
		if questions := m.questions(); len(questions) > 0 && m.client.MayAskForStamps() {
			m.ask(ctx, questions)
		}
	}
	m.publish(m.conclude(), began)
	return true
}

// lookUntil spreads samples over the time to the next refresh, if the judge wants any.
func (m *Monitor) lookUntil(ctx context.Context, next time.Time) {
	m.mu.Lock()
	partitions, times := m.judge.Looks()
	m.mu.Unlock()
	if len(partitions) == 0 {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, next)
	defer cancel()
	for left := times; left > 0; left-- {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(next) / time.Duration(left+1)):
		}
		if ends := m.client.Ends(ctx, partitions); len(ends) > 0 {
			m.take(cluster.Observation{Look: &cluster.Look{Ends: ends}})
		}
	}
}

// follow tells the readers of Kafka's own topics where those now are.
func (m *Monitor) follow(ctx context.Context, s *cluster.Snapshot) {
	m.reader.Update(ctx, s)
	m.shares.Update(ctx, s)
}

func (m *Monitor) coverage() cluster.Coverage {
	now := time.Now()
	coverage := m.reader.Coverage(now)
	coverage.Shares = m.shares.Coverage(now)
	return coverage
}

// conclude ends a refresh, and returns its view.
func (m *Monitor) conclude() *view.View {
	return m.take(cluster.Observation{Coverage: new(m.coverage())})
}

// concludeHistory publishes a view once history has been read. The departures in
// it raise questions of their own, which are asked first, and returned.
func (m *Monitor) concludeHistory(ctx context.Context, began, deadline time.Time) map[eviction.Question]bool {
	v := m.conclude()
	asked := m.dateRecords(ctx, deadline)
	if len(asked) > 0 {
		v = m.conclude()
	}
	m.publish(v, began)
	return asked
}

// dateRecords asks until no question is left, or no round, or the deadline. It returns what it asked.
func (m *Monitor) dateRecords(ctx context.Context, deadline time.Time) map[eviction.Question]bool {
	asked := make(map[eviction.Question]bool)
	for round := 0; round < roundsAtStart && ctx.Err() == nil && time.Now().Before(deadline); round++ {
		questions := m.questions()
		if len(questions) == 0 {
			break
		}
		m.ask(ctx, questions)
		for tp, at := range questions {
			asked[eviction.Question{TopicPartition: tp, At: at.UTC()}] = true
		}
	}
	return asked
}

func (m *Monitor) questions() map[cluster.TopicPartition]time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.judge.Questions()
}

func (m *Monitor) ask(ctx context.Context, questions map[cluster.TopicPartition]time.Time) {
	m.take(cluster.Observation{Dates: &cluster.Dates{
		Asked:  slices.SortedFunc(maps.Keys(questions), cluster.TopicPartition.Compare),
		Stamps: m.client.Stamps(ctx, questions),
	}})
}

// sink passes on what the offsets topic says.
type sink struct{ *Monitor }

func (s sink) Apply(e *cluster.Event)  { s.take(cluster.Observation{Event: e}) }
func (s sink) Recall(e *cluster.Event) { s.take(cluster.Observation{Older: e}) }
func (s sink) Reread(partition int32)  { s.take(cluster.Observation{Reread: &partition}) }

func (s sink) WantsOlder(partition int32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.judge.WantsOlder(partition)
}
