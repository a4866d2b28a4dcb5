// Package scraped reads the present state of a cluster from the user's
// Prometheus, in the background, so that no page waits for a query.
package scraped

import (
	"context"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/dialect"
	"github.com/foghorn/foghorn/internal/history"
)

// Interval is how often to poll. Prometheus seldom scrapes more often.
const Interval = 15 * time.Second

const (
	detectEvery = time.Minute
	trendSpan   = 10 * time.Minute
	trendStep   = 30 * time.Second
)

// A Prometheus is where to read.
type Prometheus struct {
	Address string // without secrets
	Reader  *dialect.Reader
}

// Metrics is one poll's outcome. Nobody changes it once it has been returned.
type Metrics struct {
	Address string
	Time    time.Time // of the last poll that succeeded
	// Problem says why the last poll failed, or found nothing. There are then no readings.
	Problem   string
	Warnings  []string
	Detection dialect.Detection

	Totals map[dialect.Measure]dialect.Reading
	Topics map[dialect.Measure]dialect.Reading // by topic

	Producers dialect.Reading // records a second, by client and topic
	PollGaps  dialect.Reading // the longest time between polls, by client

	// These are read only where no broker is named.
	Lag      dialect.Reading // by group and topic
	LagTrend dialect.Chart   // by group
}

var byTopic = []dialect.Measure{dialect.RecordsIn, dialect.BytesIn, dialect.BytesOut, dialect.RetainedBytes, dialect.Partitions}

// Poll reads every measure that is there. last may be nil.
func (p *Prometheus) Poll(ctx context.Context, now time.Time, last *Metrics, withLag bool) *Metrics {
	m := &Metrics{Address: p.Address, Time: now}
	if last == nil {
		last = &Metrics{}
	}
	var err error
	fresh := last.Problem != "" || now.Sub(last.Detection.At) >= detectEvery
	if m.Detection, m.LagTrend = last.Detection, last.LagTrend; fresh {
		m.Detection, err = p.Reader.Detect(ctx, now)
	}
	if err != nil {
		return &Metrics{Address: p.Address, Time: last.Time, Problem: err.Error(), Detection: last.Detection}
	}
	if m.Problem = m.Detection.Empty; m.Problem != "" {
		return m
	}
	m.warn(m.Detection.Warnings...)

	// One query that is too large or too slow must not cost the rest.
	var asked, failed int
	note := func(warnings []string, problem error) {
		if asked++; problem != nil {
			failed, err = failed+1, problem
			m.warn(problem.Error())
		}
		m.warn(warnings...)
	}
	read := func(measure dialect.Measure, by ...dialect.Dimension) dialect.Reading {
		if missing, ok := m.lacks(measure, by); ok {
			return dialect.Reading{Origin: dialect.Origin{Missing: missing}}
		}
		reading, err := p.Reader.Current(ctx, dialect.Query{Measure: measure, By: by}, now)
		if note(reading.Warnings, err); err != nil {
			reading.Missing = err.Error()
		}
		return reading
	}
	m.Totals, m.Topics = make(map[dialect.Measure]dialect.Reading), make(map[dialect.Measure]dialect.Reading)
	for _, info := range dialect.Measures() {
		m.Totals[info.Measure] = read(info.Measure)
	}
	for _, measure := range byTopic {
		m.Topics[measure] = read(measure, dialect.Topic)
	}
	m.Producers = read(dialect.ProducedRecords, dialect.Client, dialect.Topic)
	m.PollGaps = read(dialect.PollGapMax, dialect.Client)
	if withLag {
		m.Lag = read(dialect.Lag, dialect.Group, dialect.Topic)
		if fresh && len(m.Lag.Values) > 0 {
			trend, err := p.Reader.Range(ctx, dialect.Query{Measure: dialect.Lag, By: []dialect.Dimension{dialect.Group}}, history.Range{Start: now.Add(-trendSpan), End: now, Step: trendStep})
			note(trend.Warnings, err)
			m.LagTrend = trend
		}
	}
	if failed > 0 && failed == asked {
		return &Metrics{Address: p.Address, Time: last.Time, Problem: err.Error(), Detection: m.Detection}
	}
	return m
}

// lacks says why a measure cannot be read with that split, if it cannot.
func (m *Metrics) lacks(measure dialect.Measure, by []dialect.Dimension) (string, bool) {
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

func (m *Metrics) warn(warnings ...string) {
	const most = 10
	for _, w := range warnings {
		if len(m.Warnings) < most && !slices.Contains(m.Warnings, w) {
			m.Warnings = append(m.Warnings, w)
		}
	}
}
