// Package charts answers "how did this figure move?" from whichever history has
// it: Foghorn's own, or what other exporters have put in the user's Prometheus.
package charts

import (
	"math"
	"strconv"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Measures that only Foghorn's own history has. The rest are package dialect's.
const (
	LagSeconds    measure.Measure = "lag_seconds"     // by group
	RecordSeconds measure.Measure = "record_seconds"  // by group
	DiskFree      measure.Measure = "disk_free_bytes" // by broker id: its fullest disk
)

// Info describes any measure that can be charted. It is zero for others.
func Info(m measure.Measure) measure.Info {
	switch m {
	case LagSeconds:
		return measure.Info{Measure: m, Title: "Lag in time", Unit: measure.Seconds, Meaning: "The age of the oldest unread record."}
	case RecordSeconds:
		return measure.Info{Measure: m, Title: "Time per record", Unit: measure.Seconds, Meaning: "The mean time that a member takes over one record."}
	case DiskFree:
		return measure.Info{Measure: m, Title: "Free disk space", Unit: measure.Bytes, Meaning: "In the fullest log directory."}
	}
	return m.Info()
}

// A Series is one metric of Foghorn's own history. /metrics has each under the
// same name and labels, so the same query serves the embedded store and a
// Prometheus that scrapes Foghorn. Partitions have none: memory is their history.
type Series struct {
	Name, Help string
	// Exported says that /metrics has it anyway, for other reasons.
	Exported bool
	// Each calls add for every known value, with its labels as pairs of name and value. It uses that list again.
	Each func(v *view.View, add func(value float64, labels ...string))

	measure measure.Measure
	labels  measure.Key // the label that holds each dimension
	combine string      // how series make one line
}

// AllSeries lists them, with a measure's totals before its parts.
var AllSeries = []Series{
	total("foghorn_cluster_records_in_per_second", measure.RecordsIn),
	total("foghorn_cluster_records_out_per_second", measure.RecordsOut),
	estimated(total("foghorn_cluster_bytes_in_per_second", measure.BytesIn)),
	estimated(total("foghorn_cluster_bytes_out_per_second", measure.BytesOut)),
	total("foghorn_cluster_size_bytes", measure.RetainedBytes),
	total("foghorn_cluster_partitions", measure.Partitions),
	total("foghorn_cluster_lag_records", measure.Lag),
	total("foghorn_cluster_brokers", measure.Brokers),
	total("foghorn_cluster_under_replicated_partitions", measure.UnderReplicated),
	total("foghorn_cluster_offline_partitions", measure.OfflinePartitions),

	eachTopic("foghorn_topic_records_in_per_second", measure.RecordsIn, func(t *view.Topic) cluster.Maybe[float64] { return t.In }),
	estimated(eachTopic("foghorn_topic_bytes_in_per_second", measure.BytesIn, func(t *view.Topic) cluster.Maybe[float64] {
		return cluster.Maybe[float64]{Value: math.Round(t.BytesIn.Value), Known: t.BytesIn.Known && t.Estimated}
	})),
	eachTopic("foghorn_topic_size_bytes", measure.RetainedBytes, func(t *view.Topic) cluster.Maybe[float64] {
		return cluster.Maybe[float64]{Value: float64(t.Bytes.Value), Known: t.Bytes.Known}
	}),
	{
		Name: "kafka_consumergroup_lag_sum", Exported: true,
		measure: measure.Lag, labels: measure.Key{Group: "consumergroup", Topic: "topic"}, combine: "sum",
		Each: func(v *view.View, add func(float64, ...string)) {
			labels := []string{"consumergroup", "", "topic", ""}
			for n := range v.Groups {
				g := &v.Groups[n]
				for i := range g.Lag.Topics {
					// Unlike /metrics, which follows kafka_exporter, this drops a topic that the group has left.
					if t := &g.Lag.Topics[i]; t.Records.Known && t.Unread == 0 && !t.Left {
						labels[1], labels[3] = g.Name, t.Name
						add(float64(t.Records.Value), labels...)
					}
				}
			}
		},
	},
	eachGroup("foghorn_group_records_out_per_second", measure.RecordsOut, "sum", func(g *view.Group) (float64, bool) { return g.Lag.Out.Value, whole(g, g.Lag.Out) }),
	eachGroup("foghorn_group_records_in_per_second", measure.RecordsIn, "sum", func(g *view.Group) (float64, bool) { return g.Lag.In.Value, whole(g, g.Lag.In) }),
	eachGroup("foghorn_group_lag_seconds", LagSeconds, "max", func(g *view.Group) (float64, bool) { return Coarse(g.Lag.Age.Value.Seconds()), whole(g, g.Lag.Age) }),
	eachGroup("foghorn_group_record_seconds", RecordSeconds, "max", func(g *view.Group) (float64, bool) {
		record := g.Record()
		return record.Value.Seconds(), record.Known
	}),
	{
		Name: "foghorn_disk_free_bytes", Help: "Free space in a log directory.",
		measure: DiskFree, labels: measure.Key{Broker: "id"}, combine: "min",
		Each: func(v *view.View, add func(float64, ...string)) {
			for _, d := range v.Disks {
				if d.Free >= 0 {
					add(float64(d.Free), "id", strconv.Itoa(int(d.Broker)), "dir", d.Dir)
				}
			}
		},
	},
}

func estimated(s Series) Series {
	s.Help += " An estimate from log sizes, absent where a Prometheus has the brokers' own figure."
	return s
}

// whole reports whether a group's figure is known, and lacks no partition. One that did would pass for a fall.
func whole[T any](g *view.Group, figure cluster.Maybe[T]) bool {
	return figure.Known && g.Lag.Unread == 0
}

// Coarse drops the fraction of an age that is not known so exactly.
func Coarse(seconds float64) float64 {
	if seconds >= 10 {
		return math.Round(seconds)
	}
	return math.Round(seconds*10) / 10
}

func total(name string, m measure.Measure) Series {
	return Series{Name: name, Help: help(m), measure: m, combine: "sum", Each: func(v *view.View, add func(float64, ...string)) {
		if f := v.Figure(m); f.Known && !f.Partial && (f.Source == view.FromBrokers || f.Source == view.FromSizes) {
			add(f.Value)
		}
	}}
}

func eachTopic(name string, m measure.Measure, value func(*view.Topic) cluster.Maybe[float64]) Series {
	return Series{Name: name, Help: help(m), measure: m, labels: measure.Key{Topic: "topic"}, combine: "sum", Each: func(v *view.View, add func(float64, ...string)) {
		labels := []string{"topic", ""}
		for i := range v.Topics {
			if value := value(&v.Topics[i]); value.Known {
				labels[1] = v.Topics[i].Name
				add(value.Value, labels...)
			}
		}
	}}
}

func eachGroup(name string, m measure.Measure, combine string, value func(*view.Group) (float64, bool)) Series {
	return Series{Name: name, Help: help(m), measure: m, labels: measure.Key{Group: "group"}, combine: combine, Each: func(v *view.View, add func(float64, ...string)) {
		labels := []string{"group", ""}
		for i := range v.Groups {
			if value, known := value(&v.Groups[i]); known {
				labels[1] = v.Groups[i].Name
				add(value, labels...)
			}
		}
	}}
}

func help(m measure.Measure) string { return Info(m).Title + ", in " + unitName(Info(m).Unit) + "." }

func unitName(u measure.Unit) string {
	if u == measure.Count {
		return "all"
	}
	return string(u)
}
