package consumer

import (
	"context"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kgo"
)

type topicPartition struct {
	topic  string
	number int32
}

// A grant is what a partition was assigned with. It never changes.
type grant struct {
	topicPartition
	topicID    [16]byte
	parent     context.Context // of its handlers' context
	deadLetter func(context.Context, *kgo.Record, error) error
}

// A partition is the state of one assignment of a partition. The next assignment
// starts afresh, so nothing left over can reach it.
type partition struct {
	grant
	ctx    context.Context
	cancel context.CancelFunc

	// Every offset below next is finished unless it has an entry. Both are -1 until known.
	next, highWatermark int64
	epoch               int32 // of the last record fetched
	first, last         *entry
	seq                 int64
	records, bytes      int64
	full                bool // it takes no records until it has room for many
	// inherited is the previous owner's progress, until fetching has passed it.
	inherited *progress.Progress

	cursor     int64         // the next offset to be fetched; below next while it fetches shed records
	shedBytes  int64         // the part of bytes that is not in memory
	ahead      []*entry      // the shed entries from the cursor on
	restsUntil time.Duration // before it goes back for any, on the engine's clock

	lanes        laneTable
	ready        readyQueue
	readyLanes   int
	readyRecords int
	running      int           // handler calls
	runningLow   chan struct{} // closed when readyRecords has fallen, for keepPace
	hasTurn      bool
	nextTurn     *partition
	lingering    *time.Timer
	lingered     bool

	stopped bool          // it starts no more records
	idle    chan struct{} // closed once it is stopped and no handler runs
	dropped bool          // it is no longer ours
	deleted bool          // nor anyone's

	fromStart bool       // its commit was made for an earlier topic of this name
	committed commitment // the last that the broker accepted
	changed   bool       // a new checkpoint may differ from it
	inDoubt   bool       // a later commit failed, but may have been stored
}

func newPartition(g grant, committed commitment, inherited *progress.Progress) *partition {
	p := &partition{
		grant: g, next: committed.offset, cursor: committed.offset, highWatermark: -1, epoch: committed.epoch,
		committed: committed, inherited: inherited,
		idle: make(chan struct{}),
	}
	p.ctx, p.cancel = context.WithCancel(g.parent)
	return p
}

// inherit moves past a fetched record in the previous owner's progress, and says
// whether the record is finished, or else what trouble it has been in.
func (p *partition) inherit(r *kgo.Record) (finished bool, t *trouble) {
	was := p.inherited
	if was == nil {
		return false, nil
	}
	if r.LeaderEpoch > was.Epoch {
		// This record is newer than all that the previous owner saw. If it lies among
		// them, the log was truncated and written again.
		p.inherited = nil
		return false, nil
	}
	if s := was.Stuck; s != nil && s.Offset == r.Offset {
		t = &trouble{since: s.Since, failures: s.Attempts, maxBatch: 1}
	}
	if finished = was.InDone(r.Offset); finished {
		if key := was.Exception(r.Offset, r.Key); key != nil {
			key.Count = max(0, key.Count-1)
			finished = false
		}
	}
	if r.Offset+1 >= was.End() && (was.Stuck == nil || r.Offset >= was.Stuck.Offset) {
		p.inherited = nil
	}
	return finished, t
}

func (p *partition) link(en *entry) {
	p.seq++
	en.seq, en.prev = p.seq, p.last
	if p.last == nil {
		p.first = en
	} else {
		p.last.next = en
	}
	p.last = en
}

// resident is how many bytes of its records are in memory.
func (p *partition) resident() int64 { return p.bytes - p.shedBytes }

// replace puts en in the place of old.
func (p *partition) replace(old, en *entry) {
	en.prev, en.next = old, old.next
	if old.next == nil {
		p.last = en
	} else {
		old.next.prev = en
	}
	old.next = en
	p.unlink(old)
}

// unlink also clears the entry's pointers, for its next use.
func (p *partition) unlink(en *entry) {
	if en.prev == nil {
		p.first = en.next
	} else {
		en.prev.next = en.next
	}
	if en.next == nil {
		p.last = en.prev
	} else {
		en.next.prev = en.prev
	}
	en.prev, en.next, en.behind, en.lane = nil, nil, nil, nil
}
