// Package web serves the pages.
package web

import (
	"html/template"
	"net/http"
	"time"

	"github.com/foghorn/foghorn/internal/board"
)

// Demo is what a visitor may do to the demo's shop.
type Demo interface {
	Burst(group string) error
	Tune(group string, maxPollRecords int, pollLimit time.Duration) error
	Settings(group string) (maxPollRecords int, pollLimit time.Duration, ok bool)
}

// Options configure the pages.
type Options struct {
	Board   board.Board
	Demo    Demo // nil outside the demo
	Version string
}

var page = template.Must(template.New("").Parse(`<!doctype html><title>Foghorn</title>
{{range .}}<h1>{{.Name}}</h1><p>{{.Problem}}</p>
{{range .Findings}}<p><b>{{.Severity}}</b> {{.Summary}}</p>{{end}}
<table>{{range .Groups}}<tr><td>{{.Name}}<td>{{.State}}<td>{{if .Lag.Records.Known}}{{.Lag.Records.Value}}{{else}}unknown{{end}}{{end}}</table>{{end}}`))

// Handler returns the handler for every page.
func Handler(o Options) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = page.Execute(w, o.Board.Views()) })
}
