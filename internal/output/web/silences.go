package web

import (
	"errors"
	"net/http"
	"strings"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/silence"
	"github.com/foghorn/foghorn/internal/output/access"
	"github.com/foghorn/foghorn/internal/output/web/page"
	"github.com/foghorn/foghorn/internal/output/web/ui"
)

// serveSilence adds or ends a silence, and goes back to the page that had the form.
func (h *handler) serveSilence(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 32<<10)
	p := h.request(r)
	if err := h.silence(r, p); err != nil {
		status := http.StatusBadRequest
		if errors.Is(err, access.ErrViewer) {
			status = http.StatusForbidden
		}
		render(page.Refusal(p, "Nothing was changed", ui.Capital(err.Error())+"."), status).write(w, r)
		return
	}
	back := "./silences?"
	if p.Query.Has("id") {
		back = "./finding?"
	}
	// http.Redirect would make this absolute, and lose a proxy's prefix.
	w.Header().Set("Location", back+p.Query.Encode())
	w.WriteHeader(http.StatusSeeOther)
}

func (h *handler) silence(r *http.Request, p *page.Request) error {
	field := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	author, err := access.Author(r.Context(), field("author"))
	if err != nil {
		return err
	}
	if id := field("expire"); id != "" {
		_, err := p.Cluster.Marks.Expire(id, author)
		return err
	}
	s := silence.Silence{Cluster: field("only"), Code: finding.Code(field("code")), Group: field("group"), Topic: field("topic")}
	if p.Query.Has("id") {
		account, found := p.Cluster.Account(p.View, p.Query.Get("id"))
		if !found {
			return errors.New("that finding is no longer known")
		}
		s = silence.Of(&account.Finding)
	}
	s.Comment, s.Author = field("comment"), author
	_, err = h.site.Board.Silence(s, field("for"))
	return err
}
