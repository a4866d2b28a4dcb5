package roster

import (
	"iter"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A position is a group's commit on one partition. A large cluster has a
// million, and each commit writes to one, so it is kept small.
type position struct {
	cluster.TopicPartition
	offset     int64
	commits    commitTimes
	movedAt    cluster.Instant
	settled    int64 // its offset before the commits since settledAt, which may be out of order
	settledAt  cluster.Instant
	passedOver cluster.Instant // when its owner last worked on another deep backlog instead
	owner      *Member
	ownedAt    cluster.Instant // when that owner was given it
	orphanedBy *Departure      // its last owner's departure, while it has no new one
	timed      bool            // a commit has moved it, after a known wait
}

func (r *Roster) position(tp cluster.TopicPartition) *position {
	p := r.positions.get(tp)
	if p == nil {
		p = &position{TopicPartition: tp, offset: cluster.Unknown}
		r.positions.add(p)
	}
	return p
}

// Position returns the commit on a partition, or Unknown, and when it was last seen to move.
func (r *Roster) Position(tp cluster.TopicPartition) (commit int64, moved time.Time) {
	if p := r.positions.get(tp); p != nil {
		return p.offset, p.movedAt.Time()
	}
	return cluster.Unknown, time.Time{}
}

// Topics yields those on which the group has commits, some more than once.
func (r *Roster) Topics() iter.Seq[string] {
	return func(yield func(string) bool) {
		for p := range r.positions.all() {
			if p.offset >= 0 && !yield(p.Topic) {
				return
			}
		}
	}
}

// ForgetTopics drops the positions on topics that have been deleted or made anew.
func (r *Roster) ForgetTopics(topics map[string]bool) {
	for _, t := range slices.Clone(r.positions.topics) {
		if topics[t.name] {
			for _, p := range slices.Backward(slices.Clone(t.list)) {
				r.forget(p.TopicPartition)
			}
		}
	}
}

func (r *Roster) forget(tp cluster.TopicPartition) {
	delete(r.habits.rare, tp)
	switch p := r.positions.get(tp); {
	case p == nil:
	case p.owner != nil:
		p.offset = cluster.Unknown
	default:
		r.positions.remove(p)
	}
}

// A consumer's commits can land out of order, with nothing handled again.
// Asynchronous ones are a few records apart. Those that librdkafka held while its
// coordinator was away are any number apart, but land together.
const (
	disorderRecords = 10
	disorderTime    = 5 * time.Second
)

func (p *position) move(to int64, now cluster.Instant) {
	if time.Duration(now-p.settledAt) > disorderTime {
		p.settled, p.settledAt = p.offset, now
	}
	if to != p.offset {
		p.offset, p.movedAt = to, now
	}
	p.commits.note(now)
}

func (r *Roster) noteRewind(p *position, from int64, now time.Time) {
	const oneReset = time.Second // a tool resets all partitions within this
	back, rewind := from-p.offset, &r.rewind
	disorder := p.owner != nil && back < disorderRecords || p.settled >= 0 && p.offset >= p.settled
	if disorder || !now.After(r.remembered.through) {
		return
	}
	if now.Sub(rewind.At) > oneReset {
		*rewind = view.Rewind{}
	}
	if back > rewind.From-rewind.To {
		rewind.Partition, rewind.From, rewind.To = p.TopicPartition, from, p.offset
	}
	rewind.At = now
	rewind.Records += back
	rewind.Partitions++
	rewind.Repeated = append(rewind.Repeated, finding.Range{Topic: p.Topic, Partition: p.Partition, From: p.offset, To: from - 1, Times: 2})
}

// commitTimes are those of the last two commits.
type commitTimes struct{ last, previous cluster.Instant }

func (c *commitTimes) note(at cluster.Instant) {
	switch {
	case at > c.last:
		c.previous, c.last = c.last, at
	case at < c.last && at > c.previous:
		c.previous = at
	}
}

func (c *commitTimes) merge(other commitTimes) {
	c.note(other.previous)
	c.note(other.last)
}
