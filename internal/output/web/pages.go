package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
	"weak"

	"github.com/a-h/templ"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/output/web/page"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	mostPages = 256
	// keepPage bounds how wrong a page can be about its age, and about other clusters.
	keepPage = time.Second
)

// pages lets all who ask for one address of one view share one rendering.
type pages struct {
	budget *budget.Budget

	mu     sync.Mutex
	latest *lru.Cache[pageKey, *rendering]
}

type pageKey struct {
	path, query, zone, theme string
	reader                   page.Reader
}

type rendering struct {
	view  weak.Pointer[view.View] // a page that nobody asks for again must not keep its view alive
	began time.Time
	reply func() reply
}

func newPages(shared *budget.Budget) *pages {
	latest, _ := lru.New[pageKey, *rendering](mostPages) // it refuses only a size below 1
	return &pages{budget: shared, latest: latest}
}

// get returns a page. Only one that must be rendered needs a turn, and request
// is called again after that wait, for the latest view.
func (p *pages) get(ctx context.Context, request func() *page.Request) (reply, error) {
	if shared, _ := p.find(request(), false); shared != nil {
		return shared.reply(), nil
	}
	end, err := p.budget.Turn(ctx, budget.Page)
	if err != nil {
		return reply{}, err
	}
	defer end()
	shared, added := p.find(request(), true)
	if !added {
		end() // someone else is rendering it
	}
	return shared.reply(), nil
}

// find returns the rendering that serves a request. If there is none, it may add one.
func (p *pages) find(r *page.Request, add bool) (shared *rendering, added bool) {
	key, view := pageKey{r.Path, r.Query.Encode(), r.Zone.String(), r.Theme, r.Reader}, weak.Make(r.View)
	p.mu.Lock()
	defer p.mu.Unlock()
	if shared, ok := p.latest.Get(key); ok && shared.view == view && r.Now.Sub(shared.began) < keepPage {
		return shared, false
	}
	if add {
		shared = &rendering{view, r.Now, sync.OnceValue(func() reply { return render(page.Render(r)) })}
		p.latest.Add(key, shared)
	}
	return shared, add
}

// forget drops every page, after a change that no view shows.
func (p *pages) forget() { p.latest.Purge() }

// A reply is a response that is ready to send to any number of viewers.
type reply struct {
	status      int
	contentType string
	gzipped     []byte
}

func render(c templ.Component, status int) reply {
	var html bytes.Buffer
	if err := c.Render(context.Background(), &html); err != nil {
		return reply{http.StatusInternalServerError, "text/plain; charset=utf-8", compress([]byte("The page could not be made: " + err.Error()))}
	}
	return reply{status, "text/html; charset=utf-8", compress(visible(html.Bytes()))}
}

// visible spells out what is left in a page that a terminal would obey, or that
// would reorder its neighbours. Brokers pass on much that clients chose, besides names.
func visible(html []byte) []byte {
	out := make([]byte, 0, len(html))
	for len(html) > 0 {
		r, size := utf8.DecodeRune(html)
		if r >= ' ' && r <= '~' || r == '\n' || r == '\t' || unicode.IsGraphic(r) && size > 1 {
			out = append(out, html[:size]...)
		} else {
			out = append(out, words.Plain(string(html[:size]))...)
		}
		html = html[size:]
	}
	return out
}

func compress(plain []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(plain) // a buffer takes everything
	_ = w.Close()
	return packed.Bytes()
}

func (p reply) write(w http.ResponseWriter, r *http.Request) {
	var body io.Reader = bytes.NewReader(p.gzipped)
	w.Header().Set("Content-Type", p.contentType)
	w.Header().Add("Vary", "Accept-Encoding")
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
	} else {
		body, _ = gzip.NewReader(body) // compress wrote it
	}
	w.WriteHeader(p.status)
	_, _ = io.Copy(w, body) // a viewer may leave
}
