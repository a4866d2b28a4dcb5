package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

const (
	// rateWindow evens out scrapes that take seconds to read their values.
	rateWindow = 2 * time.Minute
	// lookback is how far apart two scrapes may be and still give a rate.
	lookback = 5 * time.Minute
	// maxLateness is how old Confluent Cloud's newest minute may be. It is
	// usually five to seven minutes.
	maxLateness = 20 * time.Minute
)

// request is one query being turned into PromQL. Text from outside enters only
// through history.Quote, history.ParseMatchers or history.IsLabelName.
type request struct {
	Query
	sources       []source // several only for clients' measures
	selector      []string
	replicaLabels []string
	step          time.Duration
}

// promQL gives a series for each key, or for finer keys that fold combines.
func (q *request) promQL() string {
	var parts []string
	for _, s := range q.sources {
		if s.table.scope != ownClients {
			parts = append(parts, q.combine(s, s.metrics))
			continue
		}
		// Each application has its own dialect, so all are read. Where two report
		// the same client and topic, "or" keeps the first.
		for _, metric := range s.metrics {
			parts = append(parts, q.combine(s, []string{metric}))
		}
	}
	return strings.Join(parts, " or ")
}

// combine reads some of a source's metrics, drops copies and adds up the rest.
func (q *request) combine(s source, metrics []string) string {
	x := union(metrics, func(metric string) string { return q.values(s, metric) })
	if s.expr != "" {
		x = strings.NewReplacer("$x", "("+x+")", "$with", s.with+braces(q.selector, s.notCopies)).Replace(s.expr)
	}

	var by []string
	for _, d := range measure.Dimensions {
		if s.by[d] != "" && (slices.Contains(q.By, d) || s.table.scope == ownClients) {
			by = append(by, s.by[d])
		}
	}
	switch {
	case s.times != "": // fold multiplies, and then drops copies
		return fmt.Sprintf("max by (%s) (%s)", strings.Join(append(slices.Clone(s.unique), s.times), ", "), x)
	case s.worst:
		return fmt.Sprintf("max by (%s) (%s)", strings.Join(by, ", "), x)
	case s.unique != nil:
		x = fmt.Sprintf("max by (%s) (%s)", strings.Join(s.unique, ", "), x)
	default:
		x = fmt.Sprintf("max without (%s) (%s)", q.copyLabels(s), x)
	}
	return fmt.Sprintf("sum by (%s) (%s)", strings.Join(by, ", "), x)
}

// copyLabels are the labels that differ between two copies of one value.
func (q *request) copyLabels(s source) string {
	// Kubernetes adds "service" and "endpoint" by the way a pod was discovered.
	names := append([]string{"job", "service", "endpoint"}, q.replicaLabels...)
	if s.table.scope == wholeCluster {
		names = append(names, "instance", "pod")
	}
	return strings.Join(names, ", ")
}

// values turns one metric's samples into values.
func (q *request) values(s source, metric string) string {
	x := q.series(s, metric)
	window, longer := duration(max(rateWindow, q.step)), duration(max(lookback, q.step))
	switch {
	case s.table.late:
		// An idle topic may be left out of a minute, and its last sample lingers.
		return fmt.Sprintf("%[1]s and (timestamp(%[1]s) > on (kafka_id) group_left () (max by (kafka_id) (timestamp(%[2]s)) - 30))", x, metric+braces(q.selector))
	case s.kind == counter:
		// rate reads low until a series fills its window, and goes on after a
		// series has ended. Without a full window, the last two samples serve.
		return fmt.Sprintf("((rate(%[1]s[%[2]s]) and %[1]s offset %[2]s) or irate(%[1]s[%[3]s])) and %[1]s", x, window, longer)
	case s.kind == offset:
		// rate would take an offset that moved back for a restart from zero.
		return fmt.Sprintf("clamp_min(deriv(%[1]s[%[2]s]) or deriv(%[1]s[%[3]s]), 0) and (min_over_time(%[1]s[%[3]s]) >= 0) and %[1]s", x, window, longer)
	}
	return x
}

// sampleTimeQL gives the earliest and latest time among the series' last
// samples, or for a late source the time of its newest minute.
func (q *request) sampleTimeQL() string {
	var all []string
	for _, s := range q.sources {
		if s.table.late {
			// Not narrowed: a topic's own last sample may be from an earlier minute.
			x := s.metrics[0] + braces(q.selector)
			return fmt.Sprintf("max(timestamp(%[1]s)) or max(max_over_time(timestamp(%[1]s)[%[2]s:1m]))", x, duration(maxLateness))
		}
		for _, metric := range s.metrics {
			all = append(all, q.series(s, metric))
		}
	}
	times := union(all, func(x string) string { return "timestamp(" + x + ")" })
	return union([]string{"min", "max"}, func(end string) string { return end + "(" + times + ")" })
}

// series is the selector for one of a source's metrics.
func (q *request) series(s source, metric string) string {
	var matchers []string
	for _, label := range slices.Sorted(maps.Keys(s.pin)) {
		if value := s.pin[label]; value == present {
			matchers = append(matchers, label+`!=""`)
		} else {
			matchers = append(matchers, label+"="+promql.Quote(value))
		}
	}
	if s.where != "" {
		matchers = append(matchers, s.where)
	}
	for _, d := range measure.Dimensions {
		// fold narrows twins, since it needs to see both.
		if value := *q.Only.Field(d); value != "" && (d != measure.Topic || !s.twins) {
			matchers = append(matchers, s.by[d]+"="+promql.Quote(value))
		}
	}
	return metric + braces(matchers, q.selector, s.notCopies)
}

// union joins an expression for each item. Functions drop a metric's name, so
// each is tagged to keep its series apart from the others'.
func union(items []string, expression func(string) string) string {
	if len(items) == 1 {
		return expression(items[0])
	}
	var parts []string
	for i, item := range items {
		parts = append(parts, tagged(expression(item), "foghorn_part", fmt.Sprint(i)))
	}
	return strings.Join(parts, " or ")
}

func tagged(expression, label, value string) string {
	return fmt.Sprintf(`label_replace(%s, "%s", "%s", "", "")`, expression, label, value)
}

func braces(matchers ...[]string) string {
	return "{" + strings.Join(slices.Concat(matchers...), ",") + "}"
}

func duration(d time.Duration) string {
	return fmt.Sprintf("%ds", int64(d.Seconds()))
}
