package access

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// recheckEvery is how long a stream may outlast its login.
const recheckEvery = 15 * time.Second

// A Gate stands before every route, so that a new one is closed until someone logs in. It is safe for concurrent use.
type Gate struct {
	// trusted says that only this machine's own users can reach the server.
	trusted bool
	policy  atomic.Pointer[Policy]
	signOn  *signOn
}

// NewGate returns a gate for the server that people reach at home.
func NewGate(policy Policy, home *url.URL, trusted bool, log *slog.Logger) *Gate {
	g := &Gate{trusted: trusted, signOn: newSignOn(home, log)}
	g.policy.Store(&policy)
	return g
}

// Set replaces the policy. Those who are signed on stay so, in the role that it gives them.
func (g *Gate) Set(policy Policy) { g.policy.Store(&policy) }

// Guard lets through to next the requests of those who may look.
func (g *Gate) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		policy := g.policy.Load()
		if policy.OIDC != nil && strings.HasPrefix(r.URL.Path, "/auth/") {
			g.signOn.serve(w, r, policy.OIDC)
			return
		}
		user, known := g.identify(r)
		if !known {
			g.challenge(w, r, policy)
			return
		}
		ctx, cancel := context.WithCancel(As(r.Context(), user))
		defer cancel()
		if strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
			go g.recheck(ctx, r.Clone(ctx), cancel)
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (g *Gate) recheck(ctx context.Context, r *http.Request, end func()) {
	defer end()
	for known := true; known; _, known = g.identify(r) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(recheckEvery):
		}
	}
}

func (g *Gate) identify(r *http.Request) (user User, known bool) {
	policy := g.policy.Load()
	pass, asked := r.Context().Value(passKey{}).(Pass)
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && policy.HasLogin() {
		return g.bearer(r.Context(), policy, strings.TrimSpace(token))
	}
	if policy.OIDC != nil {
		if user, known = g.signOn.user(r, policy.OIDC); known {
			return user, true
		}
	}
	if asked || policy.HasLogin() {
		return User{Name: pass.Name, Operator: pass.Name != "" && slices.Contains(policy.Operators, pass.Name)}, pass.Known
	}
	return User{Operator: g.trusted}, true
}

func (g *Gate) bearer(ctx context.Context, policy *Policy, token string) (user User, known bool) {
	given := sha256.Sum256([]byte(token)) // so that the time taken shows nothing of a secret
	for _, t := range policy.Tokens {
		if sha256.Sum256([]byte(t.Secret)) == given {
			return t.User, true
		}
	}
	if policy.OIDC == nil {
		return user, false
	}
	return g.signOn.bearer(ctx, policy.OIDC, token)
}

// challenge sends a person to sign on, and tells a program what it needs.
func (g *Gate) challenge(w http.ResponseWriter, r *http.Request, policy *Policy) {
	if policy.OIDC != nil && r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") && r.Header.Get("Authorization") == "" && r.Header.Get("Sec-Fetch-Dest") != "empty" {
		page := "/" + strings.TrimLeft(r.URL.RequestURI(), "/")
		http.Redirect(w, r, g.signOn.home+"/auth/login?"+url.Values{"next": {page}}.Encode(), http.StatusSeeOther)
		return
	}
	// A browser would ask for a password whenever a live page's session ends.
	if pass, _ := r.Context().Value(passKey{}).(Pass); pass.Passwords && (policy.OIDC == nil || r.Header.Get("Sec-Fetch-Dest") == "") {
		w.Header().Add("WWW-Authenticate", "Basic")
	}
	if policy.HasLogin() {
		w.Header().Add("WWW-Authenticate", "Bearer")
	}
	http.Error(w, "Unauthorized: Foghorn needs a login, and this request has none that is valid.", http.StatusUnauthorized)
}
