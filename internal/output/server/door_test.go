package server

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/foghorn/foghorn/internal/output/access"
)

func userFile(name string) []byte {
	hash, _ := bcrypt.GenerateFromPassword([]byte("right"), bcrypt.MinCost)
	return fmt.Appendf(nil, "basic_auth_users: {%s: %q}", name, hash)
}

func TestALoginNeverTurnsItselfOff(t *testing.T) {
	for _, test := range []struct{ name, text, logged string }{
		{"emptied", "", "no longer has a login"},
		{"no users", "basic_auth_users: {}", "no longer has a login"},
		{"broken", "basic_auth_users: hunter2", "cannot be used"},
		{"unhashed", "basic_auth_users: {admin: hunter2}", "not a bcrypt hash"},
		{"removed", "", "cannot read"},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := write(t, userFile("admin"))
			s, err := Listen(Options{Address: "127.0.0.1:0", WebConfig: path, AllowAnonymous: true})
			if err != nil {
				t.Fatal(err)
			}
			var log bytes.Buffer
			ctx, stop := context.WithCancel(t.Context())
			stopped := make(chan error, 1)
			go func() { stopped <- s.Serve(ctx, hello, slog.New(slog.NewTextHandler(&log, nil))) }()
			expect := func(user string, status int, phrase string) {
				t.Helper()
				r, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.URL().String(), nil)
				if user != "" {
					r.SetBasicAuth(user, "right")
				}
				resp, err := http.DefaultClient.Do(r)
				if err != nil {
					t.Fatal(err)
				}
				defer resp.Body.Close()
				if body, _ := io.ReadAll(resp.Body); resp.StatusCode != status || !strings.Contains(string(body), phrase) {
					t.Errorf("%q gets %d %s, want %d", user, resp.StatusCode, body, status)
				}
			}
			expect("admin", 200, "hello")

			// The door also looks by itself, and must never see a file half written.
			if test.name == "removed" {
				err = os.Remove(path)
			} else {
				err = os.Rename(write(t, []byte(test.text)), path)
			}
			if err != nil {
				t.Fatal(err)
			}
			expect("", 503, "web configuration")
			expect("admin", 503, "web configuration")

			if err := os.Rename(write(t, userFile("other")), path); err != nil {
				t.Fatal(err)
			}
			expect("other", 200, "hello")
			expect("admin", 401, "")
			expect("", 401, "")

			stop()
			if err := <-stopped; err != nil {
				t.Error(err)
			}
			if got := log.String(); strings.Count(got, test.logged) != 1 || !strings.Contains(got, "served again") || strings.Contains(got, "hunter2") {
				t.Errorf("the log has:\n%s", got)
			}
		})
	}
}

// The toolkit lets a request through if it reads the file just as it is rewritten.
func TestWhatTheToolkitLetsThroughIsCheckedAgain(t *testing.T) {
	users, err := readWebConfig(write(t, userFile("admin")))
	if err != nil {
		t.Fatal(err)
	}
	gate := access.NewGate(access.Policy{}, &url.URL{}, true, slog.Default())
	status := func(d *door, password string) int {
		r, w := httptest.NewRequest(http.MethodGet, "https://localhost", nil), httptest.NewRecorder()
		r.SetBasicAuth("admin", password)
		d.after(gate.Guard(hello)).ServeHTTP(w, r)
		return w.Code
	}
	d := &door{config: users}
	if right, wrong := status(d, "right"), status(d, "wrong"); right != 200 || wrong != 401 {
		t.Errorf("the right password gets %d, and a wrong one %d", right, wrong)
	}
	if got := status(&door{config: webConfig{tls: true, certificate: true}}, "right"); got != 403 {
		t.Errorf("a client without a certificate gets %d", got)
	}
}

func TestABadFileIsLoggedThoughNobodyAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		d := &door{path: write(t, userFile("admin")), tls: true, log: slog.New(slog.NewTextHandler(&log, nil))}
		go d.watch(t.Context())
		time.Sleep(3 * watchEvery) // synctest's clock
		synctest.Wait()
		if strings.Count(log.String(), "no longer has tls_server_config") != 1 {
			t.Errorf("the log has:\n%s", &log)
		}
	})
}
