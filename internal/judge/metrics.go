package judge

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
)

func longer(gap view.PollGap, reported measure.Value) view.PollGap {
	const mostSeconds = 1e9 // that a Duration surely holds
	if d := time.Duration(min(reported.Value, mostSeconds) * float64(time.Second)); d > gap.Longest {
		return view.PollGap{ClientID: reported.Client, Longest: d}
	}
	return gap
}

// pollGaps joins clients' own reports to their groups. Where a report names no
// group, a client id that two groups share says nothing of either.
func pollGaps(m *measure.Metrics, s *cluster.Snapshot) map[string]view.PollGap {
	if m == nil || len(m.PollGaps.Values) == 0 {
		return nil
	}
	groupsOf := make(map[string][]string)
	for i := range s.Groups {
		for _, member := range s.Groups[i].Members {
			if names := groupsOf[member.ClientID]; len(names) < 2 && !slices.Contains(names, s.Groups[i].Name) {
				groupsOf[member.ClientID] = append(names, s.Groups[i].Name)
			}
		}
	}
	gaps := make(map[string]view.PollGap)
	for _, value := range m.PollGaps.Values {
		if value.Group != "" {
			gaps[value.Group] = longer(gaps[value.Group], value)
		} else if names := groupsOf[value.Client]; len(names) == 1 {
			gaps[names[0]] = longer(gaps[names[0]], value)
		}
	}
	return gaps
}

// addMetrics fills in what the brokers have not said of each topic.
func addMetrics(v *view.View) {
	m := v.Metrics
	if m == nil {
		return
	}
	for what, reading := range m.Topics {
		for _, value := range reading.Values {
			switch t := v.Topic(value.Topic); {
			case t == nil:
			case what == measure.BytesIn:
				t.BytesIn = cluster.Some(value.Value)
			case what == measure.BytesOut:
				t.BytesOut = cluster.Some(value.Value)
			case what == measure.RecordsIn && !t.In.Known:
				t.In = cluster.Some(value.Value)
			case what == measure.RetainedBytes && !t.Bytes.Known:
				t.Bytes = cluster.Some(int64(value.Value))
			case what == measure.Partitions && !t.Count.Known:
				t.Count = cluster.Some(int(value.Value))
			}
		}
	}
	for _, value := range m.Producers.Values {
		if t := v.Topic(value.Topic); t != nil {
			t.Writers = append(t.Writers, view.Writer{ClientID: value.Client, Rate: value.Value})
		}
	}
}
