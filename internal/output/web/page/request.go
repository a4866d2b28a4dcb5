// Package page renders each page from one view of a cluster and the state in
// its address. It reads no clock and asks no broker.
//
// Every page is one segment deep and every link is relative, so pages work
// under any path prefix. Names travel in the query, which nothing cleans.
package page

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/queries"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A Site is what all pages share.
type Site struct {
	Board   board.Board
	Demo    Shop // nil outside the demo
	Version string
	Assets  string // changes whenever they do
}

// A Request is all that one page depends on.
type Request struct {
	*Site
	Path    string // without its leading slash
	Query   url.Values
	Zone    *time.Location
	Theme   string // empty to follow the system
	Now     time.Time
	Cluster *board.Cluster
	View    *view.View
	Queries queries.Asker
	Posted  bool // it answers a form
	Reader  Reader

	team    string     // that the page is narrowed to
	ours    *view.View // the part of View that concerns that team
	window  window
	until   time.Time     // the end of a span that moves: the present, or when the page was paused
	changes []view.Change // those that its charts mark
}

// A Reader is all that a page knows of who asks. It has no name, so that many share one rendering.
type Reader struct{ Operator, Named, SignedOn bool }

// A frame is what a page puts in the layout.
type frame struct {
	title   string
	section string // the path of its entry in the navigation
	ranged  bool   // it has charts
	global  bool   // it is about all clusters
	status  int
	body    templ.Component
	// span is what it shows instead of a span that has passed.
	span *span
}

// Render returns a page and its HTTP status.
func Render(r *Request) (templ.Component, int) {
	f := r.frame()
	if f.span != nil && r.window.past {
		f.body = spanPage(r, f.span)
	}
	return layout(r, f), cmp.Or(f.status, http.StatusOK)
}

// Refusal returns a page that says why something could not be done.
func Refusal(r *Request, title, why string) templ.Component {
	r.ours = r.View
	return layout(r, r.refuse(http.StatusBadRequest, title, why))
}

func (r *Request) frame() frame {
	r.team, r.ours = r.Query.Get("team"), r.View
	if name := r.team; name != "" && !r.View.Teams.Has(name) {
		r.Query.Del("team")
		r.team = ""
		return r.refuse(http.StatusNotFound, "No such team", "Foghorn's configuration has no team named "+words.Code(name)+".")
	}
	// A page about one thing, or about the brokers, tells all of it, whoever owns that.
	if r.ours = r.View.OfTeam(r.team); slices.Contains([]string{"", "groups", "topics", "findings"}, r.Path) {
		r.View = r.ours
	}
	if name := r.Query.Get("cluster"); r.Board.Cluster(name) == nil {
		r.Query.Del("cluster")
		r.Query.Del("id")
		return r.refuse(http.StatusNotFound, "No such cluster", "Foghorn watches no cluster named "+words.Code(name)+".")
	}
	r.until = r.Now
	if paused, err := strconv.ParseUint(r.Query.Get("until"), 10, 33); err == nil {
		r.until = slices.MinFunc([]time.Time{r.Now, time.Unix(int64(paused), 0)}, time.Time.Compare)
	}
	r.Query.Del("until")
	var err error
	if r.window, err = r.readWindow(); err != nil {
		maps.DeleteFunc(r.Query, func(key string, _ []string) bool { return key == "range" || key == "from" || key == "to" })
		return r.refuse(http.StatusBadRequest, "Not a time range", fmt.Sprintf("The address is wrong: %v.", err))
	}
	switch r.Path {
	case "":
		return r.overview()
	case "groups":
		return r.groups()
	case "group":
		return r.group()
	case "topics":
		return r.topics()
	case "topic":
		return r.topic()
	case "brokers":
		return r.brokers()
	case "findings":
		return r.findings()
	case "finding":
		return r.finding()
	case "clusters":
		return r.allClusters()
	case "silences":
		return r.silences()
	case "sources":
		return frame{title: "Sources", section: "sources", body: sourcesPage(r)}
	}
	return r.refuse(http.StatusNotFound, "No such page", "There is no page at "+words.Code("/"+r.Path)+".")
}

func (r *Request) refuse(status int, title, why string) frame {
	return frame{title: title, section: "none", status: status, body: refusal(r, why, nil)}
}

// unseen says why an empty list does not mean an empty cluster, if it does not.
func (r *Request) unseen() string {
	switch v := r.View; {
	case !v.Ready():
		return "Waiting for the first reading."
	case v.Problem != "" && v.Snapshot == nil && len(v.Topics) == 0:
		return "Nothing has been read yet: the source cannot be reached."
	case v.Blind():
		return "Foghorn's login may not see any topic. The Sources page lists the rights that it lacks."
	}
	return ""
}

func (r *Request) ago(t time.Time) string {
	return words.Duration(max(r.Now.Sub(t), time.Second).Round(time.Second))
}

func (r *Request) clock(t time.Time) string { return t.In(r.Zone).Format("2 Jan 15:04:05 MST") }

// oldAfter is the age at which data is too old to pass for the present.
func oldAfter(v *view.View) time.Duration { return max(3*v.Interval+v.Took, 15*time.Second) }

func (r *Request) old(v *view.View) bool {
	read := v.DataTime()
	return !read.IsZero() && r.Now.Sub(read) > oldAfter(v)
}

// healthOf is a cluster's health, which old data cannot show to be fine.
func (r *Request) healthOf(v *view.View) ui.Health {
	if h := ui.ClusterHealth(v); h.Tone != ui.Fine || !r.old(v) {
		return h
	}
	return ui.Health{Tone: ui.Unknown, Label: "Out of date"}
}
