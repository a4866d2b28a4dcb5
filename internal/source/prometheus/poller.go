// Package prometheus reads the present state of a cluster from the user's
// Prometheus, in the background, so that no page waits for a query.
package prometheus

import (
	"context"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// Interval is how often to poll. Prometheus seldom scrapes more often.
const Interval = 15 * time.Second

const (
	detectEvery = time.Minute
	trendSpan   = 10 * time.Minute
	trendStep   = 30 * time.Second
)

// A Poller reads one Prometheus.
type Poller struct {
	Address string // without secrets
	Reader  *dialect.Reader
}

var byTopic = []measure.Measure{measure.RecordsIn, measure.BytesIn, measure.BytesOut, measure.RetainedBytes, measure.Partitions}

// Poll reads every measure that is there. last may be nil.
func (p *Poller) Poll(ctx context.Context, now time.Time, last *measure.Metrics, withLag bool) *measure.Metrics {
	m := &measure.Metrics{Address: p.Address, Polled: now, Time: now}
	if last == nil {
		last = &measure.Metrics{}
	}
	var err error
	fresh := last.Problem != "" || now.Sub(last.Detection.At) >= detectEvery
	m.Detection, m.LagTrend = last.Detection, last.LagTrend
	if fresh {
		m.Detection, err = p.Reader.Detect(ctx, now)
	}
	if err != nil {
		return &measure.Metrics{Address: p.Address, Polled: now, Time: last.Time, Problem: err.Error(), Detection: last.Detection}
	}
	m.Problem = m.Detection.Empty
	if m.Problem != "" {
		return m
	}
	warn(m, m.Detection.Warnings...)

	// One query that is too large or too slow must not cost the rest.
	var asked, failed int
	note := func(warnings []string, problem error) {
		asked++
		if problem != nil {
			failed, err = failed+1, problem
			warn(m, problem.Error())
		}
		warn(m, warnings...)
	}
	read := func(what measure.Measure, by ...measure.Dimension) measure.Reading {
		if missing, ok := lacks(m, what, by); ok {
			return measure.Reading{Origin: measure.Origin{Missing: missing}}
		}
		reading, err := p.Reader.Current(ctx, dialect.Query{Measure: what, By: by}, now)
		if note(reading.Warnings, err); err != nil {
			reading.Missing = err.Error()
		}
		return reading
	}
	m.Totals, m.Topics = make(map[measure.Measure]measure.Reading), make(map[measure.Measure]measure.Reading)
	for _, info := range measure.All() {
		m.Totals[info.Measure] = read(info.Measure)
	}
	for _, what := range byTopic {
		m.Topics[what] = read(what, measure.Topic)
	}
	m.Producers = read(measure.ProducedRecords, measure.Client, measure.Topic)
	m.PollGaps = read(measure.PollGapMax, measure.Client)
	if byGroup := read(measure.PollGapMax, measure.Group, measure.Client); len(byGroup.Values) > 0 {
		m.PollGaps.Values = append(m.PollGaps.Values, byGroup.Values...)
	}
	if withLag {
		var problem error
		m.Relay, problem = p.Reader.Relay(ctx, now)
		note(nil, problem)
		m.Lag = read(measure.Lag, measure.Group, measure.Topic)
		if fresh && len(m.Lag.Values) > 0 {
			trend, err := p.Reader.Range(ctx, dialect.Query{Measure: measure.Lag, By: []measure.Dimension{measure.Group}}, promql.Range{Start: now.Add(-trendSpan), End: now, Step: trendStep})
			note(trend.Warnings, err)
			m.LagTrend = trend
		}
	}
	if failed > 0 && failed == asked {
		return &measure.Metrics{Address: p.Address, Polled: now, Time: last.Time, Problem: err.Error(), Detection: m.Detection}
	}
	return m
}

// lacks says why a measure cannot be read with that split, if it cannot.
func lacks(m *measure.Metrics, measure measure.Measure, by []measure.Dimension) (string, bool) {
	for _, a := range m.Detection.Measures {
		if a.Measure != measure {
			continue
		}
		for _, d := range by {
			if a.Missing == "" && !slices.Contains(a.By, d) {
				return "This exporter does not give it by " + string(d) + ".", true
			}
		}
		return a.Missing, a.Missing != ""
	}
	return "", false
}

func warn(m *measure.Metrics, warnings ...string) {
	const most = 10
	for _, w := range warnings {
		if len(m.Warnings) < most && !slices.Contains(m.Warnings, w) {
			m.Warnings = append(m.Warnings, w)
		}
	}
}
