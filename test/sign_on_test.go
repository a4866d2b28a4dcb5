//go:build real

package test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/go-jose/go-jose/v4"
)

// A browser is one person's Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, // CI runs as root
		chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return &browser{t, ctx}
}

func (b *browser) eval(script string) string {
	ctx, cancel := context.WithTimeout(b.ctx, 5*time.Second) // a page that is left gives no answer
	defer cancel()
	text, err := chromedp.Run(ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+")))()", chromedp.EvalAwaitPromise))
	if err != nil {
		return err.Error()
	}
	return text
}

// do runs a script that leaves the page, and waits for another to show a text. The one that it left may have that text too.
func (b *browser) do(script, want string) {
	b.t.Helper()
	b.eval("(window.left = true, " + script + ")")
	eventually(b.t, time.Minute, func() error {
		if got := b.eval("window.left || document.readyState !== 'complete' ? '' : location.href + ' ' + document.body.innerText"); !strings.Contains(got, want) {
			return fmt.Errorf("no %q in %s", want, got)
		}
		return nil
	})
}

func (b *browser) open(address, want string) {
	b.t.Helper()
	b.do(fmt.Sprintf("location.href = %q", address), want)
}

func (b *browser) signOn(page, account, want string) {
	b.t.Helper()
	b.open(page, "Sign-in")
	b.do(fmt.Sprintf("(document.forms[0].login.value = %q, document.forms[0].password.value = 'x', document.forms[0].submit())", account), "Authorize")
	b.do("document.forms[0].submit()", want)
}

func TestSignOn(t *testing.T) {
	t.Parallel()
	// Two names for loopback are two sites to a browser.
	const issuer, home = "http://127.0.0.1:30197", "http://localhost:30198"
	install := exec.Command("npm", "ci", "--no-audit", "--no-fund")
	install.Dir = "provider"
	must(install.Output())
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	settings := must(json.Marshal(map[string]any{"issuer": issuer, "callback": home + "/auth/callback", "key": jose.JSONWebKey{Key: key, KeyID: "k"}}))
	background(t, exec.Command("node", "provider/provider.js", string(settings)))
	eventually(t, time.Minute, func() error {
		resp, err := client.Get(issuer + "/jwks")
		if err == nil {
			resp.Body.Close()
		}
		return err
	})
	broker := must(net.Listen("tcp", "127.0.0.1:0"))
	broker.Close() // which gives a finding to silence
	s := serve(t, foghorn(t, "serve", "--brokers", broker.Addr().String(), "--external-url", "http://localhost:30198", "--config", write(t, "foghorn.yaml",
		"access: {oidc: {issuer: '"+issuer+"', client_id: foghorn, client_secret: client-secret, viewers: staff, operators: on-call}}")))
	// Foghorn is behind a proxy, which notes the callback with its cookie.
	var callback atomic.Pointer[http.Request]
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url)))
	front := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/auth/callback" {
			callback.Store(r.Clone(t.Context()))
		}
		proxy.ServeHTTP(w, r)
	})}
	listener := must(net.Listen("tcp", "127.0.0.1:30198"))
	go func() { _ = front.Serve(listener) }()
	defer front.Close()
	status := func(path string, header http.Header) int {
		req := must(http.NewRequest(http.MethodGet, s.url+path, nil))
		req.Header = header
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		return resp.StatusCode
	}

	operator := newBrowser(t)
	operator.signOn(home+"/findings?q=broker", "on-call", home+"/findings?q=broker")
	used := callback.Load()
	if got := status(used.RequestURI, used.Header); got != http.StatusBadRequest {
		t.Errorf("a replayed callback gives %d", got)
	}
	operator.open(home+used.RequestURI, "has been used")
	for _, foreign := range []string{issuer, "//127.0.0.1:30197", "@127.0.0.1:30197"} {
		operator.open(home+"/silences", "There are none")
		operator.open(home+"/auth/login?next="+url.QueryEscape(foreign), "only to Foghorn's own pages")
	}
	post := `(document.body.innerHTML = '<form method=post action="` + home + `/silences"><input name=for value=1h><input name=comment value=forged></form>', document.forms[0].submit())`
	operator.open(issuer+"/jwks", "keys")
	operator.do(post, "other sites")
	operator.open(home+"/findings", "Open the finding")
	operator.do(`[...document.links].find(a => a.text == "Open the finding").click()`, "For how long")
	operator.do(`(f => (f.elements.for.value = "1h", f.comment.value = "<b>known</b>", f.requestSubmit()))(document.getElementById("add-silence"))`, "<b>known</b>\non-call")
	operator.open(home+"/findings", "Silenced")
	operator.do(`document.querySelector(".colophon button").click()`, "signed out")
	operator.open(home+"/healthz", "ok")
	eventually(t, time.Minute, func() error { // on a busy machine, one try may get no answer
		if got := operator.eval(`fetch("/metrics").then(r => r.status)`); got != "401" {
			return fmt.Errorf("after signing out, /metrics gives %s", got)
		}
		return nil
	})

	viewer := newBrowser(t)
	viewer.signOn(home+"/silences", "staff", "Only an operator may silence")
	viewer.do(post, "Nothing was changed")
	viewer.open(home+"/silences", "In force\n1")
	newBrowser(t).signOn(home+"/", "stranger", "may not look")

	token := func(audience string, lasts time.Duration) string {
		return oidctest.SignIDToken(key, "k", "RS256", fmt.Sprintf(`{"iss": %q, "aud": %q, "exp": %d, "sub": "s", "groups": ["staff"]}`, issuer, audience, time.Now().Add(lasts).Unix()))
	}
	valid := token("foghorn", time.Hour)
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(valid, ".")[1] + "."
	for bearer, want := range map[string]int{valid: 200, unsigned: 401, token("other", time.Hour): 401, token("foghorn", -time.Minute): 401} {
		if got := status("/metrics", http.Header{"Authorization": {"Bearer " + bearer}}); got != want {
			t.Errorf("%s gives %d, want %d", bearer, got, want)
		}
	}
}
