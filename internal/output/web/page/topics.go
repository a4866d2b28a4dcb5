package page

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

const mostClients = 12 // readers, and writers, on a topic's page

type topicRow struct {
	*view.Topic
	health ui.Health
	change rateChange
}

var topicColumns = []column[topicRow]{
	{title: "Topic", key: "name", text: func(t *topicRow) string { return t.Name }},
	{title: "Health", key: "health", figure: func(t *topicRow) cluster.Maybe[float64] { return severity(t.health) }},
	{title: "Records in", key: "rate", class: "num", figure: func(t *topicRow) cluster.Maybe[float64] { return t.In }},
	{title: "Change", key: "change", class: "num", help: "In records a second, from the start of the chosen span to its end", figure: func(t *topicRow) cluster.Maybe[float64] { return t.change.size() }},
	{title: "Last write", key: "written", class: "num wide", figure: func(t *topicRow) cluster.Maybe[float64] {
		return cluster.Maybe[float64]{Value: -float64(t.Traffic.LastWrite.Truncate(time.Minute).Unix()), Known: !t.Traffic.LastWrite.IsZero()}
	}},
	{title: "Size", key: "size", class: "num", help: "On disk, counting every replica", figure: func(t *topicRow) cluster.Maybe[float64] { return measured(t.Bytes) }},
	{title: "Partitions", key: "partitions", class: "num", figure: func(t *topicRow) cluster.Maybe[float64] { return measured(t.Count) }},
	{title: "Replicas", class: "num wide"},
	{title: "Retention", class: "wide"},
	{title: "Groups", key: "groups", class: "num", help: "Groups that read it", figure: func(t *topicRow) cluster.Maybe[float64] { return exactly(len(t.Readers)) }},
}

func (r *Request) topics() frame {
	matches := r.searcher()
	healthOf, changeOf := ui.TopicHealths(r.View), r.rateChanges()
	var all, troubled, changed, internal []*topicRow
	for i := range r.View.Topics {
		t := &r.View.Topics[i]
		if !matches(t.Name) {
			continue
		}
		row := &topicRow{t, healthOf(t), changeOf(t)}
		if row.change.plain() && !t.Internal {
			changed = append(changed, row)
		}
		if row.health.Tone.Troubled() {
			troubled = append(troubled, row)
		}
		if t.Internal {
			internal = append(internal, row)
		} else {
			all = append(all, row)
		}
	}
	topicColumns[0].sort(all, 1)
	all = append(all, internal...)
	tabs := []tab{{"", "All", len(all)}, {"trouble", "In trouble", len(troubled)}, {"changed", "Changed most", len(changed)}}
	order := "health"
	switch r.Query.Get("show") {
	case "trouble":
		all = troubled
	case "changed":
		all, order = changed, "change"
	}
	rows, l := list(r, all, topicColumns, order)
	return frame{title: "Topics", section: "topics", ranged: true, body: topicsPage(r, tabs, rows, l)}
}

func (r *Request) lastWrite(t *view.Topic) string {
	if t.Traffic.LastWrite.IsZero() {
		return ""
	}
	return r.ago(t.Traffic.LastWrite) + " ago"
}

// replicas gives the replication factor, as a range while partitions differ.
func (t *topicRow) replicas() string {
	if len(t.Partitions) == 0 {
		return ""
	}
	byCount := func(a, b cluster.Partition) int { return len(a.Replicas) - len(b.Replicas) }
	least, most := len(slices.MinFunc(t.Partitions, byCount).Replicas), len(slices.MaxFunc(t.Partitions, byCount).Replicas)
	if least < most {
		return strconv.Itoa(least) + "–" + strconv.Itoa(most)
	}
	return strconv.Itoa(most)
}

func (t *topicRow) retention() string {
	c := t.Config
	if c == nil {
		return ""
	}
	var rules []string
	if c.Compacted {
		rules = append(rules, "Compacted")
	}
	if c.Deletes && (c.Retention == cluster.NoRetention || c.RetentionBytes == cluster.NoRetention) {
		return "None"
	}
	if c.Deletes && c.Retention > 0 {
		rules = append(rules, words.Duration(c.Retention))
	}
	if c.Deletes && c.RetentionBytes > 0 {
		rules = append(rules, words.Bytes(c.RetentionBytes)+" a partition")
	}
	return cmp.Or(strings.Join(rules, ", "), "Unlimited")
}

type topicDetail struct {
	topicRow
	findings   []*finding.Finding
	readers    []*groupRow // the worst
	writers    []view.Writer
	figures    []*figure
	partitions []*partitionRow
	listing    listing
}

type partitionRow struct {
	*cluster.Partition
	number int
	health ui.Health
}

var partitionColumns = []column[partitionRow]{
	{title: "Partition"},
	{title: "Health", key: "health", figure: func(p *partitionRow) cluster.Maybe[float64] { return severity(p.health) }},
	{title: "Leader", key: "leader", class: "num", figure: func(p *partitionRow) cluster.Maybe[float64] { return exactly(p.Leader) }},
	{title: "Replicas"},
	{title: "Start", class: "num wide"},
	{title: "End", key: "end", class: "num", figure: func(p *partitionRow) cluster.Maybe[float64] { return exactly(p.End) }},
	{title: "Size", key: "size", class: "num", help: "Of one replica", figure: func(p *partitionRow) cluster.Maybe[float64] { return exactly(p.Bytes) }},
}

func (r *Request) topic() frame {
	v := r.View
	name := r.Query.Get("name")
	t := v.Topic(name)
	r.mark(v.Changes, func(c *view.Change) bool { return c.Concerns("", []string{name}) })
	if t == nil && name != "" && (r.unread() || r.window.past) {
		return r.saved("topics", &span{concerns: ofTopic(name), figures: r.topicFigures(name)})
	} else if t == nil {
		return absent(r, "topic", v.Topics, func(t view.Topic) string { return t.Name }, func(s *cluster.Snapshot) cluster.Names { return s.ShedTopics })
	}
	d := topicDetail{topicRow: topicRow{Topic: t, health: ui.TopicHealths(v)(t)}}
	for i := range v.Findings {
		if f := &v.Findings[i]; f.Group == "" && (f.Topic == t.Name || f.Facts.Topic == t.Name) {
			d.findings = append(d.findings, f)
		}
	}
	for _, name := range t.Readers {
		g := v.Group(name)
		d.readers = append(d.readers, &groupRow{Group: g, health: ui.GroupHealth(v, g)})
	}
	sortDown(d.readers, (*groupRow).backlog)
	sortDown(d.readers, (*groupRow).severity)
	d.writers = slices.SortedStableFunc(slices.Values(t.Writers), func(a, b view.Writer) int { return cmp.Compare(b.Rate, a.Rate) })
	d.readers, d.writers = d.readers[:min(len(d.readers), mostClients)], d.writers[:min(len(d.writers), mostClients)]

	only := measure.Key{Topic: t.Name}
	d.figures = r.topicFigures(t.Name)
	if t.BytesIn.Known && t.Estimated {
		d.figures = append(d.figures, r.figure("Bytes in", estimateNote, line("Bytes in", measure.BytesIn, only)))
	} else if t.BytesIn.Known {
		d.figures = append(d.figures, r.figure("Bytes", "From producers and to consumers.", line("Bytes in", measure.BytesIn, only), line("Bytes out", measure.BytesOut, only)))
	}
	rows := make([]*partitionRow, len(t.Partitions))
	for i := range rows {
		rows[i] = &partitionRow{&t.Partitions[i], i, ui.PartitionHealth(v, t, i)}
	}
	d.partitions, d.listing = list(r, rows, partitionColumns, "health")
	return frame{title: t.Name, section: "topics", ranged: true, body: topicPage(r, d), span: &span{concerns: ofTopic(t.Name), figures: d.figures}}
}

func (r *Request) topicFigures(name string) []*figure {
	only := measure.Key{Topic: name}
	return []*figure{
		r.figure("Records in", "Written by producers, each second.", line("Records in", measure.RecordsIn, only)),
		r.plain(line("Size", measure.RetainedBytes, only)),
	}
}

func (t topicDetail) tiles(r *Request) []tile {
	replicas := tile{label: "Partitions", value: maybe(t.Count, words.Number)}
	if t.Config != nil {
		replicas.note = "replicas " + t.replicas() + ", min ISR " + strconv.Itoa(t.Config.MinISR)
	}
	in := tile{label: "Records in", value: maybe(t.In, rate), note: maybe(t.BytesIn, byteRate)}
	if t.BytesIn.Known && t.Estimated {
		in.note = "about " + in.note
	}
	retention, orSize, _ := strings.Cut(t.retention(), ", ")
	return []tile{
		in,
		{label: "Last write", value: r.lastWrite(t.Topic), note: map[bool]string{true: "by its timestamp"}[t.Traffic.Stamped]},
		{label: "Size", value: maybe(t.Bytes, words.Bytes), note: "with every replica", asOf: r.sizesAt()},
		{label: "Records", value: maybe(t.Records, words.Number), note: "offsets retained"},
		replicas,
		{label: "Retention", value: retention, note: orSize, asOf: r.settingsAt()},
	}
}

func (t topicDetail) standing(r *Request) string {
	switch {
	case r.View.Problem != "":
		return "Its leaders and replicas are as they were when the cluster was last reached."
	case t.health.Tone == ui.Unknown && len(t.Partitions) > 0:
		return "Every partition has a leader. These brokers do not say which replicas are behind."
	case len(t.Partitions) == 0:
		return "Only the brokers show its leaders and replicas."
	case t.health.Tone == ui.Fine && slices.ContainsFunc(t.Partitions, func(p cluster.Partition) bool { return p.Arriving > 0 }):
		return "Every partition has a leader. The only replicas out of sync are those that a reassignment is adding."
	case t.health.Tone == ui.Fine:
		return "Every partition has a leader, and every replica is in sync."
	}
	return "The table of partitions says which, worst first."
}

func (r *Request) noWriters() string {
	if m := r.View.Metrics; m != nil && m.Problem == "" && m.Producers.Missing == "" {
		return "No producer that Prometheus scrapes writes to this topic."
	}
	return "Brokers name only transactional producers. Others are named here if a Prometheus scrapes their own metrics."
}
