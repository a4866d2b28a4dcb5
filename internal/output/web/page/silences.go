package page

import (
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/silence"
)

var silenceColumns = []column[silence.Silence]{{title: "Covers"}, {title: "Why", class: "wide"}, {title: "Open findings", class: "num"}, {title: "Until", class: "num"}, {title: "Action"}}

func (r *Request) silences() frame {
	matches := r.searcher()
	wanted := func(all []silence.Silence) (rows []*silence.Silence) {
		for i := range all {
			if s := &all[i]; matches(s.ID, s.Scope(), s.Comment, s.Author) {
				rows = append(rows, s)
			}
		}
		return rows
	}
	active, ended := r.Cluster.Marks.Silences(r.Now)
	rows, past := wanted(active), wanted(ended)
	tabs := []tab{{"", "In force", len(rows)}, {"past", "Ended", len(past)}}
	if r.Query.Get("show") == "past" {
		rows = past
	}
	rows, l := list(r, rows, silenceColumns, "none")
	return frame{title: "Silences", section: "silences", global: true, body: silencesPage(r, tabs, rows, l)}
}

// covering returns the silences in force that cover a finding.
func (r *Request) covering(f *finding.Finding) (rows []*silence.Silence, l listing) {
	active, _ := r.Cluster.Marks.Silences(r.Now)
	for i := range active {
		if active[i].Covers(f) && len(rows) < pageSize {
			rows = append(rows, &active[i])
		}
	}
	return list(r, rows, silenceColumns, "none")
}
