package consumer

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// An entry is an unfinished record.
type entry struct {
	record *kgo.Record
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

// A lane is a queue of entries that must run one after another: those of a key,
// those of a whole partition, or a single unordered one.
type lane struct {
	head, tail *entry
	depth      int
	hash       uint64
	sibling    *lane // in its bucket of the laneTable
	shared     bool  // later records can join it, under its hash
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
	passed int // those at the start of sorted that are void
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
	if q.passed > len(q.sorted)/2 {
		q.sorted, q.passed = q.sorted[:copy(q.sorted, q.sorted[q.passed:])], 0
	}
	if n := len(q.sorted); n == 0 || q.sorted[n-1].rank <= rank {
		q.sorted = append(q.sorted, t)
	} else {
		q.others = q.others.with(t)
	}
}

// first returns the most urgent lane, or nil. The lane stays in the queue until
// its ticket is voided.
func (q *readyQueue) first() *lane {
	for q.passed < len(q.sorted) && q.sorted[q.passed].void() {
		q.passed++
	}
	sorted := q.sorted[q.passed:]
	for len(q.others) > 0 && q.others[0].void() {
		q.others = q.others.withoutFirst()
	}
	switch {
	case len(q.others) > 0 && (len(sorted) == 0 || q.others[0].rank < sorted[0].rank):
		return q.others[0].lane
	case len(sorted) > 0:
		return sorted[0].lane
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
