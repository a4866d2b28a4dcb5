package judge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// watchCalm watches calm traffic for half an hour, through snapshots that are changed.
func watchCalm(t *testing.T, record time.Duration, change func(*cluster.Snapshot)) *watcher {
	w := newWorld(1, 1)
	w.app = app{clientID: "consumer-billing-1", commits: "poll", limit: 5 * time.Minute, batch: 500, record: record, members: 1}
	w.deploy()
	w.produce(0.5, 1)
	f := newWatcher(t, w)
	f.start()
	for w.now.Sub(epoch) < 30*time.Minute {
		w.runTo(w.now.Add(refresh))
		for ; f.told < len(w.events); f.told++ {
			f.take(cluster.Observation{Event: &w.events[f.told]})
		}
		s := w.snapshot()
		change(s)
		f.take(cluster.Observation{Snapshot: s})
		f.view = f.take(cluster.Observation{Coverage: &f.log})
	}
	return f
}

// With a marker after each record, 350 ms an offset is 700 ms a record.
func TestABatchFitsOnlyIfItDoesWithoutMarkers(t *testing.T) {
	fits := func(record time.Duration, producers cluster.Producers) bool {
		f := watchCalm(t, record, func(s *cluster.Snapshot) { s.Topics[0].Partitions[0].Producers = producers })
		equal(t, "findings", len(f.billing().Findings), 0)
		return f.billing().FullBatch().Fit == finding.Fits
	}
	equal(t, "350 ms, without transactions", fits(350*time.Millisecond, cluster.NonTransactional), true)
	equal(t, "350 ms, with them", fits(350*time.Millisecond, cluster.Transactional), false)
	equal(t, "100 ms, with them", fits(100*time.Millisecond, cluster.Transactional), true)
}

func TestABatchOfSeveralTopicsFitsOnlyAtTheirUsualMix(t *testing.T) {
	hedged := func(change func(*cluster.Snapshot)) bool {
		f := watchCalm(t, 100*time.Millisecond, change)
		equal(t, "fit", f.billing().FullBatch().Fit, finding.Fits)
		return slices.ContainsFunc(f.view.Checks, func(c finding.Check) bool { return strings.Contains(c.Text, "usual mix of topics") })
	}
	equal(t, "one topic", hedged(func(*cluster.Snapshot) {}), false)
	equal(t, "two", hedged(func(s *cluster.Snapshot) {
		refunds := s.Topics[0]
		refunds.Name, refunds.Partitions = "refunds", slices.Clone(refunds.Partitions)
		s.Topics = append(s.Topics, refunds)
		commit := cluster.Offset{TopicPartition: cluster.TopicPartition{Topic: "refunds"}, At: refunds.Partitions[0].End}
		s.Groups[0].Offsets = append(s.Groups[0].Offsets, commit)
	}), true)
}
