// Package cluster holds the nouns that the rest of Foghorn speaks in: what a
// Kafka cluster looks like at one instant, and what happens to its groups. It
// does no I/O.
//
// The JSON names of these types are the format of captures, and never change.
package cluster

import (
	"cmp"
	"slices"
	"time"
)

// Unknown stands for an offset, size or count that could not be read.
const Unknown = -1

// OffsetsTopic is where brokers record each group's commits and members.
const OffsetsTopic = "__consumer_offsets"

// A Snapshot is one reading of a cluster through the admin API. Nobody changes
// it once it has been returned.
type Snapshot struct {
	Time    time.Time `json:"time,omitzero"`
	ID      string    `json:"id,omitzero"`
	Brokers []Broker  `json:"brokers,omitempty"` // by id
	Topics  []Topic   `json:"topics,omitempty"`  // by name
	Groups  []Group   `json:"groups,omitempty"`  // by name

	// OffsetsLog is OffsetsTopic, whatever the topic filter says. It is nil if
	// the topic does not exist or may not be described.
	OffsetsLog *Topic `json:"offsets_log,omitzero"`
	// ShareLog is ShareTopic likewise. It is also nil if no share group is watched.
	ShareLog *Topic `json:"share_log,omitzero"`
	// ShareSettings are those of each share group whose settings could be read.
	ShareSettings []ShareSettings `json:"share_settings,omitempty"` // by group

	// GroupsPartial says that some broker did not list its groups, so a group
	// that is absent may still exist.
	GroupsPartial bool `json:"groups_partial,omitzero"`
	// GroupsFiltered says that the filter on groups left some out.
	GroupsFiltered bool `json:"groups_filtered,omitzero"`
	// ShedTopics and ShedGroups are past the limits of one instance.
	ShedTopics Names `json:"shed_topics,omitempty"`
	ShedGroups Names `json:"shed_groups,omitempty"`

	Denials []Denial `json:"denials,omitempty"`
}

// Names are in order.
type Names []string

// Has reports whether name is among them.
func (n Names) Has(name string) bool {
	_, found := slices.BinarySearch(n, name)
	return found
}

// A Denial is something that Foghorn's login may not see.
type Denial struct {
	Right string   `json:"right,omitzero"`  // as Kafka's ACLs name it, such as "Describe on the cluster"
	Hides string   `json:"hides,omitzero"`  // what cannot be checked without it
	Names []string `json:"names,omitempty"` // the groups or topics concerned, if only some are
}

// A Broker is one server of the cluster.
type Broker struct {
	ID      int32  `json:"id,omitzero"`
	Address string `json:"address,omitzero"`
	Rack    string `json:"rack,omitzero"`
	Problem string `json:"problem,omitzero"` // why it did not answer; empty if it did
	Disks   []Disk `json:"disks,omitempty"`  // empty if unknown
}

// A Disk is one of a broker's log directories.
type Disk struct {
	Dir   string `json:"dir,omitzero"`
	Total int64  `json:"total,omitzero"` // bytes, or Unknown before Kafka 3.3
	Free  int64  `json:"free,omitzero"`  // bytes, or Unknown before Kafka 3.3
	Logs  int64  `json:"logs,omitzero"`  // bytes that partitions take
}

// TopicID tells a topic from an earlier one of the same name. It is zero
// before Kafka 2.8.
type TopicID [16]byte

// A Topic is a topic and its partitions, which are indexed by number.
type Topic struct {
	Name       string       `json:"name,omitzero"`
	ID         TopicID      `json:"id,omitzero"`
	Internal   bool         `json:"internal,omitzero"`
	Partitions []Partition  `json:"partitions,omitempty"`
	Config     *TopicConfig `json:"config,omitzero"` // nil if unknown
}

// TopicConfig holds the settings that decide when records are lost.
type TopicConfig struct {
	Compacted      bool          `json:"compacted,omitzero"`
	Deletes        bool          `json:"deletes,omitzero"`
	Retention      time.Duration `json:"retention,omitzero"`       // 0 if unlimited
	RetentionBytes int64         `json:"retention_bytes,omitzero"` // for each partition; 0 if unlimited
	MinISR         int           `json:"min_isr,omitzero"`
}

// A Partition is one log and its replicas. Offsets and sizes may be Unknown.
type Partition struct {
	Leader   int32     `json:"leader,omitzero"` // Unknown while it is offline
	Replicas []int32   `json:"replicas,omitempty"`
	ISR      []int32   `json:"isr,omitempty"`
	Start    int64     `json:"start,omitzero"`
	End      int64     `json:"end,omitzero"`
	Stable   int64     `json:"stable,omitzero"`  // first offset of the oldest open transaction; read only where a group waits
	Bytes    int64     `json:"bytes,omitzero"`   // of one replica
	ReadAt   time.Time `json:"read_at,omitzero"` // when End was read
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string `json:"topic,omitzero"`
	Partition int32  `json:"partition"`
}

// Compare orders by topic, then by number.
func (a TopicPartition) Compare(b TopicPartition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

// Topic returns the topic of that name, or nil.
func (s *Snapshot) Topic(name string) *Topic {
	i, ok := slices.BinarySearchFunc(s.Topics, name, func(t Topic, name string) int { return cmp.Compare(t.Name, name) })
	if !ok {
		return nil
	}
	return &s.Topics[i]
}

// Group returns the group of that name, or nil.
func (s *Snapshot) Group(name string) *Group {
	i, ok := slices.BinarySearchFunc(s.Groups, name, func(g Group, name string) int { return cmp.Compare(g.Name, name) })
	if !ok {
		return nil
	}
	return &s.Groups[i]
}

// Partition returns the partition of that number, or nil. The topic may be nil.
func (t *Topic) Partition(number int32) *Partition {
	if t == nil || number < 0 || int(number) >= len(t.Partitions) {
		return nil
	}
	return &t.Partitions[number]
}

// Offline reports whether the partition can be neither read nor written.
func (p *Partition) Offline() bool { return p.Leader < 0 }

// UnderReplicated reports whether some replica is out of sync.
func (p *Partition) UnderReplicated() bool { return len(p.ISR) < len(p.Replicas) }

// UnderMinISR reports whether the partition refuses writes with acks=all.
func (t *Topic) UnderMinISR(p *Partition) bool {
	return t.Config != nil && !p.Offline() && len(p.ISR) < min(t.Config.MinISR, len(p.Replicas))
}

// A Stamp is a broker's answer to "which record is the first at or after this
// time?". It dates records without reading them.
type Stamp struct {
	TopicPartition
	Asked  time.Time `json:"asked,omitzero"`
	Offset int64     `json:"offset,omitzero"` // Unknown if every record is older
	Time   time.Time `json:"time,omitzero"`
}
