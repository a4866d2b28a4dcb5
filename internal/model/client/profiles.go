package client

import "slices"

// The kinds that code refers to, as explain's tables of messages and settings do.
const (
	Unknown     Kind = ""
	Java        Kind = "java"
	Spring      Kind = "spring"
	Connect     Kind = "connect"
	Streams     Kind = "streams"
	Librdkafka  Kind = "librdkafka"
	KafkaPython Kind = "kafka-python"
	Aiokafka    Kind = "aiokafka"
	KafkaJS     Kind = "kafkajs"
	FranzGo     Kind = "franz-go"
	Sarama      Kind = "sarama"
	KafkaGo     Kind = "kafka-go"
	Foghorn     Kind = "foghorn" // package consumer
)

var unknown = Profile{Title: "an unknown client", Spelling: properties}

// profiles are tried in order, so Java comes last: its habits are the plainest.
var profiles = slices.Concat(goClients, librdkafkaClients, scriptClients, jvmClients)
