package dialect

import "github.com/foghorn/foghorn/internal/model/measure"

// These two tables follow their makers' documentation.

// Confluent Cloud's counts are of one minute each, typed as gauges.
const fromPerMinute = "$x / 60"

var confluentCloud = &table{
	Dialect: measure.Dialect{Name: "confluent-cloud", Title: "Confluent Cloud"},
	scope:   wholeCluster,
	late:    true,
	rows: []row{
		{measure: measure.Partitions, metric: "confluent_kafka_server_partition_count"},
		{measure: measure.BytesIn, metric: "confluent_kafka_server_received_bytes", expr: fromPerMinute, by: dims{measure.Topic: "topic"}},
		{measure: measure.BytesOut, metric: "confluent_kafka_server_sent_bytes", expr: fromPerMinute, by: dims{measure.Topic: "topic"}},
		{measure: measure.RecordsIn, metric: "confluent_kafka_server_received_records", expr: fromPerMinute, by: dims{measure.Topic: "topic"}},
		{measure: measure.RecordsOut, metric: "confluent_kafka_server_sent_records", expr: fromPerMinute, by: dims{measure.Topic: "topic"}},
		{measure: measure.RetainedBytes, metric: "confluent_kafka_server_retained_bytes", by: dims{measure.Topic: "topic"}},
		{measure: measure.Connections, metric: "confluent_kafka_server_active_connection_count"},
		{measure: measure.Authentications, metric: "confluent_kafka_server_successful_authentication_count", expr: fromPerMinute},
		{measure: measure.Requests, metric: "confluent_kafka_server_request_count", expr: fromPerMinute},
		{measure: measure.ProduceRequests, metric: "confluent_kafka_server_request_count", where: `type="Produce"`, expr: fromPerMinute},
		{measure: measure.Lag, metric: "confluent_kafka_server_consumer_lag_offsets", expr: notNegative, by: dims{measure.Group: "consumer_group_id", measure.Topic: "topic"}},
	},
}

const (
	redpandaTopics     = `redpanda_namespace="kafka"`
	redpandaUserTopics = redpandaTopics + `,redpanda_topic!="__consumer_offsets"`
	redpandaPercentile = "histogram_quantile(0.99, sum by (instance, le) ($x)) >= 0"
)

var (
	redpandaTraffic   = dims{measure.Topic: "redpanda_topic", measure.Broker: "instance"}
	redpandaPartition = []string{"redpanda_topic", "redpanda_partition"}
)

var redpanda = &table{
	Dialect: measure.Dialect{Name: "redpanda", Title: "Redpanda's public metrics"},
	rows: []row{
		{measure: measure.BytesIn, metric: "redpanda_kafka_request_bytes_total", kind: counter, where: redpandaUserTopics + `,redpanda_request="produce"`, by: redpandaTraffic},
		{measure: measure.BytesOut, metric: "redpanda_kafka_request_bytes_total", kind: counter, where: redpandaUserTopics + `,redpanda_request="consume"`, by: redpandaTraffic},
		{measure: measure.RecordsIn, metric: "redpanda_kafka_records_produced_total", kind: counter, where: redpandaUserTopics, by: redpandaTraffic},
		{measure: measure.RecordsOut, metric: "redpanda_kafka_records_fetched_total", kind: counter, where: redpandaUserTopics, by: redpandaTraffic},
		{measure: measure.Partitions, metric: "redpanda_cluster_partitions", worst: true},
		{measure: measure.Partitions, metric: "redpanda_kafka_partitions", where: redpandaTopics,
			by: dims{measure.Topic: "redpanda_topic"}, unique: []string{"redpanda_topic"}},
		{measure: measure.Connections, metric: "redpanda_rpc_active_connections", where: `redpanda_server="kafka"`, by: dims{measure.Broker: "instance"}},
		// Only produce and consume requests are counted, so there is no total.
		{measure: measure.ProduceRequests, metric: "redpanda_kafka_request_latency_seconds_count", kind: counter, where: `redpanda_request="produce"`, by: dims{measure.Broker: "instance"}},
		{measure: measure.ProduceLatency, metric: "redpanda_kafka_request_latency_seconds_bucket", kind: counter, where: `redpanda_request="produce"`,
			expr: redpandaPercentile, worst: true, by: dims{measure.Broker: "instance"}},
		{measure: measure.FetchLatency, metric: "redpanda_kafka_request_latency_seconds_bucket", kind: counter, where: `redpanda_request="consume"`,
			expr: redpandaPercentile, worst: true, by: dims{measure.Broker: "instance"}},
		// The series counts replicas, not partitions.
		{measure: measure.UnderReplicated, metric: "redpanda_kafka_under_replicated_replicas", where: redpandaTopics, expr: "$x > bool 0",
			by: dims{measure.Topic: "redpanda_topic"}, unique: redpandaPartition},
		{measure: measure.OfflinePartitions, metric: "redpanda_cluster_unavailable_partitions", worst: true},
		{measure: measure.Lag, metric: "redpanda_kafka_consumer_group_committed_offset", with: "redpanda_kafka_max_offset",
			expr: "clamp_min(max by (redpanda_topic, redpanda_partition) ($with) - on (redpanda_topic, redpanda_partition) group_right () (max by (redpanda_group, redpanda_topic, redpanda_partition) ($x) >= 0), 0)",
			by:   dims{measure.Group: "redpanda_group", measure.Topic: "redpanda_topic"}, unique: append([]string{"redpanda_group"}, redpandaPartition...)},
		{measure: measure.Lag, metric: "redpanda_kafka_consumer_group_lag_sum", by: dims{measure.Group: "redpanda_group"}, unique: []string{"redpanda_group"}},
	},
}
