package page

import (
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/chart"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	trendLength = 15 * time.Minute
	// mostSharedTrends is the most groups whose trends come from Prometheus in one reply.
	mostSharedTrends = 1000
)

type groupRow struct {
	*view.Group
	health ui.Health
	trend  func() chart.Chart
	topics []string // those that the search has matched come first
}

var groupColumns = []column[groupRow]{
	{title: "Group", key: "name", text: func(g *groupRow) string { return g.Name }},
	{title: "Health", key: "health", figure: (*groupRow).severity},
	{title: "State", key: "state", class: "wide", text: func(g *groupRow) string { return g.State }},
	{title: "Lag", key: "lag", class: "num", help: "Records past the committed offsets",
		figure: func(g *groupRow) cluster.Maybe[float64] { return measured(g.Lag.Records) }},
	{title: "Behind by", key: "age", class: "num", help: "The age of the oldest unread record",
		figure: func(g *groupRow) cluster.Maybe[float64] { return measured(g.Lag.Age) }},
	{title: "Trend", class: "wide", help: "Lag over the last 15 minutes, or the span that is named above"},
	{title: "Catches up", key: "catchup", help: "At the present rates", figure: func(g *groupRow) cluster.Maybe[float64] {
		if g.Lag.CatchUp.Behind() {
			return cluster.Some(math.Inf(1))
		}
		return cluster.Maybe[float64]{Value: g.Lag.CatchUp.In.Seconds(), Known: g.Lag.CatchUp.Outlook != view.NoOutlook}
	}},
	{title: "Poll limit used", key: "limit", help: "The share of the poll limit that a full batch takes",
		figure: func(g *groupRow) cluster.Maybe[float64] { return limitUseOf(g.Group).Maybe }},
}

func (r *Request) groups() frame {
	matches, topic := r.searcher(), r.Query.Get("topic")
	var all, troubled []*groupRow
	for i := range r.View.Groups {
		g := &r.View.Groups[i]
		row := &groupRow{Group: g, health: ui.GroupHealth(r.View, g)}
		if row.topics = topicsOf(g); topic != "" && g.Lag.Topic(topic) == nil || !matches(append(topicsOf(g), g.Name)...) {
			continue
		}
		all = append(all, row)
		if row.health.Tone.Troubled() {
			troubled = append(troubled, row)
		}
	}
	tabs := []tab{{"", "All", len(all)}, {"trouble", "With findings", len(troubled)}}
	if r.Query.Get("show") == "trouble" {
		all = troubled
	}
	groupColumns[0].sort(all, 1)
	sortDown(all, (*groupRow).backlog)
	rows, l := list(r, all, groupColumns, "health")
	for _, row := range rows {
		matched := slices.DeleteFunc(slices.Clone(row.topics), func(name string) bool { return !r.mentions(name) })
		row.topics = slices.Concat(matched, slices.DeleteFunc(row.topics, r.mentions))
	}
	r.addTrends(rows)
	return frame{title: "Groups", section: "groups", body: groupsPage(r, tabs, rows, l)}
}

// backlog breaks ties in health. It ignores the sawtooth of a group that keeps
// up, or rows would change places at every refresh.
func (g *groupRow) backlog() cluster.Maybe[float64] {
	if g.Lag.CatchUp.Outlook == view.KeepingUp || g.Lag.Age.Known && g.Lag.Age.Value < 30*time.Second {
		return exactly(0)
	}
	return exactly(g.Lag.Records.Value)
}

func (g *groupRow) severity() cluster.Maybe[float64] { return severity(g.health) }

func topicsOf(g *view.Group) []string { return slices.Collect(g.Reads()) }

// addTrends asks for just these rows, unless one query for all groups is the lighter load on a Prometheus.
func (r *Request) addTrends(rows []*groupRow) {
	w := r.last(min(max(r.historyLength(trendLength), shortestAuto), trendLength), "trend")
	if r.window.fixed {
		w = r.window
	}
	if r.Cluster.Charts.Store != nil || len(r.View.Groups) > mostSharedTrends {
		for _, row := range rows {
			f := r.spark(line("Lag", measure.Lag, measure.Key{Group: row.Name}), w)
			f.floor = lagFloor(row.Group)
			row.trend = func() chart.Chart { return f.draw().Chart }
		}
		return
	}
	wait := r.Queries.Ask(r.Cluster.Charts, dialect.Query{Measure: measure.Lag, By: []measure.Dimension{measure.Group}}, w.name, r.span(w, sparkPoints))
	for _, row := range rows {
		row.trend = func() chart.Chart {
			answer, label := wait(), words.Label(row.Name)
			c := chart.Chart{Title: "Trend", Unit: measure.Records, Axis: w.Axis, Now: r.Now, Step: answer.Step, Floor: lagFloor(row.Group)}
			if i := slices.IndexFunc(answer.Lines, func(l measure.Line) bool { return l.Group == row.Name || l.Group == label }); i >= 0 {
				c.Lines = []chart.Line{{Name: "Lag", Points: answer.Lines[i].Points}}
			}
			return c
		}
	}
}

// lagFloor is a lag that is still no trouble: that of half a minute's traffic.
func lagFloor(g *view.Group) float64 { return max(30*g.Lag.Out.Value, 10) }

// lagText marks a count that is only a bound.
func lagText(f *view.LagFigures) string {
	text := maybe(f.Records, words.Number)
	switch {
	case text == "":
	case f.Unread > 0:
		return "≥ " + text
	case f.Inflated && f.Records.Value > 0:
		return "≤ " + text
	}
	return text
}

func catchUpText(c view.CatchUp) string {
	switch c.Outlook {
	case view.KeepingUp:
		return "Keeps up"
	case view.CatchingUp:
		return "In " + words.Duration(c.In)
	case view.Level:
		return "Not soon"
	case view.Never:
		return "Never"
	}
	return ""
}

func stateText(g *view.Group) string {
	if g.Rebalancing() {
		return "Rebalancing"
	}
	return g.State
}

// limitTone judges the share of the poll limit that a batch takes, as the rules do.
func limitTone(share float64) ui.Tone {
	switch finding.FitOf(share) {
	case finding.Overruns:
		return ui.Critical
	case finding.BarelyFits:
		return ui.Warning
	}
	return ui.Fine
}

// A limitUse is the share of its poll limit that a group's full batch takes.
type limitUse struct {
	cluster.Maybe[float64]
	tone    ui.Tone
	atMost  bool // only a bound on its pace has shown, and that fits
	assumed bool // the batch size is a default
}

func limitUseOf(g *view.Group) limitUse {
	full := g.FullBatch()
	use := limitUse{Maybe: g.LimitUse(), assumed: full.Assumed}
	if !use.Known && finding.FitOf(full.Most) == finding.Fits {
		use.Maybe, use.atMost = cluster.Some(full.Most), true
	}
	// What rests on an assumption is no worse than a notice.
	use.tone = limitTone(use.Value)
	if use.tone != ui.Fine && (use.assumed || g.Pace.Handler == "" && finding.Worst(g.Findings) == finding.Notice) {
		use.tone = ui.Notice
	}
	return use
}

func (u limitUse) text() string {
	if u.atMost {
		return "≤ " + words.Percent(math.Ceil(100*u.Value)/100)
	}
	return maybe(u.Maybe, words.Share)
}
