package page

import (
	"net/url"
	"slices"

	"github.com/a-h/templ"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A section is an entry of the navigation.
type section struct {
	path, icon, label string
	count             string
	tone              ui.Tone
}

func (r *Request) sections() []section {
	v := r.ours
	count := func(n int) string {
		if n == 0 {
			return ""
		}
		return words.Number(n)
	}
	all := []section{
		{"", "overview", "Overview", "", ""},
		{"groups", "groups", "Groups", count(len(v.Groups)), ""},
		{"topics", "topics", "Topics", count(len(v.Topics)), ""},
		{"brokers", "brokers", "Brokers", "", ""},
		{"findings", "findings", "Findings", count(len(v.Findings)), ui.Tone(finding.Worst(v.Findings))},
		{"sources", "sources", "Sources", "", ""},
	}
	if marks := r.Cluster.Marks; marks != nil {
		active, _ := marks.Silences(r.Now)
		all = slices.Insert(all, len(all)-1, section{"silences", "silences", "Silences", count(len(active)), ""})
	}
	return all
}

// A neighbour is one of the watched clusters.
type neighbour struct {
	name, link string
	health     ui.Health
	current    bool
}

func (r *Request) clusters(f frame) (all []neighbour) {
	if f.section == "none" || f.global {
		f.section = ""
	}
	for _, c := range r.Board {
		v, _ := c.View()
		all = append(all, neighbour{ui.Name(c.Name), r.link(f.section, "cluster", c.Name), r.healthOf(r.narrow(v)), c == r.Cluster && !f.global})
	}
	return all
}

// narrow returns the part of any cluster's view that concerns the page's team.
func (r *Request) narrow(v *view.View) *view.View {
	if v.Name == r.ours.Name {
		return r.ours
	}
	return v.OfTeam(r.team)
}

// teamLink returns the same list for a team, or with the empty name for all.
func (r *Request) teamLink(f frame, name string) string {
	if f.section == "none" {
		f.section = ""
	}
	return r.link(f.section, "team", name)
}

// tabTitle puts trouble where it shows while the tab is behind others.
func (r *Request) tabTitle(f frame) string {
	if f.global {
		return f.title + " · Foghorn"
	}
	title := ui.Name(f.title) + " · " + ui.Name(r.Cluster.Name) + " · Foghorn"
	if h := ui.ClusterHealth(r.View); h.Tone.Rank() >= ui.Warning.Rank() {
		return "(" + h.Label + ") " + title
	}
	return title
}

// liveAttributes are what browser/src/live.ts needs to keep a page up to date.
func (r *Request) liveAttributes(f frame) templ.OrderedAttributes {
	attributes := templ.OrderedAttributes{{Key: "data-zone", Value: r.Zone.String()}, {Key: "data-assets", Value: r.Assets}, {Key: "data-now", Value: int(r.Now.Unix())}}
	if !r.Posted { // the answer to a form cannot be asked for again
		attributes = append(attributes, templ.KV[string, any]("data-events", r.to("events", url.Values{"cluster": {r.Cluster.Name}})))
	}
	if read := r.View.DataTime(); !read.IsZero() && !r.View.Replayed && !f.global {
		attributes = append(attributes, templ.KV[string, any]("data-age", int(r.Now.Sub(read).Milliseconds())),
			templ.KV[string, any]("data-old-after", int(oldAfter(r.View).Milliseconds())))
	}
	return attributes
}

var themes = []struct{ name, icon, label string }{{"", "auto", "Follow the system's theme"}, {"light", "light", "Light theme"}, {"dark", "dark", "Dark theme"}}

// current marks the chosen one of several links.
func current(chosen bool, as string) templ.Attributes {
	if chosen {
		return templ.Attributes{"aria-current": as}
	}
	return nil
}

// carried lists the parameters that a form must pass on: all but its own fields.
func (r *Request) carried(fields ...string) []string {
	return slices.DeleteFunc(slices.Clone(known), func(key string) bool { return !r.Query.Has(key) || slices.Contains(fields, key) })
}
