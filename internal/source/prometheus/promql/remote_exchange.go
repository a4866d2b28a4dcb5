package promql

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/text/words"
)

// An exchange is one request of Prometheus's own API client. That client's transport would send our
// headers wherever it is redirected and read a reply of any size, and its errors quote the server.
type exchange struct {
	*Remote
	reply reply
}

// URL implements [api.Client].
func (e *exchange) URL(endpoint string, _ map[string]string) *url.URL {
	return &url.URL{Path: endpoint}
}

// Do implements [api.Client].
func (e *exchange) Do(ctx context.Context, req *http.Request) (_ *http.Response, _ []byte, err error) {
	form, _ := io.ReadAll(req.Body) // it is in memory
	target := *e.base
	target.Path += req.URL.Path
	if e.reply, err = e.post(ctx, target, string(form)); err != nil {
		return nil, nil, err
	}
	return e.response()
}

// response gives the client only a reply that should be a result.
func (e *exchange) response() (*http.Response, []byte, error) {
	switch {
	case int64(len(e.reply.body)) > e.maxReplyBytes:
		return nil, nil, Errorf(TooLarge, "Prometheus at %s sent more than the limit of %s; ask for a longer step, a shorter range or fewer series, or set a selector", e.Remote, words.Bytes(e.maxReplyBytes))
	case e.reply.status != http.StatusOK:
		return nil, nil, e.replyError(e.reply)
	}
	return &http.Response{StatusCode: http.StatusOK}, e.reply.body, nil
}

// reply is what the server sent.
type reply struct {
	status      int
	contentType string
	retryAfter  time.Duration
	body        []byte
	elsewhere   string // the other host that it came from, after a redirect
}

// post sends a form. It follows redirects itself, because net/http would turn
// the POST into a GET without the query, and pass our headers to any host.
func (r *Remote) post(ctx context.Context, target url.URL, form string) (reply, error) {
	const maxRedirects = 4
	var rep reply
	for range maxRedirects + 1 {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), strings.NewReader(form))
		if err != nil {
			return rep, Errorf(Invalid, "no request can be made to %s; check the address", r)
		}
		if rep.elsewhere == "" {
			req.Header = r.header.Clone()
			req.Host = cmp.Or(r.header.Get("Host"), req.Host)
		}
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		req.Header.Set("Accept", "application/json")
		req.Header.Set("User-Agent", cmp.Or(req.Header.Get("User-Agent"), "foghorn"))
		req.Header["Idempotency-Key"] = nil // not sent: lets net/http replace a connection closed while idle

		resp, err := r.transport.RoundTrip(req)
		if err != nil {
			return rep, r.connectionError(ctx, err, rep.elsewhere)
		}
		rep.body, err = io.ReadAll(io.LimitReader(resp.Body, r.maxReplyBytes+1))
		resp.Body.Close()
		if err != nil {
			return rep, r.connectionError(ctx, err, rep.elsewhere)
		}
		next, _ := resp.Location()
		if next == nil || resp.StatusCode/100 != 3 {
			wait, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
			rep.status, rep.contentType, rep.retryAfter = resp.StatusCode, resp.Header.Get("Content-Type"), time.Duration(wait)*time.Second
			return rep, nil
		}
		target = *next
		if rep.elsewhere != "" || !sameServer(r.base, next) {
			rep.elsewhere = r.serverText(next.Scheme + "://" + next.Host)
		}
	}
	return rep, Errorf(Redirected, "Prometheus at %s redirects in a loop; check the proxy in front of it, or use the address that it ends at", r)
}

// sameServer reports whether credentials meant for from may go to to: it is the
// same origin, or the usual move from http to https on the same host.
func sameServer(from, to *url.URL) bool {
	origin := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(from.Hostname(), to.Hostname()) &&
		(origin(from) == origin(to) || origin(from) == "http:80" && origin(to) == "https:443")
}
