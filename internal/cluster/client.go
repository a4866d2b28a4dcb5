package cluster

import (
	"strings"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
)

// Client is the library or framework behind a member. It decides whether there
// is a poll limit, how large a batch is, and how advice is spelt.
type Client string

// The clients that Foghorn knows. Spring looks like Java to a broker, so only
// the user can state it.
const (
	UnknownClient Client = ""
	Java          Client = "java"
	Spring        Client = "spring"
	Connect       Client = "connect"
	KafkaStreams  Client = "streams"
	Librdkafka    Client = "librdkafka"
	KafkaPython   Client = "kafka-python"
	Aiokafka      Client = "aiokafka"
	KafkaJS       Client = "kafkajs"
	FranzGo       Client = "franz-go"
	Sarama        Client = "sarama"
	KafkaGo       Client = "kafka-go"
	Foghorn       Client = "foghorn" // package consumer
)

// Clients lists every known client.
var Clients = []Client{Java, Spring, Connect, KafkaStreams, Librdkafka, KafkaPython, Aiokafka, KafkaJS, FranzGo, Sarama, KafkaGo, Foghorn}

// DefaultPollLimit is max.poll.interval.ms in every client that has it.
const DefaultPollLimit = 5 * time.Minute

var clientFacts = map[Client]struct {
	title   string
	batch   int
	noLimit bool
}{
	UnknownClient: {title: "an unknown client"},
	Java:          {title: "Java", batch: 500},
	Spring:        {title: "Spring", batch: 500},
	Connect:       {title: "Kafka Connect", batch: 500},
	KafkaStreams:  {title: "Kafka Streams", batch: 1000},
	Librdkafka:    {title: "librdkafka", batch: 1},
	KafkaPython:   {title: "kafka-python", batch: 500},
	Aiokafka:      {title: "aiokafka"},
	KafkaJS:       {title: "KafkaJS", noLimit: true},
	FranzGo:       {title: "franz-go", noLimit: true},
	Sarama:        {title: "sarama", noLimit: true},
	KafkaGo:       {title: "kafka-go", noLimit: true},
	Foghorn:       {title: "Foghorn's library", noLimit: true},
}

// Title is the client's name in a sentence.
func (c Client) Title() string { return clientFacts[c].title }

// HasPollLimit reports whether a slow handler can make the client leave its
// group. An unknown client may.
func (c Client) HasPollLimit() bool { return !clientFacts[c].noLimit }

// DefaultBatch is the most records that one poll returns by default, or 0.
func (c Client) DefaultBatch() int { return clientFacts[c].batch }

// Field says how a client filled an optional field that it had no use for.
type Field uint8

// The ways to fill a field. Absent means that its version of the format lacks it.
const (
	Absent Field = iota
	Null
	Empty
	Filled
)

// Traits are the habits that give a library away when its client id has been changed.
type Traits struct {
	Assignor     string
	UserData     Field
	UserDataSize int
	Rack         Field
	Marked       bool // its user data says that it is Foghorn's library
}

// Client guesses the member's library, from its default client id or else its traits.
func (m *Member) Client() Client {
	id, t := m.ClientID, m.Traits
	switch {
	case t.Marked || id == progress.ClientID:
		return Foghorn
	case t.Assignor == "stream" || strings.Contains(id, "-StreamThread-"):
		return KafkaStreams
	case strings.HasPrefix(id, "connector-consumer-"):
		return Connect
	case id == "rdkafka":
		return Librdkafka
	case strings.HasPrefix(id, "kafka-python-"):
		return KafkaPython
	case strings.HasPrefix(id, "aiokafka-"):
		return Aiokafka
	case id == "kafkajs" || t.Assignor == "RoundRobinAssigner":
		return KafkaJS
	case id == "kgo":
		return FranzGo
	case id == "sarama":
		return Sarama
	case strings.Contains(id, "segmentio/kafka-go"):
		return KafkaGo
	}
	return m.clientByTraits()
}

func (m *Member) clientByTraits() Client {
	t := m.Traits
	switch {
	case t.Rack == Empty, t.Rack == Filled && t.UserData == Empty:
		return Librdkafka
	case t.UserData == Empty && t.Assignor == "roundrobin" && m.SessionTimeout > 0 && m.RebalanceTimeout == m.SessionTimeout:
		return Aiokafka
	}
	// Java's cooperative assignor sends its generation and nothing else.
	if t.Assignor == "cooperative-sticky" && t.UserDataSize == 4 {
		return Java
	}
	if t.UserData == Empty || t.UserData == Filled && t.Assignor != "sticky" {
		return UnknownClient
	}
	if strings.HasPrefix(m.ClientID, "consumer-") {
		return Java
	}
	// The Go clients subscribe as Java does, but their default timeouts betray
	// them. Under the new protocol, which has no user data, all clients look alike.
	goTimeouts := m.RebalanceTimeout == time.Minute || m.RebalanceTimeout == 30*time.Second && m.SessionTimeout == 30*time.Second
	if m.RebalanceTimeout == 0 || goTimeouts || t.UserData == Filled || t.UserData == Absent {
		return UnknownClient
	}
	return Java
}
