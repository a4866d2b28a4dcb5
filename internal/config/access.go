package config

import (
	"net"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Access says who may look, beside the users of the web configuration, and who may silence.
type Access struct {
	OIDC   *OIDC   `yaml:"oidc"`
	Tokens []Token `yaml:"tokens"`
	// Operators are users of the web configuration, or the common names of client certificates.
	Operators Names `yaml:"operators"`
}

// OIDC is a provider of single sign-on, and the values of one claim that give each role.
type OIDC struct {
	Issuer       URL    `yaml:"issuer"`
	ClientID     string `yaml:"client_id"`
	ClientSecret Secret `yaml:"client_secret"`
	Scopes       Names  `yaml:"scopes"`
	Claim        string `yaml:"claim"`
	Viewers      Names  `yaml:"viewers"`
	Operators    Names  `yaml:"operators"`
}

// A Token is a login for a script or a scraper.
type Token struct {
	Name     string `yaml:"name"`
	Token    Secret `yaml:"token"`
	Operator bool   `yaml:"operator"`
}

// shortestToken is too long to guess, if it is random.
const shortestToken = 20

const discoveryPath = "/.well-known/openid-configuration"

func (a *Access) check(root *yaml.Node) (faults []fault) {
	node := child(root, "access")
	for i := range a.Tokens {
		t, line := &a.Tokens[i], lineOf(node, "tokens", i)
		t.Token = Secret(strings.TrimSpace(string(t.Token)))
		switch {
		case t.Name == "" || len(t.Token) < shortestToken:
			faults = append(faults, fault{line, "a token needs a `name`, and a `token` of 20 characters or more. Make one with: openssl rand -hex 24"})
		case slices.ContainsFunc(a.Tokens[:i], func(other Token) bool { return other.Token == t.Token }):
			faults = append(faults, fault{line, "an earlier item has the same `token`. Give each its own"})
		}
	}
	o, line := a.OIDC, child(node, "oidc").Line
	if o == nil {
		return faults
	}
	if !o.Issuer.stated || o.ClientID == "" {
		faults = append(faults, fault{line, "`oidc` needs `issuer` and `client_id`"})
	}
	if u := o.Issuer.Parsed; u != nil && (u.User != nil || u.Scheme != "https" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()) {
		faults = append(faults, fault{line, "`issuer` must start with https://, and have no login"})
	}
	if u := o.Issuer.Parsed; u != nil && strings.HasSuffix(u.Path, discoveryPath) {
		faults = append(faults, fault{line, "`issuer` is the provider's own address. Take `" + discoveryPath + "` off its end"})
	}
	if len(o.Viewers)+len(o.Operators) == 0 {
		faults = append(faults, fault{line, "`oidc` needs `viewers`, `operators` or both. To let in anyone who has an account there, write `viewers: \"*\"`"})
	}
	return faults
}
