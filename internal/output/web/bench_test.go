package web

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/output/graph"
	"github.com/foghorn/foghorn/internal/source/kafka"
	"github.com/foghorn/foghorn/internal/store/board"
)

var crowdBrokers = flag.String("brokers", "", "the cluster for BenchmarkPages, in place of made-up ones")

// BenchmarkPages asks for each page, and some GraphQL, with an hour of history.
// Every group has committed on 20 partitions.
func BenchmarkPages(b *testing.B) {
	if *crowdBrokers != "" {
		benchmarkView(b, realCrowd(b))
		return
	}
	for _, c := range []struct {
		groups, topics int
		stopped        bool
	}{{2000, 250, true}, {20_000, 2500, false}, {20_000, 2500, true}, {20_000, 1, true}} {
		b.Run(fmt.Sprintf("groups=%d,topics=%d,stopped=%t", c.groups, c.topics, c.stopped), func(b *testing.B) {
			benchmarkView(b, crowd(c.groups, c.topics, c.stopped))
		})
	}
}

// crowd makes up a view. If its groups have stopped, each has a finding.
func crowd(groups, topics int, stopped bool) *view.View {
	s, now := newScene("crowd"), time.Now()
	for ago := 8 * time.Minute; ago >= 0; ago -= time.Minute {
		next := snapshotAged(now.Add(-ago), grown-ago, topics, 20, numbered(groups)...)
		for i := 0; stopped && i < groups; i++ {
			g := &next.Groups[i]
			g.State, g.Members = "Empty", nil
			for p := range g.Offsets {
				g.Offsets[p].At = int64(i % 97)
			}
		}
		s.show(next)
	}
	return s.view
}

// realCrowd returns a view of the named cluster, once it has all been read.
func realCrowd(b *testing.B) *view.View {
	m, err := monitor.New(monitor.Cluster{Name: "crowd", Kafka: kafka.Options{Brokers: strings.Split(*crowdBrokers, ",")}, Interval: 5 * time.Second}, slog.New(slog.DiscardHandler))
	must(b, err)
	run(b, m)
	for views := 0; ; views++ {
		v, newer := m.View()
		if v.Problem != "" {
			b.Fatal(v.Problem)
		} else if v.Log.Complete() && views > 3 {
			return new(*v)
		}
		<-newer
	}
}

func benchmarkView(b *testing.B, v *view.View) {
	s := newScene("crowd").publish(v)
	s.Charts.Store = openStore(b)
	for ago, now := time.Hour, time.Now(); ago >= 0; ago -= time.Minute {
		record(b, s.Charts.Store, now.Add(-ago), v)
	}
	b.Logf("%d groups, %d topics and %d findings", len(v.Groups), len(v.Topics), len(v.Findings))
	clusters := board.Board{s.Cluster}
	measure := func(name, address string, handler func() http.Handler) {
		b.Run(name, func(b *testing.B) {
			var size int
			for b.Loop() {
				size = get(handler(), address, "Accept-Encoding", "gzip").Body.Len()
			}
			b.ReportMetric(float64(size)/1000, "kB")
		})
	}

	// The first viewer of a view pays for chart queries, rendering and compression. Later ones share them.
	fresh := func() http.Handler { return Handler(Options{Board: clusters}) }
	for _, address := range addresses(s.Cluster) {
		path, _, _ := strings.Cut(address[1:], "?")
		measure(cmp.Or(path, "overview"), address, fresh)
	}
	measure("groups-sorted", "/groups?sort=limit&page=40", fresh)
	measure("groups-searched", "/groups?q=topic+0", fresh)
	measure("findings-searched", "/findings?q=behind", fresh)
	if len(v.Findings) > 0 {
		measure("finding", "/finding?id="+v.Findings[0].ID, fresh)
	}
	measure("misspelt", "/group?name=gruop-00042", fresh)
	shared := fresh()
	get(shared, "/")
	measure("later-viewer", "/", func() http.Handler { return shared })

	api := graph.Handler(clusters, budget.New(), slog.Default())
	for _, q := range []struct{ name, fields string }{
		{"groups", `groups(search: "group", after: "group-01") { totalCount nodes { name lag { records seconds } findings { code } } }`},
		{"findings", `findings { totalCount nodes { code group summary } }`},
		{"topics", `topics { nodes { name readers } }`},
		{"figures", `figures { value } brokers { leads }`},
	} {
		address := "/?query=" + url.QueryEscape("{ cluster { "+q.fields+" } }")
		if reply := get(api, address).Body.String(); !strings.HasPrefix(reply, `{"data":{`) {
			b.Fatal(reply)
		}
		measure("graphql-"+q.name, address, func() http.Handler { return api })
	}
}
