package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

type contender string

const (
	foghorn   contender = "foghorn"
	parallel  contender = "parallel-consumer"
	plainLoop contender = "plain-franz-go"
	sleepers  contender = "only-sleeping"
)

// A workload is a topic's contents and a handler.
type workload struct {
	name        string
	partitions  int32
	records     int
	work        time.Duration
	concurrency int
	hotEvery    int // one record in so many, on average, has the hot key
	// upset is what happens to the group. With one, a record of the topic always fails.
	upset upset
	// Parallel Consumer's messageBufferSize, max.poll.records and, if not 1, seconds between commits.
	buffer, poll, commit int
	// contenders says how many records each one is timed over; 0 is all of them.
	contenders []entrant
}

type entrant struct {
	contender
	records int
}

var workloads = []workload{
	{name: "A", partitions: 1, records: 100_000, work: 100 * time.Millisecond, concurrency: 1000, buffer: 5000, poll: 500,
		contenders: []entrant{{sleepers, 0}, {foghorn, 0}, {parallel, 0}, {plainLoop, 20}}},
	{name: "B", partitions: 1, records: 100_000, work: 10 * time.Millisecond, concurrency: 100, buffer: 1000, poll: 500,
		contenders: []entrant{{sleepers, 0}, {foghorn, 0}, {parallel, 0}, {plainLoop, 200}}},
	{name: "C", partitions: 6, records: 4_000_000, concurrency: 16, buffer: 10_000, poll: 5000,
		contenders: []entrant{{foghorn, 0}, {parallel, 600_000}, {plainLoop, 0}}},
	// Parallel Consumer stalls at the first commit whose offset map is too large, so it
	// gets room for the hot key's records and no commit during the run.
	{name: "D", partitions: 1, records: 100_000, work: 100 * time.Millisecond, concurrency: 1000, hotEvery: 20, buffer: 10_000, poll: 500, commit: 30,
		contenders: []entrant{{foghorn, 0}, {parallel, 0}}},
	{name: "E1", partitions: 6, records: 12_000, work: 200 * time.Millisecond, concurrency: 100, upset: joinAndLeave, buffer: 1000, poll: 500,
		contenders: []entrant{{foghorn, 0}, {parallel, 0}}},
	{name: "E2", partitions: 6, records: 6000, work: 200 * time.Millisecond, concurrency: 100, upset: killAndRestart, buffer: 1000, poll: 500,
		contenders: []entrant{{foghorn, 0}, {parallel, 0}}},
}

// fill creates the topic, with 100-byte values under 10,000 random keys. It
// returns how many records have neither the hot key nor the stuck one.
func (w workload) fill(ctx context.Context, client *kgo.Client, topic string) (ordinary int, err error) {
	if _, err := kadm.NewClient(client).CreateTopic(ctx, w.partitions, 1, nil, topic); err != nil {
		return 0, fmt.Errorf("creating topic %s: %w", topic, err)
	}
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	promise := kgo.AbortingFirstErrPromise(client)
	for i := range w.records {
		key := strconv.Itoa(random.IntN(10_000))
		switch {
		case w.upset != nil && i == 10:
			key = stuckKey
		case w.hotEvery > 0 && random.IntN(w.hotEvery) == 0:
			key = hotKey
		default:
			ordinary++
		}
		value := make([]byte, 100)
		_, _ = source.Read(value)
		client.Produce(ctx, &kgo.Record{Topic: topic, Key: []byte(key), Value: value}, promise.Promise())
	}
	return ordinary, promise.Err()
}
