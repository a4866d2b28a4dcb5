// Package exporter serves /metrics: kafka_exporter's series, so that existing
// dashboards and alerts work, and Foghorn's own. What is unknown has no series.
package exporter

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/foghorn/foghorn/internal/model/view"
)

// A family is one metric.
type family struct {
	name, help string
	write      func(w *writer, v *view.View)
	// always says that it is written even while the cluster cannot be reached.
	// Other figures would then be old, and pass for new.
	always bool
}

func (f *family) kind() string {
	if strings.HasSuffix(f.name, "_total") {
		return "counter"
	}
	return "gauge"
}

var families = slices.Concat(ownFamilies, groupFamilies, chartedFamilies(), compatibleFamilies)

// Write writes the series of some clusters.
func Write(out io.Writer, views []*view.View) error {
	w := &writer{out: out, buf: make([]byte, 0, 2*flushAt)}
	for i := range families {
		f := &families[i]
		w.family(f.name, f.kind(), f.help)
		for _, v := range views {
			if w.err == nil && (f.always || v.Fresh()) {
				w.cluster(v.Name)
				f.write(w, v)
			}
		}
	}
	w.flush()
	return w.err
}

// Handler serves the latest views, and then the process's own metrics.
func Handler(views func() []*view.View, process prometheus.Gatherer) http.Handler {
	// Zstandard's window would cost more memory than a scrape does. It refuses only a level out of range.
	compressed, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))
	return compressed(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		if Write(w, views()) != nil {
			return // the scraper has gone
		}
		gathered, _ := process.Gather() // what it could gather is still worth having
		for _, f := range gathered {
			if _, err := expfmt.MetricFamilyToText(w, f); err != nil {
				return
			}
		}
	}))
}

func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
