package judge

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
)

// javaClientID is how Java names a consumer that has not been given a name.
var javaClientID = regexp.MustCompile(`^consumer-(.+)-\d+$`)

// judgeScraped returns the view of a cluster that only Prometheus shows.
func (j *Judge) judgeScraped(m *measure.Metrics) *view.View {
	j.metrics = m
	if m.Problem != "" {
		return j.staleView(m.Polled, m.Problem)
	}
	v := j.newView(m.Polled)
	v.Topics = scrapedTopics(m)
	addMetrics(v)
	v.Groups = j.scrapedGroups(v)
	maps.DeleteFunc(j.groups, func(name string, _ *group) bool { return v.Group(name) == nil })

	trends := make(map[string][]measure.Point)
	for _, line := range m.LagTrend.Lines {
		trends[line.Group] = line.Points
	}
	var checks rules.Checks
	for i := range v.Groups {
		shown := &v.Groups[i]
		// Only Java clients export their time between polls.
		assumed := *shown
		assumed.Pace.Client, assumed.Pace.Limit = client.Java, view.Limit{Value: client.DefaultPollLimit, Source: view.LimitDefault}
		if stated := shown.Settings.PollLimit; stated > 0 {
			assumed.Pace.Limit = view.Limit{Value: stated, Source: view.LimitStated}
		}
		judged := &rules.Group{Group: &assumed, Whole: v, Now: v.Time, BrokerNow: v.Time, Scraped: true, LagTrend: trends[shown.Name], LagOrigin: m.Lag.Origin}
		shown.Findings = j.group(shown.Name).tracker.JudgeGroup(judged, &checks)
		addGroup(v, shown)
	}
	j.earlier.open = nil
	return j.finish(v, &rules.Cluster{Scraped: true}, &checks)
}

func scrapedTopics(m *measure.Metrics) (topics []view.Topic) {
	names := make(map[string]bool)
	for _, reading := range append(slices.Collect(maps.Values(m.Topics)), m.Lag, m.Producers) {
		for _, value := range reading.Values {
			names[value.Topic] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		topics = append(topics, view.Topic{Topic: &cluster.Topic{Name: name, Internal: strings.HasPrefix(name, "__")}})
	}
	return topics
}

func (j *Judge) scrapedGroups(v *view.View) (groups []view.Group) {
	byName := make(map[string]*view.Group)
	named := func(name string) *view.Group {
		if byName[name] == nil {
			byName[name] = &view.Group{
				Group:    &cluster.Group{Name: name, Coordinator: cluster.Unknown, Problem: "Prometheus shows only its lag"},
				Cluster:  v.Name,
				Settings: j.setup.Groups[name].Or(j.ruled(name)),
			}
		}
		return byName[name]
	}
	if relay := v.Metrics.Relay; relay != nil {
		for _, f := range relay.Findings {
			if f.Group != "" {
				named(f.Group)
			}
		}
	}
	// The other Foghorn may be all that gave a group's lag, and its going clears nothing.
	for _, f := range j.view.Findings {
		if f.Group != "" && f.Facts.ReportedBy != "" && v.Metrics.Relay == nil {
			named(f.Group)
		}
	}
	for _, value := range v.Metrics.Lag.Values {
		g := named(value.Group)
		records := int64(math.Round(value.Value))
		figures := view.LagFigures{Records: cluster.Some(records), In: v.Topic(value.Topic).In}
		g.Lag.Topics = append(g.Lag.Topics, view.TopicLag{Name: value.Topic, LagFigures: figures})
		g.Lag.Records = cluster.Some(g.Lag.Records.Value + records)
	}
	for _, value := range v.Metrics.PollGaps.Values {
		if parts := javaClientID.FindStringSubmatch(value.Client); parts != nil {
			value.Group = cmp.Or(value.Group, parts[1])
		}
		if g := byName[value.Group]; g != nil && value.Group != "" {
			g.PollGap = longer(g.PollGap, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		groups = append(groups, *byName[name])
	}
	return groups
}
