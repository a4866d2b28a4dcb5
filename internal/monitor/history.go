package monitor

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Long history is read in three stages, and each ends with a view: the latest minutes
// of all groups, the rest for those that look sick, and then the rest for all.
// Short history is all read in the first.

// The least urgency of the partitions that a stage reads.
const (
	anyGroup  = 0
	sickGroup = 1
	noGroup   = math.MaxInt
)

// prefer tells the reader which groups look sick. It returns the highest urgency.
func (m *Monitor) prefer() (highest int) {
	m.mu.Lock()
	urgency := m.judge.Urgency()
	m.mu.Unlock()
	m.reader.Prefer(urgency)
	for _, u := range urgency {
		highest = max(highest, u)
	}
	return highest
}

// await reports whether the reading of history has come to a point by the deadline.
func (m *Monitor) await(ctx context.Context, deadline time.Time, reached func(*cluster.Coverage) bool) bool {
	const lookEvery = 20 * time.Millisecond
	for ; ctx.Err() == nil; time.Sleep(lookEvery) {
		if done := reached(new(m.coverage())); done || !time.Now().Before(deadline) {
			return done
		}
	}
	return false
}

func complete(c *cluster.Coverage) bool { return c.Complete() && !c.Shares.Replaying }

// replayed reports whether every group can be judged.
func replayed(c *cluster.Coverage) bool {
	done, needed := c.Count(func(p cluster.PartitionCoverage) bool { return p.Replayed || p.GivenUp() })
	return c.Problem != "" || len(c.Partitions) > 0 && done == needed
}

func brief(c *cluster.Coverage) bool {
	n, _ := c.Count(func(p cluster.PartitionCoverage) bool { return p.Brief })
	return n > 0
}

// firstPassDone waits for older records too, unless deeper reading comes before them.
func firstPassDone(c *cluster.Coverage) bool { return complete(c) || brief(c) && replayed(c) }

// A historyReader takes Run through the stages.
type historyReader struct {
	*Monitor
	began time.Time
	stage int
}

// advance goes as far as it can by the next refresh.
func (h *historyReader) advance(ctx context.Context, next time.Time) {
	// One broker's trouble must not keep the others' history brief.
	const firstPassPatience = 30 * time.Second
	began := time.Now()
	if h.began.IsZero() {
		h.began = began
		h.dateRecords(ctx, series.Earliest(began.Add(h.interval*3/4), next))
	}
	stages := []struct {
		reads int
		done  func(*cluster.Coverage) bool
	}{
		{noGroup, func(c *cluster.Coverage) bool {
			return firstPassDone(c) || brief(c) && time.Since(h.began) > firstPassPatience
		}},
		{anyGroup, func(c *cluster.Coverage) bool { return complete(c) || h.reader.Unread(sickGroup) == 0 }},
		{anyGroup, complete},
	}
	for ; h.stage < len(stages); h.stage++ {
		h.prefer()
		h.reader.Deepen(stages[h.stage].reads)
		if !h.await(ctx, next, stages[h.stage].done) {
			return
		}
		h.concludeHistory(ctx, began, time.Now().Add(h.interval/2))
		if v, _ := h.View(); complete(&v.Log) {
			h.stage = len(stages)
		}
	}
}

// readHistory takes a check through the stages. It begins only those that will end by
// the deadline, since a group cannot be judged while its history is being read again.
func (m *Monitor) readHistory(ctx context.Context, deadline time.Time, progress func(cluster.Coverage)) {
	await := func(reached func(*cluster.Coverage) bool) bool {
		return m.await(ctx, deadline, func(c *cluster.Coverage) bool {
			progress(*c)
			return reached(c)
		})
	}
	var dating sync.WaitGroup
	defer dating.Wait()
	dating.Go(func() { m.dateRecords(ctx, deadline) })
	began := time.Now()
	if !await(firstPassDone) {
		return
	}
	took, read := time.Since(began), m.coverage().Records
	m.hearWitnesses(ctx, time.Now().Add(time.Until(deadline)/2))
	if !brief(new(m.coverage())) {
		return
	}

	// deepen reads the most urgent partitions, and then those down to the least, while they fit.
	deepen := func(least int) bool {
		defer m.reader.Deepen(noGroup)
		m.conclude() // which shows who looks sick
		for urgency := m.prefer(); urgency >= least; urgency-- {
			unread := m.reader.Unread(urgency)
			if unread == 0 {
				continue
			}
			if time.Until(deadline) < time.Duration(float64(took)*float64(unread)/float64(max(read, 1))) {
				return false
			}
			began = time.Now()
			m.reader.Deepen(urgency)
			if !await(func(c *cluster.Coverage) bool { return m.reader.Unread(urgency) == 0 && replayed(c) }) {
				return false
			}
			took, read = took+time.Since(began), read+unread
		}
		return true
	}
	deepen(sickGroup)
	dating.Wait() // more may look sick once their backlogs are dated
	if deepen(anyGroup) {
		await(complete)
	}
}
