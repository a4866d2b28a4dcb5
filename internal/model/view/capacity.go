package view

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// CatchUpWithin is the time in which Capacity.CatchUp members would read the backlog.
const CatchUpWithin = 10 * time.Minute

// Busiest is the share of its time that a member is to be given work for. At all of it, a backlog never drains.
const Busiest = 0.9

// Capacity sets what a group's members can do against what they are sent.
type Capacity struct {
	// KeepUp is how many members it needs, and CatchUp how many to read its backlog
	// too. Neither counts work that more members could not take over.
	KeepUp, CatchUp cluster.Maybe[int]
	Working         int // the members that have partitions

	// The rest is set only while some member is behind and at work, which shows what it can do.
	PerMember  float64 // records a second; 0 if only slow members are behind
	Partitions int     // the most members that can have work
	Short      bool    // some member is sent more than it finishes
	Shared     bool    // and has several partitions, of which another member could take some
	InTime     bool    // CatchUp members are enough for each partition's backlog
	Hot        *HotPartition
	Slow       *SlowMember
	Calm       Calm
}

// A HotPartition is behind, and takes far more than its share of its topic.
type HotPartition struct {
	cluster.TopicPartition
	In, Others float64 // records a second, and the mean of the other partitions'
}

// A SlowMember is behind, and finishes less than a peer does.
type SlowMember struct {
	Member         cluster.Member
	Partition      cluster.TopicPartition // its furthest behind
	Partitions     int
	Rate, PeerRate float64
}

// Calm is how things stood shortly before a group fell behind. It is zero if
// unknown. It is stored, so its JSON names never change.
type Calm struct {
	At      time.Time     `json:"at,omitzero"`
	In      float64       `json:"in,omitzero"`
	Working int           `json:"working,omitzero"`
	Record  time.Duration `json:"record,omitzero"` // at most
}
