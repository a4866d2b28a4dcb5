package offsetlog

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/kafka"
	"github.com/foghorn/foghorn/internal/source/kafka/kafkatest"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

const logPartitions = 3

// A rig is a reader on a fake cluster, and a sink that counts.
type rig struct {
	*kafkatest.Cluster
	t       *testing.T
	reader  *Reader
	update  func()
	written int64
	slow    atomic.Bool // the link carries about a record a second

	mu            sync.Mutex
	recent, older []int64
	wantsOlder    bool
}

func (r *rig) Apply(e *cluster.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent = append(r.recent, e.Offsets[0].At)
}

func (r *rig) Recall(e *cluster.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.older = append(r.older, e.Offsets[0].At)
}

func (r *rig) WantsOlder(int32) bool { return r.wantsOlder }

func (r *rig) Reread(int32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent, r.older = nil, nil
}

func inRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{Cluster: kafkatest.New(t), t: t, wantsOlder: true}
		r.Topic(cluster.OffsetsTopic, logPartitions)
		test(r)
	})
}

// write adds n commits of about a kilobyte each, a millisecond apart.
func (r *rig) write(group string, n int, ago time.Duration) {
	random := rand.NewChaCha8([32]byte{byte(r.written)})
	for i := range n {
		c := commit(group, 0, r.written, 3, 0)
		padding := make([]byte, 1000)
		_, _ = random.Read(padding)
		r.written++
		r.Must(r.Admin().ProduceSync(context.Background(), &kgo.Record{
			Topic: cluster.OffsetsTopic, Partition: cluster.LogPartition(group, logPartitions),
			Key: c.Key, Value: append(c.Value, padding...), Timestamp: time.Now().Add(time.Duration(i)*time.Millisecond - ago),
		}).FirstErr())
	}
}

func (r *rig) start(opts Options) {
	client, err := kafka.New(r.Options())
	r.Must(err)
	ctx, cancel := context.WithCancel(context.Background())
	opts.Sink = r
	opts.Request = func(ctx context.Context, broker int32, req kmsg.Request) (kmsg.Response, error) {
		if fetch, ok := req.(*kmsg.FetchRequest); ok && r.slow.Load() {
			time.Sleep(time.Second)
			fetch.MaxBytes = 1500
		}
		return client.Request(ctx, broker, req)
	}
	opts.Lane = func(int) rawlog.Request { return opts.Request }
	r.reader = NewReader(opts)
	r.t.Cleanup(func() { cancel(); r.reader.Wait(); client.Close() })
	r.update = func() {
		s, err := client.Sample(ctx)
		r.Must(err)
		r.reader.Update(ctx, s)
	}
	r.update()
}

// after lets time pass, and checks how many events of each kind have come, in order.
func (r *rig) after(d time.Duration, recent, leastOlder, mostOlder int) cluster.Coverage {
	r.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	c := r.reader.Coverage(time.Now())
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.recent) != recent || len(r.older) < leastOlder || len(r.older) > mostOlder {
		r.t.Fatalf("%d recent and %d older events, want %d and %d to %d", len(r.recent), len(r.older), recent, leastOlder, mostOlder)
	}
	for _, events := range [][]int64{r.recent, r.older} {
		for i := 1; i < len(events); i++ {
			if events[i] != events[i-1]+1 {
				r.t.Fatalf("event %d follows %d", events[i], events[i-1])
			}
		}
	}
	return c
}

func TestRecentHistoryComesFirstAndTheRestUnderTheCap(t *testing.T) {
	inRig(t, func(r *rig) {
		r.write("g", 4000, 30*24*time.Hour)
		r.write("g", 50, time.Hour)
		r.start(Options{WholeBelow: 100, MaxRecent: 1000, OldBytesPerSecond: 100_000})
		c := r.after(time.Second, 50, 1, 2000) // one fetch
		if read := c.Of(placed("g")); !read.Current || read.Recalled || c.Complete() || time.Since(c.Since).Round(time.Minute) != RecentWindow {
			t.Errorf("coverage %+v", c)
		}
		r.write("g", 1, 0)
		r.after(10*time.Second, 51, 1500, 2000) // following does not wait for the old records
		if c := r.after(40*time.Second, 51, 4000, 4000); !c.Complete() || c.Records != c.Total {
			t.Errorf("coverage %+v", c)
		}
	})
}

func TestOldRecordsAreLeftIfNobodyNeedsThem(t *testing.T) {
	inRig(t, func(r *rig) {
		r.wantsOlder = false
		r.write("g", 300, time.Minute)
		r.start(Options{WholeBelow: 10, MaxRecent: 100})
		if c := r.after(time.Second, 100, 0, 0); !c.Complete() || c.Since.IsZero() {
			t.Errorf("coverage %+v", c)
		}
	})
}

func TestOnlyTheNamedGroupsPartitionIsRead(t *testing.T) {
	inRig(t, func(r *rig) {
		r.write("a", 5, 0)
		r.write("b", 7, 0)
		r.start(Options{Groups: []string{"b"}})
		if c := r.after(time.Second, 7, 0, 0); !c.Complete() || c.Of(placed("a")).Needed {
			t.Errorf("coverage %+v", c)
		}
	})
}

func TestAMovedPartitionIsFollowedWithoutRepeats(t *testing.T) {
	inRig(t, func(r *rig) {
		r.start(Options{})
		p := cluster.LogPartition("g", logPartitions)
		for move := range 6 {
			r.write("g", 3, 0)
			r.Must(r.MoveTopicPartition(cluster.OffsetsTopic, p, int32(move%3)))
			r.update()
			r.after(2*longPoll, 3*(move+1), 0, 0)
		}
	})
}

func TestARefusalIsReportedAndRetried(t *testing.T) {
	inRig(t, func(r *rig) {
		r.write("g", 3, 0)
		fault := r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed, Count: -1})
		r.start(Options{})
		if c := r.after(time.Second, 0, 0, 0); !c.Denied || !c.Complete() {
			t.Errorf("coverage %+v", c)
		}
		fault.Remove()
		if c := r.after(deniedPause, 3, 0, 0); c.Problem != "" {
			t.Errorf("coverage %+v", c)
		}
	})
}

func TestAClockThatIsAheadIsMeasured(t *testing.T) {
	inRig(t, func(r *rig) {
		r.start(Options{})
		r.after(time.Second, 0, 0, 0)
		r.write("g", 1, 90*time.Second)
		if c := r.after(time.Second, 1, 0, 0); c.Skew != 90*time.Second {
			t.Errorf("skew %s", c.Skew)
		}
	})
}

func TestAPartitionThatCannotBeKeptUpWithIsShedAndTriedAgain(t *testing.T) {
	inRig(t, func(r *rig) {
		r.slow.Store(true)
		r.start(Options{WholeBelow: 10, MaxRecent: 100})
		shedAfter := func(refreshes, perRefresh int) bool {
			for range refreshes {
				r.write("hot", perRefresh, 0)
				time.Sleep(5 * time.Second)
				r.update()
			}
			c := r.reader.Coverage(time.Now())
			if shed, _ := c.Count(func(p cluster.PartitionCoverage) bool { return p.Shed }); shed > 1 {
				t.Errorf("a quiet partition was shed: %+v", c)
			}
			return c.Of(placed("hot")).Shed
		}
		if shedAfter(60, 2) {
			t.Error("it was shed while it kept up")
		}
		if !shedAfter(50, 10) {
			t.Error("it was not shed")
		}
		r.slow.Store(false)
		if shedAfter(int(firstRest/(5*time.Second)), 1) {
			t.Error("it was not tried again")
		}
		if c := r.reader.Coverage(time.Now()); !c.Of(placed("hot")).Current {
			t.Errorf("coverage %+v", c)
		}
	})
}

func TestFailingFetchesAreNoOverload(t *testing.T) {
	inRig(t, func(r *rig) {
		r.write("g", 3, 0)
		r.start(Options{})
		r.after(time.Second, 3, 0, 0)
		fault := r.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.KafkaStorageError, Count: -1})
		for range 40 {
			time.Sleep(5 * time.Second)
			r.update()
		}
		if c := r.after(0, 0, 0, 0); c.Of(placed("g")) != (cluster.PartitionCoverage{Needed: true, Stalled: true}) || c.Followed() {
			t.Errorf("coverage %+v", c)
		}
		fault.Remove()
		if c := r.after(10*time.Second, 3, 0, 0); !c.Of(placed("g")).Current || !c.Followed() {
			t.Errorf("coverage %+v", c)
		}
	})
}

func placed(group string) *cluster.Group {
	return &cluster.Group{Name: group, LogPartition: cluster.LogPartition(group, logPartitions)}
}

func TestALongHistoryThatIsBeingGainedOnIsNoOverload(t *testing.T) {
	inRig(t, func(r *rig) {
		r.write("g", 400, 0)
		r.slow.Store(true)
		r.start(Options{})
		for range 50 {
			time.Sleep(5 * time.Second)
			r.update()
			if c := r.reader.Coverage(time.Now()); !c.Followed() {
				t.Fatalf("coverage %+v", c)
			}
		}
	})
}
