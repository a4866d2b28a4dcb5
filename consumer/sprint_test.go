package consumer_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The simulation's handlers are too slow to get polls beyond the bounds. These are quick until
// they stall, and the cluster changes while the rest of such a poll waits, or is given back.
func TestMishapsWhileQuickHandlersStallLoseAndRepeatNothing(t *testing.T) {
	const partitions, each, stallEvery = 2, 16_000, 11_000
	cfg := consumer.Config{MaxRecords: 6000, Client: []kgo.Opt{patient}}
	mishaps := map[string]func(*world, consumer.Handler){
		"leaders move":   func(w *world, _ consumer.Handler) { w.cluster.ShufflePartitionLeaders() },
		"a member joins": func(w *world, h consumer.Handler) { w.start(cfg, h) },
		"the member is replaced": func(w *world, h consumer.Handler) {
			w.members[len(w.members)-1].cancel()
			w.start(cfg, h)
		},
	}
	for name, mishap := range mishaps {
		for seed := range max(1, *seeds/8) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				inWorld(t, partitions, func(w *world) {
					for p := range int32(partitions) {
						w.produce(records(p, each, keys(500))...)
					}
					var calls, stalledUntil atomic.Int64
					stalls := make(chan struct{}, partitions*each)
					h := func(context.Context, *kgo.Record) error {
						if calls.Add(1)%stallEvery == 0 {
							stalledUntil.Store(time.Now().Add(time.Second).UnixNano())
							stalls <- struct{}{}
						}
						if until := time.Unix(0, stalledUntil.Load()); time.Now().Before(until) {
							time.Sleep(time.Until(until))
						}
						return nil
					}
					w.start(cfg, h)
					random := rand.New(rand.NewPCG(seed, 0))
					for range partitions * each / stallEvery {
						<-stalls
						time.Sleep(time.Duration(random.IntN(130)) * time.Millisecond) // the rest waits for 100 ms
						mishap(w, h)
					}
					w.untilCaughtUp()
					equal(w, "handler calls", calls.Load(), partitions*each)
				})
			})
		}
	}
}
