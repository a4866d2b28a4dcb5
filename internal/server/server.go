// Package server puts Foghorn's handlers on one address.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/foghorn/foghorn/internal/board"
	"github.com/foghorn/foghorn/internal/monitor"
)

// Handlers are what a server serves.
type Handlers struct {
	Board                   board.Board
	Pages, GraphQL, Metrics http.Handler
}

// Routes returns the handler for every path.
func Routes(h Handlers) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", h.Pages)
	mux.Handle("/api/graphql", h.GraphQL)
	mux.Handle("GET /metrics", h.Metrics)
	healthy := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
	mux.HandleFunc("GET /-/healthy", healthy)
	mux.HandleFunc("GET /healthz", healthy) // kafka_exporter's
	// Ready does not mean that Kafka is up: that is when Foghorn is needed most.
	mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, r *http.Request) {
		if slices.ContainsFunc(h.Board.Views(), func(v *monitor.View) bool { return !v.Ready() }) {
			http.Error(w, "the first refresh has not ended", http.StatusServiceUnavailable)
			return
		}
		healthy(w, r)
	})
	return mux
}

// Listen takes the address.
func Listen(address string) (net.Listener, error) {
	l, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is already in use. Choose another address with --listen, such as 127.0.0.1:3001", address)
	case err != nil:
		return nil, fmt.Errorf("cannot listen: %w. Write --listen as host:port, such as 127.0.0.1:3000", err)
	}
	return l, nil
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func Serve(ctx context.Context, l net.Listener, handler http.Handler, log *slog.Logger) error {
	s := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // so that live streams end too
	}
	failed := make(chan error, 1)
	go func() { failed <- s.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if s.Shutdown(grace) != nil {
		return s.Close()
	}
	return nil
}
