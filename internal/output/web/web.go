// Package web serves the dashboard.
//
// Package page renders whole pages, which work without a script. A stream of
// events tells each open page when there is a newer view, and the page then
// asks for itself again. Viewers of one address share one rendering.
package web

//go:generate go tool templ generate -log-level=warn
//go:generate go tool esbuild browser/src/app.ts browser/styles/app.css --bundle --minify --format=esm --target=es2022 --entry-names=[name] --outdir=assets --log-level=warning

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"
	_ "time/tzdata" // readers' zones, on a machine that has none

	"github.com/foghorn/foghorn/internal/output/access"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/output/web/page"
	"github.com/foghorn/foghorn/internal/output/web/queries"
	"github.com/foghorn/foghorn/internal/store/board"
)

const (
	// longestAddress is apart from a name, which may be as long as Kafka allows.
	longestAddress = 8 << 10
	// zoneCookie holds the browser's time zone. It is not in the address,
	// because a shared link should show each reader's own.
	zoneCookie = "foghorn_zone"
	// themeCookie holds the reader's last choice, for an address that names none.
	themeCookie = "foghorn_theme"

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Options configure the pages.
type Options struct {
	Board   board.Board
	Budget  *budget.Budget // nil for one of their own
	Demo    Demo           // nil outside the demo
	Version string
}

type handler struct {
	budget  *budget.Budget
	site    *page.Site
	charts  *queries.Cache
	pages   *pages
	streams chan struct{} // holds a token for each that is open
	shop    *shop
}

// Handler returns the handler for every page.
func Handler(o Options) http.Handler {
	shared := cmp.Or(o.Budget, budget.New())
	h := &handler{
		budget:  shared,
		site:    &page.Site{Board: o.Board, Version: o.Version, Assets: assetsVersion},
		charts:  queries.New(),
		pages:   newPages(shared),
		streams: make(chan struct{}, mostStreams),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", h.servePage)
	mux.HandleFunc("GET /assets/{name}", serveAsset)
	mux.HandleFunc("GET /events", h.serveEvents)
	mux.HandleFunc("POST /silences", h.serveSilence)
	if o.Demo != nil {
		h.shop = &shop{Demo: o.Demo}
		h.site.Demo = h.shop
		mux.HandleFunc("POST /demo", h.serveControl)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		if len(r.URL.Path)+len(page.State(r.URL.Query()).Encode()) > longestAddress {
			http.Error(w, "The address is longer than 8 KiB. Shorten the search.", http.StatusRequestURITooLong)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (h *handler) servePage(w http.ResponseWriter, r *http.Request) {
	charts := h.charts.For(time.Now())
	reply, err := h.pages.get(r.Context(), func() *page.Request {
		p := h.request(r)
		p.Queries = charts
		return p
	})
	if err != nil {
		budget.Refuse(w, err)
		return
	}
	reply.write(w, r)
}

// request gathers what a page depends on. An unknown cluster is refused in the frame of the first.
func (h *handler) request(r *http.Request) *page.Request {
	p := &page.Request{Site: h.site, Path: strings.TrimPrefix(r.URL.Path, "/"), Query: page.State(r.URL.Query()), Zone: zoneOf(r)}
	user := access.Who(r.Context())
	p.Reader, p.Posted = page.Reader{Operator: user.Operator, Named: user.Name != "", SignedOn: user.SignedOn}, r.Method == http.MethodPost
	p.Theme = p.Query.Get("theme")
	if cookie, err := r.Cookie(themeCookie); err == nil && p.Theme == "" && (cookie.Value == "light" || cookie.Value == "dark") {
		p.Theme = cookie.Value
	}
	if id := p.Query.Get("id"); id != "" && !p.Query.Has("cluster") {
		if c, _ := h.site.Board.Holding(id); c != nil {
			p.Query.Set("cluster", c.Name)
		}
	}
	p.Cluster = h.site.Board.Cluster(p.Query.Get("cluster"))
	if p.Cluster == nil {
		p.Cluster = h.site.Board[0]
	}
	p.View, _ = p.Cluster.View()
	p.Now = p.View.Now(time.Now())
	return p
}

// zoneOf returns the reader's zone, or UTC until the script has told it. Pages say which they use.
func zoneOf(r *http.Request) *time.Location {
	if cookie, err := r.Cookie(zoneCookie); err == nil {
		name, _ := url.PathUnescape(cookie.Value)
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	return time.UTC
}
