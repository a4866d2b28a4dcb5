package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/foghorn/foghorn/internal/text/textfile"
	"github.com/foghorn/foghorn/internal/text/words"
)

// oauth logs in with a bearer token. Besides Kafka's and librdkafka's names, it
// takes those of Strimzi's and IBM's handlers.
func (p *properties) oauth(options jaas) (sasl.Mechanism, error) {
	token, err := p.bearer(options)
	if err != nil {
		return nil, err
	}
	extensions := p.extensions(options)
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := token(ctx)
		return oauth.Auth{Token: token, Extensions: extensions}, err
	}), nil
}

func (p *properties) extensions(options jaas) map[string]string {
	extensions := make(map[string]string)
	for _, prefix := range []string{"extension_", "oauth.sasl.extension."} {
		for name, value := range options {
			if name, ok := strings.CutPrefix(name, prefix); ok {
				extensions[name] = value
			}
		}
	}
	for pair := range strings.SplitSeq(p.get("sasl.oauthbearer.extensions"), ",") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			extensions[name] = value
		}
	}
	return extensions
}

// bearer finds where tokens come from.
func (p *properties) bearer(options jaas) (credential, error) {
	if p.hasHandler("GcpLoginCallbackHandler") {
		return googleTokens()
	}
	if token := p.strimziCredential(options, "oauth.access.token"); token != nil {
		return token, nil
	}
	address := cmp.Or(p.get("sasl.oauthbearer.token.endpoint.url"), options["oauth.token.endpoint.uri"])
	endpoint, err := url.Parse(address)
	switch {
	case err == nil && endpoint.Scheme == "file": // something else keeps a token there
		return inFile(p.path(cmp.Or(endpoint.Path, endpoint.Opaque))), nil
	case err != nil || endpoint.Host == "":
		return nil, p.blameHandler(errors.New("OAUTHBEARER needs sasl.oauthbearer.token.endpoint.url, as an https:// or file: address, or Strimzi's oauth.access.token"))
	}
	return p.tokenServer(address, endpoint.Host, options)
}

func (p *properties) tokenServer(address, host string, options jaas) (credential, error) {
	config := clientcredentials.Config{
		TokenURL:     address,
		ClientID:     cmp.Or(p.get("sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"), options["clientId"], options["oauth.client.id"]),
		ClientSecret: cmp.Or(p.secret("sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"), options["clientSecret"], options["oauth.client.secret"]),
		Scopes:       strings.Fields(cmp.Or(p.get("sasl.oauthbearer.scope"), options["scope"], options["oauth.scope"])),
	}
	g := p.grant(options, config.ClientSecret != "")
	if config.ClientID == "" && !g.anonymous || config.ClientSecret == "" && g.proof == nil {
		return nil, p.blameHandler(errors.New("OAUTHBEARER needs a client id and secret: clientId and clientSecret in sasl.jaas.config, or sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret"))
	}
	if config.ClientSecret == "" {
		config.AuthStyle = oauth2.AuthStyleInParams
	}

	// The token server's authority is named apart from the brokers'.
	trust := &properties{dir: p.dir, values: map[string]string{
		"ssl.truststore.location":     cmp.Or(options["ssl.truststore.location"], options["oauth.ssl.truststore.location"], p.get("https.ca.location")),
		"ssl.truststore.password":     cmp.Or(options["ssl.truststore.password"], options["oauth.ssl.truststore.password"]),
		"ssl.truststore.certificates": cmp.Or(options["oauth.ssl.truststore.certificates"], p.get("https.ca.pem")),
	}}
	roots, err := trust.authorities()
	if err != nil {
		return nil, err
	}
	fetch := func(ctx context.Context) (token *oauth2.Token, err error) {
		config.EndpointParams, err = g.form(ctx)
		if err != nil {
			return nil, err
		}
		token, err = config.Token(ctx)
		if err != nil {
			return nil, tokenFailure(err, "the token server "+host, g.check, "sasl.oauthbearer.token.endpoint.url")
		}
		return token, nil
	}
	return (&tokens{fetch: fetch, client: tokenClient(roots)}).get, nil
}

// inFile reads the file at each use, since something else renews it.
func inFile(path string) credential {
	return func(context.Context) (string, error) {
		text, err := textfile.Read(path)
		if err != nil {
			return "", err
		}
		token := strings.TrimSpace(string(text))
		if token == "" {
			return "", fmt.Errorf("%s is empty. Check what writes the token there", words.Plain(path))
		}
		return token, nil
	}
}
