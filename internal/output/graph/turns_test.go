package graph

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/charts"
)

// A crowd is 1,000 groups, with a history that takes a second to give some points.
type crowd struct {
	http.Handler
	*budget.Budget
	*view.Latest
	promql.Querier
	points         int
	asked, running atomic.Int64
	overlapped     atomic.Bool
}

func newCrowd(prefix string) *crowd {
	v := &view.View{Snapshot: &cluster.Snapshot{}, Time: time.Now()}
	for i := range 1000 {
		v.Groups = append(v.Groups, view.Group{Group: &cluster.Group{Name: fmt.Sprintf("%s%04d", prefix, i)}})
	}
	c := &crowd{Budget: budget.New(), Latest: view.NewLatest(v), points: 1}
	c.Handler = Handler(board.Board{{Source: c.Latest, Charts: &charts.Charts{Scraper: c}}}, c.Budget, slog.Default())
	return c
}

func (c *crowd) QueryRange(ctx context.Context, _ string, _ promql.Range) (promql.Result, error) {
	c.asked.Add(1)
	if c.running.Add(1) > 1 {
		c.overlapped.Store(true)
	}
	defer c.running.Add(-1)
	select {
	case <-ctx.Done():
		return promql.Result{}, ctx.Err()
	case <-time.After(time.Second):
		return promql.Result{Series: []promql.Series{{Points: slices.Repeat([]measure.Point{{Time: time.Now()}}, c.points)}}}, nil
	}
}

func aliases(n int, field string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, "a%d:%s ", i, field)
	}
	return all.String()
}

const wideSeries = "series(measure:LAG,by:[GROUP])"

func TestRepliesAreCountedAsTheyAreMade(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd("g")
		c.points = maxPoints
		expect(t, c, "{cluster{"+wideSeries+"{lines{points{"+aliases(3, "__typename")+"}}}}}", "more than 250,000 values", `"data":null`)
		expect(t, c, "{cluster{groups(first:1000){nodes{"+strings.Repeat("a", 10_000)+":__typename}}}}", "larger than 8.0 MiB")
		expect(t, newCrowd(strings.Repeat("<", 1500)), "{cluster{groups(first:1000){nodes{name}}}}", "larger than 8.0 MiB")
		expect(t, c, "{cluster{"+wideSeries+"{lines{points{time value}}}}}", `{"data":{"cluster"`)
	})
}

func TestFragmentsCannotMultiplyFields(t *testing.T) {
	// An empty list costs nothing, whatever is asked of its items.
	query := func(groups int) string {
		return "{cluster{" + aliases(groups, `group(name:"g0000"){...g}`) + "}} fragment g on Group{partitions(first:0){" + aliases(98, "end") + "}}"
	}
	c := newCrowd("g")
	expect(t, c, query(49), `"a48":{"partitions":[]}`)
	expect(t, c, query(50), "more than 5000 fields")
}

func TestErrorsAreFew(t *testing.T) {
	for _, query := range []string{
		"{cluster{groups(first:1000){nodes{members(first:-1){id}}}}}",
		"{cluster{" + strings.Repeat("a:id a:name ", 50) + "}}",
	} {
		if got := strings.Count(ask(newCrowd("g"), query), `"message"`); got != maxErrors {
			t.Errorf("%.60s gives %d errors", query, got)
		}
	}
}

func TestLargeQueriesTakeTurnsAndSmallOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd("g")
		var answered, refused atomic.Int64
		var clients sync.WaitGroup
		for range 64 {
			clients.Go(func() {
				w := httptest.NewRecorder()
				c.ServeHTTP(w, request("/", "{cluster{"+wideSeries+"{unit}}}"))
				if strings.HasPrefix(w.Body.String(), `{"data":{`) {
					answered.Add(1)
				} else if w.Code == http.StatusServiceUnavailable && w.Header().Get("Retry-After") != "" && strings.Contains(w.Body.String(), "one large query at a time") {
					refused.Add(1)
				}
			})
		}
		synctest.Wait()
		began := time.Now()
		if expect(t, c, "{cluster{groups{nodes{name}}}}", "g0099"); time.Since(began) > 0 {
			t.Errorf("a small query waited %v", time.Since(began))
		}
		if clients.Wait(); c.overlapped.Load() || answered.Load() < 5 || answered.Load()+refused.Load() != 64 {
			t.Errorf("%d answers and %d refusals; they overlapped: %t", answered.Load(), refused.Load(), c.overlapped.Load())
		}
	})
}

func TestAQueryThatGrowsNeedsTheLargeTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := newCrowd("g"), "{cluster{groups(first:1000){nodes{"+aliases(11, "name")+"}}}}"
		end := must(c.Turn(t.Context(), budget.LargeQuery))
		expect(t, c, query, "one large query at a time")
		end()
		expect(t, c, query, `{"data":{`, `"a10":"g0999"}]`)
	})
}

func TestWorkStopsWhenItsClientLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := newCrowd("g"), time.Now()
		const stay = 2500 * time.Millisecond
		ctx, leave := context.WithCancel(t.Context())
		time.AfterFunc(stay, leave)
		var clients sync.WaitGroup
		for range 32 {
			clients.Go(func() {
				c.ServeHTTP(httptest.NewRecorder(), request("/", "{cluster{"+aliases(20, wideSeries+"{unit}")+"}}").WithContext(ctx))
			})
		}
		// They leave one after another, so each may get a turn just before it does.
		if clients.Wait(); c.asked.Load() < 3 || c.asked.Load() > 3+32 || time.Since(began) != stay {
			t.Errorf("the history was asked %d times, in %v", c.asked.Load(), time.Since(began))
		}
		expect(t, c, "{cluster{"+wideSeries+"{unit}}}", `{"data":{`)
	})
}

func TestUnreadRepliesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := newCrowd(strings.Repeat("g", 7000)), "{cluster{groups(first:1000){nodes{name}}}}"
		read := make(chan struct{})
		for range 4 {
			go c.ServeHTTP(stalled{httptest.NewRecorder(), read}, request("/", query))
		}
		synctest.Wait()
		expect(t, c, query, "replies that are still being read")
		close(read)
		expect(t, c, query, `{"data":{`)
	})
}

type stalled struct {
	http.ResponseWriter
	until <-chan struct{}
}

func (s stalled) Write(p []byte) (int, error) {
	<-s.until
	return len(p), nil
}

func TestASubscriptionHasATurnOnlyForEachEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, w := newCrowd("g"), httptest.NewRecorder()
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		r := request("/", "subscription{cluster{"+wideSeries+"{unit}}}").WithContext(ctx)
		r.Header.Set("Accept", "text/event-stream")
		var subscriber sync.WaitGroup
		subscriber.Go(func() { c.ServeHTTP(w, r) })
		time.Sleep(2 * time.Second)
		defer must(c.Turn(t.Context(), budget.LargeQuery))()
		v, _ := c.View()
		c.Publish(v)
		subscriber.Wait()
		if events := strings.Split(w.Body.String(), "event: "); len(events) != 4 || !strings.Contains(events[1], "unit") || !strings.Contains(events[2], "Foghorn is busy") {
			t.Errorf("want an answer, a refusal and the end, got %q", events)
		}
	})
}

func TestSubscriptionsLeaveRoomForQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, query := newCrowd(strings.Repeat("g", 7000)), "{cluster{groups(first:1000){nodes{name}}}}"
		var refused atomic.Int64
		for range 4 {
			go func() {
				w, r := httptest.NewRecorder(), request("/", "subscription"+query).WithContext(t.Context())
				r.Header.Set("Accept", "text/event-stream")
				if c.ServeHTTP(w, r); strings.Contains(w.Body.String(), "open subscriptions") {
					refused.Add(1)
				}
			}()
			time.Sleep(6 * time.Second)
		}
		if expect(t, c, query, `{"data":{`); refused.Load() != 2 {
			t.Errorf("%d subscriptions were refused, want 2", refused.Load())
		}
	})
}
