package page

import (
	"cmp"
	"slices"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/timeline"
)

// mostMarks is as many changes as a chart can mark and still be read.
const mostMarks = 12

// A span is a page without the present: the findings and charts of some time.
type span struct {
	note     string // why, if the reader has not asked for the past
	concerns func(*finding.Finding) bool
	timeline *timeline.Timeline // nil unless it is of a group
	figures  []*figure
}

func everything[T any](*T) bool { return true }

func ofGroup(name string) func(*finding.Finding) bool {
	return func(f *finding.Finding) bool { return f.Group == name }
}

func ofTopic(name string) func(*finding.Finding) bool {
	return func(f *finding.Finding) bool { return f.Topic == name || f.Facts.Topic == name }
}

// during returns the findings that were open at some time in the window, worst first.
func (r *Request) during(concerns func(*finding.Finding) bool) (accounts []*view.Account) {
	for i := range r.View.Findings {
		if f := &r.View.Findings[i]; !f.Since.After(r.window.End) && concerns(f) {
			accounts = append(accounts, &view.Account{Finding: *f, Instants: f.Moments})
		}
	}
	past := r.Cluster.Past()
	for i := range past {
		if p := &past[i]; !p.Since.After(r.window.End) && !p.Until.Before(r.window.Start) && concerns(&p.Finding) && r.View.Concerns(&p.Finding) {
			accounts = append(accounts, p)
		}
	}
	slices.SortStableFunc(accounts, func(a, b *view.Account) int { return rules.Compare(a.Finding, b.Finding) })
	return accounts
}

// mark chooses the changes for the figures that are asked for next: the latest in the window, latest first.
func (r *Request) mark(changes []view.Change, concerns func(*view.Change) bool) {
	for i := range slices.Backward(changes) {
		if c := &changes[i]; len(r.changes) < mostMarks && !c.At.Before(r.window.Start) && !c.At.After(r.window.End) && concerns(c) {
			r.changes = append(r.changes, *c)
		}
	}
	slices.SortStableFunc(r.changes, func(a, b view.Change) int { return b.At.Compare(a.At) })
}

// saved is the page of a group or topic that the view lacks, and that history may still hold.
func (r *Request) saved(section string, s *span) frame {
	s.note = cmp.Or(r.unseen(), "Foghorn no longer sees it.") + " This is what was saved."
	return frame{title: r.Query.Get("name"), section: section, ranged: true, body: spanPage(r, s)}
}

// unread reports whether the source has yet to be read at all, so that only history can tell of anything.
func (r *Request) unread() bool {
	return r.View.Snapshot == nil && len(r.View.Topics)+len(r.View.Groups) == 0 && r.unseen() != ""
}
