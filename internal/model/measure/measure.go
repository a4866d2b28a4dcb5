// Package measure names the figures about a cluster and its clients, and holds
// their readings. What no source provides is absent, never zero.
//
// The JSON names of these types are the format of captures, and never change.
package measure

import "slices"

// Measure is a figure about a cluster or its clients.
type Measure string

// The measures. [Measure.Info] gives the unit and meaning of each.
const (
	BytesIn         Measure = "bytes_in"
	BytesOut        Measure = "bytes_out"
	RecordsIn       Measure = "records_in"
	RecordsOut      Measure = "records_out"
	RetainedBytes   Measure = "retained_bytes"
	Partitions      Measure = "partitions"
	Connections     Measure = "connections"
	Authentications Measure = "authentications"
	FailedAuths     Measure = "failed_authentications"
	Requests        Measure = "requests"
	ProduceRequests Measure = "produce_requests"
	ProduceLatency  Measure = "produce_latency"
	FetchLatency    Measure = "fetch_latency"

	UnderReplicated   Measure = "under_replicated"
	UnderMinISR       Measure = "under_min_isr"
	OfflinePartitions Measure = "offline_partitions"
	ActiveControllers Measure = "active_controllers"
	Brokers           Measure = "brokers"
	FencedBrokers     Measure = "fenced_brokers"
	OfflineLogDirs    Measure = "offline_log_dirs"
	UncleanElections  Measure = "unclean_elections"

	Lag Measure = "lag"

	PollGapMean     Measure = "poll_gap_mean"
	PollGapMax      Measure = "poll_gap_max"
	SinceLastPoll   Measure = "since_last_poll"
	ProducedBytes   Measure = "produced_bytes"
	ProducedRecords Measure = "produced_records"
	ConsumedBytes   Measure = "consumed_bytes"
	ConsumedRecords Measure = "consumed_records"
)

// Unit is what a measure's values count.
type Unit string

// The units.
const (
	Count            Unit = "count"
	Bytes            Unit = "bytes"
	Records          Unit = "records"
	Seconds          Unit = "seconds"
	PerSecond        Unit = "per second"
	BytesPerSecond   Unit = "bytes/s"
	RecordsPerSecond Unit = "records/s"
)

// Info describes a measure.
type Info struct {
	Measure Measure `json:"measure,omitzero"`
	Title   string  `json:"title,omitzero"`
	Unit    Unit    `json:"unit,omitzero"`
	Meaning string  `json:"meaning,omitzero"`
}

var measures = []Info{
	{BytesIn, "Bytes in", BytesPerSecond, "Written by producers, without replication or Kafka's internal topics."},
	{BytesOut, "Bytes out", BytesPerSecond, "Sent to consumers, without replication or Kafka's internal topics."},
	{RecordsIn, "Records in", RecordsPerSecond, "Written by producers, without Kafka's internal topics."},
	{RecordsOut, "Records out", RecordsPerSecond, "Read by consumers, summed over groups."},
	{RetainedBytes, "Retained bytes", Bytes, "On disk, counting every replica."},
	{Partitions, "Partitions", Count, "In all topics, internal ones too."},
	{Connections, "Connections", Count, "Open on the brokers' listeners, those between brokers too."},
	{Authentications, "Successful authentications", PerSecond, "On listeners that ask for a login."},
	{FailedAuths, "Failed authentications", PerSecond, "On listeners that ask for a login."},
	{Requests, "Requests", PerSecond, "Of every type."},
	{ProduceRequests, "Produce requests", PerSecond, "Each carries one or more batches."},
	{ProduceLatency, "Produce latency", Seconds, "The 99th percentile on the slowest broker."},
	{FetchLatency, "Fetch latency", Seconds, "The 99th percentile of consumers' fetches on the slowest broker, waiting for records included."},
	{UnderReplicated, "Under-replicated partitions", Count, "With a replica out of sync."},
	{UnderMinISR, "Partitions under min ISR", Count, "With too few replicas in sync to accept acks=all."},
	{OfflinePartitions, "Offline partitions", Count, "Without a leader."},
	{ActiveControllers, "Active controllers", Count, "Among the nodes scraped; a healthy cluster has one."},
	{Brokers, "Brokers", Count, "Active in the cluster."},
	{FencedBrokers, "Fenced brokers", Count, "Registered, but cut off by the controller."},
	{OfflineLogDirs, "Offline log directories", Count, "That have failed, on brokers that go on without them."},
	{UncleanElections, "Unclean elections", PerSecond, "Of a leader that was not in sync."},
	{Lag, "Consumer lag", Records, "Past the committed offsets. A partition that is offline or has no commit adds nothing."},
	{PollGapMean, "Mean time between polls", Seconds, "Of the slowest Java consumer, over its last minute or so."},
	{PollGapMax, "Longest time between polls", Seconds, "Of the slowest Java consumer, over its last minute or so."},
	{SinceLastPoll, "Time since the last poll", Seconds, "Of the slowest Java consumer that has polled."},
	{ProducedBytes, "Bytes produced", BytesPerSecond, "As Java producers count them."},
	{ProducedRecords, "Records produced", RecordsPerSecond, "As Java producers count them."},
	{ConsumedBytes, "Bytes consumed", BytesPerSecond, "As Java consumers count them, without batch headers."},
	{ConsumedRecords, "Records consumed", RecordsPerSecond, "As Java consumers count them."},
}

// OfClients reports whether only clients can report it.
func (i Info) OfClients() bool {
	return slices.Contains([]Measure{PollGapMean, PollGapMax, SinceLastPoll, ProducedBytes, ProducedRecords, ConsumedBytes, ConsumedRecords}, i.Measure)
}

// All lists every measure, in an order fit for a page.
func All() []Info { return slices.Clone(measures) }

// Info describes m. It is zero if m is not a measure.
func (m Measure) Info() Info {
	for _, info := range measures {
		if info.Measure == m {
			return info
		}
	}
	return Info{}
}

// Dimension is something that a measure can be split by.
type Dimension string

// The dimensions.
const (
	Topic  Dimension = "topic"
	Broker Dimension = "broker" // its "instance" label; with KMinion, its id
	Group  Dimension = "group"
	Client Dimension = "client" // a client id, which processes may share
)

// Dimensions lists them.
var Dimensions = []Dimension{Topic, Broker, Group, Client}

// Key has a value for each dimension in use. The rest are empty.
type Key struct {
	Topic  string `json:"topic,omitzero"`
	Broker string `json:"broker,omitzero"`
	Group  string `json:"group,omitzero"`
	Client string `json:"client,omitzero"`
}

// Field returns the place of one dimension's value.
func (k *Key) Field(d Dimension) *string {
	switch d {
	case Topic:
		return &k.Topic
	case Broker:
		return &k.Broker
	case Group:
		return &k.Group
	case Client:
		return &k.Client
	}
	return nil
}
