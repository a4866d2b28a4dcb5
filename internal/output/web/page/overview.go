package page

import (
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/chart"
	"github.com/foghorn/foghorn/internal/output/web/flow"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

const mostHeadlines = 5

type overview struct {
	tone      ui.Tone
	verdict   string
	headlines []finding.Incident
	more      int // findings that are in none of them
	tiles     []tile
	unknown   []string // the titles of totals that no source has
	flow      *flow.Map
	figures   []*figure
}

func (r *Request) overview() frame {
	v := r.View
	incidents := v.Incidents()
	o := overview{headlines: incidents[:min(len(incidents), mostHeadlines)], more: len(v.Findings)}
	for _, incident := range o.headlines {
		o.more -= len(incident.Findings)
	}
	r.mark(v.Changes, everything)
	o.tone, o.verdict = r.verdict()
	for _, m := range []measure.Measure{
		measure.RecordsIn, measure.RecordsOut, measure.Lag, measure.RetainedBytes, measure.Partitions, measure.Brokers,
		measure.BytesIn, measure.BytesOut, measure.Connections, measure.Authentications, measure.FailedAuths,
	} {
		t := r.totalTile(m)
		switch {
		case t.value == "" && (!v.Brokers || !slices.Contains(fromBrokers, m)):
			o.unknown = append(o.unknown, strings.ToLower(t.label))
			continue
		case m == measure.Partitions:
			t.tone, t.note = r.replication()
		case r.team != "" && (m == measure.Brokers || m == measure.RetainedBytes):
			continue
		case m == measure.Brokers && v.Fresh():
			t.tone, t.note = brokersVerdict(r.brokerRows())
		case t.value != "" && r.team == "":
			t.spark = r.spark(total(m), r.window)
		}
		if m == measure.Authentications {
			t.label = "Authentications"
		}
		o.tiles = append(o.tiles, t)
	}
	o.flow = flow.Build(v, flow.Links{Topic: r.topicLink, Group: r.groupLink, Topics: r.link("topics"), Groups: r.link("groups")})

	if r.team != "" {
		o.unknown, o.figures = nil, r.teamFigures()
		return frame{title: "Overview", ranged: true, body: overviewPage(r, o), span: &span{concerns: everything[finding.Finding], figures: o.figures}}
	}
	lag := []series{line("All groups", measure.Lag, measure.Key{})}
	for _, name := range troubledGroups(r.findingsShown(), chart.MostLines-1) {
		lag = append(lag, line(ui.Name(name), measure.Lag, measure.Key{Group: name}))
	}
	o.figures = []*figure{
		r.recordsFigure(),
		r.figure("Consumer lag", "Records not yet committed, in all and in the groups with the worst findings.", lag...),
	}
	if r.scraped(measure.BytesIn) {
		o.figures = append(o.figures, r.figure("Bytes", "From producers and to consumers, without replication.", total(measure.BytesIn), total(measure.BytesOut)))
	}
	if v.Figure(measure.BytesIn).Source == view.FromSizes && !r.scraped(measure.BytesIn) {
		o.figures = append(o.figures, r.figure("Bytes", "From producers and to groups. "+estimateNote, total(measure.BytesIn), total(measure.BytesOut)))
	}
	if r.scraped(measure.Connections) {
		o.figures = append(o.figures, r.plain(total(measure.Connections)))
	}
	if r.scraped(measure.Authentications) {
		o.figures = append(o.figures, r.figure("Authentications", "On listeners that ask for a login.", total(measure.Authentications), total(measure.FailedAuths)))
	}
	return frame{title: "Overview", ranged: true, body: overviewPage(r, o), span: &span{concerns: everything[finding.Finding], figures: o.figures}}
}

// teamFigures take the place of the cluster's totals, since history has none for a team.
func (r *Request) teamFigures() (figures []*figure) {
	var lag, in []series
	names := troubledGroups(r.findingsShown(), chart.MostLines)
	for i := 0; i < len(r.View.Groups) && len(names) < chart.MostLines; i++ {
		if name := r.View.Groups[i].Name; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		lag = append(lag, line(ui.Name(name), measure.Lag, measure.Key{Group: name}))
	}
	for _, t := range r.View.Topics[:min(len(r.View.Topics), chart.MostLines)] {
		in = append(in, line(ui.Name(t.Name), measure.RecordsIn, measure.Key{Topic: t.Name}))
	}
	if len(in) > 0 {
		figures = append(figures, r.figure("Records in", "On the team's first few topics.", in...))
	}
	if len(lag) > 0 {
		figures = append(figures, r.figure("Consumer lag", "In its groups with the worst findings, and then its first few.", lag...))
	}
	return figures
}

func (r *Request) recordsFigure() *figure {
	return r.figure("Records", "Written by producers, and read by all groups together, each second.", total(measure.RecordsIn), total(measure.RecordsOut))
}

const estimateNote = "An estimate, from the size of records on disk."

// fromBrokers are the totals that keep their tile while unknown, since brokers will show them.
var fromBrokers = []measure.Measure{measure.RecordsIn, measure.RecordsOut, measure.Lag, measure.RetainedBytes, measure.Partitions, measure.Brokers}

func (r *Request) verdict() (ui.Tone, string) {
	v := r.View
	tone := r.healthOf(v).Tone
	switch {
	case !v.Ready():
		return tone, "Waiting for the first reading"
	case v.Blind() && tone == ui.Unknown:
		return tone, "Foghorn may not see this cluster's topics"
	case len(v.Findings) == 0 && v.Fresh() && v.Snapshot.GroupsPartial:
		return tone, "Some groups cannot be seen: a broker is away, or still starting"
	case len(v.Findings) == 0 && v.Problem == "" && r.old(v):
		return tone, "No problems at the last reading"
	case len(v.Findings) == 0 && tone != ui.Fine:
		return tone, "Nothing could be checked"
	case len(v.Findings) == 0 && slices.ContainsFunc(v.Checks, func(c finding.Check) bool { return c.Status == finding.Unchecked }):
		return tone, "No problems found in what could be checked"
	case len(v.Findings) == 0:
		return tone, "No problems found"
	}
	counts := make(map[finding.Severity]int)
	for i := range v.Findings {
		counts[v.Findings[i].Severity]++
	}
	var parts []string
	for _, s := range []struct {
		severity finding.Severity
		noun     string
	}{{finding.Critical, "critical problem"}, {finding.Warning, "warning"}, {finding.Notice, "notice"}} {
		if n := counts[s.severity]; n > 0 {
			parts = append(parts, words.Count(n, s.noun))
		}
	}
	return tone, words.List(parts, len(parts))
}

// replication gives the worst that is known of the partitions.
func (r *Request) replication() (ui.Tone, string) {
	offline, short := r.View.Figure(measure.OfflinePartitions), r.View.Figure(measure.UnderReplicated)
	switch refusing := r.View.Figure(measure.UnderMinISR); {
	case r.View.Problem != "":
		return "", ""
	case offline.Value > 0:
		return ui.Critical, words.Amount(offline.Value) + " offline"
	case refusing.Value > 0:
		return ui.Critical, words.Amount(refusing.Value) + " under min ISR"
	case short.Value > 0:
		return ui.Warning, words.Amount(short.Value) + " under-replicated"
	case offline.Known && short.Known && short.Partial:
		return "", "in sync, as far as is seen"
	case offline.Known && short.Known:
		return ui.Fine, "all in sync"
	}
	return "", "replication unknown"
}

// findingsShown returns those of the time that the page is about, worst first.
func (r *Request) findingsShown() (findings []finding.Finding) {
	if !r.window.past {
		return r.View.Findings
	}
	for _, a := range r.during(everything) {
		findings = append(findings, a.Finding)
	}
	return findings
}

// troubledGroups names the groups with the worst findings.
func troubledGroups(findings []finding.Finding, most int) (names []string) {
	for i := 0; i < len(findings) && len(names) < most; i++ {
		if name := findings[i].Group; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
