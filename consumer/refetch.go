package consumer

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// tend sheds stuck records, and moves the client to those that are needed again. A
// move throws away all that the client has fetched, so moves are few and made together.
func (p *poller) tend() (changed bool) {
	if time.Since(p.tendedAt) < lookAgain {
		return false
	}
	p.tendedAt = time.Now()
	p.moving.Lock()
	defer p.moving.Unlock()
	var shed int64
	var moves moves
	p.locked(func() {
		shed = p.shedStuck()
		moves = p.planMoves()
	})
	p.client.SetOffsets(moves)
	if shed > 0 {
		p.warn("stuck records fill MaxBytes, so they are let go and will be fetched again: see Stats for what is blocked, or raise MaxBytes", "bytes", shed)
	}
	return shed > 0 || len(moves) > 0
}

// awaitMoves keeps a move that was meant for one assignment from reaching the next.
func (s *session) awaitMoves() {
	s.moving.Lock()
	defer s.moving.Unlock()
}

// moves are where partitions are to fetch next, by topic and number.
type moves map[string]map[int32]kgo.EpochOffset

func (m moves) add(tp topicPartition, to kgo.EpochOffset) {
	if m[tp.topic] == nil {
		m[tp.topic] = map[int32]kgo.EpochOffset{}
	}
	m[tp.topic][tp.number] = to
}

func (e *engine) planMoves() moves {
	moves := moves{}
	for _, p := range e.partitions {
		if p.stopped || p.shedBytes == 0 && !p.refetching() {
			continue
		}
		to := p.destination(e.clock())
		if to.Offset != p.cursor {
			moves.add(p.topicPartition, to)
			p.cursor = to.Offset
		}
		p.ahead = nil
		for en := p.first; en != nil; en = en.next {
			if en.shed && !en.gone && en.offset >= p.cursor {
				p.ahead = append(p.ahead, en)
			}
		}
	}
	return moves
}

// destination is where the partition should fetch. It goes back only when nothing is
// needed further on, so that every shed record has its turn.
func (p *partition) destination(now time.Duration) kgo.EpochOffset {
	var passed *entry
	for en := p.first; en != nil; en = en.next {
		switch {
		case !en.needed():
		case en.offset >= p.cursor:
			return kgo.EpochOffset{Epoch: -1, Offset: en.offset}
		case passed == nil:
			passed = en
		}
	}
	if passed != nil && now >= p.restsUntil {
		return kgo.EpochOffset{Epoch: -1, Offset: passed.offset}
	}
	return kgo.EpochOffset{Epoch: p.epoch, Offset: p.next}
}

// needed reports whether the entry is shed, and its lane could use the record.
func (en *entry) needed() bool {
	state := en.lane.state
	return en.shed && !en.gone && (state == laneShed || state == laneReady || state == laneRunning)
}

func (p *partition) refetching() bool { return p.cursor < p.next }

// rewritten reports whether records that are fetched again are newer than the first
// time, as after a truncation.
func (p *partition) rewritten(records []*kgo.Record) bool {
	return p.refetching() && slices.ContainsFunc(records, func(r *kgo.Record) bool {
		return r.Offset < p.next && r.LeaderEpoch > p.epoch
	})
}

// restore gives a fetched record to its shed entry. Those that the fetch has passed
// over are no longer in Kafka.
func (e *engine) restore(p *partition, fetched *kgo.Record) {
	for len(p.ahead) > 0 && p.ahead[0].offset <= fetched.Offset {
		en := p.ahead[0]
		p.ahead[0], p.ahead = nil, p.ahead[1:]
		switch {
		case en.offset < fetched.Offset:
			en.gone = true
		case en.needed():
			en.record, en.shed = fetched, false
			p.shedBytes -= en.size
			if en.trouble != nil {
				en.trouble.refetched = true
			}
		default:
			continue
		}
		if l := en.lane; l != nil && l.head == en && l.state == laneShed {
			e.makeReady(p, l)
		}
	}
}

// passGone finishes the lane's first entries, as far as Kafka has deleted their records.
func (e *engine) passGone(p *partition, l *lane) {
	for l.head != nil && l.head.gone {
		p.shedBytes -= l.head.size
		p.changed = true
		e.totals.Expired++
		e.finish(p, l.head)
	}
}
