package dialect

import (
	"maps"

	"github.com/foghorn/foghorn/internal/model/measure"
)

// Java's clients have one set of metrics, in three groups that each of these
// dialects gives a prefix.

var micrometer = &table{
	Dialect: measure.Dialect{Name: "client-micrometer", Title: "Java clients with Micrometer"},
	scope:   ownClients,
	rows:    clientRows("kafka_consumer_", "kafka_consumer_fetch_manager_", "kafka_producer_topic_", "_total", nil),
}

var clientRules = &table{
	Dialect: measure.Dialect{Name: "client-confluent", Title: "Java clients with Confluent's jmx_exporter rules"},
	scope:   ownClients,
	rows: clientRows("kafka_consumer_consumer_metrics_", "kafka_consumer_consumer_fetch_manager_metrics_", "kafka_producer_producer_topic_metrics_",
		"(_total)?", labels{"client_type": present}),
}

var clientReporter = &table{
	Dialect: measure.Dialect{Name: "client-strimzi", Title: "Java clients with the Strimzi Metrics Reporter"},
	scope:   ownClients,
	rows: clientRows("kafka_consumer_consumer_metrics_", "kafka_consumer_consumer_fetch_manager_metrics_", "kafka_producer_producer_topic_metrics_",
		"(_total)?", labels{"client_type": ""}),
}

// pushed are what Java clients send to a broker's plug-in under KIP-714. Each plug-in has its own prefix, and a collector may add the unit.
var pushed = &table{
	Dialect: measure.Dialect{Name: "client-telemetry", Title: "Java clients' telemetry (KIP-714)"},
	scope:   ownClients,
	rows: []row{
		{measure: measure.PollGapMean, metric: pushedPrefix + "time_between_poll_avg" + pushedUnit, expr: millis, worst: true, by: perMember},
		{measure: measure.PollGapMax, metric: pushedPrefix + "time_between_poll_max" + pushedUnit, expr: millis, worst: true, by: perMember},
		{measure: measure.SinceLastPoll, metric: pushedPrefix + "last_poll_seconds_ago", expr: seconds, worst: true, by: perMember},
	},
}

const (
	anyPrefix    = ".*"
	pushedPrefix = anyPrefix + "org_apache_kafka_consumer_"
	pushedUnit   = "(_milliseconds)?"

	// The filters drop NaN, for a window without polls, and -1, before the first.
	millis, seconds = "($x >= 0) / 1000", "$x >= 0"
)

var perMember = dims{measure.Client: "client_id", measure.Group: "group_id"}

func clientRows(consumer, fetcher, producer, total string, pin labels) []row {
	perClient, perBoth := dims{measure.Client: "client_id"}, dims{measure.Client: "client_id", measure.Topic: "topic"}
	// A consumer's series without a topic repeats those with one.
	withTopic := labels{"topic": present}
	maps.Copy(withTopic, pin)
	return []row{
		{measure: measure.PollGapMean, metric: consumer + "time_between_poll_avg", pin: pin, expr: millis, worst: true, by: perClient},
		{measure: measure.PollGapMax, metric: consumer + "time_between_poll_max", pin: pin, expr: millis, worst: true, by: perClient},
		{measure: measure.SinceLastPoll, metric: consumer + "last_poll_seconds_ago", pin: pin, expr: seconds, worst: true, by: perClient},
		{measure: measure.ProducedBytes, metric: producer + "byte" + total, pin: withTopic, kind: counter, by: perBoth},
		{measure: measure.ProducedRecords, metric: producer + "record_send" + total, pin: withTopic, kind: counter, by: perBoth},
		{measure: measure.ConsumedBytes, metric: fetcher + "bytes_consumed" + total, pin: withTopic, kind: counter, by: perBoth, twins: true},
		{measure: measure.ConsumedRecords, metric: fetcher + "records_consumed" + total, pin: withTopic, kind: counter, by: perBoth, twins: true},
	}
}
