package web

import (
	"flag"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/board"
	"github.com/foghorn/foghorn/internal/kafka"
	"github.com/foghorn/foghorn/internal/monitor"
)

var crowdBrokers = flag.String("brokers", "", "the cluster for BenchmarkPages, in place of a made-up one")

// crowd returns a view of the size that `lab crowd` makes, or of the named cluster once it has all been read.
func crowd(b *testing.B) *monitor.View {
	if *crowdBrokers == "" {
		return newScene("crowd").show(snapshot(time.Now().Add(-time.Minute), 250, 20, numbered(2000)...)).show(snapshot(time.Now(), 250, 20, numbered(2000)...)).view
	}
	m, err := monitor.New(monitor.Cluster{Name: "crowd", Kafka: kafka.Options{Brokers: strings.Split(*crowdBrokers, ",")}, Interval: 5 * time.Second}, slog.New(slog.DiscardHandler))
	must(b, err)
	run(b, m)
	for views := 0; ; views++ {
		v, newer := m.View()
		if v.Problem != "" {
			b.Fatal(v.Problem)
		} else if v.Log.Complete() && views > 3 {
			return v
		}
		<-newer
	}
}

// BenchmarkPages renders each page with an hour of history. The first viewer
// pays for chart queries, rendering and compression, and later ones share them.
func BenchmarkPages(b *testing.B) {
	v := *crowd(b)
	s := newScene("crowd").publish(&v)
	s.Charts.Store = openStore(b)
	for at := time.Now().Add(-time.Hour); at.Before(time.Now()); at = at.Add(v.Interval) {
		record(b, s.Charts.Store, at, &v)
	}
	b.Logf("%d groups, %d topics and %d findings", len(v.Groups), len(v.Topics), len(v.Findings))
	options := Options{Board: board.Board{s.Cluster}}
	for _, address := range addresses(s.Cluster) {
		parsed, _ := url.Parse(address)
		name := strings.TrimPrefix(parsed.Path, "/")
		if name == "" {
			name = "overview"
		}
		b.Run(name+"/first", func(b *testing.B) {
			var size int
			for b.Loop() {
				size = get(Handler(options), address, "Accept-Encoding", "gzip").Body.Len()
			}
			b.ReportMetric(float64(size)/1000, "kB")
		})
		b.Run(name+"/later", func(b *testing.B) {
			h := Handler(options)
			for b.Loop() {
				get(h, address, "Accept-Encoding", "gzip")
			}
		})
	}
}
