package charts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/history"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Own is the origin of a chart from Foghorn's own history.
var Own = measure.Dialect{Name: "foghorn", Title: "Foghorn"}

// Charts draws on one cluster's histories. Any of them may be absent. It is
// safe for concurrent use.
type Charts struct {
	Store *history.Store // the embedded store

	// Scraper is a Prometheus that scrapes Foghorn, in place of Store. It knows
	// this cluster by its name.
	Scraper promql.Querier
	Name    string

	Others *dialect.Reader // other exporters' series

	// The time between readings as of the last: as it is meant to be, and at most.
	interval, spacing atomic.Int64
}

// Record adds a view to the embedded store. A cluster that cannot be reached leaves a gap.
func (c *Charts) Record(v *view.View, at time.Time) error {
	if c.Store == nil {
		return nil
	}
	c.interval.Store(int64(v.Interval))
	c.spacing.Store(int64(v.Interval + v.Took))
	// Evenly spaced samples take a bit each for their times, and others two bytes.
	if whole := at.Truncate(time.Second); whole.After(c.Store.Status().Newest) {
		at = whole
	}
	return c.Store.Append(at, func(b *history.Batch) {
		for i := 0; i < len(AllSeries) && v.Fresh(); i++ {
			s := &AllSeries[i]
			s.Each(v, func(value float64, labels ...string) { b.Add(s.Name, history.Shorten(value), labels...) })
		}
	})
}

// Range returns a measure over time. Without data, the chart's Missing says why.
func (c *Charts) Range(ctx context.Context, q dialect.Query, span promql.Range) (measure.Chart, error) {
	if Info(q.Measure).Measure == "" {
		return measure.Chart{}, &promql.Error{Kind: promql.Invalid, Message: fmt.Sprintf("%q is not a measure", q.Measure)}
	}
	s := seriesFor(q)
	var own measure.Chart
	var err error
	recorded := s != nil && (c.Store != nil || c.Scraper != nil)
	switch {
	case recorded:
		own, err = c.own(ctx, s, q, span)
	case s != nil:
		own.Missing = "Only the brokers show this. Name them with KAFKA_BROKERS."
	default:
		own.Missing = "Kafka's protocol does not report this. Name a Prometheus that scrapes your brokers and Java clients, with PROMETHEUS_API."
	}
	// Another exporter may have been there for longer than Foghorn has.
	covered := len(own.Lines) > 0 && firstPoint(own).Sub(span.Start) < span.End.Sub(span.Start)/2
	if covered || c.Others == nil || q.Measure.Info().Measure == "" {
		return own, err
	}
	other, otherErr := c.Others.Range(ctx, q, span)
	if len(own.Lines) > 0 && (len(other.Lines) == 0 || !firstPoint(other).Before(firstPoint(own))) {
		return own, nil
	}
	if recorded && len(other.Lines) == 0 {
		return own, err
	}
	return other, otherErr
}

// Wide reports whether a query may bring a series for each group, topic or client into memory.
func (c *Charts) Wide(q dialect.Query) bool {
	if q.Only.Group != "" {
		return false
	}
	var read measure.Key // a Prometheus adds up in its own memory
	if s := seriesFor(q); s != nil && c.Store != nil {
		read = s.labels
	}
	return slices.ContainsFunc(measure.Dimensions, func(d measure.Dimension) bool {
		return d != measure.Broker && *q.Only.Field(d) == "" && (*read.Field(d) != "" || slices.Contains(q.By, d))
	})
}

func firstPoint(c measure.Chart) time.Time {
	return slices.MinFunc(c.Lines, func(a, b measure.Line) int { return a.Points[0].Time.Compare(b.Points[0].Time) }).Points[0].Time
}

// seriesFor returns the first series that has every dimension that a query uses.
func seriesFor(q dialect.Query) *Series {
	for i := range AllSeries {
		s := &AllSeries[i]
		lacks := func(d measure.Dimension) bool {
			return *s.labels.Field(d) == "" && (slices.Contains(q.By, d) || *q.Only.Field(d) != "")
		}
		if s.measure == q.Measure && !slices.ContainsFunc(measure.Dimensions, lacks) {
			return s
		}
	}
	return nil
}

func (c *Charts) own(ctx context.Context, s *Series, q dialect.Query, span promql.Range) (measure.Chart, error) {
	if c.Scraper != nil {
		return c.read(ctx, s, q, span, nil)
	}
	eras := c.Store.Eras()
	chart, err := c.read(ctx, s, q, span, eras)
	if now := c.Store.Eras(); !slices.Equal(eras, now) { // a block was thinned meanwhile, and would look like gaps
		return c.read(ctx, s, q, span, now)
	}
	return chart, err
}

func (c *Charts) read(ctx context.Context, s *Series, q dialect.Query, span promql.Range, eras []history.Era) (measure.Chart, error) {
	var querier promql.Querier = c.Store
	var matchers, all, by []string
	if c.Scraper != nil {
		querier, matchers = c.Scraper, append(matchers, "cluster_name="+promql.Quote(c.Name))
	}
	for _, d := range measure.Dimensions {
		label := *s.labels.Field(d)
		if label == "" {
			continue
		}
		all = append(all, label)
		if only := *q.Only.Field(d); only != "" {
			if c.Scraper != nil {
				only = words.Label(only) // as /metrics has it
			}
			matchers = append(matchers, label+"="+promql.Quote(only))
		}
		if slices.Contains(q.By, d) {
			by = append(by, label)
		}
	}
	r := reading{selector: s.Name + "{" + strings.Join(matchers, ",") + "}", summary: history.SummaryOf(s.Name), lasts: c.readingLasts()}
	r.interval = cmp.Or(time.Duration(c.interval.Load()), 5*time.Second) // the default, until the first view
	// Two instances of Foghorn, or two replicas of Prometheus, must not count twice.
	once := strings.Replace(s.combine, "sum", "max", 1)
	outer := fmt.Sprintf("%s by (%s) (%s by (%s) (", s.combine, strings.Join(by, ","), once, strings.Join(all, ","))

	chart := measure.Chart{Origin: measure.Origin{Dialect: Own, Missing: "Nothing was recorded in this time."}}
	span, err := span.Aligned()
	if err != nil {
		return chart, err
	}
	lines, points := map[measure.Key][]measure.Point{}, 0
	for _, p := range r.pieces(span, eras) {
		result, err := p.ask(ctx, querier, outer+p.inner+"))", &points)
		if err != nil {
			return chart, err
		}
		chart.Summary, chart.Warnings = "", append(chart.Warnings, result.Warnings...)
		if p.summarised { // a legend speaks of the last point
			chart.Summary = summaries[r.summary]
		}
		chart.Over = p.coarse
		for _, series := range result.Series {
			var key measure.Key
			for _, d := range q.By {
				*key.Field(d) = series.Labels[*s.labels.Field(d)]
			}
			for _, point := range series.Points {
				lines[key] = append(lines[key], measure.Point{Time: point.Time, Value: history.Tidy(point.Value)})
			}
		}
	}
	for key, points := range lines {
		chart.Lines, chart.Missing = append(chart.Lines, measure.Line{Key: key, Points: points}), ""
	}
	slices.SortFunc(chart.Lines, func(a, b measure.Line) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Broker, b.Broker), cmp.Compare(a.Group, b.Group))
	})
	return chart, nil
}

// readingLasts is how long one reading stands for the present: until the next is overdue.
func (c *Charts) readingLasts() time.Duration {
	if spacing := time.Duration(c.spacing.Load()); spacing > 0 {
		return (spacing*3/2 + time.Second).Truncate(time.Second)
	}
	return time.Minute // a Prometheus scrapes at least that often, and ends a line itself when a scrape fails
}

var summaries = map[history.Summary]string{history.Mean: "mean", history.Lowest: "lowest", history.Highest: "highest"}
