package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Order says which records of a partition must not overlap.
type Order int

// The orders. Records of different partitions are never ordered.
const (
	// ByKey runs the records of one key one at a time, in offset order. Records
	// whose key is nil are unordered.
	ByKey Order = iota
	// ByPartition runs a partition's records one at a time, in offset order.
	ByPartition
	// Unordered runs any record beside any other.
	Unordered
)

// Config describes a consumer. Brokers, Group and Topics are required; the zero
// value of any other field selects its default.
type Config struct {
	Brokers []string // host:port of one or more brokers
	Group   string
	Topics  []string

	// Concurrency is the most handler calls that run at once. Default: 16.
	Concurrency int
	// Order defaults to ByKey.
	Order Order
	// RateLimit is the most records started in a second by this consumer, retries
	// included. Default: no limit.
	RateLimit float64

	// HandlerTimeout ends the context of each attempt. Default: none.
	HandlerTimeout time.Duration
	// Backoff is the wait after a record's nth failure, counted from 1. It is called
	// concurrently. Default: 100 ms, doubling up to 30 s, less up to a fifth at random.
	Backoff func(failures int) time.Duration
	// MaxAttempts is how often a record is tried before it becomes a dead letter.
	// Default: 10. Where there is no place for dead letters it is tried for ever.
	MaxAttempts int
	// DeadLetterTopic is an existing topic that takes the records which are given up
	// on, with the headers that Spring Kafka writes.
	DeadLetterTopic string
	// DeadLetter takes those records in place of a topic, with their last error.
	// Returning nil finishes the record; after an error it is called again.
	DeadLetter func(context.Context, *kgo.Record, error) error

	// MaxRecords bounds the unfinished records in memory. Default: 20,000, or ten
	// times what the handlers take at once if that is more.
	MaxRecords int
	// MaxBytes bounds their keys, values and headers. Default: 64 MiB.
	MaxBytes int64

	// CommitInterval is how often progress is committed, and so about how much work
	// a crash repeats. Default: 500 ms.
	CommitInterval time.Duration
	// DrainTimeout is how long a rebalance or shutdown waits for running handlers
	// before it ends their contexts. Default: 25 s.
	DrainTimeout time.Duration
	// InstanceID makes this a static member, which keeps its partitions across a
	// restart within the session timeout. It must be unique in the group.
	InstanceID string

	// Logger defaults to slog.Default. Records' keys and values are never logged.
	Logger *slog.Logger
	// Client holds further franz-go options, such as TLS, SASL and the client id.
	// New refuses those that take over the subscription, commits or rebalances.
	Client []kgo.Opt
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// validate reports every fault at once.
func (c Config) validate() error {
	var faults []error
	refuse := func(bad bool, format string, args ...any) {
		if bad {
			faults = append(faults, fmt.Errorf("consumer: "+format, args...))
		}
	}
	refuse(len(c.Brokers) == 0 || slices.Contains(c.Brokers, ""), "Brokers is empty or has an empty address: give host:port of at least one broker")
	refuse(c.Group == "", "Group is empty: name the consumer group")
	refuse(len(c.Topics) == 0, "Topics is empty: name at least one topic")
	const legal = "use 1 to 249 letters, digits, dots, dashes and underscores"
	for _, topic := range c.Topics {
		refuse(!topicName.MatchString(topic), "Topics has %q, which is no topic name: %s", topic, legal)
	}
	refuse(c.Order < ByKey || c.Order > Unordered, "Order is %d: use ByKey, ByPartition or Unordered", c.Order)
	for _, field := range []struct {
		name  string
		value int64
	}{
		{"Concurrency", int64(c.Concurrency)}, {"HandlerTimeout", int64(c.HandlerTimeout)},
		{"MaxAttempts", int64(c.MaxAttempts)}, {"MaxRecords", int64(c.MaxRecords)}, {"MaxBytes", c.MaxBytes},
		{"CommitInterval", int64(c.CommitInterval)}, {"DrainTimeout", int64(c.DrainTimeout)},
	} {
		refuse(field.value < 0, "%s is negative: leave it at 0 for the default", field.name)
	}
	refuse(c.RateLimit != 0 && !(c.RateLimit >= 0.001), "RateLimit is %v: give 0.001 records a second or more, or 0 for no limit", c.RateLimit)
	if topic := c.DeadLetterTopic; topic != "" {
		refuse(!topicName.MatchString(topic), "DeadLetterTopic is %q, which is no topic name: %s", topic, legal)
		refuse(slices.Contains(c.Topics, topic), "DeadLetterTopic %q is also in Topics, so dead letters would circle: use another topic", topic)
		refuse(c.DeadLetter != nil, "DeadLetterTopic and DeadLetter are both set: keep one")
	}
	refuse(c.MaxAttempts > 0 && !c.hasDeadLetters(), "MaxAttempts is set, but records are never dropped: set DeadLetterTopic or DeadLetter too")
	return errors.Join(faults...)
}

func (c Config) hasDeadLetters() bool { return c.DeadLetterTopic != "" || c.DeadLetter != nil }

func (c Config) withDefaults(batchSize int) Config {
	c.Topics = slices.Compact(slices.Sorted(slices.Values(c.Topics)))
	c.Concurrency = cmp.Or(c.Concurrency, 16)
	c.MaxAttempts = cmp.Or(c.MaxAttempts, 10)
	c.MaxRecords = cmp.Or(c.MaxRecords, int(min(max(20_000, 10*float64(c.Concurrency)*float64(batchSize)), 1<<30)))
	c.MaxBytes = cmp.Or(c.MaxBytes, 64<<20)
	c.CommitInterval = cmp.Or(c.CommitInterval, 500*time.Millisecond)
	c.DrainTimeout = cmp.Or(c.DrainTimeout, 25*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.Default()).With("group", c.Group)
	if c.Backoff == nil {
		c.Backoff = defaultBackoff
	}
	return c
}

func defaultBackoff(failures int) time.Duration {
	wait := min(100*time.Millisecond<<min(failures-1, 10), 30*time.Second)
	return wait - rand.N(wait/5)
}
