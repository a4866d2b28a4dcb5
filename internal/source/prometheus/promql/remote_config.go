package promql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/foghorn/foghorn/internal/text/textfile"
)

// RemoteConfig says how to reach a Prometheus. Only URL is required. Printing
// or logging it shows the address alone.
type RemoteConfig struct {
	// URL is the server's address, with its path prefix if it has one. The
	// scheme, a trailing slash and "/api/v1" are optional. It may hold a login,
	// and parameters to send with every query.
	URL string

	Username, Password string // each overrides its part of a login in URL
	BearerToken        string
	Headers            map[string]string // such as X-Scope-OrgID
	CAFile             string            // PEM certificates, trusted beside the system's

	Timeout       time.Duration // 15 s for a query
	MaxQueries    int           // 4 at once
	MaxReplyBytes int64         // 16 MiB, after decompression
}

func (c RemoteConfig) String() string {
	u, err := parseAddress(c.URL)
	if err != nil {
		return "(invalid address)"
	}
	return display(u)
}

// GoString keeps secrets out of %#v.
func (c RemoteConfig) GoString() string { return c.String() }

// LogValue keeps secrets out of structured logs.
func (c RemoteConfig) LogValue() slog.Value { return slog.StringValue(c.String()) }

// display is an address without its login and parameters.
func display(u *url.URL) string {
	return u.Scheme + "://" + u.Host + u.EscapedPath()
}

// parseAddress returns the URL that "/api/v1/query" follows. Its errors do not
// repeat the text, which may hold a password.
func parseAddress(text string) (*url.URL, error) {
	const example = "write it like http://prometheus:9090"
	text = strings.Trim(text, " \t\r\n\"'")
	if text == "" {
		return nil, Errorf(Invalid, "the Prometheus address is empty; %s", example)
	}
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	// An @ after the host is a password cut short by a / ? or # in it.
	if err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":") || strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
		return nil, Errorf(Invalid, "the Prometheus address is not a URL; %s, and percent-encode any / ? # %% or space in a password", example)
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, Errorf(Invalid, "the Prometheus address must start with http:// or https://; %s", example)
	}
	if !hasScheme && u.Port() == "443" {
		u.Scheme = "https"
	}
	u.Path = strings.TrimRight(u.Path, "/")
	for _, suffix := range []string{"/api/v1/query_range", "/api/v1/query", "/api/v1", "/graph"} {
		if base, ok := strings.CutSuffix(u.Path, suffix); ok {
			u.Path = strings.TrimRight(base, "/")
			break
		}
	}
	u.RawPath, u.Fragment = "", ""
	params := u.Query()
	for _, ours := range []string{"query", "time", "start", "end", "step", "timeout"} {
		params.Del(ours)
	}
	u.RawQuery = params.Encode()
	return u, nil
}

// credentials returns the headers for the configured host, and a replacer
// that hides every secret in a text, since servers and proxies echo requests.
func (c RemoteConfig) credentials(u *url.URL) (http.Header, *strings.Replacer, error) {
	header := http.Header{}
	var secrets []string
	for name, value := range c.Headers {
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, nil, Errorf(Invalid, "a name under the Prometheus headers is not a header name; write each as name: value, such as X-Scope-OrgID: team-a")
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, nil, Errorf(Invalid, "the Prometheus header %s holds a line break or control character; put it on one line", name)
		}
		header.Set(name, value)
		secrets = append(secrets, strings.Fields(value)...)
	}
	for _, values := range u.Query() {
		for _, value := range values {
			secrets = append(secrets, value, url.QueryEscape(value))
		}
	}
	// Hiding a tenant called "1" would only garble messages.
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return len(s) < 4 })

	inURL, _ := u.User.Password()
	user, password := cmp.Or(c.Username, u.User.Username()), cmp.Or(c.Password, inURL)
	token := strings.TrimPrefix(strings.TrimSpace(c.BearerToken), "Bearer ")
	if user != "" || password != "" {
		login := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
		header.Add("Authorization", "Basic "+login)
		// A user name without a password is an API key.
		secrets = append(secrets, login, cmp.Or(password, user))
	}
	if token != "" {
		if !httpguts.ValidHeaderFieldValue(token) {
			return nil, nil, Errorf(Invalid, "the Prometheus bearer_token holds a line break or control character; put it on one line")
		}
		header.Add("Authorization", "Bearer "+token)
		secrets = append(secrets, token)
	}
	if len(header.Values("Authorization")) > 1 {
		return nil, nil, Errorf(Invalid, "Prometheus has more than one login; keep one of username and password, bearer_token, and an Authorization header")
	}

	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "[hidden]")
	}
	return header, strings.NewReplacer(pairs...), nil
}

func (c RemoteConfig) transport() (*http.Transport, error) {
	t := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: c.MaxQueries,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: 2 * c.Timeout, // a dial outlives the query that began it
		// Without pings, a dead HTTP/2 connection would be reused for many minutes.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	if c.CAFile == "" {
		return t, nil
	}
	pem, err := textfile.Read(c.CAFile)
	if err != nil {
		return nil, Errorf(Invalid, "the Prometheus ca_file cannot be read (%v); check its path and permissions", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, Errorf(Invalid, "the Prometheus ca_file %s holds no certificate; give a PEM file, with a line -----BEGIN CERTIFICATE-----", c.CAFile)
	}
	t.TLSClientConfig = &tls.Config{RootCAs: roots}
	return t, nil
}
