package page

import (
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/chart"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// These are tuned.
const (
	// quietRate is added to both rates, so that a few records on an idle topic are no great change.
	quietRate = 0.2
	// plainChange is the least ratio between two rates that is listed as one.
	plainChange = 1.5
)

// A rateChange is a topic's records a second, at the start and the end of the span.
type rateChange struct{ from, to cluster.Maybe[float64] }

// size is the same for a doubling as for a halving.
func (c rateChange) size() cluster.Maybe[float64] {
	ratio := (c.to.Value + quietRate) / (c.from.Value + quietRate)
	return cluster.Maybe[float64]{Value: max(ratio, 1/ratio), Known: c.from.Known && c.to.Known}
}

func (c rateChange) plain() bool { return c.size().Known && c.size().Value >= plainChange }

func (c rateChange) String() string {
	switch {
	case !c.size().Known:
		return ""
	case c.plain():
		return rate(c.from.Value) + " → " + rate(c.to.Value)
	case c.from.Value < quietRate || c.size().Value < 1.01:
		return "None"
	}
	return fmt.Sprintf("%+.0f%%", 100*(c.to.Value/c.from.Value-1))
}

// rateChanges returns a function that gives each topic's. It reads two instants of history, and not all that lies between.
func (r *Request) rateChanges() func(*view.Topic) rateChange {
	w := r.window
	start := r.Now.Add(-min(r.Now.Sub(w.Start), r.historyLength(r.Now.Sub(w.Start))))
	step := chart.RoundUp(max(min(w.End.Sub(start)/12, 5*time.Minute), r.View.Interval))
	first := r.ratesAt(start.Add(2*step), step, "first")
	if !w.past {
		from := first()
		return func(t *view.Topic) rateChange { return rateChange{from[t.Name], t.In} }
	}
	last := r.ratesAt(w.End, step, "last")
	from, to := first(), last()
	return func(t *view.Topic) rateChange { return rateChange{from[t.Name], to[t.Name]} }
}

func (r *Request) ratesAt(at time.Time, step time.Duration, name string) func() map[string]cluster.Maybe[float64] {
	query := dialect.Query{Measure: measure.RecordsIn, By: []measure.Dimension{measure.Topic}}
	wait := r.Queries.Ask(r.Cluster.Charts, query, r.window.name+" "+name, promql.Range{Start: at, End: at, Step: step})
	return func() map[string]cluster.Maybe[float64] {
		rates := make(map[string]cluster.Maybe[float64])
		for _, l := range wait().Lines {
			rates[l.Topic] = cluster.Some(l.Points[0].Value)
		}
		return rates
	}
}
