// Package exporter serves /metrics: kafka_exporter's series, so that existing
// dashboards and alerts work, and Foghorn's own. What is unknown has no series.
package exporter

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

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

var compressors = sync.Pool{New: func() any {
	z, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
	return z
}}

// Handler serves the latest views, and then the process's own metrics.
func Handler(views func() []*view.View, process prometheus.Gatherer) http.Handler {
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		rw.Header().Add("Vary", "Accept-Encoding")
		var out io.Writer = rw
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			rw.Header().Set("Content-Encoding", "gzip")
			z := compressors.Get().(*gzip.Writer)
			z.Reset(rw)
			defer compressors.Put(z)
			defer z.Close()
			out = z
		}
		if Write(out, views()) != nil {
			return // the scraper has gone
		}
		gathered, _ := process.Gather() // what it could gather is still worth having
		for _, f := range gathered {
			if _, err := expfmt.MetricFamilyToText(out, f); err != nil {
				return
			}
		}
	})
}

func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
