package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The keys with a part to play.
const (
	hotKey   = "hot"
	stuckKey = "stuck"
)

// member is one contender's process, as java/Driver.java is Parallel Consumer's.
// It prints "start", and "done NANOSECONDS HOT" once it has handled -records
// records apart from the hot key's, timed from the first handler call. With
// -records=0 it prints "finished PARTITION OFFSET" for each record. It stops in
// good order when its input ends.
func member(kind contender, args []string) error {
	flags := flag.NewFlagSet("member", flag.ExitOnError)
	brokers, topic, group := flags.String("brokers", "", ""), flags.String("topic", "", ""), flags.String("group", "", "")
	records, millis, concurrency := flags.Int64("records", 0, ""), flags.Int("millis", 0, ""), flags.Int("concurrency", 0, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	t := &tally{records: *records, work: time.Duration(*millis) * time.Millisecond}
	fmt.Println("start")

	switch kind {
	case sleepers:
		var left atomic.Int64
		left.Store(*records)
		var workers sync.WaitGroup
		for range *concurrency {
			workers.Go(func() {
				for r := new(kgo.Record); left.Add(-1) >= 0; {
					_ = t.handle(ctx, r)
				}
			})
		}
		workers.Wait()
		<-ctx.Done()
		return nil
	case plainLoop:
		client, err := kgo.NewClient(kgo.SeedBrokers(*brokers), kgo.ConsumerGroup(*group), kgo.ConsumeTopics(*topic))
		if err != nil {
			return err
		}
		defer client.Close()
		for ctx.Err() == nil {
			for it := client.PollFetches(ctx).RecordIter(); !it.Done() && ctx.Err() == nil; {
				_ = t.handle(ctx, it.Next())
			}
		}
		return nil
	}
	c, err := consumer.New(consumer.Config{
		Brokers: []string{*brokers}, Group: *group, Topics: []string{*topic}, Concurrency: *concurrency,
		Logger: slog.New(slog.DiscardHandler),
	}, t.handle)
	if err != nil {
		return err
	}
	return c.Run(ctx)
}

// A tally is the handler of every Go contender.
type tally struct {
	records   int64
	work      time.Duration
	once      sync.Once
	began     time.Time
	cold, hot atomic.Int64
}

func (t *tally) handle(_ context.Context, r *kgo.Record) error {
	t.once.Do(func() { t.began = time.Now() })
	if string(r.Key) == stuckKey {
		return errors.New("this record always fails")
	}
	time.Sleep(t.work)
	switch {
	case t.records == 0:
		fmt.Println("finished", r.Partition, r.Offset)
	case string(r.Key) == hotKey:
		t.hot.Add(1)
	case t.cold.Add(1) == t.records:
		fmt.Println("done", time.Since(t.began).Nanoseconds(), t.hot.Load())
	}
	return nil
}
