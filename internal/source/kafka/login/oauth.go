package login

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/foghorn/foghorn/internal/text/textfile"
)

// oauth logs in with client credentials. Besides Kafka's and librdkafka's
// names, it takes those of Strimzi's handler.
func (p *properties) oauth(options jaas) (sasl.Mechanism, error) {
	extensions := make(map[string]string)
	for name, value := range options {
		if name, ok := strings.CutPrefix(name, "extension_"); ok {
			extensions[name] = value
		}
	}
	for pair := range strings.SplitSeq(p.get("sasl.oauthbearer.extensions"), ",") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			extensions[name] = value
		}
	}
	t := &tokens{config: clientcredentials.Config{
		TokenURL:     cmp.Or(p.get("sasl.oauthbearer.token.endpoint.url"), options["oauth.token.endpoint.uri"]),
		ClientID:     cmp.Or(p.get("sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"), options["clientId"], options["oauth.client.id"]),
		ClientSecret: cmp.Or(p.secret("sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"), options["clientSecret"], options["oauth.client.secret"]),
		Scopes:       strings.Fields(cmp.Or(p.get("sasl.oauthbearer.scope"), options["scope"], options["oauth.scope"])),
	}}
	endpoint, err := url.Parse(t.config.TokenURL)
	switch {
	case err == nil && endpoint.Scheme == "file": // something else keeps a token there
		t.file = p.path(cmp.Or(endpoint.Path, endpoint.Opaque))
	case err != nil || endpoint.Host == "":
		return nil, errors.New("OAUTHBEARER needs sasl.oauthbearer.token.endpoint.url, as an https:// or file: address")
	case t.config.ClientID == "" || t.config.ClientSecret == "":
		return nil, errors.New("OAUTHBEARER needs a client id and secret: clientId and clientSecret in sasl.jaas.config, or sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret")
	}
	t.host = endpoint.Host

	// The token server's authority is named apart from the brokers'.
	trust := &properties{dir: p.dir, values: map[string]string{
		"ssl.truststore.location": cmp.Or(options["ssl.truststore.location"], options["oauth.ssl.truststore.location"], p.get("https.ca.location")),
		"ssl.truststore.password": cmp.Or(options["ssl.truststore.password"], options["oauth.ssl.truststore.password"]),
	}}
	roots, err := trust.authorities()
	t.client = &http.Client{
		Timeout:       10 * time.Second,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the secret goes nowhere else
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := t.get(ctx)
		return oauth.Auth{Token: token, Extensions: extensions}, err
	}), err
}

// tokens shares one token among connections, and renews it before it expires.
type tokens struct {
	config     clientcredentials.Config
	client     *http.Client
	host, file string

	mu               sync.Mutex
	token            string
	renewAt, expires time.Time
	failure          error
}

func (t *tokens) get(ctx context.Context) (string, error) {
	if t.file != "" {
		text, err := textfile.Read(t.file)
		return strings.TrimSpace(string(text)), err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if !now.Before(t.renewAt) {
		token, err := t.config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.client))
		if err != nil {
			t.failure, t.renewAt = t.explain(err), now.Add(2*time.Second) // not once for every connection
		} else {
			t.token, t.expires = token.AccessToken, cmp.Or(token.Expiry, now.Add(time.Minute))
			t.renewAt = now.Add(t.expires.Sub(now) * 3 / 4)
			return t.token, nil
		}
	}
	if now.Before(t.expires) { // it outlasts a short outage of the token server
		return t.token, nil
	}
	return "", cmp.Or(t.failure, errors.New("the token server gave a token that had already expired"))
}

var oauthCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access)_[a-z_]{1,20}$`)

// explain keeps the reply's body out of the error, since it may echo the secret.
func (t *tokens) explain(err error) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token server %s answered %s. Check the client id, secret and scope",
			t.host, strings.TrimSpace(fmt.Sprint(refused.Response.StatusCode, " ", oauthCode.FindString(refused.ErrorCode))))
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the token server %s cannot be reached (%s)", t.host, failed.Err.Error())
	}
	return fmt.Errorf("the token server %s gave no token. Check sasl.oauthbearer.token.endpoint.url", t.host)
}
