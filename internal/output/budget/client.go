package budget

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// RequestTime is how long a request may take, and on a stream, each write.
	RequestTime = 30 * time.Second
	maxBody     = 1 << 20

	// glance is how often a client that is being waited for is looked at.
	glance = 250 * time.Millisecond
	// piece is the most that is written at once, so that a slow reader is seen to move.
	piece = 32 << 10
)

// Requests gives each request to next a place, and limits its time and size.
// Streams have places of their own, and no limit of time.
func (b *Budget) Requests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
			serve(w, r, b.streams, next)
		} else {
			serveInTime(w, r, b.requests, next)
		}
	})
}

// Calls is [Budget.Requests] for clients that always say that they would take a stream, and are never given one.
func (b *Budget) Calls(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveInTime(w, r, b.requests, next) })
}

// Scrapes is [Budget.Requests] for /metrics, whose places nothing else can take.
func (b *Budget) Scrapes(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveInTime(w, r, b.scrapes, next) })
}

func serveInTime(w http.ResponseWriter, r *http.Request, places *pool, next http.Handler) {
	ctx, cancel := context.WithTimeout(r.Context(), RequestTime)
	defer cancel()
	serve(w, r.WithContext(ctx), places, next)
}

func serve(w http.ResponseWriter, r *http.Request, places *pool, next http.Handler) {
	c := &client{ResponseWriter: w, control: http.NewResponseController(w), ended: r.Context().Done(), holds: make(map[*pool]int64)}
	r = r.WithContext(context.WithValue(r.Context(), clientKey{}, c))
	leave, err := places.hold(r.Context(), 1)
	if err != nil {
		Refuse(c, err)
		return
	}
	defer leave()
	r.Body = body{http.MaxBytesReader(w, r.Body, maxBody), c}
	next.ServeHTTP(c, r)
}

type clientKey struct{}

// A client is the other end of a request. It is dropped if it stalls while
// others wait for what it holds, or once the request has ended.
type client struct {
	http.ResponseWriter
	control *http.ResponseController
	ended   <-chan struct{}

	mu      sync.Mutex
	holds   map[*pool]int64
	dropped bool
}

func (c *client) count(p *pool, n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds[p] += n
}

// await watches one read or write, until the function that it returns is called.
func (c *client) await() (over func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	began := time.Now()
	if !c.dropped {
		_ = c.control.SetWriteDeadline(began.Add(RequestTime))
	}
	var timer *time.Timer
	timer = time.AfterFunc(glance, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		switch {
		case timer == nil:
		case c.inTheWay(time.Since(began)):
			c.drop()
		default:
			timer.Reset(glance)
		}
	})
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

func (c *client) inTheWay(stalled time.Duration) bool {
	select {
	case <-c.ended:
		return true
	default:
	}
	for p, n := range c.holds {
		if n > 0 && stalled >= p.stall && p.waiting.Load() > 0 {
			return true
		}
	}
	return false
}

// drop ends reading too, since net/http reads what is left of a body before it writes.
func (c *client) drop() {
	c.dropped = true
	_ = c.control.SetReadDeadline(time.Now())
	_ = c.control.SetWriteDeadline(time.Now())
}

func (c *client) Write(p []byte) (written int, err error) {
	for part := range slices.Chunk(p, piece) {
		over := c.await()
		n, err := c.ResponseWriter.Write(part)
		over()
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (c *client) FlushError() error {
	defer c.await()()
	return c.control.Flush()
}

func (c *client) Flush()                      { _ = c.FlushError() }
func (c *client) Unwrap() http.ResponseWriter { return c.ResponseWriter }

type body struct {
	io.ReadCloser
	from *client
}

func (b body) Read(p []byte) (int, error) {
	defer b.from.await()()
	return b.ReadCloser.Read(p)
}
