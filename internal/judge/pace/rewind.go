package pace

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A consumer's commits can land out of order, with nothing handled again.
// Asynchronous ones are a few records apart. Those that librdkafka held while its
// coordinator was away are any number apart, but land together.
const (
	disorderRecords = 10
	disorderTime    = 5 * time.Second
)

// A Rewind is a commit that moved back.
type Rewind struct {
	At         time.Time
	Partition  cluster.TopicPartition // the one that moved furthest
	From, To   int64
	Records    int64 // on all partitions
	Partitions int
}

// settle notes where the mark stands before a commit, unless it did so just now.
func (m *mark) settle(now instant) {
	if time.Duration(now-m.settledAt) > disorderTime {
		m.settled, m.settledAt = m.offset, now
	}
}

func (t *Tracker) noteRewind(m *mark, from int64, now time.Time) {
	back := from - m.offset
	if m.owner != nil && back < disorderRecords || m.settled >= 0 && m.offset >= m.settled {
		return
	}
	r := &t.rewind
	if now.Sub(r.At) > time.Second {
		*r = Rewind{}
	}
	if back > r.From-r.To {
		r.Partition, r.From, r.To = m.tp, from, m.offset
	}
	r.At = now
	r.Records += back
	r.Partitions++
}
