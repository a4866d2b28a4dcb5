//go:build real

package web

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a directory in which to save pictures of the pages")

// prefix is where a proxy puts Foghorn in every browser test.
const prefix = "/ops/kafka"

// These bound only how long a failure takes, so they suit the slowest machine.
const (
	patience = time.Minute
	attempt  = 5 * time.Second // a page that is being left gives no answer
)

// allClear in the console ends the errors that a test has caused. Unlike a call, it cannot overtake them.
const allClear = "the test expects no more errors"

// A tab is Chromium on a server of its own. A message in its console fails the test.
type tab struct {
	*testing.T
	ctx    context.Context
	server *httptest.Server

	mu       sync.Mutex
	expected string // part of the console's errors, while a test is causing them
}

func browse(t *testing.T, h http.Handler) *tab {
	b := &tab{T: t, server: httptest.NewServer(http.StripPrefix(prefix, h))}
	t.Cleanup(b.server.Close)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, // CI runs as root
		chromedp.Flag("force-prefers-reduced-motion", true), chromedp.Flag("hide-scrollbars", true), chromedp.Env("TZ=Asia/Tokyo"), chromedp.WSURLReadTimeout(patience))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	b.ctx, stop = chromedp.NewContext(ctx)
	must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(1440, 900))) // Chromium ends with the context of the first step

	console := chromedp.Console(b.ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			b.mu.Lock()
			if strings.Contains(message.Text, allClear) {
				b.expected = ""
			} else if b.expected == "" || !strings.Contains(message.Text, b.expected) {
				t.Errorf("console %s at %s: %s", message.Type, message.URL, message.Text)
			}
			b.mu.Unlock()
		}
	})
	t.Cleanup(func() { stop(); listening.Wait() })
	return b
}

func (b *tab) allowInConsole(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = text
}

func (b *tab) allowNothingInConsole() { b.eval("console.log(" + quote(allClear) + ")") }

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b, chromedp.Do(ctx, steps...))
}

const isLive = `document.documentElement.dataset.link === "live"`

// open loads a page, and waits until it is live.
func (b *tab) open(address string) {
	b.Helper()
	b.do(chromedp.Navigate(b.server.URL + prefix + address))
	b.until(isLive)
}

func (b *tab) eval(script string) string {
	b.Helper()
	text, err := b.try(patience, script)
	must(b, err)
	return text
}

func (b *tab) try(most time.Duration, script string) (string, error) {
	ctx, cancel := context.WithTimeout(b.ctx, most)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+")))()", chromedp.EvalAwaitPromise))
}

func (b *tab) until(condition string) { b.Helper(); b.within(patience, condition) }

// within waits for a condition, through any navigation that breaks off an attempt.
func (b *tab) within(most time.Duration, condition string) {
	b.Helper()
	late, again := time.After(most), time.Tick(100*time.Millisecond)
	for {
		holds, err := b.try(attempt, "Boolean("+condition+")")
		if holds == "true" {
			return
		}
		select {
		case <-again:
		case <-late:
			b.Fatalf("not true within %v (%v): %s\n%s", most, err, condition, b.eval("location.href + '\\n' + document.body.innerText"))
		}
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func find(selector string) string { return "document.querySelector(" + quote(selector) + ")" }

// shows is the condition that an element is visible, and has a text.
func shows(selector, text string) string {
	return fmt.Sprintf("%[1]s?.checkVisibility() && %[1]s.innerText.includes(%s)", find(selector), quote(text))
}

// aim gives the middle of an element, and keeps the next click from doing anything if it lands elsewhere.
const aim = `(selector => {
	const target = document.querySelector(selector)
	target.scrollIntoViewIfNeeded()
	window.hit = false
	window.aiming?.abort()
	window.aiming = new AbortController()
	window.addEventListener("click", event => {
		window.hit = Boolean(event.target.closest(selector))
		if (hit) return
		event.preventDefault()
		event.stopPropagation()
	}, {capture: true, once: true, signal: aiming.signal})
	const box = target.getClientRects()[0]
	return (box.x + box.width / 2) + " " + (box.y + box.height / 2)
})`

// click waits for the page's script, and aims again if an update moves the element from under the mouse.
func (b *tab) click(selector string, options ...chromedp.MouseOption) {
	b.Helper()
	for range 5 {
		b.until(fmt.Sprintf("%s && %[2]s?.checkVisibility() && !%[2]s.disabled", isLive, find(selector)))
		var x, y float64
		_, err := fmt.Sscan(b.eval(aim+"("+quote(selector)+")"), &x, &y)
		must(b, err)
		b.do(chromedp.MouseClickXY(x, y, options...))
		// Only a hit can lead to another page, or to no answer.
		if hit, _ := b.try(attempt, "window.hit"); hit != "false" {
			return
		}
	}
	b.Fatalf("something covers %s", selector)
}

func (b *tab) write(selector, keys string) {
	b.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// audit runs axe-core on the page as it stands, and checks that it fits its screen.
func (b *tab) audit() {
	b.Helper()
	axe, err := os.ReadFile("browser/node_modules/axe-core/axe.min.js")
	if err != nil {
		b.Fatalf("%v. Run npm ci in internal/output/web/browser", err)
	}
	if b.eval("typeof axe") == "undefined" {
		_, err = chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(axe)+"\n;true"))
		must(b, err)
	}
	faults := b.eval(`axe.run({resultTypes: ["violations"], preload: false, rules: {"target-size": {enabled: true}}}).then(r => r.violations.map(v =>
		v.impact + " " + v.id + ": " + v.nodes.slice(0, 3).map(n => n.html.slice(0, 160) + " " + n.failureSummary).join("\n")).join("\n"))`)
	if b.eval("document.documentElement.scrollWidth > innerWidth") == "true" {
		faults += "It is wider than the screen."
	}
	if faults != "" {
		b.Errorf("%s:\n%s", b.eval("location.href + ' at ' + innerWidth"), faults)
	}
}

func (b *tab) picture(name string) {
	b.Helper()
	if *screenshots != "" {
		png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b, err)
		must(b, os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644))
	}
}
