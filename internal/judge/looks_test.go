package judge_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// refreshWithLooks lets one refresh pass, with the samples that the judge asks for. Commits are read a moment late.
func (f *watcher) refreshWithLooks() {
	const readLate = 500 * time.Millisecond
	partitions, times := f.judge.Looks()
	began := f.w.now
	for n := 1; n <= times; n++ {
		f.w.runTo(began.Add(refresh * time.Duration(n) / time.Duration(times+1)))
		for ; f.told < len(f.w.events) && f.w.now.Sub(f.w.events[f.told].Time) > readLate; f.told++ {
			f.take(cluster.Observation{Event: &f.w.events[f.told]})
		}
		var look cluster.Look
		for _, tp := range partitions {
			look.Ends = append(look.Ends, cluster.End{TopicPartition: tp, Offset: int64(len(f.w.logs[tp.Partition])), ReadAt: f.w.now})
		}
		f.take(cluster.Observation{Look: &look})
	}
	f.w.runTo(began.Add(refresh))
	f.refresh()
}

// shortLimit returns a watcher of two members that are allowed 30 ms a record.
func shortLimit(t *testing.T, seed uint64, partitions int, record time.Duration, rate float64) *watcher {
	w := newWorld(seed, partitions)
	w.app = app{clientID: "consumer-billing-1", commits: "poll", limit: 15 * time.Second, batch: 500, record: record, members: 2}
	w.deploy()
	w.produce(rate, partitions)
	f := newWatcher(t, w)
	f.start()
	return f
}

// predictsWithin reports whether latent-overrun opens in that time.
func (f *watcher) predictsWithin(d time.Duration) bool {
	for end := f.w.now.Add(d); f.w.now.Before(end); {
		f.refreshWithLooks()
		if slices.ContainsFunc(f.view.Findings, func(f finding.Finding) bool { return f.Code == rules.LatentOverrun.Code }) {
			return true
		}
	}
	return false
}

// Such a member is at work for a few hundredths of the time, so each sample that finds it so must count.
func TestAQuickHandlerWithAShortLimitIsPredictedInMinutes(t *testing.T) {
	const seeds = 30
	for _, rate := range []float64{1, 2, 5} {
		predicted := 0
		for seed := range uint64(seeds) {
			if shortLimit(t, seed, 2, 60*time.Millisecond, rate).predictsWithin(6 * time.Minute) {
				predicted++
			}
		}
		if predicted < seeds*9/10 {
			t.Errorf("at %g records a second, %d of %d were predicted", rate, predicted, seeds)
		}
	}
}

func TestLooksPredictNothingOfAHandlerThatFits(t *testing.T) {
	for seed := range uint64(30) {
		record, rate := time.Duration(5+10*(seed%3))*time.Millisecond, []float64{0.5, 1, 2, 5}[seed%4]
		if shortLimit(t, seed, 2, record, rate).predictsWithin(15 * time.Minute) {
			t.Errorf("seed %d: %s a record, at %g a second", seed, record, rate)
		}
	}
}

func TestASlowerReleaseIsPredictedAfterARestartOfFoghorn(t *testing.T) {
	for seed := range uint64(5) {
		f := shortLimit(t, seed, 2, 5*time.Millisecond, 2)
		equal(t, "the quick release is predicted", f.predictsWithin(10*time.Minute), false)
		f.stop()
		f.start()
		f.w.stop()
		f.w.app.record = 60 * time.Millisecond
		f.w.deploy()
		equal(t, fmt.Sprint("the slow one is, with seed ", seed), f.predictsWithin(15*time.Minute), true)
	}
}

func TestPartitionsTakeTurnsWhenThereAreTooManyToLookAt(t *testing.T) {
	const partitions = 200
	f := shortLimit(t, 1, partitions, 60*time.Millisecond, 1)
	looked := make(map[cluster.TopicPartition]bool)
	f.watch(2*time.Minute, func() {
		asked, _ := f.judge.Looks()
		if len(asked) > 64 {
			t.Fatalf("it asks for %d", len(asked))
		}
		for _, tp := range asked {
			looked[tp] = true
		}
	})
	equal(t, "partitions looked at", len(looked), partitions)
}
