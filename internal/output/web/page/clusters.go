package page

import (
	"cmp"
	"slices"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

type clusterRow struct {
	*view.View
	health ui.Health
	counts map[finding.Severity]int
}

var clusterColumns = []column[clusterRow]{
	{title: "Cluster"}, {title: "Health"}, {title: "Critical", class: "num"}, {title: "Warnings", class: "num"}, {title: "Notices", class: "num wide"},
	{title: "Groups", class: "num wide"}, {title: "Topics", class: "num wide"}, {title: "Lag", class: "num wide"}, {title: "Data age", class: "num wide"},
}

// A hit is a finding, a group or a topic of some cluster.
type hit struct {
	cluster, text, link string
	health              ui.Health
	finding             *finding.Finding // nil for the others
}

var hitColumns = []column[hit]{{title: "Health"}, {title: "What"}, {title: "Cluster"}}

func (r *Request) allClusters() frame {
	var rows []*clusterRow
	for _, v := range r.Board.Views() {
		v = r.narrow(v)
		row := &clusterRow{v, r.healthOf(v), make(map[finding.Severity]int)}
		for i := range v.Findings {
			row.counts[v.Findings[i].Severity]++
		}
		rows = append(rows, row)
	}
	// A cluster that cannot be judged is worse than one with a notice.
	rank := func(c *clusterRow) int {
		return slices.Index([]ui.Tone{ui.Fine, ui.Notice, ui.Unknown, ui.Warning, ui.Critical}, c.health.Tone)
	}
	slices.SortStableFunc(rows, func(a, b *clusterRow) int {
		return cmp.Or(rank(b)-rank(a), b.counts[finding.Critical]-a.counts[finding.Critical], b.counts[finding.Warning]-a.counts[finding.Warning])
	})
	clusters := listing{n: min(len(rows), pageSize)} // all are shown, with no pager
	for _, c := range clusterColumns {
		clusters.headings = append(clusters.headings, heading{title: c.title, class: c.class})
	}
	hits, tabs := r.search(rows)
	hits, l := list(r, hits, hitColumns, "none")
	return frame{title: "All clusters", section: "clusters", global: true, body: clustersPage(r, rows, clusters, tabs, hits, l)}
}

// search counts the findings, groups and topics that match, and returns those of the chosen kind, worst first.
func (r *Request) search(rows []*clusterRow) ([]*hit, []tab) {
	wanted, matches := r.findingSearcher(), r.searcher()
	var findings, groups, topics []*hit
	for _, c := range rows {
		for i := range c.Findings {
			if f := &c.Findings[i]; wanted(f) {
				findings = append(findings, &hit{cluster: c.Name, health: ui.FindingHealth(f), finding: f})
			}
		}
		for i := range c.Groups {
			if g := &c.Groups[i]; matches(g.Name) {
				groups = append(groups, &hit{cluster: c.Name, text: g.Name, link: "group", health: ui.GroupHealth(c.View, g)})
			}
		}
		healthOf := ui.TopicHealths(c.View)
		for i := range c.Topics {
			if t := &c.Topics[i]; matches(t.Name) {
				topics = append(topics, &hit{cluster: c.Name, text: t.Name, link: "topic", health: healthOf(t)})
			}
		}
	}
	tabs := []tab{{"", "Findings", len(findings)}, {"groups", "Groups", len(groups)}, {"topics", "Topics", len(topics)}}
	hits, chosen := map[string][]*hit{"groups": groups, "topics": topics}[r.Query.Get("show")]
	if !chosen {
		slices.SortStableFunc(findings, func(a, b *hit) int { return rules.Compare(*a.finding, *b.finding) })
		return findings, tabs
	}
	sortDown(hits, func(h *hit) cluster.Maybe[float64] { return severity(h.health) })
	return hits, tabs
}

// count is empty where the cluster has not been read, since that is not none.
func (c *clusterRow) count(n int) string {
	if n == 0 && (c.DataTime().IsZero() || c.Blind()) {
		return ""
	}
	return words.Number(n)
}

func (c *clusterRow) lag() string {
	switch f := c.Figure(measure.Lag); {
	case !f.Known || c.Problem != "":
		return ""
	case f.Partial:
		return "≥ " + ui.Value(f.Value, f.Unit)
	default:
		return ui.Value(f.Value, f.Unit)
	}
}
