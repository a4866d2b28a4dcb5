package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// LagFigures sum up the lag on a set of partitions.
type LagFigures struct {
	// Records is the readable backlog on the partitions that have a commit.
	Records cluster.Maybe[int64]
	// Uncommitted is the most that can be waiting on those that have none.
	Uncommitted int64
	// Lost is how many were deleted before they were read.
	Lost int64
	// Unread counts the partitions that Records lacks, because their lag is unknown. A hidden topic counts as one.
	Unread int
	// Inflated says that Records counts offsets that hold no record.
	Inflated bool

	// Age is that of the oldest unread record.
	Age     cluster.Maybe[time.Duration]
	In, Out cluster.Maybe[float64] // records a second
}

// Lag is one group's lag.
type Lag struct {
	LagFigures
	Topics []TopicLag // by name
	// Hidden are the topics that it is known to read, and that the login may not describe.
	Hidden []string

	UsualIn cluster.Maybe[float64] // In, over a quarter of an hour
	MovedAt time.Time              // when a commit was last seen to move
	CatchUp CatchUp
	Growth  Growth
	Expiry  Expiry
}

// TopicLag is a group's lag on one topic.
type TopicLag struct {
	Name string
	LagFigures
	// Left says that the group's members no longer read this topic. It is not
	// counted in the group's figures.
	Left bool
	// Transactional says that a transaction has been seen on the topic.
	Transactional bool

	Partitions []PartitionLag // by number
	// Stuck holds, by partition, the records that Foghorn's library says are in trouble.
	Stuck map[int32]*StuckRecord
}

// A StuckRecord is one that a handler cannot finish.
type StuckRecord = progress.Stuck

// PartitionState says what a partition's figures mean.
type PartitionState uint8

// The states of a partition.
const (
	Measured    PartitionState = iota
	Uncommitted                // Records is an upper bound: the group may have started at either end
	Unreadable                 // its end is unknown, or is held back for want of replicas
	Orphaned                   // the commit is for a partition that no longer exists
	PastEnd                    // the commit is beyond the log's end
)

// Content says what some offsets hold. A transaction's marker takes an offset, and so
// does an aborted record. Many consumers commit only past what they have been given.
type Content uint8

// The contents.
const (
	PresumedRecords Content = iota // nothing has called that into question
	SureRecords
	PerhapsMarkers // or aborted records
	LikelyMarkers
)

// PartitionLag is a group's lag on one partition. Each refresh makes them all
// anew, so it is small, and holds no pointer.
type PartitionLag struct {
	Number    int32
	Owner     int32 // index into the group's members, or Unknown
	Committed int64 // or Unknown
	End       int64 // or Unknown
	Records   int64
	Lost      int64
	// Finished is what Foghorn's library says that it has finished beyond its commit. Records leaves that out.
	Finished int64

	Since cluster.Instant // when the oldest unread record was written; zero if unknown

	// RecordSince is Since, unless the oldest offset waited alone for so long that it
	// may be a marker. It is then when the next was written.
	RecordSince cluster.Instant

	// WaitingSince is RecordSince, unless the head may hold no record. It is then when the next offset was written.
	WaitingSince cluster.Instant

	// Head says what the offsets from the commit up to HeadEnd hold.
	HeadEnd int64
	Head    Content

	State   PartitionState
	Stuck   bool // its topic names a record of it that is in trouble
	Blocked bool // the commit has reached an open transaction
	Dated   bool // Since needs no more questions
	Lone    bool // the oldest offset is one that may be a marker
}

// MayBeMarkers reports whether no offset past the commit is known to hold a record.
func (p *PartitionLag) MayBeMarkers() bool { return p.Head >= PerhapsMarkers && p.End <= p.HeadEnd }

// SurelyLost returns how many were deleted before they were read, or 0 if all may have been markers.
func (p *PartitionLag) SurelyLost() int64 {
	if p.Lost <= 1 || p.Head >= PerhapsMarkers && p.Committed+p.Lost <= p.HeadEnd {
		return 0
	}
	return p.Lost
}

// Age returns the age of the oldest unread record.
func (p *PartitionLag) Age(now time.Time) cluster.Maybe[time.Duration] {
	switch {
	case p.State != Measured:
	case p.Records == 0:
		return cluster.Some(time.Duration(0))
	case p.RecordSince != 0:
		return cluster.Some(max(cluster.InstantOf(now).Sub(p.RecordSince), 0))
	}
	return cluster.Maybe[time.Duration]{}
}

// Backlogged reports whether records are surely waiting, and not just a marker.
func (p *PartitionLag) Backlogged() bool {
	onlyMarkers := p.Records <= 1 || p.Records == 2 && p.MayBeMarkers()
	return p.State == Measured && (!onlyMarkers || p.Stuck)
}

// Topic returns the lag on the named topic, or nil.
func (g *Lag) Topic(name string) *TopicLag {
	return cluster.Find(g.Topics, name, func(t *TopicLag) string { return t.Name })
}

// Partition returns the lag on one partition, or nil.
func (g *Lag) Partition(tp cluster.TopicPartition) *PartitionLag {
	t := g.Topic(tp.Topic)
	if t == nil {
		return nil
	}
	// Each is at its own number, but for the orphaned.
	if n := int(tp.Partition); 0 <= n && n < len(t.Partitions) && t.Partitions[n].Number == tp.Partition {
		return &t.Partitions[n]
	}
	if i, ok := slices.BinarySearchFunc(t.Partitions, tp.Partition, func(p PartitionLag, n int32) int { return cmp.Compare(p.Number, n) }); ok {
		return &t.Partitions[i]
	}
	return nil
}

// Backlogged reports whether records are surely waiting on a topic that the group reads.
func (g *Lag) Backlogged() bool {
	return slices.ContainsFunc(g.Topics, func(t TopicLag) bool { return !t.Left && t.Backlogged() })
}

// Backlogged reports whether records are surely waiting on some partition.
func (t *TopicLag) Backlogged() bool {
	return slices.ContainsFunc(t.Partitions, func(p PartitionLag) bool { return p.Backlogged() })
}

// Outlook says where a group's lag is heading.
type Outlook uint8

// The outlooks.
const (
	NoOutlook Outlook = iota // too little is known
	KeepingUp
	CatchingUp
	Never // at this rate
	Level // it reads about as fast as records come, so no time can be named
)

// CatchUp says when a group will have read its backlog.
type CatchUp struct {
	Outlook Outlook
	In      time.Duration // if CatchingUp
}

// Behind reports whether no time can be named by which it will have caught up.
func (c CatchUp) Behind() bool { return c.Outlook == Never || c.Outlook == Level }

// Growth describes a backlog that keeps growing while the group works.
type Growth struct {
	Known   bool          // it has been watched for long enough to tell
	Since   time.Time     // zero unless it grows
	From    int64         // the backlog then
	FromAge time.Duration // and the age of its oldest record
}

// Expiry says when retention will first delete an unread record.
type Expiry struct {
	cluster.TopicPartition
	In     cluster.Maybe[time.Duration]
	Used   float64 // the share of the retention that the backlog spans
	BySize bool
	// Unsized says that some backlog is on a tiered topic with a limit in bytes, whose size the brokers do not show.
	Unsized bool
	// Gaining says whether the oldest unread record is getting younger.
	Gaining cluster.Maybe[bool]
}

// Transactions say how long those on one topic stay open.
type Transactions struct {
	Written time.Time     // when the topic was first seen to grow
	Lasted  time.Duration // the last that was open for a minute or more
	Ended   time.Time     // and when that one ended
}
