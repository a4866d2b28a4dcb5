package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/source/kafka/kafkatest"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/charts"
)

// A viewer does what the script does: it asks for its page at every event but "wait".
type viewer struct {
	*httptest.ResponseRecorder
	onEvent  func()
	stalled  bool
	deadline time.Time
}

func (v *viewer) SetWriteDeadline(t time.Time) error { v.deadline = t; return nil }

func (v *viewer) Write(p []byte) (int, error) {
	if v.stalled {
		time.Sleep(time.Until(v.deadline))
		return 0, os.ErrDeadlineExceeded
	}
	if !strings.Contains(string(p), "wait") {
		v.onEvent()
	}
	return len(p), nil
}

func (v *viewer) watch(ctx context.Context, h http.Handler) {
	v.ResponseRecorder = httptest.NewRecorder()
	r := httptest.NewRequestWithContext(ctx, http.MethodGet, "/events", nil)
	r.Header.Set("Accept", "text/event-stream")
	budget.New().Requests(h).ServeHTTP(v, r)
}

// A slowHistory counts its queries, and answers each with one point after a delay.
type slowHistory struct {
	promql.Querier
	delay   time.Duration
	queries atomic.Int64
	widest  atomic.Bool // some query was for every group
}

func (s *slowHistory) QueryRange(_ context.Context, promQL string, r promql.Range) (promql.Result, error) {
	if !strings.Contains(promQL, "group=") {
		s.widest.Store(true)
	}
	s.queries.Add(1)
	time.Sleep(s.delay)
	return promql.Result{Series: []promql.Series{{Points: []measure.Point{{Time: r.End, Value: 4242}}}}}, nil
}

func TestHundredViewersCostWhatOneDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kafka := kafkatest.New(t)
		kafka.Topic("orders", 3)
		kafka.Produce("orders", 0, 10)
		kafka.Commit("billing", "orders", 0, 10)
		m, err := monitor.New(monitor.Cluster{Name: "c", Kafka: kafka.Options(), Interval: 5 * time.Second}, slog.New(slog.DiscardHandler))
		must(t, err)
		run(t, m)
		var requests atomic.Int64
		kafka.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
			kafka.KeepControl()
			requests.Add(1)
			return nil, nil, false
		})
		time.Sleep(11 * time.Second)

		type cost struct{ requests, queries, pages int64 }
		minuteWith := func(viewers int) cost {
			requests.Store(0)
			past := &slowHistory{}
			h := Handler(Options{Board: board.Board{{Name: "c", Source: m, Charts: &charts.Charts{Scraper: past}}}})
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var pages atomic.Int64
			var all sync.WaitGroup
			for range viewers {
				v := &viewer{onEvent: func() { get(h, "/group?name=billing", "Accept-Encoding", "gzip"); pages.Add(1) }}
				all.Go(func() { v.watch(ctx, h) })
			}
			<-ctx.Done()
			all.Wait()
			return cost{requests.Load(), past.queries.Load(), pages.Load()}
		}
		hundred, one, none := minuteWith(100), minuteWith(1), minuteWith(0)
		if none.requests == 0 || hundred.requests != none.requests {
			t.Errorf("Kafka had %d requests without viewers, and %d with a hundred", none.requests, hundred.requests)
		}
		if one.queries == 0 || hundred.queries != one.queries || hundred.pages < 1200 {
			t.Errorf("one viewer cost %+v, and a hundred %+v", one, hundred)
		}
	})
}

func TestStalledViewerHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene("c")
		h := Handler(Options{Board: board.Board{s.Cluster}})
		var events atomic.Int64
		var dropped atomic.Bool
		go func() { (&viewer{stalled: true}).watch(t.Context(), h); dropped.Store(true) }()
		go (&viewer{onEvent: func() { events.Add(1) }}).watch(t.Context(), h)
		for i := range int64(10) {
			if synctest.Wait(); events.Load() != i+1 {
				t.Fatalf("%d events after %d views", events.Load(), i)
			}
			s.show(snapshot(time.Now(), 1, 1))
		}
		time.Sleep(budget.RequestTime + time.Second)
		if synctest.Wait(); !dropped.Load() || events.Load() != 11+int64(budget.RequestTime/heartbeat) {
			t.Errorf("the stalled viewer was dropped: %t; the other had %d events with heartbeats", dropped.Load(), events.Load())
		}
	})
}

func TestStreamsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := Handler(Options{Board: board.Board{newScene("c").Cluster}})
		for range mostStreams {
			go (&viewer{onEvent: func() {}}).watch(t.Context(), h)
		}
		synctest.Wait()
		if refused, page := get(h, "/events"), get(h, "/"); refused.Code != http.StatusServiceUnavailable || page.Code != http.StatusOK {
			t.Errorf("one stream too many gives %d, and a page then %d", refused.Code, page.Code)
		}
	})
}

func TestLivePagesSlowDownAndAreNotRefused(t *testing.T) {
	for _, c := range []struct {
		rendering time.Duration
		least     int64 // renewals of each page in a minute
	}{{time.Millisecond, 11}, {100 * time.Millisecond, 2}} {
		synctest.Test(t, func(t *testing.T) {
			shared := budget.New()
			h := Handler(Options{Board: board.Board{newScene("c").Cluster}, Budget: shared})
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var all sync.WaitGroup
			var refused atomic.Int64
			renewals := make([]atomic.Int64, mostStreams)
			for i := range renewals {
				fetch := func() {
					end, err := shared.Turn(t.Context(), budget.Page)
					if err != nil {
						refused.Add(1)
						return
					}
					defer end()
					time.Sleep(c.rendering)
					renewals[i].Add(1)
				}
				all.Go(func() { (&viewer{onEvent: func() { all.Go(fetch) }}).watch(ctx, h) })
			}
			all.Wait()
			fewest := renewals[0].Load()
			for i := range renewals {
				fewest = min(fewest, renewals[i].Load())
			}
			if refused.Load() > 0 || fewest < c.least {
				t.Errorf("at %v a page, %d were refused, and one was renewed %d times", c.rendering, refused.Load(), fewest)
			}
		})
	}
}

func TestOnlyANewRenderingNeedsATurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := budget.New()
		h := Handler(Options{Board: board.Board{newScene("c").Cluster}, Budget: shared})
		get(h, "/")
		full, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		for full.Err() == nil {
			_, _ = shared.Turn(full, budget.Page)
		}
		if same, other := get(h, "/"), get(h, "/groups"); same.Code != http.StatusOK || other.Code != http.StatusServiceUnavailable || !strings.Contains(other.Body.String(), "pages at a time") {
			t.Errorf("the same page gives %d, and another %d", same.Code, other.Code)
		}
	})
}

func TestSlowHistoryDoesNotHoldUpPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene("c").show(snapshot(time.Now(), 1, 1, "g"))
		s.Charts.Scraper = &slowHistory{delay: 20 * time.Second}
		h := Handler(Options{Board: board.Board{s.Cluster}})
		for _, want := range []string{"slow to answer", "Lag 4,242"} {
			began := time.Now()
			if expect(t, h, "/group?name=g", want); time.Since(began) > time.Second {
				t.Errorf("the page took %v", time.Since(began))
			}
			time.Sleep(25 * time.Second)
		}
	})
}

func TestTrendsOfAHugeClusterAreAskedByRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for groups, wantWidest := range map[int]bool{30: true, 1001: false} {
			s, past := newScene("c").show(snapshot(time.Now(), 1, 1, numbered(groups)...)), &slowHistory{}
			s.Charts.Scraper = past
			get(Handler(Options{Board: board.Board{s.Cluster}}), "/groups?range=1h")
			if past.widest.Load() != wantWidest || past.queries.Load() == 0 {
				t.Errorf("%d groups: %d queries, and one for every group is %t", groups, past.queries.Load(), past.widest.Load())
			}
		}
	})
}

func TestOldDataShowsWithoutANewView(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := Handler(Options{Board: board.Board{newScene("c").show(snapshot(time.Now(), 1, 1)).Cluster}})
		expect(t, h, "/", "!This data is old")
		time.Sleep(time.Minute)
		if page := read(h, "/"); !strings.Contains(page, "This data is old") || !strings.Contains(page, "Data 1 min old") {
			t.Errorf("a minute later, the page is: %s", page)
		}
	})
}
