package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/foghorn/foghorn/internal/demo"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/source/kafka"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/charts"
)

// openShop starts the demo and a monitor of it, as `foghorn demo` does.
func openShop(t *testing.T, opts demo.Options) (*demo.Shop, *monitor.Monitor, *board.Cluster) {
	shop, err := demo.Start(context.Background(), opts)
	must(t, err)
	t.Cleanup(shop.Close)
	m, err := monitor.New(monitor.Cluster{Name: "demo", Kafka: kafka.Options{Brokers: shop.Brokers(), Dial: opts.Dial}, Interval: time.Second}, slog.New(slog.DiscardHandler))
	must(t, err)
	return shop, m, &board.Cluster{Name: "demo", Source: m, Charts: &charts.Charts{}}
}

func TestStoryWithoutAScript(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var network kfake.VirtualNetwork
		shop, m, c := openShop(t, demo.Options{Listen: network.Listen, Dial: network.DialContext})
		run(t, m)
		h := Handler(Options{Board: board.Board{c}, Demo: shop})
		const address = "/group?name=" + demo.LatentGroup
		within := func(most time.Duration, address, text string) {
			t.Helper()
			began := time.Now()
			for ; !strings.Contains(read(h, address), text); time.Sleep(3 * time.Second) {
				if time.Since(began) >= most {
					t.Fatalf("no %q within %v, in: %s", text, most, read(h, address))
				}
			}
			t.Logf("%q after %v", text, time.Since(began))
		}
		press := func(form string, status int) {
			t.Helper()
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/demo?name="+demo.LatentGroup, strings.NewReader(form))
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			if h.ServeHTTP(w, r); w.Code != status || status == http.StatusSeeOther && w.Header().Get("Location") != "."+address {
				t.Fatalf("%s gives %d and %v", form, w.Code, w.Header())
			}
		}

		within(45*time.Second, address, "Foghorn predicts a loop")
		expect(t, h, "/sources", "Kept until it stops")
		press("do=burst", http.StatusSeeOther)
		press("do=burst", http.StatusSeeOther) // a double click
		time.Sleep(doubleClick)
		press("do=burst", http.StatusConflict)
		press("do=apply&batch=many", http.StatusConflict)
		within(45*time.Second, address, "is in an eviction loop")
		expect(t, h, address, "Batch uses up the poll limit", "Evicted at", "never catches up")
		expect(t, h, "/", "2 critical problems", "the fullest is at 38%")

		press("do=apply&batch="+regexp.MustCompile(`name="batch" value="(\d+)"`).FindStringSubmatch(get(h, address).Body.String())[1], http.StatusSeeOther)
		expect(t, h, address, "Redeployed")
		within(time.Minute, address, "It has caught up")
		for range 20 {
			expect(t, h, address, "It has caught up", "!is in an eviction loop")
			time.Sleep(time.Second)
		}
		within(30*time.Second, address, "the fix holds")
		expect(t, h, address, "!Lower the batch", "!one slow record")
		within(2*time.Minute, "/group?name="+demo.BehindGroup, "Falling behind")

		press("do=undo", http.StatusSeeOther)
		expect(t, h, address, "a batch of 500 and")
	})
}

func TestAdviceBeforeTheBurstTellsAnotherStory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network kfake.VirtualNetwork
		shop, m, c := openShop(t, demo.Options{Listen: network.Listen, Dial: network.DialContext})
		run(t, m)
		h, address := Handler(Options{Board: board.Board{c}, Demo: shop}), "/group?name="+demo.LatentGroup
		time.Sleep(45 * time.Second)
		expect(t, h, address, "Foghorn predicts a loop")
		must(t, shop.Tune(demo.LatentGroup, 50, 0))
		time.Sleep(15 * time.Second)
		expect(t, h, address, "redeployed before any loop", "!caught up,", "!past evictions")
	})
}
