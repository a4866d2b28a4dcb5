package page

import (
	"fmt"
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/store/state"
	"github.com/foghorn/foghorn/internal/text/words"
)

var pastColumns = []column[state.Past]{
	{title: "What was found", key: "severity", figure: func(p *state.Past) cluster.Maybe[float64] { return exactly(p.Severity.Rank()) }},
	{title: "Began", key: "began", class: "num wide", figure: func(p *state.Past) cluster.Maybe[float64] { return exactly(p.Since.Unix()) }},
	{title: "Lasted", key: "lasted", class: "num wide", figure: func(p *state.Past) cluster.Maybe[float64] {
		return cluster.Maybe[float64]{Value: p.Until.Sub(p.Since).Seconds(), Known: !p.Until.IsZero()}
	}},
	{title: "Cleared", key: "cleared", class: "num wide", figure: func(p *state.Past) cluster.Maybe[float64] { return exactly(p.Until.Unix()) }},
}

func (r *Request) findings() frame {
	wanted := r.findingSearcher()
	var open []*finding.Finding
	for i := range r.View.Findings {
		if f := &r.View.Findings[i]; wanted(f) {
			open = append(open, f)
		}
	}
	var past []*state.Past
	cleared := r.Cluster.Past()
	for i := range slices.Backward(cleared) {
		if f := &cleared[i].Finding; wanted(f) && r.View.Concerns(f) {
			past = append(past, &cleared[i])
		}
	}
	tabs := []tab{{"", "Open", len(open)}, {"past", "Past", len(past)}}
	f := frame{title: "Findings", section: "findings"}
	if r.Query.Get("show") == "past" {
		rows, l := list(r, past, pastColumns, "cleared")
		f.body = pastPage(r, tabs, rows, l)
	} else {
		rows, l := paged(r, open)
		f.body = openPage(r, tabs, rows, l)
	}
	return f
}

func (r *Request) findingSearcher() func(*finding.Finding) bool {
	matches, searching := r.searcher(), r.Query.Has("q")
	return func(f *finding.Finding) bool {
		return !searching || matches(string(f.Code), ui.FindingHealth(f).Label, string(f.Severity), f.Summary, f.Team)
	}
}

// lasted says from when until when a finding was open.
func (r *Request) lasted(a *state.Past) string {
	if a.Until.IsZero() {
		return "Since " + r.clock(a.Since) + ", and still open"
	}
	return r.clock(a.Since) + " to " + r.clock(a.Until)
}

// findingKey lets the browser follow a finding as others come and go.
func findingKey(f *finding.Finding) string { return words.Handle(fmt.Sprintf("%q", f.Key())) }

var confidences = map[finding.Confidence]string{
	finding.Certain: "Certain",
	finding.Likely:  "Likely",
	finding.Assumed: "Assumes a default",
}
