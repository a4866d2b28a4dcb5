package history

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/prometheus/promql"
)

func newEngine(opts StoreOptions) *promql.Engine {
	return promql.NewEngine(promql.EngineOpts{
		MaxSamples:               opts.MaxSamples,
		Timeout:                  opts.QueryTimeout,
		EnableAtModifier:         true,
		EnableNegativeOffset:     true,
		NoStepSubqueryIntervalFn: func(int64) int64 { return time.Minute.Milliseconds() },
	})
}

// Query implements [Querier].
func (s *Store) Query(ctx context.Context, promQL string, at time.Time) (Result, error) {
	return s.query(ctx, func(ctx context.Context) (promql.Query, error) {
		return s.engine.NewInstantQuery(ctx, s.db, nil, promQL, at)
	})
}

// QueryRange implements [Querier].
func (s *Store) QueryRange(ctx context.Context, promQL string, r Range) (Result, error) {
	r, err := r.aligned()
	if err != nil {
		return Result{}, err
	}
	return s.query(ctx, func(ctx context.Context) (promql.Query, error) {
		return s.engine.NewRangeQuery(ctx, s.db, nil, promQL, r.Start, r.End, r.Step)
	})
}

func (s *Store) query(caller context.Context, prepare func(context.Context) (promql.Query, error)) (Result, error) {
	ctx, cancel := context.WithTimeout(caller, s.opts.QueryTimeout)
	defer cancel()
	select {
	case s.queries <- struct{}{}:
		defer func() { <-s.queries }()
	case <-ctx.Done():
		if caller.Err() != nil {
			return Result{}, caller.Err()
		}
		return Result{}, errorf(Busy, "history is busy with its limit of %d queries, and none ended within %v; try again, or ask for less at once", s.opts.MaxQueries, s.opts.QueryTimeout)
	}

	s.dbMu.RLock()
	defer s.dbMu.RUnlock()
	if s.db == nil {
		return Result{}, s.failure()
	}
	q, err := prepare(ctx)
	if err != nil {
		return Result{}, s.queryError(caller, err)
	}
	defer q.Close()
	answer := q.Exec(ctx)
	if answer.Err != nil {
		return Result{}, s.queryError(caller, answer.Err)
	}
	return copyResult(answer), nil
}

func (s *Store) queryError(caller context.Context, err error) error {
	switch {
	case caller.Err() != nil:
		return caller.Err()
	case errors.As(err, new(promql.ErrQueryTimeout)):
		return errorf(Slow, "the query ran past history's limit of %v; ask for a shorter range or fewer series", s.opts.QueryTimeout)
	case errors.As(err, new(promql.ErrTooManySamples)):
		return errorf(TooLarge, "the query needs more than history's limit of %d samples; ask for a longer step, a shorter range or fewer series", s.opts.MaxSamples)
	case errors.As(err, new(promql.ErrStorage)):
		return s.diskError(err)
	}
	return errorf(Invalid, "the query cannot be run: %v", err)
}

// copyResult copies an answer out of the engine's memory, which it reuses.
func copyResult(answer *promql.Result) Result {
	var result Result
	if warnings, _ := answer.Warnings.AsStrings("", maxWarnings, 1); len(warnings) > 0 {
		result.Warnings = warnings
	}
	switch v := answer.Value.(type) {
	case promql.Scalar:
		result.Series = []Series{{Labels: map[string]string{}, Points: []Point{{time.UnixMilli(v.T), v.V}}}}
	case promql.Vector:
		for _, sample := range v {
			result.Series = append(result.Series, Series{sample.Metric.Map(), []Point{{time.UnixMilli(sample.T), sample.F}}})
		}
	case promql.Matrix:
		for _, series := range v {
			points := make([]Point, len(series.Floats))
			for i, p := range series.Floats {
				points[i] = Point{time.UnixMilli(p.T), p.F}
			}
			result.Series = append(result.Series, Series{series.Metric.Map(), points})
		}
	}
	return result
}
