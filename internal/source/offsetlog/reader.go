package offsetlog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

const (
	// RecentWindow is the history that is judged. It holds three limits of 40 minutes.
	RecentWindow = 2 * time.Hour

	// DefaultOldBytesPerSecond caps the reading of records older than that.
	DefaultOldBytesPerSecond = 16 << 20

	staleAfter = 20 * time.Second
)

// A Sink receives the events. Calls never overlap.
type Sink interface {
	// Apply takes each group's recent events, in order.
	Apply(*cluster.Event)
	// Recall takes the events before those, in order, but later.
	Recall(*cluster.Event)
	// WantsOlder reports whether any group kept in that partition has something
	// to learn from Recall.
	WantsOlder(partition int32) bool
	// Reread says that the partition's events will come again, from further back.
	Reread(partition int32)
}

// Options configure a Reader.
type Options struct {
	Request rawlog.Request
	// Lane returns Request on the nth of some other connections, of which six are used.
	Lane func(n int) rawlog.Request
	Sink Sink

	// Groups, if set, limits reading to the partitions that hold them.
	Groups            []string
	OldBytesPerSecond int

	// WholeBelow is the length, in offsets, up to which a partition is read
	// from its start. MaxRecent is the most that count as recent in a longer one.
	WholeBelow, MaxRecent int64
	// Brief is how many the first pass takes, of all partitions.
	Brief int64
}

// A Reader replays the topic and then follows it, with a worker for each
// leader, so that one broker's trouble holds up only its own groups.
//
// A neglected topic can be huge, so a long partition is cut in two. The recent
// part is read first and then followed. The old part is read afterwards, at a
// capped rate, because a group that has long been stable shows its limit only there.
type Reader struct {
	opts Options
	log  rawlog.Topic
	work sync.WaitGroup

	mu         sync.Mutex
	names      SnapshotNames
	topic      cluster.TopicID
	partitions []*partition
	workers    map[int32]chan struct{} // by broker; a signal ends its pause
	helping    map[helper]bool
	fetched    chan struct{} // closes when a fetch has been taken
	journal    journal
	problem    string
	denied     bool
	bytes      int64
	oldAfter   time.Time // when the cap next allows a read of old records
	skew       skew

	urgency map[int32]int // by partition

	deepenFrom int // the least urgency
}

type partition struct {
	number int32
	leader int32
	needed bool

	placed          bool
	start, cut, end int64     // old records are [start, cut), recent ones [cut, end)
	since           time.Time // the time at cut
	recent, old     cursor
	mayBeBrief      bool   // it has not been read before
	deep            *depth // where the cut would be, if it is being read briefly
	claimed         bool   // by a helper

	replayed, recalled bool
	fetched            time.Time // when a fetch last succeeded
	newest             time.Time // the last record's own time
	journalled         bool      // all since the last news is in the journal
	shedding
}

// current reports whether new records are being read as they come.
func (p *partition) current(now time.Time, skew time.Duration) bool {
	caughtUp := p.recent.next >= p.end || now.Sub(p.newest)-skew < staleAfter
	return p.replayed && caughtUp && now.Sub(p.fetched) < staleAfter
}

type cursor struct {
	Decoder
	next int64
}

// NewReader returns a reader that starts with the first call of Update.
func NewReader(opts Options) *Reader {
	if opts.OldBytesPerSecond == 0 {
		opts.OldBytesPerSecond = DefaultOldBytesPerSecond
	}
	if opts.MaxRecent == 0 {
		opts.WholeBelow, opts.MaxRecent = 100_000, 500_000
	}
	opts.Brief = cmp.Or(opts.Brief, briefRecords)
	return &Reader{
		opts: opts, log: rawlog.Topic{Name: cluster.OffsetsTopic, Request: opts.Request},
		workers: make(map[int32]chan struct{}), helping: make(map[helper]bool), fetched: make(chan struct{}), deepenFrom: math.MaxInt,
	}
}

// Update tells the reader where the topic's partitions now are. Its workers run
// until ctx ends.
func (r *Reader) Update(ctx context.Context, s *cluster.Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.names.Use(s)
	topic := s.OffsetsLog
	if topic == nil || len(topic.Partitions) == 0 {
		r.partitions, r.problem = nil, "this cluster shows no "+cluster.OffsetsTopic
		r.denied = slices.ContainsFunc(s.Denials, func(d cluster.Denial) bool { return slices.Contains(d.Names, cluster.OffsetsTopic) })
		if r.denied {
			r.problem = deniedProblem
		}
		return
	}
	if len(r.partitions) != len(topic.Partitions) || r.topic != topic.ID {
		r.topic, r.problem, r.denied = topic.ID, "", false
		r.partitions = r.newPartitions(s)
	}
	for i, p := range r.partitions {
		leader := topic.Partitions[i].Leader
		p = r.review(p, s.Time, slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.ID == leader && b.Problem == "" }))
		// Another leader may have another log.
		p.journalled = p.journalled && p.leader == leader
		r.partitions[i], p.leader = p, leader
		if p.needed && !p.shed() && leader >= 0 && r.workers[leader] == nil {
			woken := make(chan struct{}, 1)
			r.workers[leader] = woken
			r.work.Go(func() { r.serve(ctx, leader, woken) })
		}
	}
}

// wake ends a worker's pause, or else its next.
func (r *Reader) wake(broker int32) {
	select {
	case r.workers[broker] <- struct{}{}:
	default:
	}
}

// Wait returns when the workers have stopped.
func (r *Reader) Wait() { r.work.Wait() }

func (r *Reader) newPartitions(s *cluster.Snapshot) []*partition {
	partitions := make([]*partition, len(s.OffsetsLog.Partitions))
	for i := range partitions {
		partitions[i] = r.newPartition(int32(i), len(r.opts.Groups) == 0)
		partitions[i].mayBeBrief = true
	}
	for _, group := range r.opts.Groups {
		partitions[s.LogPartition(group)].needed = true
	}
	return partitions
}

func (r *Reader) newPartition(number int32, needed bool) *partition {
	p := &partition{number: number, needed: needed}
	p.recent.Decoder = Decoder{Names: &r.names, Emit: func(e *cluster.Event) {
		e.LogPartition = number
		p.since = cmp.Or(p.since, e.Time)
		p.journalled = p.journalled && r.journal.note(e)
		for i := range e.Offsets { // the judge has these from snapshots
			e.Offsets[i].Remarks = nil
		}
		r.opts.Sink.Apply(e)
	}}
	p.old.Decoder = Decoder{Names: &r.names, Emit: func(e *cluster.Event) {
		e.LogPartition = number
		r.opts.Sink.Recall(e)
	}}
	return p
}

// ledBy returns a worker's partitions. A worker that has none is struck off.
func (r *Reader) ledBy(broker int32) []*partition {
	r.mu.Lock()
	defer r.mu.Unlock()
	var led []*partition
	for _, p := range r.partitions {
		if p.needed && !p.shed() && p.leader == broker {
			led = append(led, p)
		}
	}
	if len(led) == 0 {
		delete(r.workers, broker)
	}
	return led
}
