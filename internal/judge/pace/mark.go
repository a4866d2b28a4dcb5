package pace

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A mark is a group's position on one partition. A large cluster has a million,
// and each commit writes to one, so it is kept small.
type mark struct {
	tp         cluster.TopicPartition
	offset     int64
	commits    commitTimes
	movedAt    instant
	settled    int64 // its offset before the commits since settledAt, which may be out of order
	settledAt  instant
	passedOver instant // when its owner last worked on another deep backlog instead
	owner      *member
	orphanedBy *Departure // its last owner's departure, while it has no new one
}

// An instant is a time in a third of the room: Unix nanoseconds, or 0 for the zero time.
type instant int64

func instantOf(t time.Time) instant {
	if t.IsZero() {
		return 0
	}
	return instant(t.UnixNano())
}

func (i instant) time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(i))
}

// commitTimes are those of the last two commits.
type commitTimes struct{ commitAt, previousAt instant }

func (c *commitTimes) noteCommit(at instant) {
	switch {
	case at > c.commitAt:
		c.previousAt, c.commitAt = c.commitAt, at
	case at < c.commitAt && at > c.previousAt:
		c.previousAt = at
	}
}

func (c *commitTimes) merge(other commitTimes) {
	c.noteCommit(other.previousAt)
	c.noteCommit(other.commitAt)
}

func (t *Tracker) mark(tp cluster.TopicPartition) *mark {
	m := t.marks[tp]
	if m == nil {
		m = &mark{tp: tp, offset: cluster.Unknown}
		t.marks[tp] = m
	}
	return m
}

func (t *Tracker) forget(tp cluster.TopicPartition) {
	if m := t.marks[tp]; m != nil && m.owner != nil {
		m.offset = cluster.Unknown
	} else {
		delete(t.marks, tp)
	}
}
