package consumer

import (
	"math"
	"time"
)

// A quota shares one bound, of records or of bytes, among partitions. Half of it
// is reserved in equal parts, so that stuck partitions cannot starve the others,
// and half is a pool for whichever needs it.
type quota struct {
	limit    int64
	reserve  int64 // for each partition
	pool     int64
	borrowed int64 // from the pool
	freed    int64 // since the poller last looked
}

// divide sets the shares. It counts every partition of the topics, assigned or
// not, so that one assigned later finds its reserve unspent.
func (q *quota) divide(partitions int) {
	n := int64(max(partitions, 1))
	q.reserve = max(1, q.limit/(2*n))
	q.pool = max(0, q.limit-q.reserve*n)
	q.borrowed = 0
}

// change adds delta to what a partition holds.
func (q *quota) change(held *int64, delta int64) {
	q.borrowed += max(0, *held+delta-q.reserve) - max(0, *held-q.reserve)
	q.freed += max(0, -delta)
	*held += delta
}

func (q *quota) poolFree() int64 { return max(0, q.pool-q.borrowed) }

func (q *quota) room(held int64) int64 { return max(0, q.reserve-held) + q.poolFree() }

// hasFree reports whether one part in so many, of the reserve or the pool, is free.
func (q *quota) hasFree(held, parts int64) bool {
	return q.reserve-held > q.reserve/parts || q.poolFree() > q.pool/parts
}

func (q *quota) worthALook() bool { return q.freed > q.reserve/4 }

// room is how many more records fit in the partition's share. One that holds nothing
// may take a record of any size, or it would never move.
func (e *engine) room(p *partition) int64 {
	if p.refetching() { // shed records have kept their part of it
		return p.next - p.cursor
	}
	n := min(e.records.room(p.records), e.bytes.room(p.bytes)/max(1, e.largest))
	if p.records == 0 {
		return max(n, 1)
	}
	return n
}

// worthRefilling reports whether a full partition should fetch again. Each pause
// throws fetched records away, so it waits for much room, unless its workers are
// running out of keys.
func (e *engine) worthRefilling(p *partition) bool {
	parts := int64(2)
	if e.cfg.Order != ByPartition && int64(p.readyLanes) < e.stride {
		parts = 16
	}
	return p.records == 0 || p.refetching() || e.records.hasFree(p.records, parts) && e.bytes.hasFree(p.bytes, parts)
}

// freeBytes is what is left of MaxBytes, given what all partitions have in memory and
// the most that one has. That one counts for no more than its share and the pool, so
// that a record larger than MaxBytes does not stop the others.
func (e *engine) freeBytes(total, most int64) int64 {
	return e.bytes.limit - total + max(0, most-e.bytes.reserve-e.bytes.pool)
}

// An appetite is what the engine can take from the next poll.
type appetite struct {
	records  int              // what fits, whichever partition they come from; 0 at MaxBytes
	full     []topicPartition // partitions that can take nothing
	busy     bool             // records wait for workers, so room is coming
	anyShed  bool             // some records will have to be fetched again
	closing  bool             // it takes nothing more at all
	held     int64            // unfinished records
	roomy    bool             // no bound is near
	perFetch int64            // about how many records of a partition are worth fetching
}

// appetite first installs the partitions that have arrived. Only the poller calls
// it, between polls; interrupt is called when the answer is out of date.
func (e *engine) appetite(interrupt func()) appetite {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.installArrivals()
	e.interrupt = interrupt
	e.records.freed, e.bytes.freed = 0, 0

	a := appetite{closing: e.closing}
	fits, behind := min(1+e.polled, math.MaxInt32), int64(0)
	var total, most int64
	for _, p := range e.partitions {
		a.held += p.records
		total += p.resident()
		most = max(most, p.resident())
		a.anyShed = a.anyShed || p.shedBytes > 0 || p.refetching()
		room := e.room(p)
		p.full = p.stopped || room == 0 || p.full && !e.worthRefilling(p)
		a.busy = a.busy || p.hasTurn
		if p.full {
			a.full = append(a.full, p.topicPartition)
			if !p.stopped && p.readyLanes > 0 {
				e.offer(p) // its batch will grow no larger
			}
			continue
		}
		fits = min(fits, room)
		if p.highWatermark < 0 || p.next < p.highWatermark {
			behind++
		}
	}
	// Shares alone do not keep MaxBytes: each partition may take one record beyond its own.
	free := e.freeBytes(total, most)
	if free > 0 {
		a.records = int(min(fits, max(1, free/max(1, e.largest))))
	}
	e.starved = free <= 0 && len(a.full) < len(e.partitions)
	e.anyFull = free <= 0 || len(a.full) > 0
	a.roomy = !e.anyFull && !a.anyShed && total < e.bytes.limit/4 && a.held < e.records.limit/4
	e.startWorker()
	a.perFetch = min(
		e.records.reserve/2+e.records.poolFree()/max(1, behind),
		(e.bytes.reserve/2+e.bytes.poolFree()/max(1, behind))/max(1, e.largest))
	return a
}

const (
	// admitAtOnce keeps the engine's lock short.
	admitAtOnce = 256
	// paceWait is how long quick workers take at most for that many records.
	paceWait = 2 * time.Millisecond
)

// keepPace waits a moment for the workers to run low on the partition's records, and
// reports whether they did. Feeding quick workers just in time keeps their records in
// the CPU's cache and out of the garbage collector's sight.
func (e *engine) keepPace(tp topicPartition) bool {
	var low chan struct{}
	e.locked(func() {
		if p := e.partitions[tp]; p != nil && p.readyRecords > admitAtOnce {
			low = make(chan struct{})
			p.runningLow = low
		}
	})
	if low == nil {
		return true
	}
	select {
	case <-low:
		return true
	case <-time.After(paceWait):
		return false
	}
}
