package monitor

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/foghorn/foghorn/consumer"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/source/kafka"
)

func TestOneClustersTroubleSlowsNoOther(t *testing.T) {
	inScene(t, func(s *scene) {
		s.spread("g")
		frozen := run(s.t, Cluster{Name: "frozen", Interval: refresh, Kafka: kafka.Options{
			Brokers: []string{"127.0.0.1:1"},
			Dial:    func(ctx context.Context, _, _ string) (net.Conn, error) { <-ctx.Done(); return nil, ctx.Err() },
		}})
		for range 12 {
			equal(t, "age", time.Since(s.next().Snapshot.Time), 0)
		}
		v, _ := frozen.View()
		s.wantCodes(v, rules.BrokerUnreachable.Code)
	})
}

func TestTheLibrarysConsumersAreUnderstood(t *testing.T) {
	inScene(t, func(s *scene) {
		s.Topic("t", 1)
		s.Produce("t", 0, 1000) // on ten keys
		c, err := consumer.New(consumer.Config{
			Brokers: s.ListenAddrs(), Group: "g", Topics: []string{"t"}, Concurrency: 10, Logger: slog.New(slog.DiscardHandler),
			Client: []kgo.Opt{kgo.Dialer(s.options.Dial), kgo.ClientID("renamed")},
		}, func(_ context.Context, r *kgo.Record) error {
			if r.Offset == 903 {
				return errors.New("poison")
			}
			return nil
		})
		s.Must(err)
		ctx, stop := context.WithCancel(s.t.Context())
		var running sync.WaitGroup
		running.Go(func() { _ = c.Run(ctx) })
		defer running.Wait()
		defer stop()

		v := s.after(time.Minute)
		s.wantCodes(v)
		s.wantLag(v, "g", 10) // that record, and the nine behind it with its key
		g := s.group(v, "g")
		equal(t, "client", g.Pace.Client, client.Foghorn)
		equal(t, "has a poll limit", g.PollBound(), false)
		f := s.wantCodes(s.after(2*time.Minute), rules.PartitionStalled.Code)[0]
		equal(t, "offset", *f.Facts.Offset, 903)
	})
}
