package view

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
)

// FromBrokers is the source of a figure that Foghorn has measured itself.
const FromBrokers = "the brokers"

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
	if v.Snapshot != nil && !v.Blind() {
		f.Maybe, f.Partial, measured = v.total(measure)
		f.Source, f.AsOf = FromBrokers, v.Snapshot.Time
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
	case measured:
		f.Missing = "The brokers have not shown it yet."
	case m != nil:
		f.Missing = m.Problem
	case v.Problem != "":
		f.Missing = "The cluster cannot be reached."
	default:
		f.Missing = "Brokers do not report it to clients. Name a Prometheus that scrapes them, with PROMETHEUS_API."
	}
	if f.Known {
		f.Missing = ""
		return f
	}
	return Figure{Info: f.Info, Missing: f.Missing}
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
				case what == measure.UnderReplicated:
					s.count(p.UnderReplicated())
				case t.Config == nil && p.UnderReplicated():
					s.unknown++
				default:
					s.count(t.UnderMinISR(p))
				}
			}
		}
	case measure.Lag, measure.RecordsOut:
		for _, g := range v.Groups {
			partial = partial || g.Lag.Unread > 0
			switch l := &g.Lag; {
			case g.Problem == "" && !l.Records.Known && l.Unread == 0: // it has no commit
			case what == measure.Lag:
				s.add(float64(l.Records.Value), l.Records.Known)
			default:
				s.add(l.Out.Value, l.Out.Known)
			}
		}
		partial = partial || v.Snapshot.GroupsPartial || len(v.Snapshot.ShedGroups) > 0
	default:
		return total, false, false
	}
	partial = partial || what != measure.Brokers && len(v.Snapshot.ShedTopics) > 0
	return cluster.Maybe[float64]{Value: s.value, Known: s.known > 0 || s.unknown == 0}, partial || s.unknown > 0, true
}
