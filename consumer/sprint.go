package consumer

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The client asks for the next fetch only when the last is wholly polled, so workers
// that are as quick as the poller would wait for every fetch. They get a sprint: a poll
// of more than there is room for, which is taken in as they make room. If they do not,
// the rest is given back, so the bounds hold.
type sprint struct {
	*engine
	interrupted <-chan struct{}
	patience    time.Duration                      // what is left of it
	refused     map[topicPartition]kgo.EpochOffset // the first record that was not taken in
}

const (
	// leastSprint is the smallest poll that shows the workers to be quick.
	leastSprint = 8 * admitAtOnce
	// A sprint fetches and polls so many times as much. The poll then has the whole fetch.
	sprintFetch, sprintPoll = 4, 6
)

// newSprint enlarges the appetite, if the workers have finished most of the last poll
// while it was taken in. Otherwise it returns nil.
func (p *poller) newSprint(ctx context.Context, a *appetite) *sprint {
	if !a.roomy || p.took < leastSprint || a.held > p.took/4 {
		return nil
	}
	a.perFetch *= sprintFetch
	a.records = min(a.records, 1<<28) * sprintPoll
	return &sprint{engine: p.engine, interrupted: ctx.Done(), patience: pauseAfter, refused: map[topicPartition]kgo.EpochOffset{}}
}

// makeRoom waits until the records fit, and reports whether they do.
func (s *sprint) makeRoom(tp topicPartition, records []*kgo.Record) bool {
	if _, refused := s.refused[tp]; refused { // its leader moved, so the poll has it twice
		return false
	}
	var size int64
	for _, r := range records {
		size += sizeOf(r)
	}
	if s.patience > 0 && !s.keepPace(tp) {
		s.patience -= paceWait
	}
	for !s.fits(tp, int64(len(records)), size) {
		if s.patience <= 0 {
			s.refused[tp] = kgo.EpochOffset{Epoch: records[0].LeaderEpoch, Offset: records[0].Offset}
			return false
		}
		select {
		case <-time.After(paceWait):
			s.patience -= paceWait
		case <-s.interrupted:
			s.patience = 0
		}
	}
	return true
}

// fits is also true of a partition that lets its records go.
func (e *engine) fits(tp topicPartition, records, bytes int64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.partitions[tp]
	return p == nil || p.stopped || records <= e.records.room(p.records) && bytes <= e.bytes.room(p.bytes)
}

// giveBack has the client fetch the refused records again.
func (p *poller) giveBack(refused map[topicPartition]kgo.EpochOffset) {
	if len(refused) == 0 {
		return
	}
	p.took = 0
	p.moving.Lock()
	defer p.moving.Unlock()
	moves := moves{}
	p.locked(func() {
		for tp, to := range refused {
			if owned := p.partitions[tp]; owned != nil && !owned.stopped {
				moves.add(tp, to)
			}
		}
	})
	p.client.SetOffsets(moves)
}
