package roster

import (
	"math"
	"time"
)

// A Rhythm is a running summary of the gaps between one member's commits. It is
// stored, so its JSON names never change.
type Rhythm struct {
	Gaps      int     `json:"gaps"`
	Mean      float64 `json:"mean"`      // seconds
	Deviation float64 `json:"deviation"` // seconds
	Singles   int     `json:"singles"`   // how many in a row took one record, or one and a marker
}

func (r *Rhythm) add(length float64, records int64) {
	const memory = 16 // gaps
	r.Gaps++
	r.Singles++
	if records > 2 {
		r.Singles = 0
	}
	weight := 1 / float64(min(r.Gaps, memory))
	if r.Gaps > 1 {
		r.Deviation += weight * (math.Abs(length-r.Mean) - r.Deviation)
	}
	r.Mean += weight * (length - r.Mean)
}

// Steady reports whether gaps are more regular than random arrivals would make
// them, which deviate by three quarters of their mean.
func (r *Rhythm) Steady() bool { return r.Deviation < 0.4*r.Mean }

// A flow is the records that a member has lately finished, and the time that took.
type flow struct {
	records, seconds float64
	last, lastRate   float64 // the length and rate of its last gap that made progress
	slowed           bool    // that gap was far slower than those before
}

func (f *flow) add(length float64, records int64) {
	const (
		memory    = 30 // seconds; half of the least that a trend in lag takes to show
		farSlower = 3  // times; tuned
	)
	stalled := length > memory && float64(records)/length*farSlower < f.mean()
	if records > 0 {
		f.last, f.lastRate = length, float64(records)/length
	}
	// One such gap is a pause or one slow record, and says nothing of what the member can do.
	f.slowed = stalled && !f.slowed
	if f.slowed {
		return
	}
	keep := memory / (memory + length)
	if stalled { // a second is its new pace
		keep = 0
	}
	f.records, f.seconds = f.records*keep+float64(records), f.seconds*keep+length
}

func (f *flow) mean() float64 {
	if f.seconds < AutoCommit.Seconds() {
		return 0
	}
	return f.records / f.seconds
}

// rate returns records a second, or 0 if the member has been silent for longer than its own gaps explain.
func (f *flow) rate(silent time.Duration) float64 {
	switch {
	case silent > ShortestWait && silent.Seconds() > 2*f.last:
		return 0
	case f.last >= 2*AutoCommit.Seconds(): // the mean still holds the time for which it had little to do
		return max(f.mean(), f.lastRate)
	}
	return f.mean()
}
