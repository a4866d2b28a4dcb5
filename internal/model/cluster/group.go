package cluster

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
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
	Name        string    `json:"name,omitzero"`
	Type        GroupType `json:"type,omitzero"`     // empty if the group is known only from Prometheus
	Protocol    string    `json:"protocol,omitzero"` // "consumer", "connect" and so on; empty where clients assign partitions themselves
	State       string    `json:"state,omitzero"`
	Coordinator int32     `json:"coordinator,omitzero"`
	// LogPartition is the partition of OffsetsTopic that holds its records.
	LogPartition int32 `json:"log_partition,omitzero"`

	Members  []Member `json:"members,omitempty"`
	Offsets  []Offset `json:"offsets,omitempty"` // by partition
	Problem  string   `json:"problem,omitzero"`  // why members or offsets are unknown; empty if both are known
	Filtered bool     `json:"filtered,omitzero"` // a filter hides some or all of the topics that it reads
	Shed     int      `json:"shed,omitzero"`     // its commits on topics that are past the limits, which Offsets lacks
	Hidden   []string `json:"hidden,omitempty"`  // topics that it reads, and this login may not describe

	// RestingAsOf is only in the captures of earlier releases, which are read whole.
	RestingAsOf time.Time `json:"resting_as_of,omitzero"`

	// Sources gives the topics that each subtopology of a streams group reads.
	Sources map[string][]string `json:"sources,omitempty"`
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
	ID         string           `json:"id,omitzero"`
	InstanceID string           `json:"instance_id,omitzero"` // set for a static member
	ClientID   string           `json:"client_id,omitzero"`
	Host       string           `json:"host,omitzero"`
	Topics     []string         `json:"topics,omitempty"` // its subscription
	Assigned   []TopicPartition `json:"assigned,omitempty"`
	Revoking   bool             `json:"revoking,omitzero"` // the new protocols only: it has yet to give up a partition
	Away       bool             `json:"away,omitzero"`     // the new protocols only: a static member that has left and keeps its place
	Traits     client.Traits    `json:"traits,omitzero"`

	// Only OffsetsTopic shows these. Most clients publish their poll limit as
	// their rebalance timeout.
	RebalanceTimeout time.Duration `json:"rebalance_timeout,omitzero"`
	SessionTimeout   time.Duration `json:"session_timeout,omitzero"`
}

// Client guesses the member's client.
func (m *Member) Client() client.Kind {
	return client.Recognise(client.Signs{
		ID:               m.ClientID,
		Topics:           m.Topics,
		Traits:           m.Traits,
		RebalanceTimeout: m.RebalanceTimeout,
		SessionTimeout:   m.SessionTimeout,
	})
}
