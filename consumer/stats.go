package consumer

import (
	"bytes"
	"cmp"
	"slices"
	"time"
)

// Stats is a consumer's state at one instant.
type Stats struct {
	Totals
	// Running counts handler calls, with those that outlived their partition.
	Running int
	// Records and Bytes are the unfinished records in memory.
	Records, Bytes int64
	// Partitions are those assigned, by topic and number.
	Partitions []PartitionStats
	// LastError is the latest fault in dealing with Kafka, which may have passed.
	LastError   error
	LastErrorAt time.Time
}

// Totals count from the start of Run.
type Totals struct {
	Handled     int64 // records that a handler finished
	DeadLetters int64 // records that a dead letter finished
	Failures    int64 // failed calls of the handler, and failed dead letters
	Skipped     int64 // fetched records that an earlier owner had finished
	Expired     int64 // offsets that Kafka deleted before they were fetched

	Commits         int64 // of a partition, accepted
	FailedCommits   int64
	CutCommits      int64 // accepted, but without the finished work that did not fit
	IgnoredMetadata int64 // commits found with foreign, damaged or outdated metadata
}

// PartitionStats is the state of one assigned partition.
type PartitionStats struct {
	Topic     string
	Partition int32
	// Committed is the last committed offset, or -1.
	Committed int64
	// Backlog is the records in memory plus the offsets not yet fetched, as of the
	// last fetch, or -1 before the first record.
	Backlog        int64
	Records, Bytes int64
	Running        int
	// Waiting says why records that could run do not, or is empty.
	Waiting Reason
	// Full is set while the partition fetches nothing for lack of room.
	Full bool
	// Blocked lists the oldest ten records that have failed, have run for a minute, or
	// have others waiting behind them.
	Blocked []Blocked
}

// Blocked is a record that holds up its key, or with ByPartition its partition.
type Blocked struct {
	Offset   int64
	Key      []byte
	Reason   Reason
	Behind   int       // records in memory that wait for it
	Failures int       // its failed attempts
	Since    time.Time // when its first attempt began; zero if none has
	Err      error     // its last error, or its dead letter's
}

// Reason says why something does not move.
type Reason string

// The reasons of a partition.
const (
	WorkersBusy Reason = "all workers are busy"
	RateLimited Reason = "the rate limit is reached"
	Lingering   Reason = "a batch is filling"
	Draining    Reason = "the partition is being handed over"
)

// The reasons of a record.
const (
	HandlerRunning    Reason = "its handler is running"
	Retrying          Reason = "it failed and will be tried again"
	FailedForGood     Reason = "it failed for good and there is no place for dead letters"
	DeadLetterPending Reason = "its dead letter is not written yet"
	OldHandlerRunning Reason = "a handler from an earlier assignment still runs its key"
)

const mostBlocked = 10

// Stats may be called at any time, from any goroutine. It visits every record in
// memory, so call it every second or so, not for each record.
func (c *Consumer) Stats() Stats {
	e := c.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	s := Stats{Totals: e.totals, Running: e.running, LastError: e.lastErr, LastErrorAt: e.errAt}
	for _, p := range e.partitions {
		s.Records += p.records
		s.Bytes += p.resident()
		s.Partitions = append(s.Partitions, e.partitionStats(p))
	}
	slices.SortFunc(s.Partitions, func(a, b PartitionStats) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return s
}

func (e *engine) partitionStats(p *partition) PartitionStats {
	s := PartitionStats{
		Topic: p.topic, Partition: p.number, Committed: p.committed.offset, Backlog: -1,
		Records: p.records, Bytes: p.resident(), Running: p.running, Full: (p.full || e.starved) && !p.stopped,
	}
	if p.highWatermark >= 0 {
		s.Backlog = p.records + max(0, p.highWatermark-p.next)
	}
	switch {
	case p.stopped:
		s.Waiting = Draining
	case p.readyLanes == 0:
	case !p.hasTurn:
		s.Waiting = Lingering
	case e.running >= e.cfg.Concurrency:
		s.Waiting = WorkersBusy
	case e.rateTimer != nil:
		s.Waiting = RateLimited
	}
	now := e.clock()
	for en := p.first; en != nil && len(s.Blocked) < mostBlocked; en = en.next {
		if b, ok := e.blocked(en, now); ok {
			s.Blocked = append(s.Blocked, b)
		}
	}
	return s
}

func (e *engine) blocked(en *entry, now time.Duration) (Blocked, bool) {
	l, t := en.lane, en.trouble
	b := Blocked{Offset: en.offset, Behind: l.depth - 1}
	switch {
	case l.head != en:
		return b, false
	case l.state == laneBehindOrphan:
		b.Reason = OldHandlerRunning
	case l.state == laneParked:
		b.Reason = FailedForGood
	case t != nil && t.givenUp:
		b.Reason = DeadLetterPending
	case l.state == laneRunning && (t != nil || l.depth > 1 || now-l.started >= stuckAfter):
		b.Reason, b.Since = HandlerRunning, e.born.Add(l.started)
	case t != nil:
		b.Reason = Retrying
	default:
		return b, false
	}
	if t != nil {
		b.Failures, b.Since, b.Err = t.failures, t.since, cmp.Or(t.letterErr, t.err)
	}
	b.Key = bytes.Clone(en.record.Key)
	return b, true
}
