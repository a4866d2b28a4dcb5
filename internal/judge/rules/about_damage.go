package rules

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A start is the commit from which a member worked.
type start struct {
	cluster.TopicPartition
	offset int64
}

func startOf(r finding.Range) start {
	return start{cluster.TopicPartition{Topic: r.Topic, Partition: r.Partition}, r.From}
}

// addRepeats says which records a group's departures since a finding began have left to be handled again.
func (g *Group) addRepeats(f *finding.Finding) {
	var held int
	for i := range g.Evictions.Departures {
		held += len(g.Evictions.Departures[i].Held)
	}
	ranges := make([]finding.Range, 0, held)
	since := f.Since
	if episode := g.Evictions.Episode; !episode.Last.Before(since) {
		since = series.Earliest(since, episode.First)
	}
	var later *view.Departure
	var batch view.Batch
	obstacles, usual := g.obstacles(since), view.UsualBatchTime(g.episode())
	for i := range slices.Backward(g.Evictions.Departures) {
		d := &g.Evictions.Departures[i]
		// A size that has shown since holds for the whole of an unbroken loop.
		if later == nil || !sameWork(d, later) || d.Batch.Source != view.BatchDefault && d.Batch.Records > 0 {
			batch = cmp.Or(d.Batch, g.Pace.Batch)
		}
		later = d
		if d.At.Before(since) || !lostWork(d) {
			continue
		}
		for _, h := range d.Held {
			o := obstacles[start{h.TopicPartition, h.From}]
			before := g.finishedBefore(o)
			records := before + min(h.Records-before, g.mostInHand(d, batch, cmp.Or(d.Took, usual), h.Topic, o))
			bound := records > 1 || len(d.Held) > 1
			ranges = append(ranges, finding.Range{Topic: h.Topic, Partition: h.Partition, From: h.From, To: h.From + records - 1, Times: 2, Bound: bound})
		}
	}
	f.Facts.Repeated = finding.Merge(g.withForgotten(ranges, since))
}

// lostWork reports whether a member left records that it may have handled. One that commits each leaves the last.
func lostWork(d *view.Departure) bool {
	return d.Committing || (d.Forced() || len(d.Stuck) > 0) && !d.LateCommit && !d.CommitLanded
}

// sameWork reports whether a member came back from its eviction to a batch that took as long.
func sameWork(d, next *view.Departure) bool {
	return d.Evicted && next.Evicted && d.SamePlace && (next.Took == 0 || (d.Took-next.Took).Abs() <= d.Took/20)
}

// An obstacle is what the attempts from one commit show of the batch that fails. They all fail at the same records.
type obstacle struct {
	within int64 // the fewest records that waited in any attempt
	first  bool  // some attempt failed at its first poll
}

func (g *Group) obstacles(since time.Time) map[start]obstacle {
	// A poll is dated no more closely than this.
	const vagueness = 500 * time.Millisecond
	all := make(map[start]obstacle)
	for i := range g.Evictions.Departures {
		d := &g.Evictions.Departures[i]
		if d.At.Before(since) || !lostWork(d) {
			continue
		}
		first := !d.Poll.IsZero() && d.Silence-d.At.Sub(d.Poll) <= vagueness
		for _, h := range d.Held {
			s := start{h.TopicPartition, h.From}
			all[s] = obstacle{min(cmp.Or(all[s].within, h.Records), h.Records), all[s].first || first}
		}
	}
	return all
}

// finishedBefore returns how many records can lie between the commit and the batch that fails, since a timer commits only some polls.
func (g *Group) finishedBefore(o obstacle) int64 {
	if style := g.Pace.Style.Kind; o.first || style != view.OnTimer && style != "" {
		return 0
	}
	return o.within
}

// mostInHand returns how many offsets of one partition a member's last batch can have spanned.
func (g *Group) mostInHand(d *view.Departure, batch view.Batch, took time.Duration, topic string, o obstacle) int64 {
	lag, pace := g.Lag.Topic(topic), g.Pace.Record
	// The default size would have fitted, and a larger one would account for the time.
	doubted := batch.Source == view.BatchDefault && !view.Explains(pace.High, batch.Records, took) && view.Explains(pace.High, int(o.within), took)
	switch {
	case d.Committing:
		return 1
	case lag != nil && lag.Inflated && batch.Source != view.BatchMeasured: // some offsets hold no record
	case batch.Records > 0 && !doubted:
		return int64(batch.Records)
	case d.Evicted && took > 0 && pace.Low > 0 && !g.Pace.BatchCost:
		return int64(allowance*float64(took)/float64(pace.Low)) + 1
	}
	return math.MaxInt64
}

// withForgotten adds what a long loop did before the oldest departure that is kept, whose ranges are the last.
func (g *Group) withForgotten(ranges []finding.Range, since time.Time) []finding.Range {
	if len(ranges) == 0 || !since.Before(g.Evictions.Departures[0].At) {
		return ranges
	}
	forgotten := max(g.Evictions.Episode.Evictions-len(g.episode()), 0)
	for i := max(len(ranges)-len(g.Evictions.Departures[0].Held), 0); i < len(ranges); i++ {
		ranges[i].Times += forgotten
	}
	if g.open == nil {
		return ranges
	}
	counted := make(map[start]bool)
	for _, r := range ranges {
		counted[startOf(r)] = true
	}
	return append(ranges, slices.DeleteFunc(slices.Clone(g.open.Facts.Repeated), func(r finding.Range) bool { return counted[startOf(r)] })...)
}

// addWait says for how long a group that has stopped has kept its oldest record waiting.
func (g *Group) addWait(f *finding.Finding) {
	f.Facts.WaitedMs = g.Lag.Age.Value.Milliseconds()
	if g.open != nil {
		f.Facts.WaitedMs = max(f.Facts.WaitedMs, g.open.Facts.WaitedMs)
	}
}

func rangeOf(r view.DeliveredRange, bound bool) finding.Range {
	return finding.Range{Topic: r.Topic, Partition: r.Partition, From: r.First, To: r.Last, Times: r.Deliveries, Bound: bound}
}
