package cluster

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// ShareTopic is where brokers record what becomes of the records that share groups are given.
const ShareTopic = "__share_group_state"

// A ShareState is one record of ShareTopic: news of one share group on one partition.
type ShareState struct {
	Kind  ShareKind `json:"kind,omitzero"`
	Group string    `json:"group,omitzero"`
	TopicPartition
	Time      time.Time `json:"time,omitzero"`       // by the broker's clock
	LogOffset int64     `json:"log_offset,omitzero"` // in ShareTopic

	Epoch  int32        `json:"epoch,omitzero"` // ShareSnapshot only: it changes when the group's offsets are reset
	Start  int64        `json:"start,omitzero"` // all before it are finished; Unknown until the first is read
	Ranges []ShareRange `json:"ranges,omitempty"`
}

// ShareKind says how much a ShareState tells.
type ShareKind string

// The kinds of ShareState.
const (
	ShareUpdate   ShareKind = "update"   // the ranges that have just changed
	ShareSnapshot ShareKind = "snapshot" // all ranges from Start on, changed or not
	ShareDeleted  ShareKind = "deleted"
)

// A ShareRange is records whose last delivery ended alike. Both ends are included.
type ShareRange struct {
	First      int64         `json:"first"`
	Last       int64         `json:"last"`
	State      DeliveryState `json:"state"`
	Deliveries int           `json:"deliveries,omitzero"`
}

// Valid reports whether a broker could have written it.
func (r ShareRange) Valid() bool {
	return 0 <= r.First && r.First <= r.Last && r.Last < math.MaxInt64 && r.Deliveries >= 0
}

// Records returns how many offsets it spans.
func (r ShareRange) Records() int64 { return r.Last - r.First + 1 }

// DeliveryState is how a delivery ended. Brokers do not record that one began.
type DeliveryState string

// The states.
const (
	Available    DeliveryState = "available" // it was released, or its lock ran out
	Acknowledged DeliveryState = "acknowledged"
	Archiving    DeliveryState = "archiving" // as Archived, and on its way to a dead-letter topic
	Archived     DeliveryState = "archived"  // it was rejected, is out of deliveries, or is no record
)

// ShareSettings are a share group's settings on the broker. Zero values are unknown.
type ShareSettings struct {
	Group         string        `json:"group,omitzero"`
	Lock          time.Duration `json:"lock,omitzero"`           // share.record.lock.duration.ms
	DeliveryLimit int           `json:"delivery_limit,omitzero"` // share.delivery.count.limit, which groups have from Kafka 4.3
}

// SettingsOfShare returns what is known of a share group's settings.
func (s *Snapshot) SettingsOfShare(group string) ShareSettings {
	i, ok := slices.BinarySearchFunc(s.ShareSettings, group, func(s ShareSettings, name string) int { return cmp.Compare(s.Group, name) })
	if !ok {
		return ShareSettings{Group: group}
	}
	return s.ShareSettings[i]
}

// HasShareGroups reports whether any of its groups is a share group.
func (s *Snapshot) HasShareGroups() bool {
	return slices.ContainsFunc(s.Groups, func(g Group) bool { return g.Type == Share })
}

// ShareCoverage says how much of ShareTopic has been read. It is zero while nothing is being read.
type ShareCoverage struct {
	Denied     bool  `json:"denied,omitzero"`
	Replaying  bool  `json:"replaying,omitzero"` // its history is being read, and is worth waiting for
	Partitions int   `json:"partitions,omitzero"`
	Current    int   `json:"current,omitzero"` // partitions whose new records are being read as they come
	Records    int64 `json:"records,omitzero"`
	Skipped    int64 `json:"skipped,omitzero"` // offsets passed over, so as to keep up
	Damaged    int   `json:"damaged,omitzero"` // records that could not be decoded
}

// Followed reports whether all of the topic is being read as it is written.
func (c ShareCoverage) Followed() bool {
	return !c.Denied && c.Partitions > 0 && c.Current == c.Partitions
}
