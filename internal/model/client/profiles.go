package client

import (
	"strings"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
)

// The kinds that explain's tables of messages and settings refer to.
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

// profiles are tried in order, so a framework comes before the client that it is built on.
var profiles = []Profile{
	{
		Kind:       Foghorn,
		Title:      "Foghorn's library",
		IDs:        []string{progress.ClientID},
		Limit:      NoLimit,
		Timer:      TimerAlways,
		Concurrent: true,
		Spelling:   properties,
	},
	{
		Kind:         Streams,
		Title:        "Kafka Streams",
		IDs:          []string{"*-StreamThread-*"},
		Assignors:    []string{"stream"},
		Limit:        BreaksOff,
		DefaultBatch: 1000,
		Timer:        TimerAlways,
		DefaultTimer: 30 * time.Second, // commit.interval.ms
		Spelling:     *Written("main.consumer.max.poll.records=%d", "main.consumer.max.poll.interval.ms=%d"),
	},
	{
		Kind:         Connect,
		Title:        "Kafka Connect",
		IDs:          []string{"connector-consumer-*"},
		DefaultBatch: 500,
		Timer:        TimerAlways,
		DefaultTimer: time.Minute, // offset.flush.interval.ms
		Spelling:     *Written(`"consumer.override.max.poll.records": "%d"`, `"consumer.override.max.poll.interval.ms": "%d"`),
	},
	{
		// It looks like Java to a broker.
		Kind:         Spring,
		Title:        "Spring",
		DefaultBatch: 500,
		Timer:        TimerInPoll,
		Spelling:     *Written(springBatch, springLimit),
	},
	{
		Kind:  Librdkafka,
		Title: "librdkafka",
		IDs:   []string{"rdkafka"},
		Habits: func(s Signs) bool {
			return s.Rack == Empty || s.Rack == Filled && s.UserData == Empty
		},
		Limit:        OneRecord,
		DefaultBatch: 1,
		Timer:        TimerInBackground,
		Spelling:     properties,
	},
	{
		Kind:         KafkaPython,
		Title:        "kafka-python",
		IDs:          []string{"kafka-python-*"},
		DefaultBatch: 500,
		Timer:        TimerInPoll,
		Spelling:     keywordArguments,
	},
	{
		Kind:  Aiokafka,
		Title: "aiokafka",
		IDs:   []string{"aiokafka-*"},
		Habits: func(s Signs) bool {
			sameTimeouts := s.SessionTimeout > 0 && s.RebalanceTimeout == s.SessionTimeout
			return s.UserData == Empty && s.Assignor == "roundrobin" && sameTimeouts
		},
		HidesLimit:        true,
		Timer:             TimerInBackground,
		StarvedHeartbeats: "A handler that blocks the event loop stops aiokafka's heartbeats. Move that work to a thread, with `asyncio.to_thread`.",
		Spelling:          keywordArguments,
	},
	{
		Kind:              KafkaJS,
		Title:             "KafkaJS",
		IDs:               []string{"kafkajs"},
		Assignors:         []string{"RoundRobinAssigner"},
		Limit:             NoLimit,
		StarvedHeartbeats: "KafkaJS sends no heartbeat while a handler runs. Call `heartbeat()` inside the handler, or raise `sessionTimeout` above its longest run.",
		Spelling:          properties,
	},
	{
		Kind:     FranzGo,
		Title:    "franz-go",
		IDs:      []string{"kgo"},
		Limit:    NoLimit,
		Spelling: properties,
	},
	{
		Kind:     Sarama,
		Title:    "sarama",
		IDs:      []string{"sarama"},
		Limit:    NoLimit,
		Spelling: properties,
	},
	{
		Kind:     KafkaGo,
		Title:    "kafka-go",
		IDs:      []string{"*segmentio/kafka-go*"},
		Limit:    NoLimit,
		Spelling: properties,
	},
	{
		Kind:         Java,
		Title:        "Java",
		Habits:       subscribesAsJava,
		DefaultBatch: 500,
		Timer:        TimerInPoll,
		// It may be Spring, so Spring Boot's line stands beneath as a comment.
		Spelling: *Written("max.poll.records=%d\n# Spring Boot: "+springBatch, "max.poll.interval.ms=%d\n# Spring Boot: "+springLimit),
	},
}

const (
	springBatch = "spring.kafka.consumer.max-poll-records=%[1]d"
	springLimit = "spring.kafka.consumer.properties[max.poll.interval.ms]=%[1]d"
)

func subscribesAsJava(s Signs) bool {
	const generationBytes = 4 // all that Java's cooperative assignor sends
	switch {
	case s.Assignor == "cooperative-sticky" && s.UserDataSize == generationBytes:
		return true
	case s.UserData == Empty, s.UserData == Filled && s.Assignor != "sticky":
		return false
	case strings.HasPrefix(s.ID, "consumer-"):
		return true
	}
	// The Go clients subscribe as Java does, but their default timeouts betray
	// them. Under the new protocol, which has no user data, all clients look alike.
	sarama := s.RebalanceTimeout == time.Minute
	kafkaGo := s.RebalanceTimeout == 30*time.Second && s.SessionTimeout == 30*time.Second
	return s.UserData == Null && s.RebalanceTimeout > 0 && !sarama && !kafkaGo
}
