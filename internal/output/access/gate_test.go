package access

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// A rig is a gate, and a provider that hands out whatever ID token a test makes.
type rig struct {
	*Gate
	issuer string
	key    *rsa.PrivateKey
	next   string
}

func newRig(t *testing.T) *rig {
	r := &rig{}
	r.key, _ = rsa.GenerateKey(rand.Reader, 2048)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: r.key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	mux := http.NewServeMux()
	mux.Handle("/", provider)
	mux.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "a", "id_token": %q}`, r.next)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	provider.SetIssuer(server.URL)
	r.issuer = server.URL
	r.Gate = NewGate(r.policyOf("roles.kafka", "on-call"), &url.URL{Scheme: "https", Host: "f", Path: "/ops/"}, true, slog.New(slog.DiscardHandler))
	return r
}

func (r *rig) policyOf(claim, operators string) Policy {
	return Policy{OIDC: &OIDC{Issuer: r.issuer, ClientID: "foghorn", Claim: claim, Viewers: []string{"staff"}, Operators: []string{operators}}}
}

func (r *rig) token(nonce string, changes map[string]any) string {
	claims := map[string]any{"iss": r.issuer, "aud": "foghorn", "sub": "s", "exp": time.Now().Add(time.Hour).Unix(), "nonce": nonce, "roles": map[string]any{"kafka": []string{"on-call"}}}
	maps.Copy(claims, changes)
	text, _ := json.Marshal(claims)
	if changes["unsigned"] != nil {
		return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + base64.RawURLEncoding.EncodeToString(text) + "."
	}
	return oidctest.SignIDToken(r.key, "k", oidc.RS256, string(text))
}

func (g *Gate) get(target string, headers ...string) *httptest.ResponseRecorder {
	req, w := httptest.NewRequest(http.MethodGet, target, nil), httptest.NewRecorder()
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	g.Guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "operator=", Who(r.Context()).Operator) })).ServeHTTP(w, req)
	return w
}

func cookies(w *httptest.ResponseRecorder) (all string) {
	for _, line := range w.Header().Values("Set-Cookie") {
		cookie, _, _ := strings.Cut(line, ";")
		all += cookie + "; "
	}
	return all
}

// signOn returns the reply to the callback, and a function that sends that again, cookie and all.
func (r *rig) signOnWith(changes map[string]any) (*httptest.ResponseRecorder, func() *httptest.ResponseRecorder) {
	began := r.get("/auth/login?next=/groups%3Fq%3Da")
	to, _ := url.Parse(began.Header().Get("Location"))
	r.next = r.token(to.Query().Get("nonce"), changes)
	callback := func() *httptest.ResponseRecorder {
		return r.get("/auth/callback?code=c&state="+to.Query().Get("state"), "Cookie", cookies(began))
	}
	return callback(), callback
}

func TestOnlyAValidTokenSignsOn(t *testing.T) {
	r := newRig(t)
	for name, changes := range map[string]map[string]any{
		"expired": {"exp": time.Now().Add(-time.Minute).Unix()}, "unsigned": {"unsigned": true}, "audience": {"aud": "other"},
		"issuer": {"iss": "https://other"}, "nonce": {"nonce": "other"}, "no role": {"roles": nil},
	} {
		if w, _ := r.signOnWith(changes); w.Code != http.StatusForbidden || r.get("/", "Cookie", cookies(w)).Code != http.StatusUnauthorized {
			t.Errorf("%s gives %d", name, w.Code)
		}
		if w := r.get("/", "Authorization", "Bearer "+r.token("", changes)); name != "nonce" && w.Code != http.StatusUnauthorized {
			t.Errorf("%s, as a bearer, gives %d", name, w.Code)
		}
	}
	w, replay := r.signOnWith(nil)
	if to := w.Header().Get("Location"); to != "https://f/ops/groups?q=a" || !strings.Contains(fmt.Sprint(w.Header()), "Path=/ops/; Expires") || replay().Code != http.StatusBadRequest {
		t.Errorf("%d %v", w.Code, w.Header())
	}
	if got := r.get("/", "Cookie", cookies(w)).Body.String() + r.get("/", "Authorization", "bearer "+r.token("", nil)).Body.String(); got != "operator=trueoperator=true" {
		t.Error(got)
	}
	r.Set(r.policyOf("roles.kafka", "others"))
	if r.get("/", "Cookie", cookies(w)).Code != http.StatusUnauthorized {
		t.Error("a session outlives its role")
	}
}

func TestAnAddressCountsOnlyIfItIsVerified(t *testing.T) {
	r := newRig(t)
	r.Set(r.policyOf("email", "a@example.com"))
	for verified, want := range map[any]int{true: 200, false: 401, nil: 401} {
		if got := r.get("/", "Authorization", "Bearer "+r.token("", map[string]any{"email": "a@example.com", "email_verified": verified})).Code; got != want {
			t.Errorf("%v gives %d", verified, got)
		}
	}
}

func TestAClaimMatchesAsPeopleWriteIt(t *testing.T) {
	r := newRig(t)
	for _, test := range []struct {
		claim, operator string
		value           any
		want            int
	}{
		{"email", "kim@example.com", "Kim@Example.com", 200},
		{"email", "kim@example.com", "\u212aim@example.com", 401},
		{"groups", "on-call", []string{"On-Call"}, 401},
		{"groups", "12345678", []int{12345678}, 200},
	} {
		r.Set(r.policyOf(test.claim, test.operator))
		if got := r.get("/", "Authorization", "Bearer "+r.token("", map[string]any{test.claim: test.value, "email_verified": true})).Code; got != test.want {
			t.Errorf("%+v gives %d", test, got)
		}
	}
	if w, _ := r.signOnWith(map[string]any{"email": "kim@example.com", "email_verified": false}); !strings.Contains(w.Body.String(), "kim@example.com (not verified)` may not look: the provider gave nothing") {
		t.Error(w.Body)
	}
}

func TestAStreamEndsWithItsLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGate(Policy{Tokens: []Token{{Secret: "old"}}}, &url.URL{}, false, nil)
		req, began := httptest.NewRequest(http.MethodGet, "/", nil), time.Now()
		req.Header = http.Header{"Authorization": {"Bearer old"}, "Accept": {"text/event-stream"}}
		time.AfterFunc(time.Hour, func() { g.Set(Policy{Tokens: []Token{{Secret: "new"}}}) })
		g.Guard(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })).ServeHTTP(httptest.NewRecorder(), req)
		if lasted := time.Since(began) - time.Hour; lasted < 0 || lasted > recheckEvery {
			t.Errorf("it ended %v after its token", lasted)
		}
	})
}
