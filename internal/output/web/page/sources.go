package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A source is one thing that Foghorn reads or keeps.
type source struct {
	title, gives string
	health       ui.Health
	facts        []fact
}

var (
	notNamed   = ui.Health{Tone: ui.Unknown, Label: "Not named"}
	connecting = ui.Health{Tone: ui.Unknown, Label: "Connecting"}
	reading    = ui.Health{Tone: ui.Fine, Label: "Reading"}
)

const nameBrokers = "Name the brokers with `KAFKA_BROKERS` or `--brokers`."

func (r *Request) sources() []source {
	return slices.Concat([]source{r.adminSource(), r.logSource()}, r.shareSources(), []source{r.prometheusSource(), r.connectSource(), r.historySource()})
}

func (r *Request) adminSource() source {
	v := r.View
	s := source{title: "Brokers", gives: "Topics, groups, members, lag, replicas and disks.", health: reading}
	switch {
	case !v.Brokers:
		s.health, s.facts = notNamed, []fact{{"To add it", nameBrokers}}
		return s
	case !v.Ready():
		s.health = connecting
	case v.Problem != "":
		s.health, s.facts = ui.Health{Tone: ui.Critical, Label: "Unreachable"}, []fact{{"Problem", v.Problem}}
	case len(v.Snapshot.Denials) > 0 || v.Snapshot.GroupsPartial:
		s.health = ui.Health{Tone: ui.Notice, Label: "Partly seen"}
	}
	s.facts = append(s.facts, fact{"Read every", words.Duration(v.Interval)})
	if snapshot := v.Snapshot; snapshot != nil {
		s.facts = append(s.facts,
			fact{"Last read", r.ago(snapshot.Time) + " ago, in " + words.Duration(v.Took)},
			fact{"Seen", fmt.Sprintf("%s, %s and %s", words.Count(len(snapshot.Brokers), "broker"), words.Count(len(v.Topics), "topic"), words.Count(len(v.Groups), "group"))})
		if snapshot.FilteredTopics+snapshot.FilteredGroups > 0 {
			s.facts = append(s.facts, fact{"Left out by filters", words.Count(snapshot.FilteredTopics, "topic") + " and " + words.Count(snapshot.FilteredGroups, "group")})
		}
		if snapshot.ID != "" {
			s.facts = append(s.facts, fact{"Cluster id", words.Code(snapshot.ID)})
		}
		s.facts = append(s.facts, requestFacts(snapshot)...)
	}
	return s
}

func (r *Request) logSource() source {
	log := &r.View.Log
	s := source{title: cluster.OffsetsTopic, gives: "Past evictions, poll limits, and the time of each commit.", health: reading}
	replayed, needed := log.Count(func(p cluster.PartitionCoverage) bool { return p.Replayed })
	current, _ := log.Count(func(p cluster.PartitionCoverage) bool { return p.Current })
	switch {
	case !r.View.Brokers:
		s.health, s.facts = notNamed, []fact{{"To add it", nameBrokers}}
		return s
	case log.Denied:
		s.health = ui.Health{Tone: ui.Notice, Label: "Not allowed"}
		s.facts = []fact{{"Problem", ui.Capital(log.Problem)}, {"To add it", "Grant Foghorn's login Read on the topic."}}
		return s
	case log.Problem != "" || len(log.Partitions) == 0:
		s.health, s.facts = ui.Health{Tone: ui.Unknown, Label: "Not read"}, []fact{{"Why", cmp.Or(ui.Capital(log.Problem), "The brokers have not shown it yet.")}}
		return s
	case r.View.Problem != "":
		s.health = ui.Health{Tone: ui.Unknown, Label: "Out of date"}
	case !log.Followed():
		s.health = ui.Health{Tone: ui.Warning, Label: "Cannot keep up"}
	case replayed < needed:
		s.health = ui.Health{Tone: ui.Unknown, Label: "Catching up"}
	case current < needed:
		s.health = ui.Health{Tone: ui.Warning, Label: "Behind"}
	}
	reach := "All that the topic holds"
	if !log.Since.IsZero() {
		reach = "The last " + r.ago(log.Since)
	}
	s.facts = []fact{
		{"Read", fmt.Sprintf("%s of %s (%s)", words.Number(log.Records), words.Count(log.Total, "record"), words.Bytes(log.Bytes))},
		{"Up to date", fmt.Sprintf("%d of %s", current, words.Count(needed, "partition"))},
		{"Reaches back", reach},
		{"Clocks differ by", "At most " + words.Duration(log.Skew)},
	}
	if log.Skew == 0 { // it has not been measured
		s.facts = s.facts[:3]
	}
	if log.Damaged > 0 {
		s.facts = append(s.facts, fact{"Not decoded", words.Count(log.Damaged, "record")})
	}
	return s
}

func (r *Request) prometheusSource() source {
	m := r.View.Metrics
	s := source{title: "Prometheus", gives: "Bytes, connections, authentications, latency, and who writes.", health: reading}
	switch {
	case m == nil && r.Cluster.Charts.Others == nil:
		s.health, s.facts = notNamed, []fact{{"To add it", "Name one that scrapes the brokers, with `PROMETHEUS_API` or `--prometheus`."}}
		return s
	case m == nil:
		s.health = connecting
		return s
	case m.Problem != "":
		s.health = ui.Health{Tone: ui.Warning, Label: "No figures"}
	}
	var found []string
	for _, d := range m.Detection.Dialects {
		found = append(found, d.Title)
	}
	s.facts = []fact{{"Address", words.Code(m.Address)}, {"Problem", m.Problem}, {"Exporters", words.List(found, len(found))}, {"Warnings", strings.Join(m.Warnings, " ")}}
	if !m.Time.IsZero() {
		s.facts = append(s.facts, fact{"Last read", r.ago(m.Time) + " ago"})
	}
	return s
}

// lossShownFor is how long every page tells of damaged storage, so that one found at night is seen.
const lossShownFor = 24 * time.Hour

func (r *Request) historySource() source {
	c, problem := r.Cluster.Charts, r.Cluster.StorageProblem()
	s := source{title: "History", gives: "Charts and past findings.", health: ui.Health{Tone: ui.Fine, Label: "Kept"}}
	s.facts = []fact{{"Problem", problem}, {"Charts are in", "Prometheus"}}
	if problem != "" {
		s.health = ui.Health{Tone: ui.Warning, Label: "Not kept"}
	} else if r.Cluster.LostWithin(lossShownFor) {
		s.health = ui.Health{Tone: ui.Warning, Label: "Partly lost"}
	}
	temporary := r.Demo != nil || r.View.Replayed
	if temporary && problem == "" {
		s.health = ui.Health{Tone: ui.Unknown, Label: "Kept until it stops"}
	}
	for _, loss := range r.Cluster.Losses() {
		s.facts = append(s.facts, fact{"Damage found at " + r.clock(loss.At), loss.String()})
	}
	if c.Store != nil {
		if s.facts[1].text = "Foghorn's data directory"; temporary {
			s.facts[1].text = "A temporary directory"
		}
		if status := c.Store.Status(); !status.Oldest.IsZero() {
			s.facts = append(s.facts, fact{"Reaches back", r.ago(status.Oldest) + ", to " + r.clock(status.Oldest)})
			if !temporary {
				s.facts = append(s.facts, fact{"Will reach back", charts.Reach(status)}, fact{"Keeps", charts.Detail(status)})
			}
			if status.Bytes > 0 { // or it has yet to be measured
				s.facts = append(s.facts, fact{"On disk", words.Bytes(status.Bytes)})
			}
		}
	}
	s.facts = append(s.facts, fact{"Past findings", words.Number(len(r.Cluster.Past()))})
	return s
}

// missingRights are the findings that name one.
func (r *Request) missingRights() (rights []*finding.Finding) {
	for i := range r.View.Findings {
		if f := &r.View.Findings[i]; f.Code == rules.LimitedAccess.Code {
			rights = append(rights, f)
		}
	}
	return rights
}

// measures returns the totals that are known, and those that are not by what they need.
func (r *Request) measures() (known []view.Figure, missing []fact) {
	for _, info := range measure.All() {
		f := r.View.Figure(info.Measure)
		if f.Known {
			known = append(known, f)
		} else if i := slices.IndexFunc(missing, func(m fact) bool { return m.text == f.Missing }); i >= 0 {
			missing[i].label += ", " + strings.ToLower(f.Title)
		} else {
			missing = append(missing, fact{f.Title, f.Missing})
		}
	}
	return known, missing
}
