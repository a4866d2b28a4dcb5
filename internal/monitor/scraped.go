package monitor

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/text/words"
)

// judgeScraped returns the view of a cluster that only Prometheus shows.
func (s *State) judgeScraped(now time.Time) *View {
	m := s.metrics
	if m.Problem != "" {
		v := *s.view
		v.Time, v.Problem, v.Metrics, v.Checks = now, m.Problem, m, nil
		s.view = &v
		return &v
	}
	v := &View{Name: s.cluster.Name, Time: now}
	names := make(map[string]bool)
	for _, reading := range append(slices.Collect(maps.Values(m.Topics)), m.Lag, m.Producers) {
		for _, value := range reading.Values {
			if keep := s.cluster.Kafka.Topics; keep == nil || keep(value.Topic) {
				names[value.Topic] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		v.Topics = append(v.Topics, Topic{Topic: &cluster.Topic{Name: name, Internal: strings.HasPrefix(name, "__")}})
	}
	v.addMetrics(m)

	groups := s.scrapedGroups(v, m)
	found, checks := rules.Scraped(v.Name, m)
	found = slices.DeleteFunc(found, func(f finding.Finding) bool { return f.Group != "" && groups[f.Group] == nil })
	for _, g := range groups {
		found = append(found, g.JudgeScraped(now)...)
	}
	v.Findings, v.Checks = keepSince(found, s.view.Findings, now), slices.Concat(checks, metricsChecks(m))
	slices.SortFunc(v.Findings, finding.Compare)
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		v.Groups = append(v.Groups, Group{Group: groups[name]})
		for _, t := range groups[name].Lag.Topics {
			v.Topic(t.Name).Readers = append(v.Topic(t.Name).Readers, name)
		}
	}
	for _, f := range v.Findings {
		if g := v.Group(f.Group); g != nil && f.Group != "" {
			g.Findings = append(g.Findings, f)
		}
	}
	s.view = v
	return v
}

// javaClientID is how Java names a consumer that has not been given a name.
var javaClientID = regexp.MustCompile(`^consumer-(.+)-\d+$`)

func (s *State) scrapedGroups(v *View, m *measure.Metrics) map[string]*rules.Group {
	groups := make(map[string]*rules.Group)
	for _, value := range m.Lag.Values {
		t := v.Topic(value.Topic)
		if t == nil || !s.cluster.watches(value.Group) {
			continue
		}
		g := groups[value.Group]
		if g == nil {
			g = &rules.Group{
				Group:   &cluster.Group{Name: value.Group, Coordinator: cluster.Unknown, Problem: "Prometheus shows only its lag"},
				Cluster: v.Name, Settings: s.cluster.settings(value.Group),
			}
			groups[value.Group] = g
		}
		records := int64(math.Round(value.Value))
		g.Lag.Topics = append(g.Lag.Topics, lag.Topic{Name: t.Name, Figures: lag.Figures{Records: cluster.Some(records), In: t.In}})
		g.Lag.Records = cluster.Some(g.Lag.Records.Value + records)
	}
	for _, value := range m.PollGaps.Values {
		if parts := javaClientID.FindStringSubmatch(value.Client); parts != nil && groups[parts[1]] != nil {
			g := groups[parts[1]]
			g.PollGap = longer(g.PollGap, value)
		}
	}
	return groups
}

func longer(gap rules.PollGap, reported measure.Value) rules.PollGap {
	if d := time.Duration(min(reported.Value, 1e9) * float64(time.Second)); d > gap.Longest {
		return rules.PollGap{ClientID: reported.Client, Longest: d}
	}
	return gap
}

// pollGaps joins clients' own reports to their groups. A client id that two
// groups share says nothing of either.
func pollGaps(m *measure.Metrics, s *cluster.Snapshot) map[string]rules.PollGap {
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
	gaps := make(map[string]rules.PollGap)
	for _, value := range m.PollGaps.Values {
		if names := groupsOf[value.Client]; len(names) == 1 {
			gaps[names[0]] = longer(gaps[names[0]], value)
		}
	}
	return gaps
}

// addMetrics fills in what the brokers have not said of each topic.
func (v *View) addMetrics(m *measure.Metrics) {
	if v.Metrics = m; m == nil {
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
			t.Writers = append(t.Writers, Writer{value.Client, value.Value})
		}
	}
}

func metricsChecks(m *measure.Metrics) (checks []finding.Check) {
	if m == nil {
		return nil
	}
	if m.Problem != "" {
		return []finding.Check{{Status: finding.Unchecked, Text: "What Prometheus would add. " + m.Problem}}
	}
	for _, warning := range m.Warnings {
		checks = append(checks, finding.Check{Status: finding.Unchecked, Text: "Prometheus's figures may be partial: " + words.Plain(warning)})
	}
	return checks
}
