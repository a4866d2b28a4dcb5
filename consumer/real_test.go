//go:build real

package consumer_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A realTopic is a topic on real Kafka, read by the group of the same name.
type realTopic struct {
	*testing.T
	brokers []string
	name    string
	client  *kgo.Client
	admin   *kadm.Client

	mu    sync.Mutex
	times map[string]int // how often each record was finished, by its value
}

func sharedLab(t *testing.T) string {
	brokers := os.Getenv("FOGHORN_TEST_BROKERS")
	if brokers == "" {
		t.Fatal("set FOGHORN_TEST_BROKERS to the address that `lab/lab start` prints")
	}
	return brokers
}

func newRealTopic(t *testing.T, brokers string, partitions int32, copies int16) *realTopic {
	r := &realTopic{T: t, brokers: strings.Split(brokers, ","), name: fmt.Sprint("consumer-", rand.Uint64()), times: map[string]int{}}
	var err error
	r.client, err = kgo.NewClient(kgo.SeedBrokers(r.brokers...), kgo.DefaultProduceTopic(r.name), kgo.MetadataMinAge(time.Second), kgo.UnknownTopicRetries(30))
	r.must(err)
	t.Cleanup(r.client.Close)
	r.admin = kadm.NewClient(r.client)
	_, err = r.admin.CreateTopic(t.Context(), partitions, copies, nil, r.name)
	r.must(err)
	return r
}

func (r *realTopic) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *realTopic) produce(n int, key func(int) string) {
	rs := make([]*kgo.Record, n)
	for i := range rs {
		rs[i] = kgo.KeyStringRecord(key(i), strconv.Itoa(i))
	}
	r.must(r.client.ProduceSync(r.Context(), rs...).FirstErr())
}

func (r *realTopic) note(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.times[value]++
}

func (r *realTopic) count() (finished, repeats int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, n := range r.times {
		repeats += n - 1
	}
	return len(r.times), repeats
}

// start runs a member until the function that it returns is called.
func (r *realTopic) start(cfg consumer.Config, h consumer.Handler) (stop func()) {
	cfg.Brokers, cfg.Group, cfg.Topics = r.brokers, r.name, []string{r.name}
	c, err := consumer.New(cfg, func(ctx context.Context, record *kgo.Record) error {
		err := h(ctx, record)
		if err == nil {
			r.note(string(record.Value))
		}
		return err
	})
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- c.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.Error(err)
		}
	})
	r.Cleanup(stop)
	return stop
}

func (r *realTopic) until(what string, done func() bool) {
	r.Helper()
	for tick, deadline := time.Tick(100*time.Millisecond), time.Now().Add(3*time.Minute); !done(); {
		if (<-tick).After(deadline) {
			finished, _ := r.count()
			lags, err := r.admin.Lag(r.Context(), r.name)
			r.Fatalf("waited in vain until %s; %d records are finished\n%v %+v", what, finished, err, lags)
		}
	}
}

func (r *realTopic) untilFinished(n int) {
	r.Helper()
	r.until(fmt.Sprint(n, " records are finished"), func() bool { finished, _ := r.count(); return finished >= n })
}

func (r *realTopic) wantNoRepeats() {
	r.Helper()
	if _, repeats := r.count(); repeats > 0 {
		r.Errorf("%d repeats", repeats)
	}
}

// committed asks through a new client, since franz-go's OffsetFetch keeps
// going to a coordinator that was dead when it was looked up.
func (r *realTopic) committed() (sum int64) {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.brokers[0]))
	r.must(err)
	defer client.Close()
	commits, _ := kadm.NewClient(client).FetchOffsets(r.Context(), r.name)
	commits.Each(func(o kadm.OffsetResponse) { sum += o.At })
	return sum
}

func (r *realTopic) members() []kadm.DescribedGroupMember {
	groups, _ := r.admin.DescribeGroups(r.Context(), r.name)
	return groups[r.name].Members
}

// The lab's scenario java-never-committed: 2,000 records of 40 ms under a limit of
// 10 s, which a batch of 500 overruns twice over. With two workers the whole takes
// four times the limit.
func TestRealWorkloadThatLoopsJavaIsHandledOnce(t *testing.T) {
	t.Parallel()
	r := newRealTopic(t, sharedLab(t), 1, 1)
	r.produce(2000, keys(50))
	r.start(consumer.Config{Concurrency: 2, DrainTimeout: 5 * time.Second, Client: []kgo.Opt{
		kgo.RebalanceTimeout(10 * time.Second), kgo.SessionTimeout(6 * time.Second), kgo.HeartbeatInterval(2 * time.Second), kgo.ClientID("mine"),
	}}, takes(40*time.Millisecond))
	r.untilFinished(1)
	first := r.members()[0]
	if subscription, _ := first.Join.AsConsumer(); !progress.Marked(subscription.UserData) {
		t.Errorf("the subscription has no mark: %q", subscription.UserData)
	}
	r.until("all is committed", func() bool { return r.committed() == 2000 })
	r.untilFinished(2000)
	r.wantNoRepeats()
	if now := r.members()[0].MemberID; now != first.MemberID {
		t.Errorf("member %s was replaced by %s", first.MemberID, now)
	}
}

func TestRealStuckKeyIsHandedOverWithinTheBrokersLimit(t *testing.T) {
	t.Parallel()
	r := newRealTopic(t, sharedLab(t), 1, 1)
	random, cold := rand.New(rand.NewPCG(1, 1)), 0
	r.produce(100_000, func(i int) string {
		if i == 0 || random.IntN(20) == 0 {
			return "hot"
		}
		cold++
		return ownKey(i % 10_000)
	})
	stop := r.start(consumer.Config{}, failsAt(0))
	r.untilFinished(cold)
	stop()

	commits, err := r.admin.FetchOffsets(t.Context(), r.name)
	r.must(err)
	topics, err := r.admin.ListTopics(t.Context(), r.name)
	r.must(err)
	commit := commits[r.name][0]
	p, err := progress.Decode(commit.Metadata, commit.At, topics[r.name].ID)
	if err != nil || p.Finished() != int64(cold) || p.Stuck == nil || p.Stuck.Offset != 0 || p.TopicID != topics[r.name].ID {
		t.Fatalf("the commit says %+v: %v", p, err)
	}
	r.start(consumer.Config{}, takes(0))
	r.untilFinished(100_000)
	r.wantNoRepeats()
}

func TestRealJoinsAndLeavesRepeatNothing(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]kgo.Opt{
		"cooperative": kgo.Balancers(kgo.CooperativeStickyBalancer()), "eager": kgo.Balancers(kgo.RangeBalancer()), "new protocol": kgo.ServerSideBalancer(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRealTopic(t, sharedLab(t), 6, 1)
			r.produce(3000, keys(500))
			cfg := consumer.Config{Concurrency: 10, Client: []kgo.Opt{option}}
			handle := func(ctx context.Context, record *kgo.Record) error {
				if record.Offset == 3 {
					return errBroken
				}
				return work(ctx, 200*time.Millisecond)
			}
			stopFirst := r.start(cfg, handle)
			r.untilFinished(50)
			working := make(chan struct{})
			began := sync.OnceFunc(func() { close(working) })
			stopSecond := r.start(cfg, func(ctx context.Context, record *kgo.Record) error {
				began()
				return handle(ctx, record)
			})
			<-working
			stopFirst()
			stopSecond()
			r.start(cfg, takes(0))
			r.untilFinished(3000)
			r.wantNoRepeats()
		})
	}
}

func TestRealStaticMemberStaysInTheGroupAcrossARestart(t *testing.T) {
	t.Parallel()
	r := newRealTopic(t, sharedLab(t), 2, 1)
	r.produce(200, ownKey)
	stop := r.start(consumer.Config{InstanceID: "a", Concurrency: 1}, takes(100*time.Millisecond))
	r.untilFinished(5)
	stop()
	if members := r.members(); len(members) != 1 {
		t.Errorf("the group has %d members while it is away", len(members))
	}
	r.start(consumer.Config{InstanceID: "a"}, takes(0))
	r.untilFinished(200)
	r.wantNoRepeats()
}

// TestRealMember is the process that the next test kills. It prints each record that it finishes.
func TestRealMember(t *testing.T) {
	brokers, name, ok := strings.Cut(os.Getenv("FOGHORN_TEST_MEMBER"), " ")
	if !ok {
		t.Skip("runs only as another test's child")
	}
	ctx, stop := context.WithCancel(t.Context())
	go func() { // so that it never outlives its parent
		_, _ = os.Stdin.Read(make([]byte, 1))
		stop()
	}()
	c, err := consumer.New(consumer.Config{
		Brokers: strings.Split(brokers, ","), Group: name, Topics: []string{name}, Concurrency: 20, Logger: quiet,
		Client: []kgo.Opt{kgo.SessionTimeout(6 * time.Second), kgo.HeartbeatInterval(time.Second)},
	}, func(ctx context.Context, r *kgo.Record) error {
		if err := work(ctx, rand.N(200*time.Millisecond)); err != nil || rand.IntN(50) == 0 {
			return errBroken
		}
		fmt.Printf("finished %s\n", r.Value)
		return nil
	})
	if err == nil {
		err = c.Run(ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (r *realTopic) spawn() (kill func()) {
	cmd := exec.Command(os.Args[0], "-test.run=^TestRealMember$")
	cmd.Env = append(os.Environ(), "FOGHORN_TEST_MEMBER="+strings.Join(r.brokers, ",")+" "+r.name)
	_, err := cmd.StdinPipe()
	r.must(err)
	output, err := cmd.StdoutPipe()
	r.must(err)
	r.must(cmd.Start())
	var reading sync.WaitGroup
	reading.Go(func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if value, ok := strings.CutPrefix(lines.Text(), "finished "); ok {
				r.note(value)
			}
		}
	})
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		reading.Wait()
		_ = cmd.Wait() // it says "killed"
	})
	r.Cleanup(kill)
	return kill
}

func TestRealKillingMembersAndABrokerLosesNothing(t *testing.T) {
	t.Parallel()
	lab := func(args ...string) {
		if out, err := exec.Command("../lab/lab", append([]string{"--port", "29092"}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("lab %v: %v\n%s", args, err, out)
		}
	}
	t.Cleanup(func() { lab("stop") })
	lab("start", "--brokers", "3", "--set", "offsets.topic.num.partitions=3", "--set", "group.initial.rebalance.delay.ms=0")
	const total = 9000
	r := newRealTopic(t, "127.0.0.1:29092,127.0.0.1:29093,127.0.0.1:29094", 6, 3)
	r.produce(total, keys(1000))

	members := []func(){r.spawn(), r.spawn()}
	brokerRound := rand.IntN(3)
	for round := range 4 {
		finished, _ := r.count()
		r.untilFinished(min(total, finished+300+rand.IntN(600)))
		i := rand.IntN(len(members))
		members[i]()
		members[i] = r.spawn()
		if round == brokerRound {
			node := fmt.Sprint(r.victim())
			lab("broker", "kill", node)
			t.Log("killed broker", node)
		}
	}
	r.until("all is committed", func() bool { return r.committed() == total })
	for _, kill := range members {
		kill()
	}
	finished, repeats := r.count()
	if t.Logf("%d repeats", repeats); finished != total {
		t.Errorf("%d of %d records were finished", finished, total)
	}
}

// victim returns the group's coordinator, unless that is broker 1, which is also
// the lab's only controller.
func (r *realTopic) victim() int32 {
	if node := r.admin.FindGroupCoordinators(r.Context(), r.name)[r.name].NodeID; node >= 2 {
		return node
	}
	return 2 + rand.Int32N(2)
}
