// Package promql is how Foghorn asks for series: the [Querier] that the embedded
// history also implements, and [Remote], which asks the user's Prometheus,
// Thanos, Mimir or VictoriaMetrics. None of Prometheus's types appear in its API.
package promql

import (
	"context"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
)

// Querier runs PromQL. Implementations are safe for concurrent use. A failure
// is an [*Error], or the context's error if the caller gave up.
type Querier interface {
	// Query evaluates an expression at one instant.
	Query(ctx context.Context, promQL string, at time.Time) (Result, error)
	// QueryRange evaluates it at each step of a range.
	QueryRange(ctx context.Context, promQL string, r Range) (Result, error)
}

// Result is the answer to a query. It may be shared between callers, so it
// must not be changed.
type Result struct {
	Series []Series
	// Warnings say why the answer may be partial or wrong.
	Warnings []string
}

// Series is a set of labels and its points, oldest first. It has at least one
// point. The metric's name, if the query kept it, is the label "__name__".
type Series struct {
	Labels map[string]string
	Points []measure.Point
}

// MaxWarnings is the most warnings in a result.
const MaxWarnings = 10

// MaxSteps is the most steps in a range: Prometheus's own limit.
const MaxSteps = 11_000

// Range is the instants from Start to End, Step apart. Both ends are moved
// back to a multiple of Step, so that a chart's points keep their values from
// one refresh to the next and viewers can share a result.
type Range struct {
	Start, End time.Time
	Step       time.Duration
}

// Aligned returns the range with its ends on multiples of Step, or says why it is not valid.
func (r Range) Aligned() (Range, error) {
	if r.Step < time.Second {
		return r, Errorf(Invalid, "the step of a range is %v; use 1s or more", r.Step)
	}
	if r.End.Before(r.Start) {
		return r, Errorf(Invalid, "the range ends before it starts; swap its ends")
	}
	r.Step = r.Step.Truncate(time.Millisecond)
	floor := func(t time.Time) time.Time {
		return time.UnixMilli(t.UnixMilli() - t.UnixMilli()%r.Step.Milliseconds())
	}
	r.Start, r.End = floor(r.Start), floor(r.End)
	if steps := r.End.Sub(r.Start) / r.Step; steps > MaxSteps {
		return r, Errorf(TooLarge, "the range has %d steps and the limit is %d; use a longer step or a shorter range", int64(steps), MaxSteps)
	}
	return r, nil
}
