package cluster

import (
	"time"
	"unicode/utf16"
)

// GroupType is the protocol by which a group's members share their work.
type GroupType string

// The types of group. Consumer is the protocol of KIP-848.
const (
	Classic  GroupType = "classic"
	Consumer GroupType = "consumer"
	Streams  GroupType = "streams"
	Share    GroupType = "share"
)

// A Group is a group as the admin API shows it.
type Group struct {
	Name        string
	Type        GroupType // empty if the group is known only from Prometheus
	Protocol    string    // "consumer", "connect" and so on; empty where clients assign partitions themselves
	State       string
	Coordinator int32
	Members     []Member
	Offsets     []Offset // by partition
	Problem     string   // why members or offsets are unknown; empty if both are known
	Filtered    bool     // a filter hides some or all of the topics that it reads
	Shed        int      // its commits on topics that are past the limits, which Offsets lacks

	// RestingAsOf is when its commits were last read, if it has no members and they had not moved.
	RestingAsOf time.Time

	// Sources gives the topics that each subtopology of a streams group reads.
	Sources map[string][]string
}

// Consumes reports whether the group reads topics. Connect's workers and
// Schema Registry use groups only to elect a leader.
func (g *Group) Consumes() bool {
	return g.Type != Classic || g.Protocol == "" || g.Protocol == "consumer"
}

// Rebalancing reports whether partitions are changing hands.
func (g *Group) Rebalancing() bool {
	switch g.State {
	case "PreparingRebalance", "CompletingRebalance", "AwaitingSync", "Assigning", "Reconciling":
		return true
	}
	return false
}

// AwayEpoch is the member epoch of a static member that has left and keeps its place.
const AwayEpoch = -2

// A Member is one consumer in a group. Zero values are unknown.
type Member struct {
	ID         string
	InstanceID string // set for a static member
	ClientID   string
	Host       string
	Topics     []string // its subscription
	Assigned   []TopicPartition
	Revoking   bool // the new protocols only: it has yet to give up a partition
	Away       bool // the new protocols only: a static member that has left and keeps its place
	Traits     Traits

	// Only OffsetsTopic shows these. Most clients publish their poll limit as
	// their rebalance timeout.
	RebalanceTimeout time.Duration
	SessionTimeout   time.Duration
}

// An Offset is a group's committed position on one partition.
type Offset struct {
	TopicPartition
	At       int64
	Metadata string // only if Foghorn's library wrote it
	ShareLag int64  // share groups only: the broker's own count, or Unknown
}

// GroupSettings is what the user has stated about a group. Zero values are unstated.
type GroupSettings struct {
	Client         Client
	MaxPollRecords int
	PollLimit      time.Duration
	MaxLag         time.Duration
	MaxLagRecords  int64
}

// LogPartition returns the partition of OffsetsTopic that holds a group's records.
func LogPartition(group string, partitions int) int32 {
	var hash int32 // Java's String.hashCode
	for _, unit := range utf16.Encode([]rune(group)) {
		hash = 31*hash + int32(unit)
	}
	// Kafka's Utils.abs maps the one value without a negation to zero.
	return max(hash, -hash, 0) % int32(partitions)
}
