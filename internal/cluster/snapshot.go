// Package cluster holds the nouns that the rest of Foghorn speaks in: what a
// Kafka cluster looks like at one instant, and what happens to its groups. It
// does no I/O.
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
	Time    time.Time
	ID      string
	Brokers []Broker // by id
	Topics  []Topic  // by name
	Groups  []Group  // by name

	// OffsetsLog is OffsetsTopic, whatever the topic filter says. It is nil if
	// the topic does not exist or may not be described.
	OffsetsLog *Topic

	// GroupsPartial says that some broker did not list its groups, so a group
	// that is absent may still exist.
	GroupsPartial bool
	// GroupsFiltered says that the filter on groups left some out.
	GroupsFiltered bool
	// ShedTopics and ShedGroups are past the limits of one instance.
	ShedTopics, ShedGroups Names

	Denials []Denial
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
	Right string   // as Kafka's ACLs name it, such as "Describe on the cluster"
	Hides string   // what cannot be checked without it
	Names []string // the groups or topics concerned, if only some are
}

// A Broker is one server of the cluster.
type Broker struct {
	ID      int32
	Address string
	Rack    string
	Problem string // why it did not answer; empty if it did
	Disks   []Disk // empty if unknown
}

// A Disk is one of a broker's log directories.
type Disk struct {
	Dir         string
	Total, Free int64 // bytes, or Unknown before Kafka 3.3
	Logs        int64 // bytes that partitions take
}

// TopicID tells a topic from an earlier one of the same name. It is zero
// before Kafka 2.8.
type TopicID [16]byte

// A Topic is a topic and its partitions, which are indexed by number.
type Topic struct {
	Name       string
	ID         TopicID
	Internal   bool
	Partitions []Partition
	Config     *TopicConfig // nil if unknown
}

// TopicConfig holds the settings that decide when records are lost.
type TopicConfig struct {
	Compacted      bool
	Deletes        bool
	Retention      time.Duration // 0 if unlimited
	RetentionBytes int64         // for each partition; 0 if unlimited
	MinISR         int
}

// A Partition is one log and its replicas. Offsets and sizes may be Unknown.
type Partition struct {
	Leader   int32 // Unknown while it is offline
	Replicas []int32
	ISR      []int32
	Start    int64
	End      int64
	Stable   int64     // first offset of the oldest open transaction; read only where a group waits
	Bytes    int64     // of one replica
	ReadAt   time.Time // when End was read
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string
	Partition int32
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
	Asked  time.Time
	Offset int64 // Unknown if every record is older
	Time   time.Time
}
