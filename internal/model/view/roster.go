package view

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A Roster is who is in a group, and how they have come and gone.
type Roster struct {
	Members []Tenure

	Watched    time.Time // since when Foghorn has sampled the group
	LastActive time.Time // its last commit or departure; zero if before the known history
	Progressed time.Time // when a commit last moved on; likewise
	// ScheduledAway is how long it stays away between runs, if it runs on a schedule.
	ScheduledAway time.Duration

	Waits       []Wait
	Rebalancing Rebalancing
	Rewind      Rewind
}

// A Tenure is a member's time in its group. It is stored, so its JSON names never change.
type Tenure struct {
	Member  cluster.Member `json:"member"`
	Joined  time.Time      `json:"joined,omitzero"`   // zero if before the known history
	Commits []time.Time    `json:"commits,omitempty"` // its latest, thinned
}

// A Wait is a backlog that its owner has not moved for a minute or more.
type Wait struct {
	cluster.TopicPartition
	Since time.Time
	Owner cluster.Member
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
}
