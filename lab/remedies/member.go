//go:build ignore

// Runs the Go snippet, which `build` compiles with it: member BROKERS NAME [KEY=VALUE...].
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/foghorn/foghorn/consumer"
)

// timeouts has the options that stand for Java's properties. The library has no
// poll limit, but the broker knows Java's only as the rebalance timeout.
var timeouts = map[string]func(time.Duration) kgo.GroupOpt{
	"max.poll.interval.ms":  kgo.RebalanceTimeout,
	"session.timeout.ms":    kgo.SessionTimeout,
	"heartbeat.interval.ms": kgo.HeartbeatInterval,
}

func main() {
	brokers, name := os.Args[1], os.Args[2]
	cfg := consumer.Config{
		Brokers:      []string{brokers},
		Group:        name,
		Topics:       []string{name},
		DrainTimeout: 5 * time.Second, // it must fit in the rebalance timeout
	}
	for _, property := range os.Args[3:] {
		key, millis, _ := strings.Cut(property, "=")
		d, err := time.ParseDuration(millis + "ms")
		if err != nil || timeouts[key] == nil {
			log.Fatalf("cannot set %s", property)
		}
		cfg.Client = append(cfg.Client, timeouts[key](d))
	}
	if err := consume(cfg, handle); err != nil {
		log.Fatal(err)
	}
}

// handle spends a record's value, in milliseconds. Any other value is an error that quotes it.
func handle(_ context.Context, r *kgo.Record) error {
	cost, err := time.ParseDuration(string(r.Value) + "ms")
	if err != nil {
		return err
	}
	time.Sleep(cost)
	fmt.Println(r.Partition, r.Offset)
	return nil
}
