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
	"weak"

	"github.com/a-h/templ"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/page"
)

const (
	mostPages = 256
	// keepPage bounds how wrong a page can be about its age, and about other clusters.
	keepPage = time.Second
)

// pages lets all who ask for one address of one view share one rendering.
type pages struct {
	mu     sync.Mutex
	latest *lru.Cache[pageKey, *rendering]
}

type pageKey struct{ path, query, zone string }

type rendering struct {
	view  weak.Pointer[view.View] // a page that nobody asks for again must not keep its view alive
	began time.Time
	reply func() reply
}

func newPages() *pages {
	latest, _ := lru.New[pageKey, *rendering](mostPages) // it refuses only a size below 1
	return &pages{latest: latest}
}

func (p *pages) get(r *page.Request) reply {
	key, view := pageKey{r.Path, r.Query.Encode(), r.Zone.String()}, weak.Make(r.View)
	p.mu.Lock()
	shared, ok := p.latest.Get(key)
	if !ok || shared.view != view || r.Now.Sub(shared.began) >= keepPage {
		shared = &rendering{view, r.Now, sync.OnceValue(func() reply { return render(page.Render(r)) })}
		p.latest.Add(key, shared)
	}
	p.mu.Unlock()
	return shared.reply()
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
	return reply{status, "text/html; charset=utf-8", compress(html.Bytes())}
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
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.WriteHeader(p.status)
	_, _ = io.Copy(w, body) // a viewer may leave
}
