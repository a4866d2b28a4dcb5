// Package history answers PromQL queries from one of two places: a [Store],
// which is Prometheus's TSDB embedded in this process, or a [Remote], which is
// the user's Prometheus, Thanos, Mimir or VictoriaMetrics.
//
// It is the only package that imports Prometheus's own code, and none of
// Prometheus's types appear in its API.
package history

import (
	"context"
	"time"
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
	Points []Point
}

// Point is one value, which may be NaN or infinite.
type Point struct {
	Time  time.Time
	Value float64
}

// MaxSteps is the most steps in a range: Prometheus's own limit.
const MaxSteps = 11_000

// Range is the instants from Start to End, Step apart. Both ends are moved
// back to a multiple of Step, so that a chart's points keep their values from
// one refresh to the next and viewers can share a result.
type Range struct {
	Start, End time.Time
	Step       time.Duration
}

func (r Range) aligned() (Range, error) {
	if r.Step < time.Second {
		return r, errorf(Invalid, "the step of a range is %v; use 1s or more", r.Step)
	}
	if r.End.Before(r.Start) {
		return r, errorf(Invalid, "the range ends before it starts; swap its ends")
	}
	r.Step = r.Step.Truncate(time.Millisecond)
	floor := func(t time.Time) time.Time {
		return time.UnixMilli(t.UnixMilli() - t.UnixMilli()%r.Step.Milliseconds())
	}
	r.Start, r.End = floor(r.Start), floor(r.End)
	if steps := r.End.Sub(r.Start) / r.Step; steps > MaxSteps {
		return r, errorf(TooLarge, "the range has %d steps and the limit is %d; use a longer step or a shorter range", int64(steps), MaxSteps)
	}
	return r, nil
}
