package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/coreos/go-oidc/v3/oidc"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/oauth2"

	"github.com/foghorn/foghorn/internal/text/secret"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	sessionLasts = 12 * time.Hour
	signOnLasts  = 10 * time.Minute
	longestNext  = 2000 // it goes in a cookie
	// pendingCookie is followed by the state, so that each tab has its own sign-on.
	pendingCookie = "foghorn_sign_on_"
)

// signOn takes a browser to the provider and back, with the authorisation code flow and PKCE.
// Nothing is kept of one who has not signed on, so strangers cost no memory.
type signOn struct {
	home      string // without its last slash
	path      string // of home, likewise
	log       *slog.Logger
	sessions  *scs.SessionManager
	spent     *lru.Cache[string, bool] // states
	discovery discovery
}

func newSignOn(home *url.URL, log *slog.Logger) *signOn {
	public := url.URL{Scheme: home.Scheme, Host: home.Host, Path: strings.TrimSuffix(home.Path, "/")}
	s := &signOn{home: public.String(), path: public.Path, log: log}
	s.spent, _ = lru.New[string, bool](mostSessions) // it refuses only a size below 1
	s.sessions = &scs.SessionManager{
		Store: newSessionStore(), Codec: scs.GobCodec{}, Lifetime: sessionLasts,
		ErrorFunc: func(w http.ResponseWriter, _ *http.Request, _ error) {
			s.say(w, http.StatusInternalServerError, "The session could not be kept.")
		},
		Cookie: scs.SessionCookie{Name: "foghorn_session", Path: s.path + "/", HttpOnly: true, Secure: home.Scheme == "https", SameSite: http.SameSiteLaxMode, Persist: true},
	}
	return s
}

// pending is one sign-on that is under way.
type pending struct{ nonce, verifier, next string }

func (s *signOn) user(r *http.Request, o *OIDC) (user User, known bool) {
	cookie, err := r.Cookie(s.sessions.Cookie.Name)
	if err != nil {
		return user, false
	}
	var a account
	ctx, err := s.sessions.Load(context.Background(), cookie.Value)
	if err != nil || json.Unmarshal(s.sessions.GetBytes(ctx, "account"), &a) != nil {
		return user, false
	}
	user, known = o.userOf(a)
	user.SignedOn = true
	return user, known
}

func (s *signOn) bearer(ctx context.Context, o *OIDC, token string) (user User, known bool) {
	provider, err := s.discovery.find(o.Issuer)
	if err != nil {
		return user, false
	}
	claims, err := o.verify(ctx, provider, token)
	a, _ := o.accountOf(claims)
	user, known = o.userOf(a)
	return user, known && err == nil
}

func (s *signOn) serve(w http.ResponseWriter, r *http.Request, o *OIDC) {
	w.Header().Set("Cache-Control", "no-store")
	route := r.Method + " " + r.URL.Path
	if route == "POST /auth/logout" {
		s.sessions.LoadAndSave(http.HandlerFunc(s.end)).ServeHTTP(w, r)
		return
	} else if route != "GET /auth/login" && route != "GET /auth/callback" {
		http.NotFound(w, r)
		return
	}
	provider, err := s.discovery.find(o.Issuer)
	if err != nil {
		s.log.Error("cannot reach the provider of sign-on; check `issuer`", "problem", secret.Quote(err.Error(), 300))
		s.say(w, http.StatusBadGateway, "Foghorn cannot reach its provider of sign-on. Its log says why.")
		return
	}
	client := &oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: s.home + "/auth/callback", Scopes: append([]string{oidc.ScopeOpenID}, o.Scopes...),
	}
	if route == "GET /auth/login" {
		s.begin(w, r, client)
		return
	}
	s.sessions.LoadAndSave(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.finish(w, r, o, provider, client) })).ServeHTTP(w, r)
}

// isOwnPage reports whether an address is a path, and so stays on this site when it follows home.
func isOwnPage(next string) bool {
	return strings.HasPrefix(next, "/") && !strings.HasPrefix(next, "//")
}

func (s *signOn) begin(w http.ResponseWriter, r *http.Request, client *oauth2.Config) {
	state, p := rand.Text(), pending{rand.Text(), oauth2.GenerateVerifier(), cmp.Or(r.URL.Query().Get("next"), "/")}
	if !isOwnPage(p.next) {
		s.say(w, http.StatusBadRequest, "A sign-on can lead only to Foghorn's own pages.")
		return
	}
	if len(url.QueryEscape(p.next)) > longestNext {
		p.next = "/"
	}
	s.setPending(w, state, url.Values{"nonce": {p.nonce}, "verifier": {p.verifier}, "next": {p.next}}.Encode(), signOnLasts)
	http.Redirect(w, r, client.AuthCodeURL(state, oidc.Nonce(p.nonce), oauth2.S256ChallengeOption(p.verifier)), http.StatusSeeOther)
}

func (s *signOn) setPending(w http.ResponseWriter, state, value string, lasts time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: pendingCookie + state, Value: value, Path: s.path + "/auth/callback", MaxAge: int(lasts.Seconds()),
		HttpOnly: true, Secure: s.sessions.Cookie.Secure, SameSite: http.SameSiteLaxMode,
	})
}

func (s *signOn) finish(w http.ResponseWriter, r *http.Request, o *OIDC, provider *oidc.Provider, client *oauth2.Config) {
	query := r.URL.Query()
	state := query.Get("state")
	cookie, err := r.Cookie(pendingCookie + state)
	var kept url.Values
	if err == nil {
		kept, err = url.ParseQuery(cookie.Value)
	}
	p := pending{kept.Get("nonce"), kept.Get("verifier"), kept.Get("next")}
	if err != nil || !isOwnPage(p.next) || s.spent.Contains(state) {
		s.say(w, http.StatusBadRequest, "This sign-on has been used, is over ten minutes old, or began in another browser.")
		return
	}
	s.setPending(w, state, "", -time.Second)
	if query.Has("error") {
		s.say(w, http.StatusForbidden, "The provider refused the sign-on, with "+words.Code(query.Get("error"))+".")
		return
	}
	a, err := o.redeem(r.Context(), provider, client, query.Get("code"), p)
	if err != nil {
		s.log.Warn("a sign-on failed", "problem", err)
		s.say(w, http.StatusForbidden, "The sign-on failed. Foghorn's log says why.")
		return
	}
	s.spent.Add(state, true)
	if _, known := o.userOf(a); !known {
		s.say(w, http.StatusForbidden, fmt.Sprintf("%s may not look: %s. Ask whoever runs Foghorn.", words.Code(a.Name), o.whyRefused(a)))
		return
	}
	stored, _ := json.Marshal(a) // it is only text
	if err := s.sessions.RenewToken(r.Context()); err != nil {
		s.say(w, http.StatusInternalServerError, "No session could be made.")
		return
	}
	s.sessions.Put(r.Context(), "account", stored)
	http.Redirect(w, r, s.home+p.next, http.StatusSeeOther)
}

func (s *signOn) end(w http.ResponseWriter, r *http.Request) {
	_ = s.sessions.Destroy(r.Context()) // a store in memory does not fail
	s.say(w, http.StatusOK, "You have signed out of Foghorn, and not of your provider.")
}

func (s *signOn) say(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	w.WriteHeader(status)
	fmt.Fprintf(w, `<!DOCTYPE html><html lang="en"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark"><title>Foghorn</title><p>%s</p><p><a href="%s/">Sign on again</a></p>`,
		html.EscapeString(text), html.EscapeString(s.home))
}
