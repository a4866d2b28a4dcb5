// Command crowd keeps a lab busy: topics with traffic, and groups whose members
// join, heartbeat and commit as Java's auto-commit does. No member fetches, so
// thousands fit in one small process.
//
//	lab/lab start --set socket.listen.backlog.size=2048
//	go run ./bench/crowd -broker 127.0.0.1:19092
//
// Each group `loop-*` is in a true eviction loop. All others are healthy. It
// prints "ready" once all members have joined and each loop has gone round three times. It
// logs its rates every ten seconds. With failures, or commits that are seconds late, the
// machine is starving it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	partitions  = 20 // of each topic but the wide one
	commitEvery = 5 * time.Second
)

// A crowd is the topics and groups, and the connections that they share.
type crowd struct {
	client *kgo.Client
	wires  wires
	topics []*topic
	groups []*group

	produced, commits, failures, working, looping, latestMillis atomic.Int64
}

type shape struct {
	groups, loops int
	newProtocol   bool
}

func main() {
	var s shape
	broker := flag.String("broker", "127.0.0.1:19092", "a broker of the lab")
	length := flag.Duration("for", time.Hour, "how long to run")
	history := flag.Duration("history", 0, "first fill __consumer_offsets with as many commits as the crowd makes in this time")
	flag.IntVar(&s.groups, "groups", 1000, "groups of 2 or 3 members. The topics, and the members of the group `big`, are in proportion")
	flag.IntVar(&s.loops, "loops", 3, "groups in an eviction loop")
	flag.BoolVar(&s.newProtocol, "new-protocol", false, "healthy groups of 2 or 3 use the protocol of KIP-848")
	flag.Parse()
	if host, _, _ := net.SplitHostPort(*broker); !net.ParseIP(host).IsLoopback() || s.groups < 1 {
		log.Fatal("-broker must be a loopback address, and -groups at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, *length)
	err := run(ctx, *broker, s, *history)
	cancel()
	stop()
	if err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(ctx context.Context, broker string, s shape, history time.Duration) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableIdempotentWrite(),
		kgo.RequiredAcks(kgo.LeaderAck()), kgo.ProducerLinger(50*time.Millisecond), kgo.MaxBufferedRecords(200_000), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	c := &crowd{client: client}
	members := c.plan(s)
	if err := c.createTopics(ctx); err != nil {
		return err
	}
	if err := c.fill(ctx, history); err != nil {
		return err
	}

	var work sync.WaitGroup
	defer work.Wait()
	for _, t := range c.topics {
		work.Go(func() { c.feed(ctx, t) })
	}
	for _, g := range c.groups {
		work.Go(func() { g.run(ctx) })
	}
	for ready := false; sleep(ctx, 10*time.Second); {
		log.Printf("members=%d records/s=%d commits/s=%d failures=%d worst-late-ms=%d",
			c.working.Load(), c.produced.Swap(0)/10, c.commits.Swap(0)/10, c.failures.Swap(0), c.latestMillis.Swap(0))
		if !ready && c.working.Load() == int64(members) && c.looping.Load() == int64(s.loops) {
			ready = true
			fmt.Println("ready")
		}
	}
	return nil
}

// plan names the topics and groups, and returns the number of healthy members. A
// thousand groups have 150 topics, whose partitions take from 0.2 to 5 records a second.
func (c *crowd) plan(s shape) (members int) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range max(s.groups*15/100, 1) {
		c.topics = append(c.topics, newTopic(fmt.Sprintf("topic-%04d", i), partitions, math.Pow(5, 2*random.Float64()-1)))
	}
	for i := range s.groups {
		g := c.addGroup(fmt.Sprintf("group-%05d", i), c.topics[i%len(c.topics)], 2+i%2)
		g.newProtocol, members = s.newProtocol, members+len(g.members)
	}
	for i := range s.loops {
		c.addGroup(fmt.Sprint("loop-", i), c.topics[i%len(c.topics)], 1).loops = true
	}
	wide := newTopic("wide", 2*s.groups, 0.2)
	c.topics = append(c.topics, wide)
	return members + len(c.addGroup("big", wide, s.groups).members)
}

// sleep reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
