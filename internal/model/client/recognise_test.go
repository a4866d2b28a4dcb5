package client

import (
	"testing"
	"time"
)

func TestClientsAreToldApartWithoutTheirIDs(t *testing.T) {
	java := Traits{Assignor: "range", UserData: Null, Rack: Null}
	for name, test := range map[string]struct {
		traits             Traits
		rebalance, session time.Duration
		want               Kind
	}{
		"Java":                   {java, 5 * time.Minute, 45 * time.Second, Java},
		"Java, cooperative":      {Traits{Assignor: "cooperative-sticky", UserData: Filled, UserDataSize: 4, Rack: Null}, time.Minute, 0, Java},
		"new protocol":           {Traits{Rack: Null}, 5 * time.Minute, 0, Unknown},
		"librdkafka":             {Traits{Assignor: "range", UserData: Empty, UserDataSize: 0, Rack: Empty}, 5 * time.Minute, 0, Librdkafka},
		"librdkafka with a rack": {Traits{Assignor: "range", UserData: Empty, UserDataSize: 0, Rack: Filled}, 5 * time.Minute, 0, Librdkafka},
		"Streams":                {Traits{Assignor: "stream", UserData: Filled, UserDataSize: 41, Rack: Null}, 5 * time.Minute, 0, Streams},
		"aiokafka":               {Traits{Assignor: "roundrobin", UserData: Empty, UserDataSize: 0, Rack: Absent}, 10 * time.Second, 10 * time.Second, Aiokafka},
		"KafkaJS":                {Traits{Assignor: "RoundRobinAssigner", UserData: Empty, UserDataSize: 0, Rack: Absent}, time.Minute, 30 * time.Second, KafkaJS},
		"kafka-python":           {Traits{Assignor: "range", UserData: Empty, UserDataSize: 0, Rack: Absent}, 5 * time.Minute, 0, Unknown},
		"franz-go":               {Traits{Assignor: "cooperative-sticky", UserData: Filled, UserDataSize: 8, Rack: Null}, time.Minute, 45 * time.Second, Unknown},
		"Foghorn's library":      {Traits{Assignor: "cooperative-sticky", UserData: Filled, Marked: true}, time.Minute, 0, Foghorn},
		"sarama":                 {java, time.Minute, 10 * time.Second, Unknown},
		"kafka-go":               {java, 30 * time.Second, 30 * time.Second, Unknown},
		"timeouts not seen":      {java, 0, 0, Unknown},
	} {
		signs := Signs{ID: "billing-7", Traits: test.traits, RebalanceTimeout: test.rebalance, SessionTimeout: test.session}
		if got := Recognise(signs); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
