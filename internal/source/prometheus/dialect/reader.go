// Package dialect reads Kafka's figures from a Prometheus, whichever exporter
// put them there.
//
// A measure is one figure in one unit. A dialect is one exporter's names for
// measures, kept as a table in the files names_*.go. A [Reader] detects which
// series exist, and turns a [Query] into PromQL that counts nothing twice.
// What no exporter provides is absent, never zero.
package dialect

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// Options say which series belong to one cluster.
type Options struct {
	// Selector is label matchers that every series must pass, such as env="prod".
	Selector string
	// ReplicaLabels tell the copies of a highly available Prometheus apart. The
	// usual ones need not be listed.
	ReplicaLabels []string
	// Cluster is its name, which picks its findings from those of a Foghorn that watches several.
	Cluster string
}

var usualReplicaLabels = []string{"prometheus_replica", "replica", "__replica__", "receive_replica"}

// Reader reads one cluster's measures. It is safe for concurrent use. Its errors
// are those of [promql.Querier]; a query that makes no sense is promql.Invalid.
type Reader struct {
	querier       promql.Querier
	cluster       string
	selector      []string
	replicaLabels []string
	plan          atomic.Pointer[plan]
}

// NewReader checks the options. It sends no query.
func NewReader(querier promql.Querier, opts Options) (*Reader, error) {
	selector, err := promql.ParseMatchers(opts.Selector)
	if err != nil {
		return nil, err
	}
	replicaLabels := slices.Clone(usualReplicaLabels)
	for _, label := range opts.ReplicaLabels {
		label = strings.TrimSpace(label)
		if !promql.IsLabelName(label) {
			return nil, invalid("the replica label %q is not a label's name; list names alone, such as prometheus_replica", label)
		}
		if slices.Contains([]string{"__name__", "instance", "topic", "partition"}, label) {
			return nil, invalid("the replica label %q tells Kafka's own series apart, so totals would be too low; list only labels that differ between copies of Prometheus", label)
		}
		replicaLabels = append(replicaLabels, label)
	}
	return &Reader{querier: querier, cluster: opts.Cluster, selector: selector, replicaLabels: replicaLabels}, nil
}

// Query asks for a measure.
type Query struct {
	Measure measure.Measure
	// By splits the measure. Without it there is one value, under the zero Key.
	By []measure.Dimension
	// Only narrows it to the fields that are set. They may hold any text.
	Only measure.Key
}

// Current reads a measure's newest values. It calls Detect if nobody has.
func (r *Reader) Current(ctx context.Context, q Query, now time.Time) (measure.Reading, error) {
	p, err := r.planFor(ctx, q, now)
	if err != nil {
		return measure.Reading{}, err
	}
	req := r.request(p, q, p.sources[q.Measure])
	if len(req.sources) == 0 {
		return measure.Reading{Origin: measure.Origin{Missing: needs(q.Measure.Info(), q.dimensions())}}, nil
	}
	series, origin, err := r.newest(ctx, req, req.promQL(), now)
	if err != nil {
		return measure.Reading{}, err
	}
	reading := measure.Reading{Origin: origin}
	for _, line := range req.fold(series) {
		reading.Values = append(reading.Values, measure.Value{Key: line.Key, Value: line.Points[0].Value})
	}
	if len(reading.Values) == 0 {
		reading.AsOf, reading.Missing = time.Time{}, req.noSamples("lately")
	}
	return reading, nil
}

// newest evaluates an expression over the request's newest samples.
func (r *Reader) newest(ctx context.Context, req *request, promQL string, now time.Time) ([]promql.Series, measure.Origin, error) {
	origin := measure.Origin{Dialect: req.sources[0].table.Dialect}
	earliest, latest, err := r.sampleTimes(ctx, req, now)
	if err != nil || latest.IsZero() {
		return nil, origin, err
	}
	// Ask as of the samples, not now: late ones are past the server's lookback,
	// and a rate reads low when the end of its window has not arrived yet.
	result, err := r.querier.Query(ctx, promQL, latest)
	origin.AsOf, origin.Warnings = earliest, result.Warnings
	return result.Series, origin, err
}

// sampleTimes are zero if there are no recent samples.
func (r *Reader) sampleTimes(ctx context.Context, req *request, now time.Time) (earliest, latest time.Time, err error) {
	result, err := r.querier.Query(ctx, req.sampleTimeQL(), now)
	for _, s := range result.Series {
		t := time.UnixMilli(int64(math.Round(s.Points[0].Value * 1000)))
		if earliest.IsZero() || t.Before(earliest) {
			earliest = t
		}
		if t.After(latest) {
			latest = t
		}
	}
	return earliest, latest, err
}

// Range reads a measure over time. It calls Detect if nobody has.
func (r *Reader) Range(ctx context.Context, q Query, span promql.Range) (measure.Chart, error) {
	p, err := r.planFor(ctx, q, span.End)
	if err != nil {
		return measure.Chart{}, err
	}
	req := r.request(p, q, p.former[q.Measure])
	if len(req.sources) == 0 {
		return measure.Chart{Origin: measure.Origin{Missing: needs(q.Measure.Info(), q.dimensions())}}, nil
	}
	req.step = span.Step
	result, err := r.querier.QueryRange(ctx, req.promQL(), span)
	if err != nil {
		return measure.Chart{}, err
	}
	chart := measure.Chart{Lines: req.fold(result.Series), Origin: measure.Origin{Dialect: req.sources[0].table.Dialect, Warnings: result.Warnings}}
	if req.sources[0].table.late {
		// The lookback repeats the newest minute into those not yet published.
		_, newest, err := r.sampleTimes(ctx, req, span.End)
		if err != nil {
			return measure.Chart{}, err
		}
		if !newest.IsZero() {
			chart.Lines = before(chart.Lines, newest.Add(time.Minute))
		}
	}
	if len(chart.Lines) == 0 {
		chart.Missing = req.noSamples("in this range")
	}
	return chart, nil
}

func before(lines []measure.Line, end time.Time) []measure.Line {
	for i := range lines {
		lines[i].Points = slices.DeleteFunc(lines[i].Points, func(p measure.Point) bool { return !p.Time.Before(end) })
	}
	return slices.DeleteFunc(lines, func(l measure.Line) bool { return len(l.Points) == 0 })
}

// maxNameBytes is the longest string in Kafka's protocol.
const maxNameBytes = 32_767

// planFor checks a query, and returns the last detection or makes the first.
func (r *Reader) planFor(ctx context.Context, q Query, now time.Time) (*plan, error) {
	if q.Measure.Info() == (measure.Info{}) {
		return nil, invalid("%q is not a measure; use one such as %s or %s", q.Measure, measure.BytesIn, measure.Lag)
	}
	for _, d := range q.By {
		if !slices.Contains(measure.Dimensions, d) {
			return nil, invalid("a measure cannot be split by %q; use topic, broker, group or client", d)
		}
	}
	for _, d := range measure.Dimensions {
		if n := len(*q.Only.Field(d)); n > maxNameBytes {
			return nil, invalid("the %s's name has %d bytes, and Kafka's longest has %d; check the name", d, n, maxNameBytes)
		}
	}
	if r.plan.Load() == nil {
		if _, err := r.Detect(ctx, now); err != nil {
			return nil, err
		}
	}
	return r.plan.Load(), nil
}

// request picks the best source that can answer a query, so that two exporters
// of one cluster are never added up. Clients' sources are all used.
func (r *Reader) request(p *plan, q Query, sources []source) *request {
	req := &request{Query: q, selector: r.selector, replicaLabels: p.replicaLabels}
	for _, s := range sources {
		if s.supports(q.dimensions()) && (len(req.sources) == 0 || s.table.scope == ownClients) {
			req.sources = append(req.sources, s)
		}
	}
	return req
}

// dimensions are those that the query splits by or narrows to.
func (q Query) dimensions() []measure.Dimension {
	return slices.DeleteFunc(slices.Clone(measure.Dimensions), func(d measure.Dimension) bool {
		return *q.Only.Field(d) == "" && !slices.Contains(q.By, d)
	})
}

func invalid(format string, args ...any) error {
	return &promql.Error{Kind: promql.Invalid, Message: fmt.Sprintf(format, args...)}
}
