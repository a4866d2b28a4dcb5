package login

import (
	"cmp"
	"context"
	"maps"
	"net/url"
)

// A grant is what a token request says, besides the client's id and secret.
type grant struct {
	fields    url.Values
	proofName string     // the field of a further secret,
	proof     credential // or nil if there is none
	anonymous bool       // it needs no client id
	check     string     // what to check if the server refuses
}

const ibmAPIKey = "urn:ibm:params:oauth:grant-type:apikey"

// grant chooses among IBM's way to ask for a token and Strimzi's, in that handler's
// order. With none of their options, it is plain client credentials.
func (p *properties) grant(options jaas, hasSecret bool) grant {
	g := grant{fields: url.Values{}, check: "the client id, secret and scope"}
	g.fields.Set("grant_type", cmp.Or(options["oauth.client.credentials.grant.type"], "client_credentials"))
	if audience := options["oauth.audience"]; audience != "" {
		g.fields.Set("audience", audience)
	}
	refreshToken := p.strimziCredential(options, "oauth.refresh.token")
	user := options["oauth.password.grant.username"]
	assertion := p.strimziCredential(options, "oauth.client.assertion")
	switch {
	case options["grant_type"] == ibmAPIKey && options["apikey"] != "":
		g.fields.Set("grant_type", ibmAPIKey)
		g.proofName, g.proof = "apikey", fixed(options["apikey"])
		g.anonymous = true
		g.check = "apikey in sasl.jaas.config"
	case refreshToken != nil:
		g.fields.Set("grant_type", "refresh_token")
		g.proofName, g.proof = "refresh_token", refreshToken
		g.check = "oauth.refresh.token, which may have expired, and the client id"
	case user != "":
		g.fields.Set("grant_type", "password")
		g.fields.Set("username", user)
		g.proofName, g.proof = "password", fixed(options["oauth.password.grant.password"])
		g.check = "oauth.password.grant.username, its password and the client id"
	case assertion != nil && !hasSecret:
		g.fields.Set("client_assertion_type", cmp.Or(options["oauth.client.assertion.type"], "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"))
		g.proofName, g.proof = "client_assertion", assertion
		g.check = "oauth.client.assertion, which may have expired, and the client id"
	}
	return g
}

func (g grant) form(ctx context.Context) (url.Values, error) {
	if g.proof == nil {
		return g.fields, nil
	}
	proof, err := g.proof(ctx)
	if err != nil {
		return nil, err
	}
	form := maps.Clone(g.fields)
	form.Set(g.proofName, proof)
	return form, nil
}

// strimziCredential is an option that may also be kept in a file, or nil if it is not set.
func (p *properties) strimziCredential(options jaas, name string) credential {
	if path := options[name+".location"]; path != "" {
		return inFile(p.path(path))
	}
	if value := options[name]; value != "" {
		return fixed(value)
	}
	return nil
}

func fixed(value string) credential {
	return func(context.Context) (string, error) { return value, nil }
}
