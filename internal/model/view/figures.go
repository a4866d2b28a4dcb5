package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
)

// FromBrokers is the source of a figure that Foghorn has measured itself.
const FromBrokers = "the brokers"

// FromSizes is the source of a figure that Foghorn has estimated.
const FromSizes = "an estimate from log sizes"

// A Figure is one of the cluster's totals, in the same unit from any source.
type Figure struct {
	measure.Info
	cluster.Maybe[float64]
	Source  string    // FromBrokers, or an exporter's name
	AsOf    time.Time // when it was true
	Partial bool      // some partition or group is missing from it
	Missing string    // what it would need, if it is unknown
}

// Figure returns a total: the brokers' if they show it, since that is the
// freshest, and otherwise Prometheus's.
func (v *View) Figure(measure measure.Measure) Figure {
	f := Figure{Info: measure.Info()}
	measured := false
	if v.Snapshot != nil {
		f.Maybe, f.Partial, measured = v.total(measure)
		f.Source, f.AsOf = FromBrokers, v.readAt(measure)
	}
	if f.Known && v.Fresh() {
		return f
	}
	switch m := v.Metrics; {
	case m != nil && m.Problem == "":
		reading := m.Totals[measure]
		if total, ok := reading.Total(); ok {
			return Figure{Info: f.Info, Maybe: cluster.Some(total), Source: reading.Dialect.Title, AsOf: reading.AsOf}
		}
		f.Missing = reading.Missing
		if measured {
			f.Missing = cmp.Or(v.whyNotShown(measure), f.Missing)
		}
	case measured:
		f.Missing = cmp.Or(v.whyNotShown(measure), "The brokers have not shown it yet.")
	case m != nil:
		f.Missing = m.Problem
	case v.Problem != "":
		f.Missing = "The cluster cannot be reached."
	case f.OfClients():
		f.Missing = "Only Java clients report it. Name a Prometheus that scrapes them, with PROMETHEUS_API."
	default:
		f.Missing = "Brokers do not report it to clients. Name a Prometheus that scrapes them, with PROMETHEUS_API."
	}
	if f.Known {
		f.Missing = ""
		return f
	}
	if estimate, partial := v.estimate(measure); estimate.Known {
		return Figure{Info: f.Info, Maybe: estimate, Partial: partial, Source: FromSizes, AsOf: v.Snapshot.Time}
	}
	return Figure{Info: f.Info, Missing: f.Missing}
}

// estimate adds up the topics' bytes in or out. It is unknown for any other measure.
func (v *View) estimate(what measure.Measure) (total cluster.Maybe[float64], partial bool) {
	if v.Snapshot == nil || what != measure.BytesIn && what != measure.BytesOut {
		return total, false
	}
	var s sum
	for i := range v.Topics {
		t := &v.Topics[i]
		bytes := t.BytesIn
		if what == measure.BytesOut {
			bytes = t.BytesOut
		}
		if !t.Internal {
			s.add(bytes.Value, bytes.Known && t.Estimated)
		}
	}
	return cluster.Maybe[float64]{Value: s.value, Known: s.known > 0}, s.unknown > 0 || v.Snapshot.TopicsHidden || len(v.Snapshot.ShedTopics) > 0
}

// readAt returns when the brokers gave what a total is made of.
func (v *View) readAt(what measure.Measure) time.Time {
	if what == measure.RetainedBytes {
		return cmp.Or(v.Snapshot.SizesAt, v.Snapshot.Time)
	}
	return v.Snapshot.Time
}

// whyNotShown says what keeps the brokers from showing a total that they could, if that is known.
func (v *View) whyNotShown(what measure.Measure) string {
	s := v.Snapshot
	grant := func(right string) string { return "Grant Foghorn's login " + right + "." }
	noDisks := func(why cluster.Refusal) bool {
		return slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.NoDisks == why })
	}
	ofGroups := what == measure.Lag || what == measure.RecordsOut
	switch {
	case ofGroups && s.Denies(cluster.DescribeGroups) && s.TopicsHidden:
		return grant(cluster.DescribeGroups + ", and " + cluster.DescribeTopics)
	case ofGroups && s.Denies(cluster.DescribeGroups):
		return grant(cluster.DescribeGroups)
	case what == measure.RetainedBytes && noDisks(cluster.Denied) && v.Blind():
		return grant(cluster.DescribeCluster + ", and " + cluster.DescribeTopics)
	case what == measure.RetainedBytes && noDisks(cluster.Denied):
		return grant(cluster.DescribeCluster)
	case v.Blind(), ofGroups && s.TopicsHidden:
		return grant(cluster.DescribeTopics)
	case what == measure.RetainedBytes && noDisks(cluster.Unsupported):
		return "These brokers do not report sizes to clients. Name a Prometheus that scrapes them, with PROMETHEUS_API."
	case what == measure.RetainedBytes && noDisks(cluster.Unanswered):
		return "The brokers did not answer the request for sizes. Foghorn asks again each minute."
	case s.Redpanda && (what == measure.UnderReplicated || what == measure.UnderMinISR):
		return "Redpanda lists every replica as in sync. Only its own metrics show those that are behind."
	case what == measure.UnderMinISR && s.Denies(cluster.DescribeConfigs):
		return grant(cluster.DescribeConfigs)
	case ofGroups && s.GroupsPartial:
		return "A broker has not listed its groups. It is away, or still starting."
	}
	return ""
}

// A sum is known if any of its parts is, or if it has none.
type sum struct {
	value          float64
	known, unknown int
}

func (s *sum) add(value float64, known bool) {
	if known {
		s.value, s.known = s.value+value, s.known+1
	} else {
		s.unknown++
	}
}

func (s *sum) count(holds bool) {
	if holds {
		s.value++
	}
	s.known++
}

// total adds up a measure. measured is false for those that brokers never show.
func (v *View) total(what measure.Measure) (total cluster.Maybe[float64], partial, measured bool) {
	var s sum
	switch what {
	case measure.Brokers:
		s.add(float64(len(v.Snapshot.Brokers)), true)
	case measure.FencedBrokers:
		if v.Snapshot.Fenced == nil {
			return total, false, false
		}
		return cluster.Some(float64(len(v.Snapshot.Fenced.Brokers))), false, true
	case measure.RecordsIn, measure.RetainedBytes, measure.Partitions:
		for _, t := range v.Topics {
			switch {
			case what == measure.Partitions:
				s.add(float64(t.Count.Value), t.Count.Known)
			case what == measure.RetainedBytes:
				s.add(float64(t.Bytes.Value), t.Bytes.Known)
			case !t.Internal:
				s.add(t.In.Value, t.In.Known)
			}
		}
	case measure.UnderReplicated, measure.UnderMinISR, measure.OfflinePartitions:
		for _, t := range v.Topics {
			for i := range t.Partitions {
				switch p := &t.Partitions[i]; {
				case what == measure.OfflinePartitions:
					s.count(p.Offline())
				case v.Snapshot.Redpanda:
					s.unknown++
				case what == measure.UnderReplicated:
					s.count(t.UnderReplicated(p))
				case t.Config == nil && t.UnderReplicated(p):
					s.unknown++
				default:
					s.count(t.UnderMinISR(p))
				}
			}
		}
	case measure.Lag, measure.RecordsOut:
		for n := range v.Groups {
			g := &v.Groups[n]
			partial = partial || g.Lag.Unread > 0
			switch l := &g.Lag; {
			case g.Problem == "" && !l.Records.Known && l.Unread == 0: // it has no commit
			case what == measure.Lag:
				s.add(float64(l.Records.Value), l.Records.Known)
			default:
				s.add(l.Out.Value, l.Out.Known)
			}
		}
		if v.Snapshot.GroupsPartial || v.Snapshot.GroupsHidden || len(v.Snapshot.ShedGroups) > 0 {
			s.unknown++
		}
	default:
		return total, false, false
	}
	switch {
	case what == measure.Brokers:
	case v.Blind():
		return total, true, true
	case v.Snapshot.TopicsHidden || len(v.Snapshot.ShedTopics) > 0:
		s.unknown++
	}
	return cluster.Maybe[float64]{Value: s.value, Known: s.known > 0 || s.unknown == 0}, partial || s.unknown > 0, true
}
