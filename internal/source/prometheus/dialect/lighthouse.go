package dialect

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
)

// LighthouseField is one of the GraphQL fields that Lighthouse defines.
type LighthouseField struct {
	Name    string
	Measure measure.Measure
	// PerMinute: the field counts one minute, so it is 60 times the measure.
	PerMinute bool
}

// LighthouseFields lists Lighthouse's seven fields, and retainedBytes, which it
// charts without one.
func LighthouseFields() []LighthouseField {
	return []LighthouseField{
		{"prometheus", measure.Partitions, false},
		{"receivedBytes", measure.BytesIn, true},
		{"sentBytes", measure.BytesOut, true},
		{"receivedRecords", measure.RecordsIn, true},
		{"sentRecords", measure.RecordsOut, true},
		{"successfulAuthenticationCount", measure.Authentications, true},
		{"activeConnectionCount", measure.Connections, false},
		{"retainedBytes", measure.RetainedBytes, false},
	}
}

// LighthouseReply is a field's value. Lighthouse's reply has an entry in
// data.result for each series, whose value is [AsOf in seconds, Value].
type LighthouseReply struct {
	Series []LighthouseSeries
	measure.Origin
}

// LighthouseSeries is one series in Confluent Cloud's form.
type LighthouseSeries struct {
	// Name is Confluent Cloud's name for the metric, whatever the source.
	Name string
	// Instance, Job and KafkaID are set only for Confluent Cloud's own series.
	Instance, Job, KafkaID string
	Topic                  string
	// Value is a whole number, and may need more than 32 bits.
	Value float64
}

// Lighthouse answers the field with the given name. Where Confluent Cloud's
// series exist it returns those of the newest minute, unchanged. Otherwise it
// gives the measure in their unit and shape: a series for each topic where
// Confluent Cloud has one and the source allows, or else one for the cluster.
func (r *Reader) Lighthouse(ctx context.Context, name string, now time.Time) (LighthouseReply, error) {
	fields := LighthouseFields()
	i := slices.IndexFunc(fields, func(f LighthouseField) bool { return f.Name == name })
	if i < 0 {
		return LighthouseReply{}, invalid("%q is not a field of Lighthouse; use one such as receivedBytes", name)
	}
	field, q := fields[i], Query{Measure: fields[i].Measure}
	p, err := r.planFor(ctx, q, now)
	if err != nil {
		return LighthouseReply{}, err
	}
	sources := p.sources[q.Measure]
	if i := slices.IndexFunc(sources, func(s source) bool { return s.table == confluentCloud }); i >= 0 {
		return r.cloudSeries(ctx, r.request(p, q, sources[i:]), now)
	}

	cloud := cloudRow(q.Measure)
	if cloud.by[measure.Topic] != "" && slices.ContainsFunc(sources, func(s source) bool { return s.by[measure.Topic] != "" }) {
		q.By = []measure.Dimension{measure.Topic}
	}
	reading, err := r.Current(ctx, q, now)
	reply := LighthouseReply{Origin: reading.Origin}
	for _, v := range reading.Values {
		series := field.Total(v.Value)
		series.Topic = v.Topic
		reply.Series = append(reply.Series, series)
	}
	return reply, err
}

// Total returns a value of the field's measure in the field's own unit and shape.
func (f LighthouseField) Total(value float64) LighthouseSeries {
	if f.PerMinute {
		value *= 60
	}
	return LighthouseSeries{Name: cloudRow(f.Measure).metric, Value: math.Round(value)}
}

func cloudRow(m measure.Measure) row {
	return confluentCloud.rows[slices.IndexFunc(confluentCloud.rows, func(r row) bool { return r.measure == m })]
}

func (r *Reader) cloudSeries(ctx context.Context, req *request, now time.Time) (LighthouseReply, error) {
	s := req.sources[0]
	// topk drops copies as max does, but keeps the labels of the one it picks.
	series, origin, err := r.newest(ctx, req, fmt.Sprintf("topk without (%s) (1, %s)", req.copyLabels(s), req.values(s, s.metric)), now)
	if err != nil {
		return LighthouseReply{}, err
	}
	// Lighthouse's widgets pick a series by its place, so the order must be steady.
	byOrder := map[string]LighthouseSeries{}
	for _, one := range series {
		l, v := one.Labels, one.Points[0].Value
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			order := l["kafka_id"] + "\x00" + l["topic"] + "\x00" + l["principal_id"] + "\x00" + fmt.Sprint(l)
			byOrder[order] = LighthouseSeries{s.metric, l["instance"], l["job"], l["kafka_id"], l["topic"], math.Round(v)}
		}
	}
	reply := LighthouseReply{Origin: origin}
	for _, order := range slices.Sorted(maps.Keys(byOrder)) {
		reply.Series = append(reply.Series, byOrder[order])
	}
	if len(reply.Series) == 0 {
		reply.AsOf, reply.Missing = time.Time{}, req.noSamples("lately")
	}
	return reply, nil
}
