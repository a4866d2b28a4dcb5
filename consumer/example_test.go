package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// exampleKafka stands in for a cluster. Its topic "orders" has these values, under one key.
func exampleKafka(values ...string) *kfake.Cluster {
	cluster := kfake.MustCluster(kfake.SeedTopics(1, "orders", "orders-dlt"))
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("orders"))
	if err != nil {
		panic(err)
	}
	defer client.Close()
	for _, value := range values {
		if err := client.ProduceSync(context.Background(), kgo.KeyStringRecord("customer-7", value)).FirstErr(); err != nil {
			panic(err)
		}
	}
	return cluster
}

func Example() {
	kafka := exampleKafka("placed", "paid", "shipped")
	defer kafka.Close()
	ctx, stop := context.WithCancel(context.Background()) // in a program, signal.NotifyContext
	defer stop()

	c, err := consumer.New(consumer.Config{
		Brokers: kafka.ListenAddrs(), Group: "invoices", Topics: []string{"orders"}, Concurrency: 64,
	}, func(_ context.Context, r *kgo.Record) error {
		fmt.Printf("%s: %s\n", r.Key, r.Value)
		if string(r.Value) == "shipped" {
			stop()
		}
		return nil
	})
	if err == nil {
		err = c.Run(ctx)
	}
	if err != nil {
		log.Print(err)
	}
	// Output:
	// customer-7: placed
	// customer-7: paid
	// customer-7: shipped
}

func ExamplePermanent() {
	kafka := exampleKafka("garbled", "paid")
	defer kafka.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	c, err := consumer.New(consumer.Config{
		Brokers: kafka.ListenAddrs(), Group: "invoices", Topics: []string{"orders"}, DeadLetterTopic: "orders-dlt",
	}, func(ctx context.Context, r *kgo.Record) error {
		fmt.Printf("%s, attempt %d\n", r.Value, consumer.Attempt(ctx))
		switch {
		case string(r.Value) == "garbled":
			return consumer.Permanent(errors.New("not an order"))
		case consumer.Attempt(ctx) == 1:
			return errors.New("the database is restarting")
		}
		stop()
		return nil
	})
	if err == nil {
		err = c.Run(ctx)
	}
	if err != nil {
		log.Print(err)
		return
	}
	stats := c.Stats()
	fmt.Println("handled:", stats.Handled, "dead letters:", stats.DeadLetters)
	// Output:
	// garbled, attempt 1
	// paid, attempt 1
	// paid, attempt 2
	// handled: 1 dead letters: 1
}

func ExampleNewBatch() {
	kafka := exampleKafka("placed", "paid", "shipped")
	defer kafka.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	cfg := consumer.Config{Brokers: kafka.ListenAddrs(), Group: "warehouse", Topics: []string{"orders"}}
	c, err := consumer.NewBatch(cfg, 3, 10*time.Second, func(_ context.Context, records []*kgo.Record) error {
		fmt.Println("inserting", len(records), "rows")
		stop()
		return nil
	})
	if err == nil {
		err = c.Run(ctx)
	}
	if err != nil {
		log.Print(err)
	}
	// Output: inserting 3 rows
}
