package web

import (
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/source/prometheus"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/store/history"
)

var oddNames = []string{"a/b", "a#b", "a%2Fb", "..", "組", "<script>", "a&name=b", `"><img src=x>`, "a`b", " ", ""}

// A scene is a cluster whose snapshots a test makes up, and the real rules judge.
//
// Pages tell how old their data is, and wait only a second for a chart. So a
// test that reads either runs in synctest, where no time passes while it works.
type scene struct {
	*board.Cluster
	state   judgetest.Feed
	opening time.Time // when its topics were empty

	latest *view.Latest
	view   *view.View // the latest, for a test to change before it is shown
}

// A plot gives a cluster's snapshot at some age. Only the age decides what is in it.
type plot func(at time.Time, age time.Duration) *cluster.Snapshot

// grown is the age of a scene when it is made, and so at the end of its play.
const grown = time.Hour

func newScene(name string) *scene { return newSceneAt(name, time.Now()) }

func newSceneAt(name string, now time.Time) *scene {
	s := &scene{
		state:   judgetest.NewFeed(name, nil),
		opening: now.Add(-grown),
		view:    &view.View{Name: name, Brokers: true},
	}
	s.latest = view.NewLatest(s.view)
	s.Cluster = &board.Cluster{Name: name, Source: s.latest, Charts: &charts.Charts{Name: name}}
	return s
}

func (s *scene) publish(v *view.View) *scene {
	v.Interval = 5 * time.Second
	s.Compare(s.view, v, v.Time)
	s.view = v
	s.latest.Publish(v)
	return s
}

func (s *scene) show(snapshot *cluster.Snapshot) *scene {
	return s.publish(s.state.Refresh(snapshot, judgetest.Read))
}

func (s *scene) fail() *scene { return s.publish(s.state.Fail("connection refused", time.Now())) }

// play shows the scene's last minutes, and keeps them as history.
func (s *scene) play(t testing.TB, minutes int, p plot) *scene {
	s.Charts.Store = openStore(t)
	for age := grown - time.Duration(minutes)*time.Minute; age <= grown; age += 20 * time.Second {
		at := s.opening.Add(age)
		record(t, s.Charts.Store, at, s.show(p(at, age)).view)
	}
	return s
}

// present returns the snapshot that a plot has come to by now.
func (s *scene) present(p plot) *cluster.Snapshot { return p(time.Now(), time.Since(s.opening)) }

// between is the query for a span of the scene, by its ages.
func (s *scene) between(from, to time.Duration) string {
	return fmt.Sprintf("from=%d&to=%d", s.opening.Add(from).Unix(), s.opening.Add(to).Unix())
}

func openStore(t testing.TB) *history.Store {
	store, err := history.Open(t.TempDir(), history.StoreOptions{})
	must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func record(t testing.TB, store *history.Store, at time.Time, v *view.View) {
	must(t, store.Append(at, func(b *history.Batch) {
		for _, s := range charts.AllSeries {
			s.Each(v, func(value float64, labels ...string) { b.Add(s.Name, value, labels...) })
		}
	}))
}

func snapshot(at time.Time, topics, partitions int, groups ...string) *cluster.Snapshot {
	return snapshotAged(at, grown, topics, partitions, groups...)
}

// snapshotAged has three brokers, and topics that take more records the later their
// name. Group g reads topic g % topics, and is g % 50 behind on each partition.
func snapshotAged(at time.Time, age time.Duration, topics, partitions int, groups ...string) *cluster.Snapshot {
	s := &cluster.Snapshot{Time: at, ID: "made-up"}
	for id := range int32(3) {
		s.Brokers = append(s.Brokers, cluster.Broker{ID: id, Address: fmt.Sprintf("broker-%d:9092", id), Disks: []cluster.Disk{{Dir: "/data", Total: 100 << 30, Free: 60 << 30, Logs: 30 << 30}}})
	}
	for n := range topics {
		t := cluster.Topic{Name: fmt.Sprintf("topic-%04d", n), Config: &cluster.TopicConfig{Deletes: true, Retention: 7 * 24 * time.Hour, MinISR: 2}}
		for p := range int32(partitions) {
			replicas, end := []int32{p % 3, (p + 1) % 3, (p + 2) % 3}, int64(age.Seconds())*int64(n+1)
			t.Partitions = append(t.Partitions, cluster.Partition{Leader: p % 3, Replicas: replicas, ISR: replicas, End: end, Stable: cluster.Unknown, Bytes: 100 * end, ReadAt: at})
		}
		s.Topics = append(s.Topics, t)
	}
	for n, name := range slices.Sorted(slices.Values(groups)) {
		t := &s.Topics[n%topics]
		g := cluster.Group{Name: name, Type: cluster.Classic, Protocol: "consumer", State: "Stable", Members: []cluster.Member{{ID: "m", ClientID: "consumer-" + name + "-1", Host: "10.0.0.1", Topics: []string{t.Name}}}}
		for p := range t.Partitions {
			tp := cluster.TopicPartition{Topic: t.Name, Partition: int32(p)}
			g.Members[0].Assigned = append(g.Members[0].Assigned, tp)
			g.Offsets = append(g.Offsets, cluster.Offset{TopicPartition: tp, At: t.Partitions[p].End - int64(n%50)})
		}
		s.Groups = append(s.Groups, g)
	}
	return s
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("group-%05d", i))
	}
	return names
}

func calm(at time.Time, age time.Duration) *cluster.Snapshot {
	return snapshotAged(at, age, 30, 2, numbered(60)...)
}

// sick has lost broker 2, has a disk that is filling, and a group that has stopped.
func sick(at time.Time, age time.Duration) *cluster.Snapshot {
	s := calm(at, age)
	s.Brokers = s.Brokers[:2]
	s.Brokers[0].Disks[0].Free = 20<<30 - int64(age.Seconds())*4<<20
	for _, t := range s.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if t.Name > "topic-0001" {
				p.Replicas = slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return id == 2 })
			}
			p.ISR = slices.DeleteFunc(slices.Clone(p.ISR), func(id int32) bool { return id == 2 })
		}
	}
	s.Group("group-00033").Offsets[0].At = 40
	s.Denials = []cluster.Denial{{Right: "Describe on the group `secret`", Hides: "one group"}}
	return s
}

// Two names of 60 letters, which differ only in the last.
const (
	stalled = "orders-enrichment-service-consumer-group-production-eu-west1"
	twin    = "orders-enrichment-service-consumer-group-production-eu-west2"
)

// mended is the last 40 minutes of a cluster with long names. Its first topic's retention is cut, and
// one group then stalls for 20 minutes. Another topic keeps nothing. Sizes and settings are minutes old.
func mended(at time.Time, age time.Duration) *cluster.Snapshot {
	s := snapshotAged(at, age, 3, 2, "Zebra", "apple", stalled, twin)
	s.SizesAt, s.SettingsAt = at.Add(-time.Minute), at.Add(-4*time.Minute)
	s.Topics[1].Config.Retention = cluster.NoRetention
	s.Topics = append(s.Topics, cluster.Topic{Name: "topics" + stalled[6:], Partitions: s.Topics[0].Partitions}, cluster.Topic{Name: "topics" + twin[6:], Partitions: s.Topics[0].Partitions})
	s.Group("apple").Offsets[0].At, s.Group("apple").Offsets[1].At = s.Topics[1].Partitions[0].End, s.Topics[1].Partitions[0].End
	minute := age.Minutes()
	if minute > 25 {
		s.Topics[2].Config.Retention = 24 * time.Hour
	}
	if minute > 28 && minute < 48 {
		s.Group(stalled).Offsets[0].At = 28 * 60 * 3
	}
	return s
}

// fromPrometheus is a cluster that only recorded scrapes show.
func fromPrometheus(t *testing.T, name string, recordings ...string) *board.Cluster {
	reader, err := dialect.NewReader(dialecttest.Load(t, dialecttest.Recorded(t, time.Now().Add(-20*time.Second), recordings...)), dialect.Options{})
	must(t, err)
	m, err := monitor.New(monitor.Cluster{Name: name, Prometheus: &prometheus.Poller{Address: "http://prometheus:9090", Reader: reader}}, slog.New(slog.DiscardHandler))
	must(t, err)
	run(t, m)
	return &board.Cluster{Name: name, Source: m, Charts: &charts.Charts{Name: name, Others: reader}}
}

// run runs a monitor for the rest of the test, and waits for its first view.
func run(t testing.TB, m *monitor.Monitor) {
	_, first := m.View()
	var running sync.WaitGroup
	running.Go(func() { m.Run(t.Context()) })
	t.Cleanup(running.Wait)
	<-first
}

// everyCluster is a board with a cluster in each state that pages must cope with, as of some time.
func everyCluster(t *testing.T, now time.Time) board.Board {
	blind := snapshot(now, 0, 0)
	blind.Denials = []cluster.Denial{{Right: "Describe on the cluster", Hides: "disks"}}
	return board.Board{
		newSceneAt("calm", now).play(t, 11, calm).Cluster,
		newSceneAt("sick", now).play(t, 35, sick).Cluster,
		fromPrometheus(t, "scraped", "strimzi-jmx", "kafka-exporter", "client-micrometer"),
		newScene("empty").show(snapshot(now, 0, 0)).Cluster,
		newScene("blind").show(blind).Cluster,
		newScene("starting").Cluster,
		newScene("down").fail().Cluster,
		newScene("lost").show(calm(now.Add(-time.Hour), grown)).fail().Cluster,
		newScene("odd").show(snapshot(now, 2, 1, oddNames...)).Cluster,
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get(h http.Handler, address string, header ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, address, nil)
	for pair := range slices.Chunk(header, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	h.ServeHTTP(w, r)
	return w
}

var (
	hiddenBanner = regexp.MustCompile(`<p [^>]* hidden[ >].*?</p>`)
	inlineTag    = regexp.MustCompile(`</?code>`)
	anyTag       = regexp.MustCompile(`<[^>]*>`)
)

// read returns what a reader without a script finds on a page.
func read(h http.Handler, address string, header ...string) string {
	text := inlineTag.ReplaceAllString(hiddenBanner.ReplaceAllString(get(h, address, header...).Body.String(), ""), "")
	return strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(text, " "))), " ")
}

// expect checks that a page has each text, or lacks those that start with "!".
func expect(t *testing.T, h http.Handler, address string, texts ...string) {
	t.Helper()
	page := read(h, address)
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(page, text) == absent {
			t.Errorf("%s: has %q is %t, in:\n%.2500s", address, text, absent, page)
		}
	}
}
