package promql

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"golang.org/x/sync/singleflight"
)

// Remote queries the user's Prometheus, or a server with the same API.
//
// Callers who ask the same question within a few seconds share one request.
// After a failure of the server, queries return that error without a request
// until a pause has passed. Nothing is retried.
type Remote struct {
	address       string // without secrets
	timeout       time.Duration
	maxReplyBytes int64

	base      *url.URL
	header    http.Header
	secrets   *strings.Replacer
	transport *http.Transport

	queries chan struct{} // one token for each running request
	flights singleflight.Group
	callers callers
	cache   *cache
	backoff backoff
}

// NewRemote checks the settings. It sends no request.
func NewRemote(c RemoteConfig) (*Remote, error) {
	if c.Timeout < 0 || c.MaxQueries < 0 || c.MaxReplyBytes < 0 {
		return nil, Errorf(Invalid, "a limit for Prometheus is negative; give a positive value, or leave it out for the default")
	}
	c.Timeout = cmp.Or(c.Timeout, 15*time.Second)
	c.MaxQueries = cmp.Or(c.MaxQueries, 4)
	base, err := parseAddress(c.URL)
	if err != nil {
		return nil, err
	}
	header, secrets, err := c.credentials(base)
	if err != nil {
		return nil, err
	}
	base.User = nil
	transport, err := c.transport()
	if err != nil {
		return nil, err
	}
	return &Remote{
		address:       display(base),
		timeout:       c.Timeout,
		maxReplyBytes: cmp.Or(c.MaxReplyBytes, 16<<20),
		base:          base,
		header:        header,
		secrets:       secrets,
		transport:     transport,
		queries:       make(chan struct{}, c.MaxQueries),
		callers:       callers{waiting: make(map[string]int)},
		cache:         newCache(),
	}, nil
}

// String returns the server's address, without secrets.
func (r *Remote) String() string { return r.address }

// GoString keeps secrets out of %#v.
func (r *Remote) GoString() string { return r.address }

// Close drops idle connections.
func (r *Remote) Close() { r.transport.CloseIdleConnections() }

// Query implements [Querier]. The answer may be for an instant up to five
// seconds from at.
func (r *Remote) Query(ctx context.Context, promQL string, at time.Time) (Result, error) {
	key := fmt.Sprint(at.Truncate(shareFor).Unix(), " at ", promQL)
	return r.share(ctx, key, func(ctx context.Context, client v1.API) (model.Value, v1.Warnings, v1.Infos, error) {
		return client.Query(ctx, promQL, at.Truncate(time.Millisecond), v1.WithTimeout(r.timeout))
	})
}

// QueryRange implements [Querier].
func (r *Remote) QueryRange(ctx context.Context, promQL string, span Range) (Result, error) {
	span, err := span.Aligned()
	if err != nil {
		return Result{}, err
	}
	key := fmt.Sprint(span.Start.UnixMilli(), span.End.UnixMilli(), span.Step, " over ", promQL)
	return r.share(ctx, key, func(ctx context.Context, client v1.API) (model.Value, v1.Warnings, v1.Infos, error) {
		return client.QueryRange(ctx, promQL, v1.Range(span), v1.WithTimeout(r.timeout))
	})
}

// A question is one call of the API.
type question func(context.Context, v1.API) (model.Value, v1.Warnings, v1.Infos, error)

// share answers from the cache, or from the one request in flight for key.
// Once sent, that request does not end with ctx: other callers may come for it.
func (r *Remote) share(ctx context.Context, key string, q question) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	defer r.callers.join(key)()
	flight := r.flights.DoChan(key, func() (any, error) {
		if known, ok := r.cache.get(key, time.Now()); ok {
			return known.result, known.err
		}
		return r.ask(key, q)
	})
	select {
	case answer := <-flight:
		return answer.Val.(Result), answer.Err
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

// ask waits for a turn and makes one request, unless the server is being left alone.
func (r *Remote) ask(key string, q question) (Result, error) {
	if err := r.backoff.paused(time.Now()); err != nil {
		return Result{}, err
	}
	select {
	case r.queries <- struct{}{}:
		defer func() { <-r.queries }()
	case <-time.After(r.timeout):
		return Result{}, Errorf(Busy, "Prometheus at %s is busy with Foghorn's limit of %d queries, and none ended within %v; try again, or ask for less at once", r, cap(r.queries), r.timeout)
	}
	if r.callers.gone(key, r.flights.Forget) {
		return Result{}, context.Canceled
	}
	started := time.Now()
	if err := r.backoff.admit(started); err != nil {
		return Result{}, err
	}

	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()
	e := &exchange{Remote: r}
	result, err := e.result(q(ctx, v1.NewAPI(e)))
	switch KindOf(err) {
	case "", Invalid, TooLarge: // the server works, whatever it made of this query
		r.backoff.succeed()
		r.cache.put(key, result, err, time.Now())
	default:
		r.backoff.fail(err, started, time.Now(), e.reply.retryAfter)
	}
	return result, err
}
