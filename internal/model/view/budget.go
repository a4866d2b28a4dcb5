package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// PollBound reports whether the time that a batch takes counts against a limit.
func (g *Group) PollBound() bool {
	p := &g.Pace
	return p.Limit.Value > 0 && p.Client.Profile().Limit != client.BreaksOff && p.Handler != client.Detached
}

// Budget returns the group's poll limit, and what spends it at its usual pace.
func (g *Group) Budget() finding.Budget {
	p := &g.Pace
	return finding.Budget{
		Client:       p.Client,
		Limit:        p.Limit.Value,
		Record:       p.Record.Best,
		Batch:        p.Batch.Records,
		BatchAssumed: p.Batch.Assumed(),
		Static:       p.Static,
	}
}

// SeenBudget is Budget with the batches that this release has been seen to run long.
func (g *Group) SeenBudget() finding.Budget {
	b := g.Budget()
	for _, poll := range g.Pace.LongPolls {
		if Explains(b.Record, poll.Records, poll.Took) {
			b.Took = max(b.Took, poll.Took)
		}
	}
	var unresolved []*Departure
	for i := range g.Evictions.Departures {
		if d := &g.Evictions.Departures[i]; d.Evicted && len(d.Stuck) > 0 && !d.At.Before(g.Pace.Release) {
			unresolved = append(unresolved, d)
		}
	}
	b.Took = cmp.Or(UsualBatchTime(unresolved), b.Took)
	return b
}

// UsualBatchTime returns how long the latest of these members took over their batch, or 0.
func UsualBatchTime(departures []*Departure) time.Duration {
	const latest = 8 // enough for a median, and few enough to follow a change
	var took []time.Duration
	for _, d := range departures[max(len(departures)-latest, 0):] {
		if d.Took > 0 {
			took = append(took, d.Took)
		}
	}
	if len(took) == 0 {
		return 0
	}
	last := took[len(took)-1]
	growing := slices.IsSorted(took) && len(took) > 2 // as a batch does that takes all that waits
	slices.Sort(took)
	if median := took[len(took)/2]; !growing || last > 2*median {
		return median
	}
	return last
}

// Record returns the mean time that one record takes.
func (g *Group) Record() cluster.Maybe[time.Duration] {
	record := g.SeenBudget().PerRecord()
	return cluster.Maybe[time.Duration]{Value: record, Known: record > 0}
}

// A FullBatch says whether the largest batch that a group can get fits in its
// poll limit. Rules, pages and metrics all take the answer from here.
type FullBatch struct {
	Fit finding.Fit
	// Share is how much of the limit it takes, by the best estimate. Least and
	// Most bound what the usual pace allows. Each is 0 if unknown.
	Share, Least, Most float64
	Assumed            bool // the shares rest on a batch size that is only assumed
}

// Settled reports whether the evidence says that a full batch fits, or rules out that it does with ease.
func (f FullBatch) Settled() bool {
	const nearly = 0.75 // well past the half that a prediction needs, so that it does not flap
	return f.Fit == finding.Fits || f.Least > nearly
}

// FullBatch returns the answer. It is zero for a group that no limit binds.
func (g *Group) FullBatch() FullBatch {
	if !g.PollBound() {
		return FullBatch{}
	}
	b := g.SeenBudget()
	share := func(perRecord time.Duration) float64 { return float64(perRecord) * float64(b.Batch) / float64(b.Limit) }
	// A size that is only assumed proves nothing safe, if the client's own is larger.
	largest := b.Batch
	if b.BatchAssumed || b.Batch == 0 {
		largest = max(largest, g.Pace.Client.Profile().LikelyBatch())
	}
	surelyFits := finding.FitOf(float64(g.Pace.Record.High)*float64(largest)/float64(b.Limit)) == finding.Fits
	full := FullBatch{
		Share:   b.Share(),
		Least:   share(g.Pace.Record.Floor),
		Most:    share(g.Pace.Record.High),
		Assumed: b.BatchAssumed && b.Took == 0,
	}
	switch {
	case full.Assumed && g.Pace.Outlasted:
		// It has lived through full batches, so they are smaller than was assumed.
		full.Fit, full.Share, full.Least = finding.Fits, 0, 0
	case finding.FitOf(full.Share) > finding.Fits:
		full.Fit = finding.FitOf(full.Share)
	case g.Pace.Outlasted, surelyFits:
		full.Fit = finding.Fits
	}
	return full
}

// LimitUse returns the share of its poll limit that the group's full batch takes.
func (g *Group) LimitUse() cluster.Maybe[float64] {
	share := g.FullBatch().Share
	return cluster.Maybe[float64]{Value: share, Known: share > 0}
}

// LongestPause returns the pause after which today's traffic leaves one member
// more than it can finish within the limit.
func (g *Group) LongestPause(b finding.Budget) cluster.Maybe[time.Duration] {
	const mostSeconds = 1e9 // that a Duration surely holds
	working := g.Working()
	if g.Lag.UsualIn.Value <= 0 || working == 0 || b.LargestBatch() == 0 {
		return cluster.Maybe[time.Duration]{}
	}
	seconds := float64(b.LargestBatch()) * float64(working) / g.Lag.UsualIn.Value
	return cluster.Some(time.Duration(min(seconds, mostSeconds) * float64(time.Second)))
}
