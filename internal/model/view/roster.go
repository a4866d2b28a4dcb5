package view

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// A Roster is who is in a group, and how they have come and gone.
type Roster struct {
	Members []Tenure

	Watched    time.Time // since when Foghorn has sampled the group
	Distrusted time.Time // since when samples have stood in for records that make no sense; or zero
	LastActive time.Time // its last commit or departure; zero if before the known history
	Progressed time.Time // when a commit last moved on; likewise
	// ScheduledAway is how long it stays away between runs, if it runs on a schedule.
	ScheduledAway time.Duration
	// Service says that it has been seen to run for too long to be a job on a schedule.
	Service bool
	// CommitsEvery is the longest that it usually holds a commit back: 0 if it
	// commits promptly. It is unknown until it has been seen to move one.
	CommitsEvery cluster.Maybe[time.Duration]

	Waits       []Wait
	Rebalancing Rebalancing
	Rewind      Rewind
}

// A Tenure is a member's time in its group. It is stored, so its JSON names never change.
type Tenure struct {
	Member  cluster.Member    `json:"member"`
	Joined  time.Time         `json:"joined,omitzero"`   // zero if before the known history
	Commits []cluster.Instant `json:"commits,omitempty"` // its latest, thinned

	// Rate is how many records a second it has lately finished, and Gap how long its last commit took. Each is 0 if unknown.
	Rate float64       `json:"-"`
	Gap  time.Duration `json:"-"`
}

// A Wait is a backlog that its owner has not moved for a minute or more.
type Wait struct {
	cluster.TopicPartition
	Since time.Time
	Owner cluster.Member
	// PassedOver says that the owner has long since moved its other commits, so it is in no long batch.
	PassedOver bool
	// Usual and Longest are how long that partition's last two commits were held
	// back: the shorter, and the longer. Step is how far the last one went.
	Usual, Longest time.Duration
	Step           int64
	// Rate is how many records a second the owner finished until then, and Gap how long its last commit took.
	Rate float64
	Gap  time.Duration
	// InHand is the most records that the owner can have taken as the wait began.
	InHand int64
}

// RebalanceWindow is the time over which rebalancing is added up.
const RebalanceWindow = 10 * time.Minute

// Rebalancing is what snapshots show of a group's rebalances.
type Rebalancing struct {
	Since   time.Time        // the start of the present one, or zero
	Holders []cluster.Member // who it most likely waits for
	Count   int              // within RebalanceWindow
	Spent   time.Duration    // likewise
}

// A Rewind is a commit that moved back. It is stored, so its JSON names never change.
type Rewind struct {
	At         time.Time              `json:"at"`
	Partition  cluster.TopicPartition `json:"partition"` // the one that moved furthest
	From       int64                  `json:"from"`
	To         int64                  `json:"to"`
	Records    int64                  `json:"records"` // on all partitions
	Partitions int                    `json:"partitions"`
	// Repeated is what each of them has to handle again.
	Repeated []finding.Range `json:"repeated,omitempty"`
}
