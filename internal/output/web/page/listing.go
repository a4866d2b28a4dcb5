package page

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

const pageSize = 25

// A column is one heading of a table, and how rows are ordered by it.
type column[T any] struct {
	title string
	key   string // in the address; empty if it does not sort
	class string // "num" aligns figures, and "wide" leaves a phone's screen
	help  string

	// One of these orders it: text upwards, or figures downwards with the unknown last.
	text   func(*T) string
	figure func(*T) cluster.Maybe[float64]
}

func measured[N ~int | ~int32 | ~int64 | ~float64](m cluster.Maybe[N]) cluster.Maybe[float64] {
	return cluster.Maybe[float64]{Value: float64(m.Value), Known: m.Known}
}

func exactly[N ~int | ~int32 | ~int64](n N) cluster.Maybe[float64] {
	return cluster.Maybe[float64]{Value: float64(n), Known: n != cluster.Unknown}
}

func severity(h ui.Health) cluster.Maybe[float64] { return cluster.Some(float64(h.Tone.Rank())) }

// sort orders rows by the column, or the other way if direction is -1. Ties keep
// their order. Each row's value is worked out once, since there may be tens of thousands.
func (c *column[T]) sort(rows []*T, direction int) {
	type entry struct {
		row    *T
		place  int
		text   string
		figure cluster.Maybe[float64]
	}
	entries := make([]entry, len(rows))
	for i, row := range rows {
		entries[i] = (entry{row: row, place: i})
		if c.text != nil {
			entries[i].text = strings.ToLower(c.text(row))
		} else {
			entries[i].figure = c.figure(row)
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case a.figure.Known == b.figure.Known:
			return cmp.Or(direction*cmp.Compare(a.text, b.text), direction*cmp.Compare(b.figure.Value, a.figure.Value), a.place-b.place)
		case a.figure.Known:
			return -1
		}
		return 1
	})
	for i := range entries {
		rows[i] = entries[i].row
	}
}

// sortDown orders rows by a figure, largest first. Ties keep their order.
func sortDown[T any](rows []*T, figure func(*T) cluster.Maybe[float64]) {
	(&column[T]{figure: figure}).sort(rows, 1)
}

// A listing is one page of a table, apart from its rows.
type listing struct {
	headings       []heading
	first, last, n int
	previous, next string
}

type heading struct {
	title, class, help, link string
	order                    string // as aria-sort has it
}

func (h heading) attributes() templ.Attributes {
	attributes := templ.Attributes{"class": h.class}
	if h.order != "" {
		attributes["aria-sort"] = h.order
	}
	if h.help != "" {
		attributes["title"] = h.help
	}
	return attributes
}

// list sorts rows as the address asks, or else by a column, and cuts out a page. Ties keep their order.
func list[T any](r *Request, rows []*T, columns []column[T], usual string) ([]*T, listing) {
	key, reversed := strings.CutPrefix(r.Query.Get("sort"), "-")
	if key == "" || !slices.ContainsFunc(columns, func(c column[T]) bool { return c.key == key }) {
		key, reversed = usual, false
	}
	var headings []heading
	for _, c := range columns {
		h := heading{title: c.title, class: c.class, help: c.help}
		if c.key != "" {
			h.link = r.with("sort", c.key, "page", "")
		}
		if c.key == key {
			direction := -1
			if !reversed {
				direction, h.link = 1, r.with("sort", "-"+c.key, "page", "")
			}
			h.order = "descending"
			if reversed == (c.text == nil) {
				h.order = "ascending"
			}
			c.sort(rows, direction)
		}
		headings = append(headings, h)
	}
	rows, l := paged(r, rows)
	l.headings = headings
	return rows, l
}

// paged cuts out the page that the address asks for, or the nearest that there is.
func paged[T any](r *Request, rows []T) ([]T, listing) {
	number, _ := strconv.Atoi(r.Query.Get("page"))
	number = max(min(number, (len(rows)+pageSize-1)/pageSize), 1)
	l := listing{first: (number-1)*pageSize + 1, last: min(number*pageSize, len(rows)), n: len(rows)}
	if number > 1 {
		l.previous = r.with("page", strconv.Itoa(number-1))
	}
	if l.last < l.n {
		l.next = r.with("page", strconv.Itoa(number+1))
	}
	return rows[l.first-1 : l.last], l
}

// searcher returns a test of whether texts hold every word of the search, in any case.
func (r *Request) searcher() func(texts ...string) bool {
	terms := slices.Compact(slices.Sorted(slices.Values(strings.Fields(strings.ToLower(r.Query.Get("q"))))))
	return func(texts ...string) bool {
		if len(terms) == 0 {
			return true
		}
		all := strings.ToLower(strings.Join(texts, " "))
		return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(all, term) })
	}
}

// mentions reports whether a text holds any word of the search.
func (r *Request) mentions(text string) bool {
	return slices.ContainsFunc(strings.Fields(strings.ToLower(r.Query.Get("q"))), func(term string) bool { return strings.Contains(strings.ToLower(text), term) })
}

// A tab is one of a list's filters.
type tab struct {
	show, label string
	count       int
}

// none says why a list is empty.
func (r *Request) none(otherwise string) string {
	if q := r.Query.Get("q"); q != "" {
		otherwise = "Nothing matches " + words.Code(q) + "."
	} else if r.Query.Get("show") == "trouble" {
		otherwise = "Nothing has been found."
	} else if r.Query.Get("show") == "changed" {
		otherwise = "Of the topics whose rate is known at both ends of this span, none has risen by half or fallen by a third."
	}
	return cmp.Or(r.unseen(), otherwise)
}
