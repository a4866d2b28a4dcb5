//go:build real

package web

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/foghorn/foghorn/internal/store/board"
)

// TestBrowserIncident follows a stall from its page to its postmortem, and then tries what could mislead.
func TestBrowserIncident(t *testing.T) {
	t.Parallel()
	s, other := newScene(stalled).play(t, 40, mended), newScene(twin).play(t, 2, calm)
	restarted := newScene("restarted")
	restarted.Charts = s.Charts
	restarted.Remember(s.Past()...)
	restarted.fail()
	var handler atomic.Value
	handler.Store(Handler(Options{Board: board.Board{s.Cluster, other.Cluster, restarted.Cluster}}))
	var status atomic.Int32
	var slow sync.RWMutex
	b := browse(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		slow.RLock()
		code := int(status.Load())
		slow.RUnlock()
		if code != 0 {
			http.Error(w, "refused", code)
			return
		}
		handler.Load().(http.Handler).ServeHTTP(w, r)
	}))
	subtest := func(name string, width int64, test func()) {
		t.Run(name, func(sub *testing.T) {
			b.T = sub
			s.show(s.present(mended))
			b.do(chromedp.EmulateViewport(width, 800))
			test()
		})
	}
	refuse := func(code int32) {
		b.allowInConsole("Failed to load resource")
		status.Store(code)
		b.server.CloseClientConnections()
	}
	group, findingPage := stalledPage, "/finding?id="+s.Past()[0].ID

	subtest("a past finding has its page, and is copied as Markdown", 1440, func() {
		b.open("/findings?show=past")
		b.click("tbody a")
		b.until(shows("#finding", "Partition stalled, cleared") + " && " + shows("#finding", "--to-offset=5041") + " && " + shows("#course", "moved from offset 5,040"))
		b.until(shows("#before", "retention.ms") + ` && document.querySelector(".plot .change") && document.querySelector(".lane") && !/ ago\b/.test(content.innerText)`)
		b.eval(`navigator.clipboard.writeText = async text => { window.copied = text }`)
		b.click("#finding .button.copy")
		b.until(`window.copied?.startsWith("# Group") && copied.includes("## What changed just before") && copied.includes("JST")`)

		// Plain HTTP has only the older way.
		b.eval(`navigator.clipboard.writeText = undefined, copied = "", window.addEventListener("copy", e => { copied = e.clipboardData.getData("text/plain") })`)
		b.click("#finding .button.copy")
		b.until(`copied.startsWith("# Group")`)
	})

	subtest("a past span has the findings of its time, and no others", 1440, func() {
		b.open("/?" + s.between(35*time.Minute, 40*time.Minute))
		b.until(shows("#list", "Partition stalled") + " && " + shows("#zoomed", "This is the past") + " && !" + find("#verdicts") + " && " + shows(".meaning", "at "))
		b.open(group + "&" + s.between(21*time.Minute, 24*time.Minute))
		b.until(shows("#list", "None is recorded") + " && !" + find("#totals"))
		b.open("/groups?" + s.between(35*time.Minute, 40*time.Minute))
		b.until(`/to [\d,]{5}/.test(` + find(`[data-key="`+stalled+`"] .spark`) + `.ariaLabel)`)
	})

	subtest("each figure shows its own age, and saved ones outlast Kafka", 1440, func() {
		b.open("/topic?name=topic-0001")
		b.until(`/Size[^]*min.* old[^]*Retention\s+None\s+\d+ min.* old/.test(totals.innerText)`)
		s.fail()
		b.until(shows("#totals", "out of date, by") + " && " + shows("#standing", "last reached"))
		b.open(group + "&cluster=restarted")
		b.until(shows("#list", "Partition stalled") + " && " + find(".plot .line"))
	})

	subtest("what is typed is read as meant, or refused", 1440, func() {
		b.open(group + "&batch=250&record=480")
		b.write("#limit", "2 mins")
		b.until(shows("#outcome", "overruns") + " && " + shows("#outcome", "At most 249 records"))
		b.write("#limit", strings.Repeat(kb.Backspace, 6)+"1.000")
		b.until(shows("#limit-note", "no dots") + " && !" + find("#what-if pre"))
	})

	subtest("a paused page keeps its moment, and tells of a lost connection", 390, func() {
		b.open(group)
		b.click("#pause")
		b.until(shows("#link", "Paused") + " && " + find("#pause .icon:last-child path") + ".checkVisibility()")
		b.eval("window.held = totals.innerText")
		later := s.present(mended)
		later.Group(stalled).Offsets[0].At -= 77
		s.show(later)
		b.click(`[data-chooses="dark"]`)
		b.click(`.ranges a[href*="range=15m"]`)
		b.until(shows(".ranges [aria-current]", "15m") + ` && document.documentElement.dataset.theme === "dark" && totals.innerText === held && ` + shows("#link", "Paused"))

		b.eval("scrollTo(0, 900)")
		refuse(http.StatusBadGateway)
		b.until(shows("#lost", "is lost") + " && scrollY > 500 && " + find("#lost") + ".getBoundingClientRect().top >= 0")
		status.Store(0)
		b.until(shows("#link", "Paused"))
		b.open("/topics")
		b.until(`document.documentElement.dataset.theme === "dark"`)
	})

	subtest("a finger and the keyboard can zoom", 390, func() {
		b.open(group)
		b.until(shows(".zoom-hint", "zoom"))
		// From the first reading, since whether the last is still the present depends on how long the tests have taken.
		b.write(".plot", kb.Home)
		b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, 20), chromedp.KeyModifiers(chromedp.ModifierShift)), chromedp.KeyEvent(kb.Enter))
		b.until(shows("#zoomed", "This is the past"))
		b.until(`(span => span > 60 && span < 900)(new URLSearchParams(location.search).get("to") - new URLSearchParams(location.search).get("from"))`)

		b.open(group)
		b.until(find(".plot"))
		b.eval(`(plot => {
			const box = plot.getBoundingClientRect()
			for (const [type, x] of [["pointerdown", 20], ["pointermove", 120], ["pointerup", 120]])
				plot.dispatchEvent(new PointerEvent(type, {pointerType: "touch", bubbles: true, clientX: box.x + x, clientY: box.y + 9}))
		})(` + find(".plot") + ")")
		b.until(shows("#zoomed", "This is the past"))
	})

	subtest("a second action keeps the first, with a password in the address", 1280, func() {
		b.do(chromedp.Navigate(strings.Replace(b.server.URL, "//", "//user:secret@", 1) + prefix + "/groups?cluster=" + twin))
		b.until(shows("#link", "Live"))
		slow.Lock()
		b.click("thead a")
		b.click("#next")
		slow.Unlock()
		b.until(shows("#pager", "26–50") + " && " + shows("thead [aria-sort]", "Group") + " && " + find("thead") + ".getBoundingClientRect().top >= 0")
		b.write("#search", "00017")
		b.until(`document.querySelectorAll("tbody tr").length === 1`)
	})

	subtest("names sort without case, and lists match what they show", 1280, func() {
		b.open("/groups?sort=name")
		b.until(shows("tbody tr", "apple") + " && " + shows("h1", stalled))
		b.open("/groups?q=fine")
		b.until(shows("#list", "Nothing matches"))
		b.open("/groups?topic=topic-000")
		b.until("!" + find("tbody tr"))
	})

	subtest("long names fit every page", 1280, func() {
		for i, address := range []string{"/?", "/groups?", group, "/topics?", "/topic?name=topics" + twin[6:], "/brokers?", "/findings?show=past", findingPage, "/sources?", "/clusters?", "/silences?"} {
			for _, width := range []int64{390, 1280, 1440} {
				for _, theme := range []string{"light", "dark"} {
					if *screenshots == "" && (width == 1440 || theme == "dark") {
						continue
					}
					s.show(s.present(mended))
					b.do(chromedp.EmulateViewport(width, 800))
					b.open(address + "&theme=" + theme)
					b.until("!" + find(".refusal"))
					b.until(`[...document.querySelectorAll(":is(tbody, .lane) .name, .fitted > :last-child")].every(e => e.scrollWidth <= e.clientWidth + 1)`)
					b.until(`[...document.querySelectorAll(".scroller")].every(e => e.scrollWidth <= e.clientWidth || innerWidth < 1000) && document.documentElement.scrollWidth <= innerWidth`)
					if address == findingPage || address == "/clusters?" || address == "/silences?" {
						b.audit()
					}
					b.picture(fmt.Sprint("long-", i, "-", width, "-", theme))
				}
			}
		}
	})

	subtest("a removed cluster and a changed password are not a lost connection", 1280, func() {
		b.open("/groups?cluster=" + twin)
		handler.Store(Handler(Options{Board: board.Board{s.Cluster}}))
		refuse(0)
		b.until(shows("h1", "No such cluster") + " && " + find("#lost") + ".hidden")
		refuse(http.StatusUnauthorized)
		b.until(shows("#denied", "no longer accepts") + " && " + find("#lost") + ".hidden")
	})
}
