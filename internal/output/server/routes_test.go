package server

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/output/budget"
)

func TestNothingKeepsScrapesOrProbesWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		h := Routes(Handlers{Budget: budget.New(), Pages: busy, GraphQL: busy, Metrics: hello, MCP: busy})
		get := func(path string) int {
			w := httptest.NewRecorder()
			h.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
			return w.Code
		}
		for range 1500 {
			go get("/")
			go get("/api/graphql")
		}
		synctest.Wait()
		began := time.Now()
		for _, path := range []string{"/metrics", "/-/healthy", "/-/ready", "/healthz"} {
			if status := get(path); status != http.StatusOK || time.Since(began) > 0 {
				t.Errorf("%s gives %d after %v", path, status, time.Since(began))
			}
		}
		if status := get("/"); status != http.StatusServiceUnavailable {
			t.Errorf("pages and GraphQL do not share their places: a page gives %d", status)
		}
	})
}
