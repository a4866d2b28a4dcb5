// Package server puts Foghorn's handlers on one address, and decides who may reach them.
package server

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/access"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/store/board"
)

// Handlers are what a server serves.
type Handlers struct {
	Board                        board.Board
	Budget                       *budget.Budget
	Pages, GraphQL, Metrics, MCP http.Handler
}

// Routes returns the handler for every path. The probes are outside the budget, so nothing can keep them waiting.
func Routes(h Handlers) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", h.Budget.Requests(h.Pages))
	mux.Handle("/api/graphql", h.Budget.Requests(h.GraphQL))
	mux.Handle("/mcp", h.Budget.Calls(h.MCP))
	mux.Handle("GET /metrics", h.Budget.Scrapes(h.Metrics))
	healthy := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
	mux.HandleFunc("GET /-/healthy", healthy)
	mux.HandleFunc("GET /healthz", healthy) // kafka_exporter's
	// Ready does not mean that Kafka is up: that is when Foghorn is needed most.
	mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, r *http.Request) {
		if slices.ContainsFunc(h.Board.Views(), func(v *view.View) bool { return !v.Ready() }) {
			http.Error(w, "the first refresh has not ended", http.StatusServiceUnavailable)
			return
		}
		healthy(w, r)
	})
	return mux
}

// probes need no login, and tell nothing of any cluster.
var probes = []string{"/-/healthy", "/-/ready", "/healthz"}

// guarded puts all but the probes behind the gate.
func guarded(gate *access.Gate, routes http.Handler) http.Handler {
	closed := gate.Guard(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if slices.Contains(probes, r.URL.EscapedPath()) && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
			routes.ServeHTTP(w, r)
		} else {
			closed.ServeHTTP(w, r)
		}
	})
}
