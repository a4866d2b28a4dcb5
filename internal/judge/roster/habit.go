package roster

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	// promptHold is three of the usual timer's periods. A commit that comes sooner was not held back.
	promptHold = 3 * AutoCommit
	// leastHeld is more than a record and its marker. So few may have come just before the commit.
	leastHeld = 3
)

// habits say how rarely a group commits. A sink that writes a file every ten
// minutes looks stalled in between, and only its past says otherwise. Each
// partition has its own, since each has its own file.
type habits struct {
	seen cluster.Instant // when a commit last moved after a known wait
	rare map[cluster.TopicPartition]*Habit
}

// A Habit is how long records waited for one partition's last two commits. It
// is kept only while either was held back. It is stored, so its JSON names never change.
type Habit struct {
	cluster.TopicPartition
	Last   time.Duration `json:"last,omitzero"`
	Before time.Duration `json:"before,omitzero"`
	Step   int64         `json:"step,omitzero"` // how far the last went
}

// usual is the shorter of the two, so that one stall teaches nothing.
func (h *Habit) usual() time.Duration { return min(h.Last, h.Before) }

// learnHabit takes a commit that is about to move a position on.
func (r *Roster) learnHabit(p *position, to int64, now cluster.Instant) {
	since := max(p.movedAt, p.ownedAt)
	if since == 0 || now <= cluster.InstantOf(r.remembered.through) {
		p.timed = p.timed || since != 0
		return
	}
	var held time.Duration
	if now.Sub(since) >= promptHold {
		held = r.heldFor(p, to, since.Time(), now.Time())
	}
	// It may only have been starting up, or waiting for its broker.
	if held > 0 && (p.offset < 0 || r.listener.Resumed(since.Time(), now.Time()).After(now.Time().Add(-held/2))) {
		return
	}
	h := r.habits.rare[p.TopicPartition]
	switch {
	case h != nil && held == 0 && h.Last == 0:
		delete(r.habits.rare, p.TopicPartition)
	case h != nil:
		h.Before, h.Last, h.Step = h.Last, held, to-p.offset
	case held > 0:
		h = &Habit{TopicPartition: p.TopicPartition, Last: held, Step: to - p.offset}
		if !p.timed {
			h.Before = held
		}
		r.habits.keep(h)
	}
	r.habits.seen, p.timed = now, true
}

// heldFor returns how long records waited for a commit, or 0 if it was prompt.
func (r *Roster) heldFor(p *position, to int64, since, now time.Time) time.Duration {
	// The first offset may be a marker that had long been there.
	lastWithout, _ := r.listener.Arrival(p.TopicPartition, min(p.offset+1, to-1))
	if p.offset >= 0 && lastWithout.IsZero() && to-p.offset < leastHeld {
		return 0
	}
	if held := now.Sub(series.Latest(since, lastWithout)); held >= promptHold {
		return held
	}
	return 0
}

func (hs *habits) keep(h *Habit) {
	if hs.rare == nil {
		hs.rare = make(map[cluster.TopicPartition]*Habit)
	}
	hs.rare[h.TopicPartition] = h
}

// every returns the longest usual hold of any partition.
func (hs *habits) every(now time.Time) cluster.Maybe[time.Duration] {
	if now.Sub(hs.seen.Time()) > cycleLife {
		return cluster.Maybe[time.Duration]{}
	}
	var longest time.Duration
	for _, h := range hs.rare {
		longest = max(longest, h.usual())
	}
	return cluster.Some(longest)
}

// of returns a position's habit. One that has yet to show its own is given its group's.
func (hs *habits) of(p *position, group time.Duration) Habit {
	switch h := hs.rare[p.TopicPartition]; {
	case h != nil:
		return *h
	case p.timed:
		return Habit{}
	}
	return Habit{Last: group, Before: group}
}
