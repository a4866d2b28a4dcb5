package history

import (
	"context"
	"errors"
	"time"

	engine "github.com/prometheus/prometheus/promql"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/damage"
)

// maxPoints bounds an answer, whose copy is twice the size of the engine's.
const maxPoints = 250_000

// CheckPoints refuses an answer that is too large, which one made of several queries may be.
func CheckPoints(points int) error {
	if points > maxPoints {
		return promql.Errorf(promql.TooLarge, "the answer has more than history's limit of %d points; ask for a longer step, a shorter range or fewer series", maxPoints)
	}
	return nil
}

func newEngine(opts StoreOptions) *engine.Engine {
	return engine.NewEngine(engine.EngineOpts{
		MaxSamples:               opts.MaxSamples,
		Timeout:                  opts.QueryTimeout,
		EnableAtModifier:         true,
		EnableNegativeOffset:     true,
		NoStepSubqueryIntervalFn: func(int64) int64 { return time.Minute.Milliseconds() },
	})
}

// Query implements [Querier].
func (s *Store) Query(ctx context.Context, promQL string, at time.Time) (promql.Result, error) {
	return s.query(ctx, func(ctx context.Context) (engine.Query, error) {
		return s.engine.NewInstantQuery(ctx, s.db, nil, promQL, at)
	})
}

// QueryRange implements [Querier].
func (s *Store) QueryRange(ctx context.Context, promQL string, r promql.Range) (promql.Result, error) {
	r, err := r.Aligned()
	if err != nil {
		return promql.Result{}, err
	}
	return s.query(ctx, func(ctx context.Context) (engine.Query, error) {
		return s.engine.NewRangeQuery(ctx, s.db, nil, promQL, r.Start, r.End, r.Step)
	})
}

func (s *Store) query(caller context.Context, prepare func(context.Context) (engine.Query, error)) (promql.Result, error) {
	ctx, cancel := context.WithTimeout(caller, s.opts.QueryTimeout)
	defer cancel()
	select {
	case s.queries <- struct{}{}:
		defer func() { <-s.queries }()
	case <-ctx.Done():
		if caller.Err() != nil {
			return promql.Result{}, caller.Err()
		}
		return promql.Result{}, promql.Errorf(promql.Busy, "history is busy with its limit of %d queries, and none ended within %v; try again, or ask for less at once", s.opts.MaxQueries, s.opts.QueryTimeout)
	}

	s.dbMu.RLock()
	defer s.dbMu.RUnlock()
	if s.db == nil {
		return promql.Result{}, s.failure()
	}
	q, err := prepare(ctx)
	if err != nil {
		return promql.Result{}, s.queryError(caller, err)
	}
	defer q.Close()
	var answer *engine.Result
	err = damage.Guard(func() error {
		answer = q.Exec(ctx)
		return answer.Err
	})
	if err != nil {
		err = s.queryError(caller, err)
		// The engine does not mark every failure to read a block as one of storage.
		if kind := promql.KindOf(err); kind == promql.Disk || kind == promql.Invalid {
			s.suspect.Store(true)
		}
		return promql.Result{}, err
	}
	if lines, ok := answer.Value.(engine.Matrix); ok {
		if err := CheckPoints(lines.TotalSamples()); err != nil {
			return promql.Result{}, err
		}
	}
	return copyResult(answer), nil
}

func (s *Store) queryError(caller context.Context, err error) error {
	switch {
	case caller.Err() != nil:
		return caller.Err()
	case errors.As(err, new(engine.ErrQueryTimeout)):
		return promql.Errorf(promql.Slow, "the query ran past history's limit of %v; ask for a shorter range or fewer series", s.opts.QueryTimeout)
	case errors.As(err, new(engine.ErrTooManySamples)):
		return promql.Errorf(promql.TooLarge, "the query needs more than history's limit of %d samples; ask for a longer step, a shorter range or fewer series", s.opts.MaxSamples)
	case errors.As(err, new(engine.ErrStorage)):
		return s.diskError(err)
	}
	return promql.Errorf(promql.Invalid, "the query cannot be run: %v", err)
}

// copyResult copies an answer out of the engine's memory, which it reuses.
func copyResult(answer *engine.Result) promql.Result {
	var result promql.Result
	if warnings, _ := answer.Warnings.AsStrings("", promql.MaxWarnings, 1); len(warnings) > 0 {
		result.Warnings = warnings
	}
	switch v := answer.Value.(type) {
	case engine.Scalar:
		result.Series = []promql.Series{{Labels: map[string]string{}, Points: []measure.Point{{Time: time.UnixMilli(v.T), Value: v.V}}}}
	case engine.Vector:
		for _, sample := range v {
			result.Series = append(result.Series, promql.Series{Labels: sample.Metric.Map(), Points: []measure.Point{{Time: time.UnixMilli(sample.T), Value: sample.F}}})
		}
	case engine.Matrix:
		for _, series := range v {
			points := make([]measure.Point, len(series.Floats))
			for i, p := range series.Floats {
				points[i] = measure.Point{Time: time.UnixMilli(p.T), Value: p.F}
			}
			result.Series = append(result.Series, promql.Series{Labels: series.Metric.Map(), Points: points})
		}
	}
	return result
}
