package consumer

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/foghorn/foghorn/consumer/progress"
)

// The engine holds the unfinished records and runs their handlers.
type engine struct {
	cfg     Config
	handler handler
	born    time.Time // the zero of the engine's clock

	mu         sync.Mutex
	partitions map[topicPartition]*partition
	arrivals   []*partition  // assigned, but not yet installed by the poller
	installed  chan struct{} // closed when they are
	closing    bool
	// orphans are the keys whose handlers outlived their assignment and still run.
	orphans map[orphan]struct{}

	spareLanes   spares[lane] // each keeps its ticket number, so old tickets stay void
	spareEntries spares[entry]

	records, bytes quota
	largest        int64 // about the size of the largest recent record
	polled         int64 // records ever taken; polls start small, while sizes are unknown
	anyFull        bool
	starved        bool   // a partition has room in its share, but MaxBytes is reached
	interrupt      func() // makes the poller look again

	firstTurn, lastTurn *partition // those with work to start, in a queue
	stride              int64      // workers for each partition
	workers, running    int
	hiring              bool          // a new worker has yet to take its first job
	nextStart           time.Duration // under the rate limit
	rateTimer           *time.Timer
	starts              startClock

	totals  Totals
	lastErr error
	errAt   time.Time
	logged  map[string]time.Time // when each message was last logged
}

type orphan struct {
	topicPartition
	hash uint64
}

func newEngine(cfg Config, h handler) *engine {
	return &engine{
		cfg: cfg, handler: h, born: time.Now(), interrupt: func() {},
		partitions: map[topicPartition]*partition{},
		orphans:    map[orphan]struct{}{},
		logged:     map[string]time.Time{},
		records:    quota{limit: int64(cfg.MaxRecords)},
		bytes:      quota{limit: cfg.MaxBytes},
	}
}

func (e *engine) locked(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f()
}

// assign adds partitions, of the total that the topics have. It waits for the
// poller to be between polls, so that no record polled under an earlier assignment
// can reach them.
func (e *engine) assign(ctx context.Context, arrivals []*partition, total int) error {
	installed := make(chan struct{})
	e.locked(func() {
		e.records.divide(total)
		e.bytes.divide(total)
		for _, p := range e.partitions {
			e.records.borrowed += max(0, p.records-e.records.reserve)
			e.bytes.borrowed += max(0, p.bytes-e.bytes.reserve)
		}
		e.arrivals, e.installed = arrivals, installed
		e.interrupt()
	})
	select {
	case <-installed:
		return nil
	case <-ctx.Done():
		e.locked(func() { e.arrivals, e.installed = nil, nil })
		return ctx.Err()
	}
}

func (e *engine) installArrivals() {
	if e.installed == nil {
		return
	}
	for _, p := range e.arrivals {
		e.install(p)
	}
	close(e.installed)
	e.arrivals, e.installed = nil, nil
}

func (e *engine) install(p *partition) {
	if old := e.partitions[p.topicPartition]; old != nil {
		e.drop(old)
	}
	e.partitions[p.topicPartition] = p
	e.setStride()
	if e.closing {
		e.stop(p)
	}
}

func (e *engine) setStride() { e.stride = int64(max(1, e.cfg.Concurrency/max(1, len(e.partitions)))) }

// owned returns the partitions that match, or all of them if match is nil.
func (e *engine) owned(match func(*partition) bool) []*partition {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(e.partitions)), func(p *partition) bool {
		return match != nil && !match(p)
	})
}

// stop lets the partition start no more records.
func (e *engine) stop(p *partition) {
	if p.stopped {
		return
	}
	p.stopped = true
	p.ready, p.readyLanes, p.readyRecords = readyQueue{}, 0, 0
	if p.running == 0 {
		close(p.idle)
	}
	e.interrupt()
}

// drop forgets the partition and ends its handlers' context.
func (e *engine) drop(p *partition) {
	if p.dropped {
		return
	}
	e.stop(p)
	p.dropped = true
	p.cancel()
	for l := range p.lanes.all() {
		if l.state == laneRunning {
			e.orphans[orphan{p.topicPartition, l.hash}] = struct{}{}
		}
	}
	for p.first != nil {
		l := p.first.lane
		if l.head, l.tail = nil, nil; l.timer != nil {
			l.timer.Stop()
		}
		p.unlink(p.first)
	}
	p.lanes, p.inherited, p.ahead = laneTable{}, nil, nil
	e.records.change(&p.records, -p.records)
	e.bytes.change(&p.bytes, -p.bytes)
	delete(e.partitions, p.topicPartition)
	e.setStride()
	e.interrupt()
}

func (e *engine) dropAll(partitions []*partition) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, p := range partitions {
		e.drop(p)
	}
}

// A jump is a break in a partition's offsets that the user should hear of.
type jump struct{ from, to int64 }

// admit takes detached records, which must not be empty. Those of a partition that
// is stopped or gone are let go: its next owner fetches them from the commit.
func (e *engine) admit(tp topicPartition, fetched *kgo.FetchPartition) (jumped *jump) {
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.partitions[tp]
	if p == nil || p.stopped {
		return nil
	}
	switch first := fetched.Records[0].Offset; {
	case first < p.cursor || p.rewritten(fetched.Records):
		// The log was truncated, so what we know of its offsets is void.
		jumped = &jump{p.next, first}
		p = newPartition(p.grant, noCommitment, nil)
		e.install(p)
	case p.next >= 0 && min(first, fetched.LogStartOffset) > p.next:
		jumped = &jump{p.next, min(first, fetched.LogStartOffset)}
		e.totals.Expired += jumped.to - jumped.from
	}
	p.highWatermark, p.changed = fetched.HighWatermark, true
	e.largest -= e.largest / 8
	e.polled += int64(len(fetched.Records))
	for _, r := range fetched.Records {
		size := sizeOf(r)
		e.largest = max(e.largest, size)
		p.cursor = r.Offset + 1
		e.restore(p, r)
		if r.Offset < p.next {
			continue
		}
		p.next, p.epoch = r.Offset+1, r.LeaderEpoch
		finished, trouble := p.inherit(r)
		switch {
		case r.Attrs.IsControl(): // the end of a transaction takes an offset, but no work
		case finished:
			e.totals.Skipped++
		default:
			en := e.spareEntries.get()
			en.record, en.offset, en.epoch, en.size, en.trouble = r, r.Offset, r.LeaderEpoch, size, trouble
			e.enqueue(p, en)
		}
	}
	e.startWorker()
	return jumped
}

func (e *engine) enqueue(p *partition, en *entry) {
	p.link(en)
	e.records.change(&p.records, 1)
	e.bytes.change(&p.bytes, en.size)

	var hash uint64
	shared := e.cfg.Order == ByPartition
	if e.cfg.Order == ByKey && en.record.Key != nil {
		shared, hash = true, progress.HashKey(en.record.Key)
	}
	if l := p.lanes.get(hash); shared && l != nil {
		en.lane, l.tail.behind, l.tail = l, en, en
		l.depth++
		if l.state == laneReady {
			p.readyRecords++
			if rank := l.urgency(e.stride); rank < l.rank {
				p.ready.push(l, rank)
			}
			e.offer(p)
		}
		return
	}
	l := e.spareLanes.get()
	l.head, l.tail, l.depth, l.hash, l.shared = en, en, 1, hash, shared
	en.lane = l
	if shared {
		p.lanes.add(l)
		if _, runs := e.orphans[orphan{p.topicPartition, hash}]; runs {
			l.state = laneBehindOrphan
			return
		}
	}
	e.makeReady(p, l)
}

// spares are values that are done with, kept for reuse.
type spares[T any] []*T

func (s *spares[T]) put(v *T) { *s = append(*s, v) }

func (s *spares[T]) get() *T {
	n := len(*s)
	if n == 0 {
		return new(T)
	}
	v := (*s)[n-1]
	*s = (*s)[:n-1]
	return v
}

// finish is the one way by which a held record becomes finished. The entry is the
// head of its lane.
func (e *engine) finish(p *partition, en *entry) {
	l := en.lane
	l.head = en.behind
	if l.depth--; l.depth == 0 {
		l.tail = nil
		if l.shared {
			p.lanes.remove(l)
		}
		e.spareLanes.put(l)
	}
	p.unlink(en)
	e.records.change(&p.records, -1)
	e.bytes.change(&p.bytes, -en.size)
	if !en.shed { // or p.ahead may still have it
		en.record, en.trouble = nil, nil
		e.spareEntries.put(en)
	}
	if e.anyFull && (p.records == 0 || e.records.worthALook() || e.bytes.worthALook()) {
		e.anyFull = false
		e.interrupt()
	}
}
