package server

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/foghorn/foghorn/internal/output/access"
)

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })

func write(t *testing.T, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOtherSitesAreKeptOut(t *testing.T) {
	guarded := sameSite(hello, true, &url.URL{Scheme: "https", Host: "foghorn.example.com"})
	for request, want := range map[string]int{
		"GET 127.0.0.1:3000": 200, "GET localhost:3000": 200, "GET [::1]:3000": 200, "GET foghorn.example.com": 200,
		"GET rebound.example.net:3000": 403, "GET localhost.example.net": 403,
		"POST localhost:3000 Origin=http://localhost:3000":                200,
		"POST localhost:3000 Origin=https://foghorn.example.com":          200,
		"POST localhost:3000 Origin=http://localhost:8080":                403,
		"POST localhost:3000 Origin=null":                                 403,
		"POST localhost Sec-Fetch-Site=same-origin":                       200,
		"GET localhost Sec-Fetch-Site=cross-site Sec-Fetch-Mode=navigate": 200,
		"GET localhost Sec-Fetch-Site=cross-site Sec-Fetch-Mode=no-cors":  403,
		"POST localhost Sec-Fetch-Site=same-site Sec-Fetch-Mode=navigate": 403,
	} {
		parts := strings.Fields(request)
		r, w := httptest.NewRequest(parts[0], "http://"+parts[1], nil), httptest.NewRecorder()
		for _, header := range parts[2:] {
			name, value, _ := strings.Cut(header, "=")
			r.Header.Set(name, value)
		}
		if guarded.ServeHTTP(w, r); w.Code != want {
			t.Errorf("%s: got %d, want %d", request, w.Code, want)
		}
	}
}

func TestBeyondLoopbackNeedsALoginOrTheFlag(t *testing.T) {
	for want, o := range map[string]Options{
		"--allow-anonymous": {Address: ":0"},
		"no login is set":   {Address: "0.0.0.0:0", WebConfig: write(t, []byte("http_server_config: {http2: true}"))},
		"not a bcrypt hash": {Address: ":0", WebConfig: write(t, []byte("basic_auth_users: {admin: hunter2}"))},
		"cannot be used":    {Address: ":0", WebConfig: write(t, []byte("basic_auth_users: hunter2"))},
	} {
		if _, err := Listen(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTLSAndLogin(t *testing.T) {
	lender := httptest.NewTLSServer(hello) // of a certificate, and a client that trusts it
	defer lender.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	hash, _ := bcrypt.GenerateFromPassword([]byte("right"), bcrypt.MinCost)
	s, err := Listen(Options{Address: "127.0.0.1:0", WebConfig: write(t, fmt.Appendf(nil, "tls_server_config: {cert_file: %q, key_file: %q}\nbasic_auth_users: {admin: %q}",
		write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})), write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), hash))})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- s.Serve(ctx, hello, slog.Default()) }()
	for password, want := range map[string]int{"right": 200, "wrong": 401} {
		address := s.URL()
		address.User = url.UserPassword("admin", password)
		resp, err := lender.Client().Get(address.String())
		if err != nil {
			t.Fatal(err)
		}
		if resp.Body.Close(); resp.StatusCode != want || resp.TLS == nil {
			t.Errorf("the %s password gets %s", password, resp.Status)
		}
	}
	if stop(); <-stopped != nil {
		t.Error("it did not stop cleanly")
	}
}

func TestSignOnBeyondLoopbackNeedsItsAddress(t *testing.T) {
	_, err := Listen(Options{Address: ":0", Logins: access.Policy{OIDC: &access.OIDC{}}})
	if err == nil || !strings.Contains(err.Error(), "`external_url`") {
		t.Error(err)
	}
}
