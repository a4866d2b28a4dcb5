package consumer_test

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var seeds = flag.Uint64("seeds", 8, "how many seeds TestSimulation plays")

const (
	compacted     = "balances"
	simPartitions = 3
)

// A simulation upsets a group at random. The seed fixes the settings, the records
// and the events, though not the order in which goroutines run.
type simulation struct {
	*world
	seed       uint64
	random     *rand.Rand
	cfg        consumer.Config
	batch      int
	serverSide bool
	timers     sync.WaitGroup
	live       []*member
	left       []*member
	// calmFrom is when franz-go could last have been holding a commit back for a retry.
	calmFrom time.Time
}

func TestSimulation(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			inWorld(t, simPartitions, func(w *world) { newSimulation(w, seed).play() })
		})
	}
}

func newSimulation(w *world, seed uint64) *simulation {
	s := &simulation{world: w, seed: seed, random: rand.New(rand.NewPCG(seed, 0))}
	// Delays put requests in flight during events. They also let virtual time pass
	// while franz-go asks a former leader again and again.
	for _, key := range []kmsg.Key{kmsg.Fetch, kmsg.OffsetCommit} {
		w.cluster.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			w.cluster.SleepControl(func() { time.Sleep(10 * time.Millisecond) })
			return nil, nil, false
		})
	}
	w.createTopic(compacted, simPartitions, map[string]string{"cleanup.policy": "compact"})
	s.cfg = consumer.Config{
		Topics: []string{topic, compacted}, Concurrency: 4 + s.random.IntN(30),
		Order:      []consumer.Order{consumer.ByKey, consumer.ByKey, consumer.ByKey, consumer.Unordered, consumer.ByPartition}[seed%5],
		MaxRecords: []int{24, 200, 5000}[s.random.IntN(3)], MaxBytes: []int64{40, 4000, 1 << 20}[s.random.IntN(3)],
		MaxAttempts: 6, DeadLetter: func(context.Context, *kgo.Record, error) error { return nil },
	}
	switch seed % 4 {
	case 1:
		s.cfg.Client = []kgo.Opt{kgo.Balancers(kgo.RangeBalancer())}
	case 2:
		s.serverSide, s.cfg.Client = true, []kgo.Opt{kgo.ServerSideBalancer()}
		w.cluster.SetGroupConfigs(group, map[string]string{"consumer.session.timeout.ms": "6000", "consumer.heartbeat.interval.ms": "1000"})
	}
	if seed%3 == 2 {
		s.batch = 2 + s.random.IntN(10)
	}
	return s
}

func (s *simulation) play() {
	events := []struct {
		name string
		do   func()
	}{
		{"join", s.join}, {"join", s.join}, {"leave", s.leave}, {"kill", s.crash},
		{"fail commits", s.failCommits}, {"move coordinator", s.moveCoordinator}, {"move leaders", s.cluster.ShufflePartitionLeaders},
		{"compact", s.compact}, {"transaction", s.transaction}, {"recreate", s.recreate},
	}
	s.join()
	for range 3 {
		for _, i := range s.random.Perm(len(events)) {
			s.produce(s.someRecords(topic)...)
			s.produce(s.someRecords(compacted)...)
			time.Sleep(time.Duration(s.random.IntN(2000)) * time.Millisecond)
			s.Log(time.Now().Format(time.StampMilli), events[i].name)
			events[i].do()
			s.checkBounds()
		}
	}
	s.timers.Wait()
	s.untilCaughtUp(topic, compacted)
	for _, m := range slices.Concat(s.live, s.left) {
		if err := m.stop(); err != nil {
			s.Errorf("member %d: %v", m.number, err)
		}
		if st := m.Stats(); st.Records != 0 || st.Bytes != 0 || st.Running != 0 {
			s.Errorf("member %d still holds %+v", m.number, st)
		}
		if strings.Contains(m.log.String(), "evicted") {
			s.Errorf("member %d was evicted", m.number)
		}
	}
}

// someRecords has a hot key, ordinary keys and, where allowed, none.
func (s *simulation) someRecords(name string) []*kgo.Record {
	rs := records(0, 5+s.random.IntN(30), func(int) string {
		switch n := s.random.IntN(40); {
		case n < 6:
			return "hot"
		case n < 10 && name != compacted:
			return ""
		default:
			return ownKey(n)
		}
	})
	for _, r := range rs {
		r.Topic, r.Partition, r.Value = name, s.random.Int32N(simPartitions), make([]byte, 50)
	}
	return rs
}

// fate is how a record behaves. One in a hundred is slow.
func (s *simulation) fate(ctx context.Context, r *kgo.Record) (time.Duration, error) {
	random := rand.New(rand.NewPCG(s.seed, uint64(binary.BigEndian.Uint32(r.Value))))
	took := time.Duration(random.IntN(300)) * time.Millisecond
	switch n := random.IntN(100); {
	case n == 0:
		return sessionTimeout + time.Second, nil
	case n == 1:
		return took, consumer.Permanent(errBroken)
	case n == 2, n < 10 && consumer.Attempt(ctx) < 3:
		return took, errBroken
	case n == 10 && consumer.Attempt(ctx) == 1:
		panic("once")
	}
	return took, nil
}

func (s *simulation) handle(ctx context.Context, rs []*kgo.Record) (failure error) {
	var longest time.Duration
	for _, r := range rs {
		took, err := s.fate(ctx, r)
		if longest = max(longest, took); err != nil {
			failure = err
		}
	}
	if err := work(ctx, longest); err != nil {
		return err
	}
	return failure
}

func (s *simulation) join() {
	cfg := s.cfg
	// When a member leaves in mid-rebalance, kfake may wait out the rebalance timeout,
	// and it starts that wait again with each join that a client retries.
	cfg.Client = slices.Concat(cfg.Client, []kgo.Opt{patient, kgo.RequestTimeoutOverhead(5 * time.Minute), kgo.ClientID(fmt.Sprint(len(s.members)))})
	switch {
	case len(s.live) >= 4:
	case s.batch > 0:
		s.live = append(s.live, s.startBatch(cfg, s.batch, 50*time.Millisecond, s.handle))
	default:
		s.live = append(s.live, s.start(cfg, func(ctx context.Context, r *kgo.Record) error {
			return s.handle(ctx, []*kgo.Record{r})
		}))
	}
}

// pick takes a member off the list of live ones, and sees that another is there.
func (s *simulation) pick() *member {
	i := s.random.IntN(len(s.live))
	m := s.live[i]
	if s.live = slices.Delete(s.live, i, i+1); len(s.live) == 0 {
		s.join()
	}
	return m
}

func (s *simulation) leave() {
	m := s.pick()
	m.cancel()
	s.left = append(s.left, m)
}

// crash allows the repeat of exactly the work that no stored commit covers, and
// checks that it is recent work, or in a commit that the broker refused.
func (s *simulation) crash() {
	m := s.pick()
	s.kill(m)
	if !s.serverSide {
		s.timers.Go(func() {
			time.Sleep(sessionTimeout)
			s.expel(fmt.Sprint(m.number))
		})
	}
	time.Sleep(20 * time.Millisecond) // for its commit in flight
	stored := map[logID]progress.Progress{}
	for _, name := range s.cfg.Topics {
		for p := range int32(simPartitions) {
			c := s.commitOf(name, p)
			stored[logID{s.ids[name], p}], _ = progress.Decode(c.Metadata, c.Offset, s.ids[name])
		}
	}
	s.each(func(ln *line) {
		p, exists := stored[ln.log]
		if ln.finishedBy != m || !exists || p.IsFinished(ln.offset, ln.key) {
			return
		}
		ln.mayRepeat = true
		if age := time.Since(ln.finishedAt); age > time.Second && !ln.offered && time.Since(s.calmFrom) > time.Second {
			s.Errorf("%v was finished %v before the crash, but no commit was sent for it", ln, age)
		}
	})
}

func (s *simulation) failCommits() {
	codes := []*kerr.Error{kerr.RebalanceInProgress, kerr.UnknownServerError, kerr.IllegalGeneration, kerr.RequestTimedOut, kerr.CoordinatorLoadInProgress}
	fault := s.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: codes[s.random.IntN(len(codes))], Count: -1})
	lasts := time.Duration(s.random.IntN(3000)) * time.Millisecond
	time.AfterFunc(lasts, fault.Remove)
	s.unsettled(lasts + 3*time.Second) // franz-go backs off
}

func (s *simulation) moveCoordinator() {
	s.cluster.RehashCoordinators()
	s.unsettled(time.Second)
}

func (s *simulation) unsettled(d time.Duration) {
	if until := time.Now().Add(d); until.After(s.calmFrom) {
		s.calmFrom = until
	}
}

func (s *simulation) compact() {
	s.each(func(ln *line) {
		if ln.log.topic == s.ids[compacted] && ln.before != nil {
			ln.before.optional = true
		}
	})
	s.cluster.Compact()
}

func (s *simulation) transaction() { s.transact(s.random.IntN(2) == 0, s.someRecords(topic)...) }

func (s *simulation) recreate() {
	if s.random.IntN(2) == 0 {
		s.recreateTopic(topic, simPartitions)
	}
}

func (s *simulation) checkBounds() {
	for _, m := range s.live {
		// Sizes are known only after a poll, so each partition may be a record over.
		const bytes = 2 * simPartitions * 64
		st := m.Stats()
		if st.Records > int64(s.cfg.MaxRecords) || st.Bytes > s.cfg.MaxBytes+bytes || st.Running > s.cfg.Concurrency {
			s.Errorf("member %d holds %d records of %d bytes and runs %d", m.number, st.Records, st.Bytes, st.Running)
		}
	}
}
