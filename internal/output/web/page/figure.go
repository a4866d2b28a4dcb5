package page

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/chart"
	"github.com/foghorn/foghorn/internal/output/web/queries"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	chartPoints = 180
	sparkPoints = 45
)

// A figure is a chart whose queries are under way. A page starts them all
// before it draws any, so that it waits only for the slowest.
type figure struct {
	title, note string
	unit        measure.Unit
	axis        chart.Axis
	series      []series
	floor       float64
	now         time.Time
	changes     []view.Change
}

// A series is one line, or one for each broker.
type series struct {
	name   string
	query  dialect.Query
	slopes map[string]float64 // forecasts by broker, or under ""
	wait   func() queries.Answer
}

func line(name string, m measure.Measure, only measure.Key) series {
	return series{name: name, query: dialect.Query{Measure: m, Only: only}}
}

func total(m measure.Measure) series { return line(charts.Info(m).Title, m, measure.Key{}) }

func byBroker(m measure.Measure) series {
	return series{name: "Broker", query: dialect.Query{Measure: m, By: []measure.Dimension{measure.Broker}}}
}

func (r *Request) figure(title, note string, lines ...series) *figure {
	return r.ask(&figure{title: title, note: note, series: lines, changes: r.changes}, r.window, chartPoints)
}

// plain is a chart of one measure, as the measure describes itself.
func (r *Request) plain(s series) *figure {
	info := charts.Info(s.query.Measure)
	return r.figure(info.Title, info.Meaning, s)
}

func (r *Request) spark(s series, w window) *figure {
	w.name += " spark"
	return r.ask(&figure{title: "Trend", series: []series{s}}, w, sparkPoints)
}

func (r *Request) ask(f *figure, w window, points int) *figure {
	f.axis, f.now, f.unit = w.Axis, r.Now, charts.Info(f.series[0].query.Measure).Unit
	if w.Start.After(r.Now) {
		f.series = nil
	}
	for i := range f.series {
		s := &f.series[i]
		s.wait = r.Queries.Ask(r.Cluster.Charts, s.query, w.name, r.span(w, points))
		if w.fixed || r.View.Problem != "" {
			s.slopes = nil
		}
	}
	return f
}

// A drawing is a figure with its answers.
type drawing struct {
	chart.Chart
	missing string
	remarks string
}

func (f *figure) draw() drawing {
	d := drawing{Chart: chart.Chart{Title: f.title, Unit: f.unit, Axis: f.axis, Floor: f.floor, Now: f.now}}
	if len(f.series) == 0 {
		d.missing = "This time has not come yet."
	}
	for _, c := range f.changes {
		d.Marks = append(d.Marks, chart.Mark{At: c.At, Text: c.Text})
	}
	var remarks []string
	for _, s := range f.series {
		answer := s.wait()
		d.missing, d.Step = cmp.Or(d.missing, answer.Missing), max(d.Step, answer.Step)
		lines := answer.Lines
		if len(lines) > chart.MostLines {
			lines = slices.SortedFunc(slices.Values(lines), func(a, b measure.Line) int {
				order := cmp.Compare(b.Points[len(b.Points)-1].Value, a.Points[len(a.Points)-1].Value)
				if s.query.Measure == charts.DiskFree {
					return -order
				}
				return order
			})[:chart.MostLines]
			remarks = append(remarks, "The most loaded "+words.Number(len(lines))+" of "+words.Number(len(answer.Lines))+".")
		}
		for _, l := range lines {
			d.Lines = append(d.Lines, chart.Line{Name: strings.TrimSpace(s.name + " " + words.Plain(l.Broker)), Points: l.Points, Summary: answer.Summary, Over: answer.Over, Slope: s.slopes[l.Broker]})
		}
		if from := "From Prometheus."; len(lines) > 0 && answer.Dialect != charts.Own && !slices.Contains(remarks, from) {
			remarks = append(remarks, from)
		}
		if len(answer.Warnings) > 0 {
			remarks = append(remarks, "May be partial: "+answer.Warnings[0])
		}
	}
	d.remarks = strings.Join(remarks, " ")
	return d
}

// scraped reports whether the user's Prometheus has a measure, and can split it so.
func (r *Request) scraped(m measure.Measure, by ...measure.Dimension) bool {
	return r.View.Metrics != nil && slices.ContainsFunc(r.View.Metrics.Detection.Measures, func(a measure.Availability) bool {
		return a.Measure == m && a.Missing == "" && !slices.ContainsFunc(by, func(d measure.Dimension) bool { return !slices.Contains(a.By, d) })
	})
}

// A tile is one figure, large.
type tile struct {
	label   string
	value   string // empty if unknown
	note    string
	meaning string
	tone    ui.Tone // set if the figure is a verdict
	spark   *figure
	asOf    time.Time // when it was read, if that was not with the rest
}

// age says how old a tile's figure is, where it is older than the page says.
func (r *Request) age(t tile) string {
	read := cmp.Or(t.asOf, r.View.DataTime())
	switch {
	case t.value == "" || read.IsZero():
		return ""
	case r.View.Problem != "" && !read.After(r.View.DataTime()):
		return "out of date, by " + r.ago(read)
	case r.Now.Sub(read) > oldAfter(r.View):
		return r.ago(read) + " old"
	}
	return ""
}

// slowFigures says how old the figures are that are read less often than the rest.
func (r *Request) slowFigures() (note string) {
	if at := r.sizesAt(); !at.IsZero() {
		note = "Sizes were read " + r.ago(at) + " ago. "
	}
	if at := r.settingsAt(); !at.IsZero() {
		note += "Settings were read " + r.ago(at) + " ago."
	}
	return note
}

func (r *Request) sizesAt() time.Time { return cmp.Or(r.View.Snapshot, &cluster.Snapshot{}).SizesAt }
func (r *Request) settingsAt() time.Time {
	return cmp.Or(r.View.Snapshot, &cluster.Snapshot{}).SettingsAt
}

// totalNotes stand where a figure from an exporter says so.
var totalNotes = map[measure.Measure]string{
	measure.RecordsIn: "written by producers", measure.RecordsOut: "read by all groups", measure.Lag: "records waiting",
	measure.RetainedBytes: "with every replica", measure.Partitions: "in all topics", measure.OfflinePartitions: "without a leader",
	measure.UnderMinISR: "refusing acks=all", measure.UnderReplicated: "with a replica behind",
}

// totalTile shows one of the cluster's totals.
func (r *Request) totalTile(m measure.Measure) tile {
	f := r.View.Figure(m)
	t := tile{label: f.Title, meaning: f.Meaning + " " + f.Missing, asOf: f.AsOf}
	if f.Known {
		t.value, t.note = ui.Value(f.Value, f.Unit), "from Prometheus"
		t.meaning += "From " + f.Source + "."
		switch f.Source {
		case view.FromBrokers:
			t.note = totalNotes[m]
		case view.FromSizes:
			t.note = "estimated"
		}
	}
	if f.Partial {
		t.note = "at least; some are unknown"
	}
	return t
}

// maybe writes a figure, or nothing if it is unknown.
func maybe[T any](m cluster.Maybe[T], write func(T) string) string {
	if !m.Known {
		return ""
	}
	return write(m.Value)
}

// unlessUnknown writes an offset or size, or nothing for cluster.Unknown.
func unlessUnknown(n int64, write func(int64) string) string {
	return maybe(cluster.Maybe[int64]{Value: n, Known: n >= 0}, write)
}

func rate(v float64) string     { return ui.Value(v, measure.RecordsPerSecond) }
func byteRate(v float64) string { return ui.Value(v, measure.BytesPerSecond) }
