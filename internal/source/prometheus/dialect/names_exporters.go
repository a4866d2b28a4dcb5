package dialect

import "github.com/foghorn/foghorn/internal/model/measure"

// Exporters that ask the cluster. Each sees all of it, so two of them repeat
// each other, and every row says which labels make a value distinct.

var kafkaExporter = &table{
	Dialect: measure.Dialect{Name: "kafka-exporter", Title: "kafka_exporter, or Foghorn's own metrics"},
	scope:   wholeCluster,
	rows: []row{
		{measure: measure.Brokers, metric: "kafka_brokers", worst: true},
		{measure: measure.RecordsIn, metric: "kafka_topic_partition_current_offset", kind: offset, where: userTopics,
			by: dims{measure.Topic: "topic"}, unique: []string{"topic", "partition"}},
		{measure: measure.RecordsOut, metric: "kafka_consumergroup_current_offset", kind: offset, where: userTopics,
			by: dims{measure.Group: "consumergroup", measure.Topic: "topic"}, unique: []string{"consumergroup", "topic", "partition"}},
		{measure: measure.Partitions, metric: "kafka_topic_partitions",
			by: dims{measure.Topic: "topic"}, unique: []string{"topic"}},
		{measure: measure.UnderReplicated, metric: "kafka_topic_partition_under_replicated_partition",
			by: dims{measure.Topic: "topic"}, unique: []string{"topic", "partition"}},
		// An offline partition has no series for its leader.
		{measure: measure.OfflinePartitions, metric: "kafka_topic_partitions", with: "kafka_topic_partition_leader",
			expr: "clamp_min(max by (topic) ($x) - (count by (topic) (max by (topic, partition) ($with) >= 0) or 0 * max by (topic) ($x)), 0)",
			by:   dims{measure.Topic: "topic"}, unique: []string{"topic"}},
		{measure: measure.Lag, metric: "kafka_consumergroup_lag", expr: notNegative,
			by: dims{measure.Group: "consumergroup", measure.Topic: "topic"}, unique: []string{"consumergroup", "topic", "partition"}},
		// kafka_exporter often drops one of these from a scrape.
		{measure: measure.Lag, metric: "kafka_consumergroup_lag_sum", expr: notNegative, fallback: true,
			by: dims{measure.Group: "consumergroup", measure.Topic: "topic"}, unique: []string{"consumergroup", "topic"}},
	},
}

var kminion = &table{
	Dialect: measure.Dialect{Name: "kminion", Title: "KMinion"},
	scope:   wholeCluster,
	rows: []row{
		{measure: measure.Brokers, metric: "kminion_kafka_cluster_info", times: "broker_count", worst: true},
		{measure: measure.RecordsIn, metric: "kminion_kafka_topic_partition_high_water_mark", kind: offset, where: `topic_name!~"__consumer_offsets|__transaction_state|__share_group_state"`,
			by: dims{measure.Topic: "topic_name"}, unique: []string{"topic_name", "partition_id"}},
		{measure: measure.RecordsOut, metric: "kminion_kafka_consumer_group_topic_offset_sum", kind: offset,
			by: dims{measure.Group: "group_id", measure.Topic: "topic_name"}, unique: []string{"group_id", "topic_name"}},
		{measure: measure.RetainedBytes, metric: "kminion_kafka_topic_log_dir_size_total_bytes",
			by: dims{measure.Topic: "topic_name"}, unique: []string{"topic_name"}},
		{measure: measure.RetainedBytes, metric: "kminion_kafka_broker_log_dir_size_total_bytes",
			by: dims{measure.Broker: "broker_id"}, unique: []string{"broker_id"}},
		{measure: measure.Partitions, metric: "kminion_kafka_topic_info", times: "partition_count",
			by: dims{measure.Topic: "topic_name"}, unique: []string{"topic_name"}},
		{measure: measure.Lag, metric: "kminion_kafka_consumer_group_topic_lag",
			by: dims{measure.Group: "group_id", measure.Topic: "topic_name"}, unique: []string{"group_id", "topic_name"}},
	},
}
