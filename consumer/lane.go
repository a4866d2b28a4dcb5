package consumer

import (
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// An entry is an unfinished record.
type entry struct {
	record kgo.Record
	// Copies of the record's own, which a careless handler could change.
	offset int64
	epoch  int32

	size       int64
	seq        int64  // its place among the entries that the partition has had
	prev, next *entry // in the partition, by offset
	behind     *entry // in the lane
	lane       *lane
	trouble    *trouble // nil until it fails

	shed bool // its record was let go, and must be fetched again
	gone bool // and Kafka no longer has it
}

// trouble is what an entry remembers of its failures.
type trouble struct {
	since    time.Time // when its first attempt began
	err      error     // the handler's last
	failures int       // of attempts on it alone
	splits   int       // failures of larger batches that held it
	maxBatch int       // the largest batch that it may join

	refetched bool // its record was shed, and has not been tried since it came back

	givenUp        bool // only its dead letter is left to do
	letterErr      error
	letterFailures int
}

// newEntry copies the record. The original points into a whole fetch response,
// which one slow record would keep in memory, outside any bound.
func newEntry(r *kgo.Record) *entry {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Value)
	}
	buffer := make([]byte, 0, size)
	keep := func(b []byte) []byte {
		if b == nil {
			return nil
		}
		buffer = append(buffer, b...)
		return buffer[len(buffer)-len(b) : len(buffer) : len(buffer)]
	}
	en := &entry{record: *r, offset: r.Offset, epoch: r.LeaderEpoch, size: int64(size)}
	en.record.Key, en.record.Value, en.record.Headers = keep(r.Key), keep(r.Value), nil
	if len(r.Headers) > 0 {
		en.record.Headers = make([]kgo.RecordHeader, len(r.Headers))
		for i, h := range r.Headers {
			en.record.Headers[i] = kgo.RecordHeader{Key: strings.Clone(h.Key), Value: keep(h.Value)}
			en.size += int64(len(h.Key)) + headerOverhead
		}
	}
	return en
}

// headerOverhead is the size of a kgo.RecordHeader, which empty headers take too.
const headerOverhead = 40

// A lane is a queue of entries that must run one after another: those of a key,
// those of a whole partition, or a single unordered one.
type lane struct {
	head, tail *entry
	depth      int
	hash       uint64
	shared     bool // later records can join it, under its hash
	state      laneState
	ticket     uint32        // which of its tickets is valid
	rank       int64         // that ticket's
	started    time.Duration // when its running attempt began, on the engine's clock
	timer      *time.Timer   // ends its back-off
}

type laneState uint8

const (
	laneReady laneState = iota + 1
	laneRunning
	laneBackingOff
	laneParked       // its head failed for good, and there is no place for dead letters
	laneBehindOrphan // a handler from an earlier assignment still runs its key
	laneShed         // it could run, but its head's record must be fetched again
)

// urgency ranks the lane; the lowest runs first. The oldest record has the turn,
// but a lane runs only one record while the workers run stride, so a deep lane
// must start earlier for its last record to be on time. That keeps a hot key at
// its full speed, and starves no other.
func (l *lane) urgency(stride int64) int64 {
	return min(l.head.seq, l.tail.seq-int64(l.depth-1)*stride)
}

// readyQueue holds a partition's ready lanes by rank. Most come in ascending
// order and so pass by the heap.
type readyQueue struct {
	sorted []ticket
	others ticketHeap
}

// A ticket is a lane's place in the queue. A new one voids the old.
type ticket struct {
	rank   int64
	lane   *lane
	number uint32
}

func (q *readyQueue) push(l *lane, rank int64) {
	l.ticket++
	l.rank = rank
	t := ticket{rank, l, l.ticket}
	if n := len(q.sorted); n == 0 || q.sorted[n-1].rank <= rank {
		q.sorted = append(q.sorted, t)
	} else {
		q.others = q.others.with(t)
	}
}

// first returns the most urgent lane, or nil. The lane stays in the queue until
// its ticket is voided.
func (q *readyQueue) first() *lane {
	for len(q.sorted) > 0 && q.sorted[0].void() {
		q.sorted[0] = ticket{}
		q.sorted = q.sorted[1:]
	}
	for len(q.others) > 0 && q.others[0].void() {
		q.others = q.others.withoutFirst()
	}
	switch {
	case len(q.others) > 0 && (len(q.sorted) == 0 || q.others[0].rank < q.sorted[0].rank):
		return q.others[0].lane
	case len(q.sorted) > 0:
		return q.sorted[0].lane
	}
	return nil
}

func (t ticket) void() bool { return t.number != t.lane.ticket }

// ticketHeap is a binary heap by rank. container/heap would allocate for each
// ticket, on the hottest path.
type ticketHeap []ticket

func (h ticketHeap) with(t ticket) ticketHeap {
	h = append(h, t)
	i := len(h) - 1
	for ; i > 0 && h[(i-1)/2].rank > t.rank; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = t
	return h
}

func (h ticketHeap) withoutFirst() ticketHeap {
	n := len(h) - 1
	t, i := h[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && h[child+1].rank < h[child].rank {
			child++
		}
		if h[child].rank >= t.rank {
			break
		}
		h[i] = h[child]
	}
	h[i], h[n] = t, ticket{}
	return h[:n]
}
