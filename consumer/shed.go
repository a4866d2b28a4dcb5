package consumer

import (
	"bytes"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// With enough partitions, stuck records can fill MaxBytes although each partition
// holds only one. They are then shed: an entry keeps its place, its failures and its
// part of the quota, but lets go of the record, which is fetched again when its lane
// can run. See refetch.go for the way back.

// keptKey is how much of a shed record's key stays, for Stats.
const keptKey = 256

// shedStuck makes room, if stuck records are what keeps other partitions waiting.
// It returns how many bytes it freed.
func (e *engine) shedStuck() (freed int64) {
	if !e.starved {
		return 0
	}
	now := e.clock()
	stuck := map[*partition][]*lane{}
	var shedBefore int64
	for _, p := range e.partitions {
		shedBefore += p.shedBytes
		if p.stopped || p.resident() <= e.bytes.reserve {
			continue
		}
		for en := p.first; en != nil; en = en.next {
			l := en.lane
			if l.head != en || !l.stuck(now) {
				continue
			}
			if size := e.sheddable(l); size > 0 {
				stuck[p] = append(stuck[p], l)
				freed += size
			}
		}
	}
	if freed < e.bytes.limit/4 { // the rest is moving, and fetching twice has its cost
		return 0
	}
	// About MaxBytes can be shed at each look. This rest leaves half of that to
	// partitions that are not stuck.
	rest := lookAgain * time.Duration(1+2*(shedBefore+freed)/max(e.bytes.limit, freed))
	for p, lanes := range stuck {
		p.restsUntil = now + rest
		for _, l := range lanes {
			e.shed(p, l)
		}
	}
	return freed
}

// stuck reports whether the lane cannot be counted on to free its memory soon.
func (l *lane) stuck(now time.Duration) bool {
	t := l.head.trouble
	switch l.state {
	case laneReady: // one that was fetched again gets its attempt first
		return t != nil && !t.refetched
	case laneRunning:
		return t != nil || now-l.started >= stuckAfter
	default:
		return true
	}
}

// inUse is how many of the lane's first entries a handler may have.
func (e *engine) inUse(l *lane) int {
	if l.state == laneRunning {
		return e.handler.size
	}
	return 0
}

func (e *engine) sheddable(l *lane) (size int64) {
	for i, en := 0, l.head; en != nil; i, en = i+1, en.behind {
		if i >= e.inUse(l) && !en.shed {
			size += en.size
		}
	}
	return size
}

// shed replaces the lane's entries, since a handler may have kept their records.
func (e *engine) shed(p *partition, l *lane) {
	for i, link := 0, &l.head; *link != nil; i, link = i+1, &(*link).behind {
		old := *link
		if i < e.inUse(l) || old.shed || old.size == 0 {
			continue
		}
		en := &entry{
			offset: old.offset, epoch: old.epoch, size: old.size, seq: old.seq,
			behind: old.behind, lane: l, trouble: old.trouble, shed: true,
		}
		en.record = &kgo.Record{Key: bytes.Clone(old.record.Key[:min(len(old.record.Key), keptKey)])}
		*link = en
		if l.tail == old {
			l.tail = en
		}
		p.replace(old, en)
		p.shedBytes += en.size
	}
	if l.state == laneReady && l.head.shed {
		l.state = laneShed
		l.ticket++
		p.readyLanes--
		p.readyRecords -= l.depth
	}
}
