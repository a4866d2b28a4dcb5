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
	// FilteredGroups and FilteredTopics count what the configuration's filters left out.
	FilteredGroups int `json:"filtered_groups,omitzero"`
	FilteredTopics int `json:"filtered_topics,omitzero"`
	// GroupsHidden and TopicsHidden say that the login may not see them all. A
	// broker leaves those out of its lists without a word.
	GroupsHidden bool `json:"groups_hidden,omitzero"`
	TopicsHidden bool `json:"topics_hidden,omitzero"`
	// HiddenTopics are those whose names have shown elsewhere.
	HiddenTopics Names `json:"hidden_topics,omitempty"`
	// ShedTopics and ShedGroups are past the limits of one instance.
	ShedTopics Names `json:"shed_topics,omitempty"`
	ShedGroups Names `json:"shed_groups,omitempty"`

	Denials []Denial `json:"denials,omitempty"`

	// Quorum is nil where brokers do not show one, as with ZooKeeper.
	Quorum *Quorum `json:"quorum,omitzero"`
	// Fenced is nil where brokers do not list those, as before Kafka 4.0.
	Fenced *Fenced `json:"fenced,omitzero"`
	// Transactions is nil if no producer has ever begun one.
	Transactions *Transactions `json:"transactions,omitzero"`
	// Reassignment is nil if some replica is out of sync, and the controller has not said why.
	Reassignment *Reassignment `json:"reassignment,omitzero"`

	// Sizes and topics' settings are read less often than the rest. These say when the oldest of them were.
	SizesAt    time.Time `json:"sizes_at,omitzero"`
	SettingsAt time.Time `json:"settings_at,omitzero"`

	// Redpanda says that the brokers are Redpanda's, which list every replica as in sync.
	Redpanda bool `json:"redpanda,omitzero"`
	// OldCoordinator says that groups are run as they were before Kafka 4.0.
	OldCoordinator bool `json:"old_coordinator,omitzero"`
	// NoTransactions says that no producer has ever begun one, so every offset was a record's.
	NoTransactions bool `json:"no_transactions,omitzero"`
	// OffsetsRetention is the brokers' offsets.retention.minutes, or 0 if unknown.
	OffsetsRetention time.Duration `json:"offsets_retention,omitzero"`
}

// The rights that a login needs, apart from Read on Kafka's own topics.
const (
	DescribeCluster = "Describe on the cluster"
	DescribeGroups  = "Describe on the groups"
	DescribeTopics  = "Describe on the topics"
	DescribeConfigs = "DescribeConfigs on the topics"
)

// DescribeTransactions is a right that a login can do without. Only producers' names need it.
const DescribeTransactions = "Describe on the transactional ids"

// Denies reports whether the login lacks a right, on anything.
func (s *Snapshot) Denies(right string) bool {
	return slices.ContainsFunc(s.Denials, func(d Denial) bool { return d.Right == right })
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
	// NoDisks says why Disks is empty, if that is known.
	NoDisks     Refusal     `json:"no_disks,omitzero"`
	Certificate Certificate `json:"certificate,omitzero"` // zero without TLS
}

// Fenced are the brokers that are registered, and that the controller has cut off.
type Fenced struct {
	Brokers []Broker `json:"brokers,omitempty"` // by id
}

// A Refusal is why a request gave nothing.
type Refusal string

// The refusals.
const (
	Denied      Refusal = "denied"
	Unsupported Refusal = "unsupported"
	Unanswered  Refusal = "unanswered"
)

// A Disk is one of a broker's log directories.
type Disk struct {
	Dir     string `json:"dir,omitzero"`
	Total   int64  `json:"total,omitzero"`   // bytes, or Unknown before Kafka 3.3
	Free    int64  `json:"free,omitzero"`    // bytes, or Unknown before Kafka 3.3
	Logs    int64  `json:"logs,omitzero"`    // bytes that partitions take
	Offline bool   `json:"offline,omitzero"` // it has failed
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
	// Newest is its records' highest timestamp, by their producers' clocks. It is read once, and is zero if unknown.
	Newest time.Time `json:"newest,omitzero"`
	// MaxSilence stands in for the setup's rules in an anonymised capture.
	MaxSilence time.Duration `json:"max_silence,omitzero"`
}

// NoRetention stands for a retention by time or size that is set to 0.
const NoRetention = 1

// TopicConfig holds the settings that decide when records are lost.
type TopicConfig struct {
	Compacted      bool          `json:"compacted,omitzero"`
	Deletes        bool          `json:"deletes,omitzero"`
	Retention      time.Duration `json:"retention,omitzero"`       // 0 if unlimited
	RetentionBytes int64         `json:"retention_bytes,omitzero"` // for each partition; 0 if unlimited
	MinISR         int           `json:"min_isr,omitzero"`
	Unclean        bool          `json:"unclean,omitzero"` // a replica that is out of sync may become the leader
	// Uncapped says that MinISR holds even for fewer replicas, as it does up to Kafka 3.6.
	Uncapped bool `json:"uncapped,omitzero"`
	// SyncReplicas is how many replicas are meant to be in sync, where the rest are Confluent's observers.
	SyncReplicas int `json:"sync_replicas,omitzero"`
	// Tiered says that older records are in an object store. LocalRetention is how long the brokers keep them too, or 0.
	Tiered         bool          `json:"tiered,omitzero"`
	LocalRetention time.Duration `json:"local_retention,omitzero"`
}

// A Partition is one log and its replicas. Offsets and sizes may be Unknown.
type Partition struct {
	Leader   int32     `json:"leader,omitzero"`   // Unknown while it is offline
	Arriving int32     `json:"arriving,omitzero"` // replicas that a reassignment is adding, and that are not yet in sync
	Replicas []int32   `json:"replicas,omitempty"`
	ISR      []int32   `json:"isr,omitempty"`
	Start    int64     `json:"start,omitzero"`
	End      int64     `json:"end,omitzero"`
	Stable   int64     `json:"stable,omitzero"`  // first offset of the oldest open transaction; read only where a group waits
	Bytes    int64     `json:"bytes,omitzero"`   // of one replica
	ReadAt   time.Time `json:"read_at,omitzero"` // when End was read
	// LocalStart is the first offset that the broker itself holds, if tiered storage has those before it.
	// It is Unknown if the topic is tiered, and the broker does not say.
	LocalStart int64 `json:"local_start,omitzero"`
	// Producers is read only where a group waits on a quiet log. It is empty if unknown.
	Producers Producers `json:"producers,omitzero"`
}

// Producers says who has written to a partition lately: by default, within a day.
type Producers string

// The kinds of producers.
const (
	NonTransactional Producers = "non-transactional" // all of them
	Transactional    Producers = "transactional"     // some of them
)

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
	return Find(s.Topics, name, func(t *Topic) string { return t.Name })
}

// Group returns the group of that name, or nil.
func (s *Snapshot) Group(name string) *Group {
	return Find(s.Groups, name, func(g *Group) string { return g.Name })
}

// Partition returns the partition of that number, or nil. The topic may be nil.
func (t *Topic) Partition(number int32) *Partition {
	if t == nil || number < 0 || int(number) >= len(t.Partitions) {
		return nil
	}
	return &t.Partitions[number]
}

// A Stamp is a broker's answer to "which record is the first at or after this
// time?". It dates records without reading them.
type Stamp struct {
	TopicPartition
	Asked  time.Time `json:"asked,omitzero"`
	Offset int64     `json:"offset,omitzero"` // Unknown if every record is older
	Time   time.Time `json:"time,omitzero"`
}

// Bootstrap returns the address of a broker that answered, for commands.
func (s *Snapshot) Bootstrap() string {
	if i := slices.IndexFunc(s.Brokers, func(b Broker) bool { return b.Problem == "" }); i >= 0 {
		return s.Brokers[i].Address
	}
	return ""
}
