package cluster

import (
	"testing"
	"time"
)

func TestLogPartitionIsKafkas(t *testing.T) {
	// The first is from a recording. The second's hash code is the least integer.
	for group, want := range map[string]int32{"crash-loop-short-limit": 31, "polygenelubricants": 0, "": 0, "組": 32068 % 50, "😀": 1772899 % 50} {
		if got := LogPartition(group, 50); got != want {
			t.Errorf("%q: got %d, want %d", group, got, want)
		}
	}
}

func TestClientsAreToldApartWithoutTheirIDs(t *testing.T) {
	java := Traits{Assignor: "range", UserData: Null, Rack: Null}
	for name, test := range map[string]struct {
		traits             Traits
		rebalance, session time.Duration
		want               Client
	}{
		"Java":                   {java, 5 * time.Minute, 45 * time.Second, Java},
		"Java, cooperative":      {Traits{"cooperative-sticky", Filled, 4, Null}, time.Minute, 0, Java},
		"new protocol":           {Traits{Rack: Null}, 5 * time.Minute, 0, UnknownClient},
		"librdkafka":             {Traits{"range", Empty, 0, Empty}, 5 * time.Minute, 0, Librdkafka},
		"librdkafka with a rack": {Traits{"range", Empty, 0, Filled}, 5 * time.Minute, 0, Librdkafka},
		"Streams":                {Traits{"stream", Filled, 41, Null}, 5 * time.Minute, 0, KafkaStreams},
		"aiokafka":               {Traits{"roundrobin", Empty, 0, Absent}, 10 * time.Second, 10 * time.Second, Aiokafka},
		"KafkaJS":                {Traits{"RoundRobinAssigner", Empty, 0, Absent}, time.Minute, 30 * time.Second, KafkaJS},
		"kafka-python":           {Traits{"range", Empty, 0, Absent}, 5 * time.Minute, 0, UnknownClient},
		"franz-go":               {Traits{"cooperative-sticky", Filled, 8, Null}, time.Minute, 45 * time.Second, UnknownClient},
		"sarama":                 {java, time.Minute, 10 * time.Second, UnknownClient},
		"kafka-go":               {java, 30 * time.Second, 30 * time.Second, UnknownClient},
		"timeouts not seen":      {java, 0, 0, UnknownClient},
	} {
		m := Member{ClientID: "billing-7", Traits: test.traits, RebalanceTimeout: test.rebalance, SessionTimeout: test.session}
		if got := m.Client(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
