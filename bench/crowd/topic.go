package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A topic knows the end of each partition from its producer's acknowledgements.
type topic struct {
	name string
	rate float64 // records a second on each partition
	ends []atomic.Int64
}

func newTopic(name string, partitions int, rate float64) *topic {
	return &topic{name, rate, make([]atomic.Int64, partitions)}
}

// createTopics returns when every partition has a leader, and its end is known.
func (c *crowd) createTopics(ctx context.Context) error {
	admin := kadm.NewClient(c.client)
	admin.SetTimeoutMillis(60_000)
	admin.FindGroupCoordinators(ctx, "any") // so that __consumer_offsets is made first
	for _, t := range c.topics {
		if _, err := admin.CreateTopic(ctx, int32(len(t.ends)), 1, nil, t.name); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("creating %s: %w", t.name, err)
		}
	}
	for _, t := range c.topics {
		for !t.readEnds(ctx, admin) {
			if !sleep(ctx, time.Second) {
				return ctx.Err()
			}
		}
	}
	return nil
}

func (t *topic) readEnds(ctx context.Context, admin *kadm.Client) bool {
	ends, err := admin.ListEndOffsets(ctx, t.name)
	if err != nil || ends.Error() != nil || len(ends[t.name]) < len(t.ends) {
		return false
	}
	for p := range t.ends {
		t.ends[p].Store(ends[t.name][int32(p)].Offset)
	}
	return true
}

// feed writes a Poisson stream to each partition, once a second.
func (c *crowd) feed(ctx context.Context, t *topic) {
	value := []byte("1")
	acked := func(r *kgo.Record, err error) {
		if err == nil {
			t.ends[r.Partition].Store(r.Offset + 1)
			c.produced.Add(1)
		}
	}
	for wait := rand.N(time.Second); sleep(ctx, wait); wait = time.Second {
		for p := range t.ends {
			for at := rand.ExpFloat64() / t.rate; at < 1; at += rand.ExpFloat64() / t.rate {
				c.client.Produce(ctx, &kgo.Record{Topic: t.name, Partition: int32(p), Value: value}, acked)
			}
		}
	}
}
