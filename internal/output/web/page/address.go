package page

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

var (
	everywhere = []string{"cluster", "team", "theme", "range", "from", "to"}
	listed     = []string{"q", "topic", "show", "sort", "page"}
	known      = slices.Concat(everywhere, listed, []string{"name", "id", "stop", "batch", "limit", "record", "until"})
)

// State keeps the parameters that pages use, so that equal pages have equal addresses.
func State(query url.Values) url.Values {
	state := make(url.Values)
	for _, key := range known {
		// Kafka allows a group whose name is empty.
		if value := query.Get(key); value != "" || key == "name" && query.Has(key) {
			state.Set(key, value)
		}
	}
	if state.Has("name") {
		state.Set("name", words.Handle(state.Get("name")))
	}
	return state
}

// namedGroup returns the group that the address names, or nil. A topic's name is always its own handle.
func (r *Request) namedGroup() *view.Group { return r.View.GroupByHandle(r.Query.Get("name")) }

// to returns the relative address of a path.
func (r *Request) to(path string, query url.Values) string {
	address := cmp.Or(strings.Repeat("../", strings.Count(r.Path, "/")), "./") + path
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	return address
}

// link returns the address of another page, with the same cluster, theme and range.
func (r *Request) link(path string, pairs ...string) string {
	query := make(url.Values)
	for _, key := range everywhere {
		query[key] = r.Query[key]
	}
	return r.to(path, set(query, pairs))
}

// with returns this page's address, with some parameters changed.
func (r *Request) with(pairs ...string) string {
	return r.to((&url.URL{Path: r.Path}).EscapedPath(), set(maps.Clone(r.Query), pairs))
}

func set(query url.Values, pairs []string) url.Values {
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	return State(query)
}

func (r *Request) groupLink(name string) string { return r.link("group", "name", name) }
func (r *Request) topicLink(name string) string { return r.link("topic", "name", name) }

// findingLink returns a finding's own page, which has its own span.
func (r *Request) findingLink(f *finding.Finding) string {
	return r.link("finding", "id", f.ID, "range", "", "from", "", "to", "")
}

func (r *Request) asset(name string) string { return r.to("assets/"+name, url.Values{"v": {r.Assets}}) }
