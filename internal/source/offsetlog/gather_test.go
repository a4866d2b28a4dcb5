package offsetlog

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

func TestOnlyABusyBrokerThatIsNearGetsTheLongPause(t *testing.T) {
	for name, test := range map[string]struct {
		gathered, took time.Duration
		bytes          int
		want           bool
	}{
		"busy":       {time.Second, 5 * time.Millisecond, 350 << 10, true},
		"still busy": {5 * time.Second, 25 * time.Millisecond, 1750 << 10, true},
		"quiet, so the clock is measured on time": {5 * time.Second, time.Millisecond, 4 << 10, false},
		"far, so a snapshot would wait":           {time.Second, 110 * time.Millisecond, 350 << 10, false},
	} {
		began := time.Unix(1e9, 0)
		g := gatherer{last: began.Add(-test.gathered)}
		if got := g.busy(began, began.Add(test.took), test.bytes); got != test.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}

// burst adds n commits of 100 kB each.
func (r *rig) burst(n int) {
	random := rand.NewChaCha8([32]byte{})
	records := make([]*kgo.Record, n)
	for i := range records {
		c := commit("g", 0, r.written, 3, 0)
		padding := make([]byte, 100_000)
		_, _ = random.Read(padding)
		r.written++
		records[i] = &kgo.Record{Topic: cluster.OffsetsTopic, Partition: cluster.LogPartition("g", logPartitions), Key: c.Key, Value: append(c.Value, padding...)}
	}
	r.Must(r.Admin().ProduceSync(r.t.Context(), records...).FirstErr())
}

// cycle has a group's members commit together, 3 s before a snapshot. It reports whether that had all the news.
func (r *rig) cycle(commits int) bool {
	next := time.After(5 * time.Second)
	r.burst(1)
	time.Sleep(100 * time.Millisecond)
	r.burst(commits - 1)
	time.Sleep(3 * time.Second)
	partition := cluster.LogPartition("g", logPartitions)
	news := r.reader.News(r.t.Context(), map[int32]int64{partition: r.written})
	<-next
	return news.Covers(partition)
}

func TestCommitsThatComeTogetherDoNotPassForAClockThatIsAhead(t *testing.T) {
	inRig(t, func(r *rig) {
		r.start(Options{})
		for i := range 20 {
			if r.cycle(6); i == 5 {
				r.reader.mu.Lock()
				r.reader.skew = skew{} // as ten minutes later
				r.reader.mu.Unlock()
			}
		}
		if c := r.reader.Coverage(time.Now()); c.Skew > 100*time.Millisecond {
			t.Errorf("skew %s", c.Skew)
		}
	})
}

func TestASnapshotWaitsForMoreCommitsThanOneFetchHolds(t *testing.T) {
	inRig(t, func(r *rig) {
		r.start(Options{})
		for range 5 {
			r.cycle(6)
		}
		if !r.cycle(60) {
			t.Error("the news is not whole")
		}
	})
}
