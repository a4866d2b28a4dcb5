package client

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"
)

func TestClientsAreToldApartWithoutTheirIDs(t *testing.T) {
	java := Traits{Assignor: "range", UserData: Null, Rack: Null}
	old := Traits{Assignor: "range", UserData: Null}
	for name, test := range map[string]struct {
		traits             Traits
		rebalance, session time.Duration
		want               Kind
	}{
		"Java":                          {java, 5 * time.Minute, 45 * time.Second, Java},
		"Java, cooperative":             {Traits{Assignor: "cooperative-sticky", UserData: Filled, UserDataSize: 4, Rack: Null}, time.Minute, 0, Java},
		"new protocol":                  {Traits{Rack: Null}, 5 * time.Minute, 0, Unknown},
		"librdkafka":                    {Traits{Assignor: "range", UserData: Empty, UserDataSize: 0, Rack: Empty}, 5 * time.Minute, 0, Librdkafka},
		"librdkafka with a rack":        {Traits{Assignor: "range", UserData: Empty, UserDataSize: 0, Rack: Filled}, 5 * time.Minute, 0, Librdkafka},
		"Streams":                       {Traits{Assignor: "stream", UserData: Filled, UserDataSize: 41, Rack: Null}, 5 * time.Minute, 0, Streams},
		"aiokafka":                      {Traits{Assignor: "roundrobin", UserData: Empty, UserDataSize: 0, Rack: Absent}, 10 * time.Second, 10 * time.Second, Aiokafka},
		"KafkaJS":                       {Traits{Assignor: "RoundRobinAssigner", UserData: Empty, UserDataSize: 0, Rack: Absent}, time.Minute, 30 * time.Second, KafkaJS},
		"kafka-python":                  {Traits{Assignor: "range", UserData: Empty, UserDataSize: 0, Rack: Absent}, 5 * time.Minute, 0, Unknown},
		"franz-go":                      {Traits{Assignor: "cooperative-sticky", UserData: Filled, UserDataSize: 8, Rack: Null}, time.Minute, 45 * time.Second, FranzGo},
		"franz-go, at its first join":   {Traits{Assignor: "cooperative-sticky", UserData: Filled, UserDataSize: 4, Blank: true, Rack: Null}, 5 * time.Minute, 0, FranzGo},
		"franz-go, eager":               {java, time.Minute, 45 * time.Second, Unknown},
		"Java before 3.4":               {old, 5 * time.Minute, 10 * time.Second, Java},
		"sarama, with its own timeouts": {old, 2 * time.Minute, 30 * time.Second, Unknown},
		"Foghorn's library":             {Traits{Assignor: "cooperative-sticky", UserData: Filled, Marked: true}, time.Minute, 0, Foghorn},
		"sarama":                        {old, time.Minute, 10 * time.Second, Unknown},
		"kafka-go":                      {Traits{Assignor: "range", UserData: Null, Short: true}, 5 * time.Minute, 30 * time.Second, KafkaGo},
		"timeouts not seen":             {java, 0, 0, Unknown},
	} {
		signs := Signs{ID: "billing-7", Traits: test.traits, RebalanceTimeout: test.rebalance, SessionTimeout: test.session}
		if got := Recognise(signs); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOnlyRetryTopicsMakeARetryConsumer(t *testing.T) {
	for topics, want := range map[string]Kind{
		"orders-retry":                       "spring-retry-topic",
		"orders-retry-1000 bills-retry-0":    "spring-retry-topic",
		"orders orders-retry":                Java,
		"orders-retry-later orders-retrying": Java,
	} {
		if got := Recognise(Signs{ID: "consumer-billing-1", Topics: strings.Fields(topics)}); got != want {
			t.Errorf("%s: got %q, want %q", topics, got, want)
		}
	}
}

func TestMetadataGivesItsWriterAway(t *testing.T) {
	encode := func(bytes string) string { return base64.StdEncoding.EncodeToString([]byte(bytes)) }
	for metadata, want := range map[string]Kind{
		"foghorn:1:":                                   Foghorn,
		encode("l\x00\x09\xfe\x01"):                    "parallel-consumer",
		encode("e\x00\x00\x00\x01\x00\x00\x00\x07"):    "parallel-consumer",
		encode("J\x28\xb5\x2f\xfd\x20"):                "parallel-consumer",
		encode("\x02\x00\x00\x01\x9a\x00\x00\x00\x00"): Unknown, // Streams, which its assignor names
		encode("node-7"):                               Unknown,
		encode("last batch"):                           Unknown,
		"billing1":                                     Unknown,
		"":                                             Unknown,
	} {
		if got := Signer(metadata); got != want {
			t.Errorf("%q: got %q, want %q", metadata, got, want)
		}
	}
}

func TestEachClientCanBeAdvised(t *testing.T) {
	for _, kind := range Kinds() {
		p := kind.Profile()
		lines := p.Spelling.Batch.Records(7) + p.Spelling.Limit.Time(time.Minute) + p.Spelling.Session.Time(time.Minute) + p.Spelling.Rebalance.Time(time.Minute)
		switch {
		case strings.Contains(lines, "%"):
			t.Errorf("%s spells %q", kind, lines)
		case kind.HasPollLimit() && p.Spelling.Limit.Name == "", p.Starves() && p.Spelling.Session.Name == "":
			t.Errorf("%s cannot spell its limit", kind)
		case p.Limit == OneRecord && strings.Contains(lines, "max.poll.records"):
			t.Errorf("%s is told to set max.poll.records, which it lacks", kind)
		}
	}
}
