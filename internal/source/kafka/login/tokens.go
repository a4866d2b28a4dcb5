package login

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

// A credential gives a secret that may change while Foghorn runs.
type credential func(context.Context) (string, error)

// tokens shares one token among connections, and renews it before it expires.
type tokens struct {
	fetch  func(context.Context) (*oauth2.Token, error) // its errors hold no secret
	client *http.Client

	mu               sync.Mutex
	token            string
	renewAt, expires time.Time
	failure          error
}

func (t *tokens) get(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if !now.Before(t.renewAt) {
		token, err := t.fetch(context.WithValue(ctx, oauth2.HTTPClient, t.client))
		if err != nil {
			t.failure, t.renewAt = err, now.Add(2*time.Second) // not once for every connection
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

const tokenTimeout = 10 * time.Second

// tokenClient trusts the system's authorities if roots is nil.
func tokenClient(roots *x509.CertPool) *http.Client {
	return &http.Client{
		Timeout:       tokenTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the secret goes nowhere else
	}
}

var oauthCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access)_[a-z_]{1,20}$`)

// tokenFailure keeps the reply's body out of the error, since it may echo the secret.
// It advises to check sent if the server refused, and address if it made no sense.
func tokenFailure(err error, server, sent, address string) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		answer := strings.TrimSpace(fmt.Sprint(refused.Response.StatusCode, " ", oauthCode.FindString(refused.ErrorCode)))
		return fmt.Errorf("%s answered %s. Check %s", server, answer, sent)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s cannot be reached (%s)", server, failed.Err.Error())
	}
	return fmt.Errorf("%s gave no token. Check %s", server, address)
}
