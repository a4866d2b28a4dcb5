// Package pace folds a group's events into what they say about its members:
// who was evicted, how they commit, how large their batches are and how long a
// record takes. A tracker's memory is bounded, whatever the history.
//
// All times here are by the broker's clock.
package pace

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Arrivals says what sampled end offsets show of when a record was written.
type Arrivals interface {
	// Arrival returns the last time at which the log was seen without that
	// offset, and the first at which it was seen with it. Either may be zero.
	Arrival(tp cluster.TopicPartition, offset int64) (after, by time.Time)
}

// A Backlog is what a group has yet to read on one partition.
type Backlog struct {
	Records int64
	Since   time.Time // when the oldest of them was written; zero if unknown
	Sure    time.Time // likewise, not counting one that may be a transaction's marker
}

// A Tracker follows one group. It is not safe for concurrent use.
type Tracker struct {
	arrivals Arrivals

	members    []*member
	marks      map[cluster.TopicPartition]*mark
	departures []*Departure // oldest first
	past       past

	heard      bool // the offsets topic has spoken of this group
	generation int32
	rostered   bool // a generation has been seen
	changedAt  time.Time
	presumedAt time.Time // when members were last taken from a sample
	sampling   bool      // samples stand in, until the offsets topic tells its story anew
	sampledAt  time.Time // the last that did
	firstSeen  time.Time

	lastCommit  time.Time
	emptySince  time.Time
	longestAway time.Duration
	rewind      Rewind
	rebalances  rebalances

	evidence evidence
	settings cluster.GroupSettings
	backlog  func(cluster.TopicPartition) Backlog // nil before the first sample
	client   client.Kind
	count    counter
	touched  []*member // scratch for commit
}

// NewTracker returns a tracker that knows nothing yet.
func NewTracker(arrivals Arrivals) *Tracker {
	return &Tracker{arrivals: arrivals, marks: make(map[cluster.TopicPartition]*mark)}
}

// Apply takes the group's next event from the offsets topic.
func (t *Tracker) Apply(e *cluster.Event) {
	if t.sampling {
		// The topic now tells, more exactly, the history that samples have told.
		*t = Tracker{
			arrivals: t.arrivals, marks: make(map[cluster.TopicPartition]*mark),
			settings: t.settings, firstSeen: t.firstSeen, count: t.count.restart(),
			longestAway: t.longestAway, evidence: t.evidence.exact(),
		}
	}
	t.heard = true
	switch e.Kind {
	case cluster.Committed:
		t.commit(e, 0)
	case cluster.OffsetsDeleted:
		for _, o := range e.Offsets {
			t.forget(o.TopicPartition)
		}
	default:
		t.changeRoster(e)
	}
}

// Heard reports whether the offsets topic has said anything of the group.
func (t *Tracker) Heard() bool { return t.heard }

// Interrupt says that the offsets topic will start again from further back.
func (t *Tracker) Interrupt() { t.sampling, t.heard = true, false }

// ForgetTopics drops the positions on topics that have been deleted or made anew.
func (t *Tracker) ForgetTopics(topics map[string]bool) {
	for tp := range t.marks {
		if topics[tp.Topic] {
			t.forget(tp)
		}
	}
}

// commit folds one commit request. A record does not name its member, so it is
// credited to whoever owns the partition. blur is how much earlier than its
// stated time it may have happened.
func (t *Tracker) commit(e *cluster.Event, blur time.Duration) {
	t.noteActivity(e.Time)
	t.lastCommit = e.Time
	t.touched = t.touched[:0]
	at := instantOf(e.Time)
	for i := range e.Offsets {
		o := &e.Offsets[i]
		m := t.mark(o.TopicPartition)
		from := m.offset
		m.settle(at)
		m.offset = o.At
		m.commits.noteCommit(at)
		if o.At != from {
			m.movedAt = at
		}
		if o.At < from && o.At >= 0 {
			t.noteRewind(m, from, e.Time)
		}
		if m.owner == nil {
			if m.orphanedBy != nil && from >= 0 && o.At > from {
				m.orphanedBy.LateCommit = true
			}
			continue
		}
		if len(m.owner.steps) == 0 {
			t.touched = append(t.touched, m.owner)
		}
		m.owner.steps = append(m.owner.steps, step{m, from, o.At})
	}
	for _, m := range t.touched {
		t.closeGap(m, e, blur)
		m.steps = m.steps[:0]
	}
}

// noteActivity learns how long the group can be away and still come back, as a
// job that runs every hour is.
func (t *Tracker) noteActivity(now time.Time) {
	if last := latest(t.lastCommit, t.emptySince); len(t.members) == 0 && !last.IsZero() {
		t.longestAway = max(t.longestAway, now.Sub(last))
	}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// earliest returns the earlier time, not counting a zero one.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// keepLast appends v and drops the oldest element once there are n.
func keepLast[T any](list []T, v T, n int) []T {
	if len(list) < n {
		return append(list, v)
	}
	copy(list, list[1:])
	list[len(list)-1] = v
	return list
}
