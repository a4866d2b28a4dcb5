package consumer

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// A job is one call of the handler, or the writing of one dead letter.
type job struct {
	p       *partition
	lanes   []*lane
	entries []*entry
	started time.Duration
	outcome
}

func (e *engine) makeReady(p *partition, l *lane) {
	l.state = laneReady
	if p.stopped {
		return
	}
	if l.head.shed {
		e.passGone(p, l)
		if l.head == nil || l.head.shed {
			l.state = laneShed
			return
		}
	}
	p.ready.push(l, l.urgency(e.stride))
	p.readyLanes++
	p.readyRecords += l.depth
	e.offer(p)
}

// offer queues a partition for its turn, once it has a batch worth starting.
func (e *engine) offer(p *partition) {
	if p.hasTurn || p.readyLanes == 0 {
		return
	}
	if h := e.handler; h.linger > 0 && p.readyRecords < h.size && !p.lingered && !p.full {
		e.linger(p)
		return
	}
	p.hasTurn = true
	if e.lastTurn == nil {
		e.firstTurn = p
	} else {
		e.lastTurn.nextTurn = p
	}
	e.lastTurn = p
}

func (e *engine) linger(p *partition) {
	if p.lingering != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(e.handler.linger, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if p.lingering == timer {
			p.lingered = true
			e.offer(p)
			e.startWorker()
		}
	})
	p.lingering = timer
}

// startWorker starts a worker if there is work for one. That worker starts the next, and
// each ends when it finds no work, so there are only as many as are needed.
func (e *engine) startWorker() {
	if !e.hiring && e.firstTurn != nil && e.workers < e.cfg.Concurrency && e.rateTimer == nil {
		e.hiring = true
		e.workers++
		go e.work()
	}
}

var errGoexit = errors.New("the handler ended its goroutine without returning")

func (e *engine) work() {
	var j job
	inHandler := false
	defer func() {
		if inHandler { // it called runtime.Goexit
			j.outcome = e.judge(&j, errGoexit)
			e.mu.Lock()
			e.settle(&j)
		}
		e.workers--
		e.startWorker()
		e.mu.Unlock()
	}()
	e.mu.Lock()
	e.hiring = false
	for e.take(&j) {
		e.startWorker()
		e.mu.Unlock()
		inHandler = true
		j.outcome = e.judge(&j, e.attempt(&j))
		inHandler = false
		e.mu.Lock()
		e.settle(&j)
	}
}

// take fills the job from the partition whose turn it is.
func (e *engine) take(j *job) bool {
	for e.firstTurn != nil {
		now := e.startTime()
		if !e.rateAllows(now) {
			break
		}
		p := e.firstTurn
		if e.firstTurn = p.nextTurn; e.firstTurn == nil {
			e.lastTurn = nil
		}
		p.hasTurn, p.nextTurn = false, nil
		if p.readyLanes == 0 { // it was stopped, or its records were shed
			continue
		}
		j.p, j.lanes, j.entries, j.started = p, j.lanes[:0], j.entries[:0], now
		e.gather(j)
		p.running++
		e.running++
		if p.readyLanes == 0 && p.lingering != nil {
			p.lingering.Stop()
			p.lingering, p.lingered = nil, false
		}
		if p.runningLow != nil && p.readyRecords <= admitAtOnce {
			close(p.runningLow)
			p.runningLow = nil
		}
		e.offer(p)
		e.spendRate(now, len(j.entries))
		return true
	}
	return false
}

// gather takes entries from the most urgent lanes, up to the size of a batch.
func (e *engine) gather(j *job) {
	p, size := j.p, e.handler.size
	fits := func(en *entry) bool {
		return len(j.entries) < size && !en.shed && (en.trouble == nil || len(j.entries) < en.trouble.maxBatch)
	}
	for l := p.ready.first(); l != nil && fits(l.head); l = p.ready.first() {
		l.ticket++
		l.state, l.started = laneRunning, j.started
		p.readyLanes--
		p.readyRecords -= l.depth
		j.lanes = append(j.lanes, l)
		for en := l.head; en != nil && fits(en); en = en.behind {
			if en.trouble != nil {
				size = min(size, en.trouble.maxBatch)
			}
			j.entries = append(j.entries, en)
		}
	}
	if len(j.lanes) > 1 {
		slices.SortFunc(j.entries, func(a, b *entry) int { return cmp.Compare(a.offset, b.offset) })
	}
}

// rateSlack is how much lost time the rate limit makes up for, as timers fire late.
const rateSlack = 10 * time.Millisecond

// rateAllows reports whether a job may start now, and otherwise sees to it that a
// worker is started when one may. So the limit holds no worker and delays no drain.
func (e *engine) rateAllows(now time.Duration) bool {
	if now >= e.nextStart {
		return true
	}
	if e.rateTimer == nil {
		e.rateTimer = time.AfterFunc(e.nextStart-now, func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.rateTimer = nil
			e.startWorker()
		})
	}
	return false
}

func (e *engine) spendRate(now time.Duration, records int) {
	if e.cfg.RateLimit > 0 {
		cost := time.Duration(float64(records) / e.cfg.RateLimit * float64(time.Second))
		e.nextStart = max(e.nextStart, now-rateSlack) + cost
	}
}

// settle applies a job's outcome.
func (e *engine) settle(j *job) {
	p := j.p
	e.running--
	if p.running--; p.running == 0 && p.stopped {
		close(p.idle)
	}
	p.changed = true
	if p.dropped {
		e.releaseOrphans(j)
		return
	}
	switch j.verdict {
	case handled, deadLettered:
		for _, en := range j.entries {
			e.finish(p, en)
		}
		if j.verdict == handled {
			e.totals.Handled += int64(len(j.entries))
		} else {
			e.totals.DeadLetters++
		}
	case interrupted:
	default:
		e.noteFailure(j)
	}

	switch {
	case j.verdict == parked:
		j.lanes[0].state = laneParked
	case j.wait > 0:
		e.backOff(p, slices.Clone(j.lanes), j.wait)
	default:
		for _, l := range j.lanes {
			if l.depth > 0 {
				e.makeReady(p, l)
			}
		}
	}
}

func (e *engine) backOff(p *partition, lanes []*lane, wait time.Duration) {
	timer := time.AfterFunc(wait, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, l := range lanes {
			l.timer = nil
			e.makeReady(p, l)
		}
		e.startWorker()
	})
	for _, l := range lanes {
		l.state, l.timer = laneBackingOff, timer
	}
}

// releaseOrphans lets the partition's present assignment run the job's keys.
func (e *engine) releaseOrphans(j *job) {
	now := e.partitions[j.p.topicPartition]
	for _, old := range j.lanes {
		if !old.shared {
			continue
		}
		delete(e.orphans, orphan{j.p.topicPartition, old.hash})
		if now == nil {
			continue
		}
		if l := now.lanes.get(old.hash); l != nil && l.state == laneBehindOrphan {
			e.makeReady(now, l)
		}
	}
}
