package lag

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Figures sum up the lag on a set of partitions.
type Figures struct {
	// Records is the readable backlog on the partitions that have a commit.
	Records cluster.Maybe[int64]
	// Uncommitted is the most that can be waiting on those that have none.
	Uncommitted int64
	// Lost is how many were deleted before they were read.
	Lost int64
	// Unread counts the partitions that Records lacks, because their end is unknown.
	Unread int
	// Inflated says that Records counts offsets that hold no record.
	Inflated bool

	// Age is that of the oldest unread record.
	Age     cluster.Maybe[time.Duration]
	In, Out cluster.Maybe[float64] // records a second
}

// Group is one group's lag.
type Group struct {
	Figures
	Topics []Topic // by name

	UsualIn cluster.Maybe[float64] // In, over a quarter of an hour
	MovedAt time.Time              // when a commit was last seen to move
	CatchUp CatchUp
	Growth  Growth
	Expiry  Expiry
}

// Topic is a group's lag on one topic.
type Topic struct {
	Name string
	Figures
	// Left says that the group's members no longer read this topic. It is not
	// counted in the group's figures.
	Left bool
	// Transactional says that a transaction has been seen open on the topic.
	Transactional bool

	Partitions []Partition // by number
}

// State says what a partition's figures mean.
type State uint8

// The states of a partition.
const (
	Measured    State = iota
	Uncommitted       // Records is an upper bound: the group may have started at either end
	Unreadable        // its end is unknown
	Orphaned          // the commit is for a partition that no longer exists
)

// Partition is a group's lag on one partition.
type Partition struct {
	Number    int32
	State     State
	Blocked   bool  // the commit has reached an open transaction
	Owner     int32 // index into the group's members, or Unknown
	Committed int64 // or Unknown
	End       int64 // or Unknown
	Records   int64
	Lost      int64
	// Foghorn's library says in its commits what it has finished beyond them,
	// which Records leaves out, and which record is in trouble.
	Finished int64
	Stuck    *progress.Stuck

	Since time.Time // when the oldest unread record was written; zero if unknown

	// Sure is Since, unless the oldest offset waited alone for so long that it
	// may be a marker. It is then when the next was written.
	Sure time.Time

	dated bool // Since needs no more questions
	lone  bool
}

// loneAfter is the age past which one unread offset is more likely to be a
// transaction's marker, which many consumers never commit past, than a record.
const loneAfter = 15 * time.Second

// Age returns the age of the oldest unread record.
func (p *Partition) Age(now time.Time) cluster.Maybe[time.Duration] {
	switch {
	case p.State != Measured:
	case p.Records == 0:
		return cluster.Some(time.Duration(0))
	case !p.Sure.IsZero():
		return cluster.Some(max(now.Sub(p.Sure), 0))
	}
	return cluster.Maybe[time.Duration]{}
}

// needsDate reports whether there are records that the group is to read.
func (p *Partition) needsDate() bool {
	return p.Records != 0 && (p.State != Uncommitted || p.Owner >= 0)
}

// Backlogged reports whether records are surely waiting, and not just a marker.
func (p *Partition) Backlogged() bool {
	return p.State == Measured && (p.Records > 1 || p.Stuck != nil)
}

// Topic returns the lag on the named topic, or nil.
func (g *Group) Topic(name string) *Topic {
	if i, ok := slices.BinarySearchFunc(g.Topics, name, func(t Topic, name string) int { return cmp.Compare(t.Name, name) }); ok {
		return &g.Topics[i]
	}
	return nil
}

// Partition returns the lag on one partition, or nil.
func (g *Group) Partition(tp cluster.TopicPartition) *Partition {
	if t := g.Topic(tp.Topic); t != nil {
		if i, ok := slices.BinarySearchFunc(t.Partitions, tp.Partition, func(p Partition, n int32) int { return cmp.Compare(p.Number, n) }); ok {
			return &t.Partitions[i]
		}
	}
	return nil
}

// undated reports whether more answers could change the age of some backlog.
func (g *Group) undated() bool {
	return slices.ContainsFunc(g.Topics, func(t Topic) bool {
		return slices.ContainsFunc(t.Partitions, func(p Partition) bool { return p.needsDate() && !p.dated })
	})
}

// Backlogged reports whether records are surely waiting on a topic that the group reads.
func (g *Group) Backlogged() bool {
	return slices.ContainsFunc(g.Topics, func(t Topic) bool { return !t.Left && t.Backlogged() })
}

// Backlogged reports whether records are surely waiting on some partition.
func (t *Topic) Backlogged() bool {
	return slices.ContainsFunc(t.Partitions, func(p Partition) bool { return p.Backlogged() })
}
