package dialect

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// samples holds values by Unix millisecond.
type samples map[int64]float64

// fold does what PromQL cannot, and returns a line for each key asked for.
func (q *request) fold(result []promql.Series) []measure.Line {
	s := q.sources[0] // the sources of one request are read alike
	fine := map[measure.Key]samples{}
	for _, series := range result {
		var key measure.Key
		for d, label := range s.by {
			*key.Field(d) = series.Labels[label]
		}
		factor := 1.0
		if s.times != "" {
			var err error
			if factor, err = strconv.ParseFloat(series.Labels[s.times], 64); err != nil {
				continue
			}
		}
		for _, p := range series.Points {
			if v := p.Value * factor; !math.IsNaN(v) && !math.IsInf(v, 0) {
				merge(fine, key, p.Time.UnixMilli(), v, true)
			}
		}
	}
	if s.twins {
		fine = withoutTwins(fine, q.Only.Topic)
	}

	asked := map[measure.Key]samples{}
	for _, key := range sortedKeys(fine) {
		var coarse measure.Key
		for _, d := range q.By {
			*coarse.Field(d) = *key.Field(d)
		}
		for at, v := range fine[key] {
			merge(asked, coarse, at, v, s.worst)
		}
	}
	var lines []measure.Line
	for _, key := range sortedKeys(asked) {
		line := measure.Line{Key: key}
		for _, at := range slices.Sorted(maps.Keys(asked[key])) {
			line.Points = append(line.Points, measure.Point{Time: time.UnixMilli(at), Value: asked[key][at]})
		}
		lines = append(lines, line)
	}
	return lines
}

func merge(into map[measure.Key]samples, key measure.Key, at int64, v float64, byMax bool) {
	if into[key] == nil {
		into[key] = samples{}
	}
	if old, ok := into[key][at]; ok && byMax {
		into[key][at] = max(old, v)
	} else {
		into[key][at] = old + v
	}
}

// withoutTwins keeps one name for each topic, and only the given topic if that
// is not empty. A Java consumer reports "a.b" as "a_b", and newer ones as both.
// Kafka allows no two topics that differ only so.
func withoutTwins(fine map[measure.Key]samples, only string) map[measure.Key]samples {
	flat := func(topic string) string { return strings.ReplaceAll(topic, ".", "_") }
	realName := map[string]string{}
	for key := range fine {
		if strings.Contains(key.Topic, ".") {
			realName[flat(key.Topic)] = key.Topic
		}
	}
	kept := map[measure.Key]samples{}
	for key, values := range fine {
		if only != "" && flat(key.Topic) != flat(only) {
			continue
		}
		key.Topic = cmp.Or(only, realName[key.Topic], key.Topic)
		for at, v := range values {
			merge(kept, key, at, v, true)
		}
	}
	return kept
}

func sortedKeys(m map[measure.Key]samples) []measure.Key {
	return slices.SortedFunc(maps.Keys(m), func(a, b measure.Key) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Client, b.Client), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Broker, b.Broker))
	})
}
