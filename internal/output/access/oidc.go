package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/foghorn/foghorn/internal/text/secret"
	"github.com/foghorn/foghorn/internal/text/words"
)

// OIDC is a provider of single sign-on, and the values of one claim that give each role.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	Scopes                         []string
	Claim                          string
	Viewers, Operators             []string // "*" is anyone
}

// An account is what a provider has said of someone. Its role follows from the policy of the moment.
type account struct {
	Issuer, Claim string
	Name          string
	Values        []string
}

func (o *OIDC) userOf(a account) (user User, known bool) {
	among := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name == "*" || slices.ContainsFunc(a.Values, o.sameAs(name)) })
	}
	if a.Issuer != o.Issuer || a.Claim != o.Claim {
		return user, false
	}
	return User{Name: a.Name, Operator: among(o.Operators)}, among(o.Operators) || among(o.Viewers)
}

// sameAs compares addresses as mail does, and all else exactly. Unicode's folding would let a look-alike in.
func (o *OIDC) sameAs(name string) func(string) bool {
	return func(value string) bool {
		return value == name || o.Claim == "email" && len(value) == len(name) && strings.EqualFold(value, name)
	}
}

// whyRefused tells a fault of the provider's set-up from an account that has no role.
func (o *OIDC) whyRefused(a account) string {
	switch {
	case len(a.Values) > 0:
		return "its claim " + words.Code(o.Claim) + " has none of the values under `viewers` or `operators`"
	case o.Claim == "email":
		return "the provider does not say that its address is verified"
	}
	return "the provider gave nothing as its claim " + words.Code(o.Claim) + ", which may need one more of `scopes`"
}

// accountOf also reports whether the claim is there at all.
func (o *OIDC) accountOf(claims map[string]any) (a account, stated bool) {
	text := func(name string) string { s, _ := claims[name].(string); return s }
	// Anyone can type another's address into a new account.
	name, verified := cmp.Or(text("email"), text("preferred_username"), text("sub")), fmt.Sprint(claims["email_verified"])
	if verified == "false" && text("email") != "" {
		name += " (not verified)"
	}
	a = account{Issuer: o.Issuer, Claim: o.Claim, Name: words.Name(name)}
	if verified != "true" && o.Claim == "email" {
		return a, false
	}
	switch value := claimAt(claims, o.Claim).(type) {
	case nil:
		return a, false
	case []any:
		for _, item := range value {
			a.Values = append(a.Values, valueText(item))
		}
	default:
		a.Values = []string{valueText(value)}
	}
	return a, true
}

// valueText spells a group's number as a file would, and not as 1.2e+06.
func valueText(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// claimAt takes a name as it is, as Auth0's are web addresses, or else as a path such as Keycloak's realm_access.roles.
func claimAt(claims map[string]any, name string) any {
	first, rest, nested := strings.Cut(name, ".")
	if inner, ok := claims[first].(map[string]any); ok && nested && claims[name] == nil {
		return claimAt(inner, rest)
	}
	return claims[name]
}

const (
	providerPatience = 10 * time.Second
	retryAfter       = 2 * time.Second
)

var providerClient = &http.Client{Timeout: providerPatience}

// A discovery finds a provider when it is first needed, so that one that is down does not stop the monitor.
type discovery struct {
	mu       sync.Mutex
	issuer   string
	provider *oidc.Provider
	err      error
	triedAt  time.Time
}

func (d *discovery) find(issuer string) (*oidc.Provider, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.issuer != issuer || d.err != nil && time.Since(d.triedAt) > retryAfter {
		d.provider, d.err = oidc.NewProvider(oidc.ClientContext(context.Background(), providerClient), issuer)
		d.issuer, d.triedAt = issuer, time.Now()
	}
	return d.provider, d.err
}

// verify checks a token's signature, issuer, audience and expiry, and returns its claims.
func (o *OIDC) verify(ctx context.Context, provider *oidc.Provider, raw string) (claims map[string]any, err error) {
	token, err := provider.Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(ctx, raw)
	if err == nil {
		err = token.Claims(&claims)
	}
	return claims, err
}

// redeem turns the code of a sign-on into an account. Its errors hold no secret.
func (o *OIDC) redeem(ctx context.Context, provider *oidc.Provider, client *oauth2.Config, code string, p pending) (account, error) {
	ctx = oidc.ClientContext(ctx, providerClient)
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(p.verifier))
	if err != nil { // it quotes the provider's reply
		return account{}, errors.New("the provider did not take the code. Check `client_id` and `client_secret`")
	}
	raw, _ := token.Extra("id_token").(string)
	claims, err := o.verify(ctx, provider, raw)
	if err != nil {
		return account{}, fmt.Errorf("its ID token is not valid: %s", secret.Quote(err.Error(), 200))
	}
	if claims["nonce"] != p.nonce {
		return account{}, errors.New("its ID token is from another sign-on")
	}
	a, stated := o.accountOf(claims)
	if stated {
		return a, nil
	}
	// Many providers keep an ID token small, and tell the rest only here.
	if info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token)); err == nil && info.Subject == claims["sub"] && info.Claims(&claims) == nil {
		a, _ = o.accountOf(claims)
	}
	return a, nil
}
