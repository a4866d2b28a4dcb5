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
type flow struct{ records, seconds, step float64 }

func (f *flow) add(length float64, records int64) {
	const memory = 30 // seconds; half of the least that a trend in lag takes to show
	keep := memory / (memory + length)
	f.records, f.seconds = f.records*keep+float64(records), f.seconds*keep+length
	if records > 0 {
		f.step = float64(records)
	}
}

// rate returns records a second, or 0 if the member has been silent for longer than that explains.
func (f *flow) rate(silent time.Duration) float64 {
	if f.seconds < AutoCommit.Seconds() || f.records == 0 {
		return 0
	}
	rate := f.records / f.seconds
	if silent > shortestWait && silent.Seconds() > 2*f.step/rate {
		return 0
	}
	return rate
}
