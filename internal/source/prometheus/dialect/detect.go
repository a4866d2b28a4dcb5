package dialect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// source is a row whose series exist.
type source struct {
	*row
	table *table
	// metrics are the names found for the row's metric.
	metrics []string
	// notCopies are matchers that leave out the targets which repeat others.
	notCopies []string
}

// plan is the outcome of detection. It does not change once published.
type plan struct {
	measure.Detection
	// sources are in order of preference. Former has those of earlier
	// detections after them, so that charts outlast their exporter.
	sources, former map[measure.Measure][]source
	replicaLabels   []string
}

// Detect finds out which series exist, in two queries, or four when there are
// none. Call it every minute or so. If it fails, the last outcome stays in use.
func (r *Reader) Detect(ctx context.Context, now time.Time) (measure.Detection, error) {
	found, err := r.querier.Query(ctx, inventoryQuery(r.selector), now)
	if err != nil {
		return measure.Detection{}, err
	}
	witnesses, err := r.querier.Query(ctx, witnessQuery(r.selector), now)
	if err != nil {
		return measure.Detection{}, err
	}
	copies := findCopies(witnesses.Series, r.replicaLabels)
	p := &plan{replicaLabels: copies.replicaLabels, former: map[measure.Measure][]source{}}
	p.At = now
	p.sources, p.Dialects = findSources(found.Series, copies)
	p.Warnings = distinct(slices.Concat(found.Warnings, witnesses.Warnings, copies.warnings, clusterWarnings(found.Series)))

	last := cmp.Or(r.plan.Load(), &plan{})
	for _, info := range measure.All() {
		sources := p.sources[info.Measure]
		p.Measures = append(p.Measures, availability(info, sources))
		gone := slices.DeleteFunc(slices.Clone(last.former[info.Measure]), func(old source) bool {
			return slices.ContainsFunc(sources, func(s source) bool { return s.row == old.row })
		})
		p.former[info.Measure] = slices.Concat(sources, gone)
	}
	if len(p.sources) == 0 {
		if p.Empty, err = r.whyEmpty(ctx, now); err != nil {
			return measure.Detection{}, err
		}
	}
	r.plan.Store(p)
	return p.Detection, nil
}

// clusterLabels are known to name a Kafka cluster.
var clusterLabels = []string{"kafka_id", "cluster_name", "strimzi_io_cluster", "redpanda_id"}

// inventoryQuery counts the series of every known metric, by job, port and the
// labels that rows pin. The name is copied to "metric", because "or" ignores it.
func inventoryQuery(selector []string) string {
	var prompt, late []string
	for _, t := range tables {
		for _, r := range t.rows {
			if t.late {
				late = append(late, r.metric)
			} else {
				prompt = append(prompt, r.metric, cmp.Or(r.with, r.metric))
			}
		}
	}
	anyOf := func(metrics []string) string {
		return braces([]string{"__name__=~" + promql.Quote(strings.Join(distinct(metrics), "|"))}, selector)
	}
	by := "__name__, job, instance_port, name, has_topic, client_type, " + strings.Join(clusterLabels, ", ")
	count := func(series string) string {
		series = fmt.Sprintf(`label_replace(%s, "has_topic", "yes", "topic", ".+")`, series)
		series = fmt.Sprintf(`label_replace(%s, "instance_port", "$1", "instance", ".*:([0-9]+)")`, series)
		return fmt.Sprintf(`label_replace(count by (%s) (%s), "metric", "$1", "__name__", "(.+)")`, by, series)
	}
	return count(anyOf(prompt)) + " or " + count(fmt.Sprintf("last_over_time(%s[%s])", anyOf(late), duration(maxLateness)))
}

var metricPatterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	patterns := map[string]*regexp.Regexp{}
	for _, t := range tables {
		for _, r := range t.rows {
			patterns[r.metric] = regexp.MustCompile("^(?:" + r.metric + ")$")
		}
	}
	return patterns
})

// matches reports whether a line of the inventory is one of the row's.
func (r *row) matches(line map[string]string) bool {
	for label, want := range r.pin {
		if label == "topic" {
			label = "has_topic"
		}
		if got := line[label]; got != want && (want != present || got == "") {
			return false
		}
	}
	return metricPatterns()[r.metric].MatchString(line["metric"])
}

// find returns the row as a source, if the inventory has its series.
func find(t *table, r *row, inventory []promql.Series, c copies) (source, bool) {
	lines := slices.DeleteFunc(slices.Clone(inventory), func(line promql.Series) bool { return !r.matches(line.Labels) })
	// dropCopies takes the repeated values of a label out of lines, and returns them.
	dropCopies := func(label string, whole map[string][]string) []string {
		seriesOf := map[string]float64{}
		for _, line := range lines {
			seriesOf[line.Labels[label]] += line.Points[0].Value
		}
		skip := repeated(whole, seriesOf)
		lines = slices.DeleteFunc(lines, func(line promql.Series) bool { return slices.Contains(skip, line.Labels[label]) })
		return skip
	}
	s := source{row: r, table: t}
	if t.scope == ownNode {
		for _, job := range dropCopies("job", c.wholeJobs) {
			s.notCopies = append(s.notCopies, "job!="+promql.Quote(job))
		}
		for _, port := range dropCopies("instance_port", c.wholePorts) {
			s.notCopies = append(s.notCopies, "instance!~"+promql.Quote(".*:"+regexp.QuoteMeta(port)))
		}
	}
	for _, line := range lines {
		// The name comes from the server, and goes into a query unquoted.
		if name := line.Labels["metric"]; promql.IsLabelName(name) {
			s.metrics = append(s.metrics, name)
		}
	}
	hasWith := r.with == "" || slices.ContainsFunc(inventory, func(line promql.Series) bool { return line.Labels["metric"] == r.with })
	s.metrics = distinct(s.metrics)
	return s, hasWith && len(s.metrics) > 0
}

func findSources(inventory []promql.Series, c copies) (map[measure.Measure][]source, []measure.Dialect) {
	sources := map[measure.Measure][]source{}
	isThere := map[*table]bool{}
	for _, t := range tables {
		for i := range t.rows {
			if s, ok := find(t, &t.rows[i], inventory, c); ok {
				sources[s.measure] = append(sources[s.measure], s)
				// Only the brokers' dialects share names.
				isThere[t] = isThere[t] || s.metric == t.rows[0].metric || t.scope != ownNode
			}
		}
	}
	inUse := maps.Clone(isThere)
	for _, list := range sources {
		rank := func(s source) (n int) {
			if s.fallback {
				n += 2
			}
			if !isThere[s.table] {
				n++
			}
			return n
		}
		slices.SortStableFunc(list, func(a, b source) int { return rank(a) - rank(b) })
		inUse[list[0].table] = true
	}
	var dialects []measure.Dialect
	for _, t := range tables {
		if inUse[t] {
			dialects = append(dialects, t.Dialect)
		}
	}
	return sources, dialects
}

func availability(info measure.Info, sources []source) measure.Availability {
	if len(sources) == 0 {
		return measure.Availability{Info: info, Missing: needs(info, nil)}
	}
	a := measure.Availability{Info: info, Dialect: sources[0].table.Dialect}
	for _, d := range measure.Dimensions {
		if slices.ContainsFunc(sources, func(s source) bool { return s.by[d] != "" }) {
			a.By = append(a.By, d)
		}
	}
	return a
}

// distinct returns the texts sorted, each once.
func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}
