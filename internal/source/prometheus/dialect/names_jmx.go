package dialect

import (
	"maps"
	"strings"

	"github.com/foghorn/foghorn/internal/model/measure"
)

// Apache Kafka's brokers have one set of MBeans, which each of these dialects
// renames. So jmxRows says once what the beans mean, and a dialect is a list
// of names.

type bean int

const (
	bytesInBean bean = iota
	bytesOutBean
	messagesInBean
	logSizeBean
	partitionsBean
	connectionsBean
	authsBean
	failedAuthsBean
	requestsBean
	latencyBean
	underReplicatedBean
	partitionUnderReplicatedBean
	underMinISRBean
	partitionUnderMinISRBean
	offlineBean
	controllerBean
	brokersBean
	fencedBean
	offlineDirsBean
	uncleanBean
)

// names gives a metric for each bean, followed by its "name" label if it has one.
type names map[bean]string

func (n names) except(changes names) names {
	changed := maps.Clone(n)
	maps.Copy(changed, changes)
	return changed
}

// jmx_exporter's KRaft example folds the listener and processor into the name.
const foldedProcessor = "(listener_.+_networkprocessor_[0-9]+_)?"

var ruleNames = names{
	bytesInBean:                  "kafka_server_brokertopicmetrics_bytesin_total",
	bytesOutBean:                 "kafka_server_brokertopicmetrics_bytesout_total",
	messagesInBean:               "kafka_server_brokertopicmetrics_messagesin_total",
	logSizeBean:                  "kafka_log_log_size",
	partitionsBean:               "kafka_controller_kafkacontroller_globalpartitioncount",
	connectionsBean:              "kafka_server_socket_server_metrics_" + foldedProcessor + "connection_count",
	authsBean:                    "kafka_server_socket_server_metrics_" + foldedProcessor + "successful_authentication_total",
	failedAuthsBean:              "kafka_server_socket_server_metrics_" + foldedProcessor + "failed_authentication_total",
	requestsBean:                 "kafka_network_requestmetrics_requests_total",
	latencyBean:                  "kafka_network_requestmetrics_totaltimems",
	underReplicatedBean:          "kafka_server_replicamanager_underreplicatedpartitions",
	partitionUnderReplicatedBean: "kafka_cluster_partition_underreplicated",
	underMinISRBean:              "kafka_server_replicamanager_underminisrpartitioncount",
	partitionUnderMinISRBean:     "kafka_cluster_partition_underminisr",
	offlineBean:                  "kafka_controller_kafkacontroller_offlinepartitionscount",
	controllerBean:               "kafka_controller_kafkacontroller_activecontrollercount",
	brokersBean:                  "kafka_controller_kafkacontroller_activebrokercount",
	fencedBean:                   "kafka_controller_kafkacontroller_fencedbrokercount",
	offlineDirsBean:              "kafka_log_logmanager_offlinelogdirectorycount",
	uncleanBean:                  "kafka_controller_controllerstats_uncleanleaderelections_total",
}

var jmxRules = &table{
	Dialect: measure.Dialect{Name: "jmx-rules", Title: "jmx_exporter with its example rules or Strimzi's"},
	rows:    jmxRows(ruleNames),
}

var strimziReporter = &table{
	Dialect: measure.Dialect{Name: "strimzi-reporter", Title: "Strimzi Metrics Reporter"},
	rows: jmxRows(ruleNames.except(names{
		bytesInBean:     "kafka_server_brokertopicmetrics_bytesinpersec_total",
		bytesOutBean:    "kafka_server_brokertopicmetrics_bytesoutpersec_total",
		messagesInBean:  "kafka_server_brokertopicmetrics_messagesinpersec_total",
		connectionsBean: "kafka_server_socket_server_metrics_connection_count",
		authsBean:       "kafka_server_socket_server_metrics_successful_authentication",
		failedAuthsBean: "kafka_server_socket_server_metrics_failed_authentication",
		requestsBean:    "kafka_network_requestmetrics_requestspersec_total",
		uncleanBean:     "kafka_controller_controllerstats_uncleanleaderelectionspersec_total",
	})),
}

var confluentRules = &table{
	Dialect: measure.Dialect{Name: "confluent-rules", Title: "jmx_exporter with Confluent's rules"},
	rows: append(jmxRows(ruleNames.except(names{
		bytesInBean:     "kafka_server_brokertopicmetrics_bytesinpersec",
		bytesOutBean:    "kafka_server_brokertopicmetrics_bytesoutpersec",
		messagesInBean:  "kafka_server_brokertopicmetrics_messagesinpersec",
		connectionsBean: "kafka_server_socketservermetrics_connection_count",
		authsBean:       "kafka_server_socketservermetrics_successful_authentication(_total)?",
		failedAuthsBean: "kafka_server_socketservermetrics_failed_authentication(_total)?",
		requestsBean:    "kafka_network_requestmetrics_requestspersec",
		uncleanBean:     "kafka_controller_controllerstats_uncleanleaderelectionspersec",
	})),
		// Confluent Server only.
		row{measure: measure.Lag, metric: "kafka_server_tenant_metrics_consumer_lag_offsets", expr: notNegative, fallback: true,
			by: dims{measure.Group: "consumergroup", measure.Topic: "topic"}, unique: []string{"consumergroup", "topic", "partition"}},
	),
}

var beanNames = names{
	bytesInBean:                  "kafka_server_BrokerTopicMetrics_Count BytesInPerSec",
	bytesOutBean:                 "kafka_server_BrokerTopicMetrics_Count BytesOutPerSec",
	messagesInBean:               "kafka_server_BrokerTopicMetrics_Count MessagesInPerSec",
	logSizeBean:                  "kafka_log_Log_Value Size",
	partitionsBean:               "kafka_controller_KafkaController_Value GlobalPartitionCount",
	connectionsBean:              "kafka_server_socket_server_metrics_connection_count",
	authsBean:                    "kafka_server_socket_server_metrics_successful_authentication(_total)?",
	failedAuthsBean:              "kafka_server_socket_server_metrics_failed_authentication(_total)?",
	requestsBean:                 "kafka_network_RequestMetrics_Count RequestsPerSec",
	latencyBean:                  "kafka_network_RequestMetrics_99thPercentile TotalTimeMs",
	underReplicatedBean:          "kafka_server_ReplicaManager_Value UnderReplicatedPartitions",
	partitionUnderReplicatedBean: "kafka_cluster_Partition_Value UnderReplicated",
	underMinISRBean:              "kafka_server_ReplicaManager_Value UnderMinIsrPartitionCount",
	partitionUnderMinISRBean:     "kafka_cluster_Partition_Value UnderMinIsr",
	offlineBean:                  "kafka_controller_KafkaController_Value OfflinePartitionsCount",
	controllerBean:               "kafka_controller_KafkaController_Value ActiveControllerCount",
	brokersBean:                  "kafka_controller_KafkaController_Value ActiveBrokerCount",
	fencedBean:                   "kafka_controller_KafkaController_Value FencedBrokerCount",
	offlineDirsBean:              "kafka_log_LogManager_Value OfflineLogDirectoryCount",
	uncleanBean:                  "kafka_controller_ControllerStats_Count UncleanLeaderElectionsPerSec",
}

var noRules = &table{
	Dialect: measure.Dialect{Name: "no-rules", Title: "jmx_exporter without rules, as on Amazon MSK"},
	rows: append(jmxRows(beanNames),
		// MSK only.
		row{measure: measure.Lag, metric: "kafka_consumer_group_ConsumerLagMetrics_Value", pin: labels{"name": "SumOffsetLag"}, expr: notNegative, fallback: true,
			by: dims{measure.Group: "groupId", measure.Topic: "topic"}, unique: []string{"groupId", "topic"}},
	),
}

var noRulesLowercase = &table{
	Dialect: measure.Dialect{Name: "no-rules-lowercase", Title: "jmx_exporter without rules, in lower case"},
	rows: func() []row {
		rows := jmxRows(beanNames)
		for i := range rows {
			rows[i].metric = strings.ToLower(rows[i].metric)
		}
		return rows
	}(),
}

const (
	notNegative = "clamp_min($x, 0)"
	fromMillis  = "$x / 1000"
)

func jmxRows(n names) []row {
	var rows []row
	add := func(b bean, r row) {
		var name string
		r.metric, name, _ = strings.Cut(n[b], " ")
		r.pin = maps.Collect(maps.All(r.pin))
		if name != "" {
			r.pin["name"] = name
		} else if b == latencyBean {
			r.where += `,quantile="0.99"`
		}
		rows = append(rows, r)
	}
	var (
		perBroker = dims{measure.Broker: "instance"}
		perTopic  = dims{measure.Topic: "topic"}
		perBoth   = dims{measure.Topic: "topic", measure.Broker: "instance"}
		withTopic = labels{"topic": present}
		noTopic   = labels{"topic": ""}
		partition = []string{"topic", "partition"}
	)

	add(bytesInBean, row{measure: measure.BytesIn, kind: counter, pin: withTopic, where: userTopics, by: perBoth})
	add(bytesOutBean, row{measure: measure.BytesOut, kind: counter, pin: withTopic, where: userTopics, by: perBoth})
	add(messagesInBean, row{measure: measure.RecordsIn, kind: counter, pin: withTopic, where: userTopics, by: perBoth})
	// A broker's total repeats its topics' traffic, and adds offset commits.
	add(bytesInBean, row{measure: measure.BytesIn, kind: counter, pin: noTopic, by: perBroker, fallback: true})
	add(bytesOutBean, row{measure: measure.BytesOut, kind: counter, pin: noTopic, by: perBroker, fallback: true})
	add(messagesInBean, row{measure: measure.RecordsIn, kind: counter, pin: noTopic, by: perBroker, fallback: true})

	add(logSizeBean, row{measure: measure.RetainedBytes, where: realTopics, by: perBoth})
	add(partitionsBean, row{measure: measure.Partitions, worst: true})
	add(logSizeBean, row{measure: measure.Partitions, where: realTopics, expr: "$x >= bool 0", unique: partition, by: perTopic, fallback: true})

	add(connectionsBean, row{measure: measure.Connections, by: perBroker})
	add(authsBean, row{measure: measure.Authentications, kind: counter, by: perBroker})
	add(failedAuthsBean, row{measure: measure.FailedAuths, kind: counter, by: perBroker})
	// Every fetch is counted under Fetch, and again under one of these.
	add(requestsBean, row{measure: measure.Requests, kind: counter, where: `request!~"FetchConsumer|FetchFollower"`, by: perBroker})
	add(requestsBean, row{measure: measure.ProduceRequests, kind: counter, where: `request="Produce"`, by: perBroker})
	add(latencyBean, row{measure: measure.ProduceLatency, where: `request="Produce"`, expr: fromMillis, worst: true, by: perBroker})
	add(latencyBean, row{measure: measure.FetchLatency, where: `request="FetchConsumer"`, expr: fromMillis, worst: true, by: perBroker})

	add(underReplicatedBean, row{measure: measure.UnderReplicated, by: perBroker})
	add(partitionUnderReplicatedBean, row{measure: measure.UnderReplicated, unique: partition, by: perTopic})
	add(underMinISRBean, row{measure: measure.UnderMinISR, by: perBroker})
	add(partitionUnderMinISRBean, row{measure: measure.UnderMinISR, unique: partition, by: perTopic})
	add(offlineBean, row{measure: measure.OfflinePartitions, worst: true})
	add(controllerBean, row{measure: measure.ActiveControllers, by: perBroker})
	add(brokersBean, row{measure: measure.Brokers, worst: true})
	add(fencedBean, row{measure: measure.FencedBrokers, worst: true})
	add(offlineDirsBean, row{measure: measure.OfflineLogDirs, by: perBroker})
	add(uncleanBean, row{measure: measure.UncleanElections, kind: counter})
	return rows
}
