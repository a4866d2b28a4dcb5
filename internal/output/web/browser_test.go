//go:build real

package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/foghorn/foghorn/internal/demo"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/store/board"
)

// The story takes two minutes of real time, so the other tests run beside it.
func TestBrowserStory(t *testing.T) {
	t.Parallel()
	shop, m, c := openShop(t, demo.Options{})
	c.Charts.Store = openStore(t)
	run(t, m)
	var recording sync.WaitGroup
	t.Cleanup(recording.Wait)
	recording.Go(func() {
		for t.Context().Err() == nil {
			v, newer := m.View()
			_ = c.Charts.Record(v, time.Now())
			select {
			case <-newer:
			case <-t.Context().Done():
			}
		}
	})
	b := browse(t, Handler(Options{Board: board.Board{c}, Demo: shop}))

	b.open("/?theme=dark")
	b.until(shows("#demo", "Try it"))
	b.within(time.Minute, shows("#demo", demo.LatentGroup))
	b.click("#demo a")
	b.within(90*time.Second, shows(".finding", "will loop at its first full batch"))
	b.picture("story-1-predicted")

	b.click("#burst", chromedp.ClickCount(2))
	b.within(time.Minute, shows(".finding", "is in an eviction loop"))
	b.until(`document.querySelectorAll(".lane .eviction").length >= 2`)
	b.picture("story-2-looping")
	// The button says so for only two seconds.
	b.eval(`new MutationObserver(changes => {
		window.copied ||= changes.some(change => change.target.matches(".copy") && change.target.textContent === "Copied")
	}).observe(document.body, {childList: true, subtree: true})`)
	b.click(".copy")
	b.until(`window.copied`)
	b.audit()

	b.click("#apply", chromedp.ClickCount(2))
	b.until("!" + find("#undo") + ".disabled")
	b.within(90*time.Second, shows("#demo", "It has caught up"))
	b.until(`!(` + shows("#content", "is in an eviction loop") + `)`)
	b.picture("story-3-recovered")
	b.open("/")
	b.until(shows(".node.critical", demo.LoopingGroup))
	b.audit()
}

func TestBrowserPages(t *testing.T) {
	t.Parallel()
	// Their data is old from the start, so that no page changes when it would become so.
	clusters := everyCluster(t, time.Now().Add(-time.Minute))
	live := newScene("live").play(t, 4, calm)
	clusters = append(clusters, live.Cluster)
	h := Handler(Options{Board: clusters})
	var down atomic.Bool
	b := browse(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "as a proxy would answer", http.StatusBadGateway)
			return
		}
		h.ServeHTTP(w, r)
	}))
	subtest := func(name string, test func()) {
		t.Run(name, func(sub *testing.T) {
			b.T = sub
			test()
		})
	}
	// fallBehind publishes a view in which one group has that lag on each of its two partitions.
	fallBehind := func(group string, lag int64) {
		s := live.present(calm)
		for i := range s.Group(group).Offsets {
			o := &s.Group(group).Offsets[i]
			o.At = s.Topic(o.Topic).Partitions[i].End - lag
		}
		live.show(s)
	}

	subtest("an update keeps scroll, focus and a half-typed search", func() {
		b.open("/groups?cluster=live&sort=lag")
		b.write("#search", "group-000"+kb.ArrowLeft+kb.ArrowLeft)
		b.until(`location.search.includes("q=group-000")`)
		b.eval(`scrollTo(0, 200), window.sameDocument = true`)
		fallBehind("group-00002", 1234)
		b.until(shows("tbody tr", "2,468"))
		b.until(`sameDocument && scrollY > 100 && document.activeElement.value === "group-000" && document.activeElement.selectionStart === 7`)

		b.eval(find(`[data-key="group-00049"] a`) + ".focus()")
		fallBehind("group-00049", 2000)
		b.until(shows("tbody tr", "4,000") + ` && document.activeElement.innerText === "group-00049"`)
	})

	subtest("search, sort and paging are in the address", func() {
		b.open("/groups?cluster=live")
		b.click("#next")
		b.until(shows("#pager", "26–50 of 60"))
		b.click("thead a")
		b.until(shows("#pager", "1–25") + ` && location.search.includes("sort=name")`)
		b.write("#search", "00017")
		b.until(`document.querySelectorAll("tbody tr").length === 1 && ` + shows("tbody", "group-00017"))
		b.eval("history.back()")
		b.until(shows("#pager", "26–50") + " && " + find("#search") + `.value === ""`)
	})

	subtest("a lost connection shows, and mends itself", func() {
		b.open("/group?cluster=live&name=group-00003")
		b.allowInConsole("Failed to load resource")
		down.Store(true)
		b.server.CloseClientConnections()
		b.until(shows("#lost", "connection to Foghorn is lost"))
		b.picture("lost")
		fallBehind("group-00003", 1111)
		down.Store(false)
		b.until(shows("#totals", "2,222") + " && " + shows("#link", "Live") + " && " + find("#lost") + ".hidden")
		b.allowNothingInConsole()
	})

	subtest("pausing stops updates", func() {
		fallBehind("group-00003", 1200) // so that the age is in seconds
		b.until(shows("#totals", "2,400"))
		b.click("#pause")
		age := "parseInt(" + find("#status [data-age]") + ".innerText)"
		b.eval("window.ageAtPause = " + age)
		fallBehind("group-00003", 1500)
		b.until(shows("#link", "Paused") + " && " + age + " > ageAtPause + 1 && " + shows("#totals", "2,400"))
		b.click("#pause")
		b.until(shows("#totals", "3,000"))
	})

	subtest("what if", func() {
		b.write("#record", "700")
		b.write("#limit", "5m")
		b.write("#batch", "500")
		b.until(shows("#outcome", "overruns the limit"))
		b.write("#batch", kb.Backspace+kb.Backspace+kb.Backspace+"210")
		b.until(shows("#outcome", "A full batch fits") + " && " + shows("#what-if pre", "max.poll.records=210"))
		b.do(chromedp.Reload())
		b.until(find("#batch") + `.value === "210" && ` + shows("#outcome", "49%"))
		b.click("#what-if-actions a")
		b.until(find("#batch") + `.value === "" && ` + shows("#outcome", "Fill in"))
	})

	subtest("charts have tooltips, ranges and the reader's zone", func() {
		b.open("/?cluster=sick")
		b.until(`!content.innerText.includes("slow to answer")`)
		b.write(".plot", kb.End)
		b.until(shows(".tip", "JST") + " && " + shows(".tip", "Records in"))
		var x, y float64
		_, err := fmt.Sscan(b.eval("(r => r.x + ' ' + r.y)("+find(".plot")+".getBoundingClientRect())"), &x, &y)
		must(b, err)
		b.do(chromedp.DragAndDropXY(x+100, y+20, x+300, y+20, 4))
		b.until(shows("#zoomed", "This is the past") + ` && location.search.includes("from=")`)
		b.click(`.ranges a[href*="range=24h"]`)
		b.until(shows(".ranges [aria-current]", "24h") + ` && !location.search.includes("from=")`)
	})

	subtest("odd names have pages, and stay text", func() {
		for _, name := range oddNames {
			b.open("/groups?cluster=odd")
			b.eval(`[...document.querySelectorAll("tbody a")].find(a => a.textContent === ` + quote(ui.Name(name)) + `).click()`)
			b.until(find("#subject") + ".textContent === " + quote(ui.Name(name)) + ` && document.documentElement.dataset.link === "live" && ` + shows("#list", "topic-000"))
			b.until(`document.scripts.length === 1 && document.images.length === 0`)
		}
	})

	subtest("axe-core finds nothing", func() {
		audit := func(address string, width int64, theme string) {
			b.do(chromedp.EmulateViewport(width, 900))
			b.open(address + "&theme=" + theme)
			b.audit()
			parsed, _ := url.Parse(address)
			b.picture(fmt.Sprint(parsed.Query().Get("cluster"), "-", cmp.Or(strings.Trim(parsed.Path, "/"), "overview"), "-", width, "-", theme))
		}
		for _, address := range addresses(clusters.Cluster("sick")) {
			audit(address, 1440, "light")
			audit(address, 390, "dark")
		}
		for _, name := range []string{"scraped", "empty", "lost"} {
			audit("/?cluster="+name, 1440, "dark")
		}
	})
}
