package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/foghorn/foghorn/internal/output/access"
)

// watchEvery is how soon a bad file is logged when no request comes, or none gets past TLS.
const watchEvery = 5 * time.Second

// A door keeps a login from turning itself off. The toolkit reads its file for
// each request, and lets everyone in if it finds no user there.
type door struct {
	path string
	tls  bool // fixed at start
	log  *slog.Logger

	mu      sync.Mutex
	text    []byte    // as last read
	config  webConfig // the last that was fit to use
	problem string    // why the door is shut, if it is

	// verified spares bcrypt's work. Only right passwords are in it, so it stays small.
	verified sync.Map
}

// look reads the file, and reports whether it is fit to use. One that has not
// changed is checked again only if thorough, for the certificates that it names.
func (d *door) look(thorough bool) (open bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	text, err := os.ReadFile(d.path)
	if err == nil && !thorough && d.problem == "" && d.text != nil && bytes.Equal(text, d.text) {
		return true
	}
	c, err := d.vet()
	if err != nil {
		if err.Error() != d.problem {
			d.log.Error("every request is refused until the web configuration is mended", "problem", err)
		}
		d.problem = err.Error()
		return false
	}
	if d.problem != "" {
		d.log.Info("the web configuration is mended, and requests are served again")
	}
	d.text, d.config, d.problem = text, c, ""
	return true
}

func (d *door) vet() (webConfig, error) {
	c, err := readWebConfig(d.path)
	switch {
	case err != nil:
		return c, err
	case d.config.hasLogin() && !c.hasLogin():
		return c, fmt.Errorf("%s no longer has a login. Put a user or client certificates back, or restart Foghorn to serve without one", d.path)
	case d.tls && !c.tls:
		return c, fmt.Errorf("%s no longer has tls_server_config. Put it back, or restart Foghorn to serve without TLS", d.path)
	case !d.tls && c.certificate:
		return c, fmt.Errorf("%s asks for client certificates, and Foghorn was started without TLS. Restart it", d.path)
	}
	return c, nil
}

func (d *door) watch(ctx context.Context) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			d.look(true)
		}
	}
}

// before stands in front of the toolkit, whose answer to a broken file is a bare 500.
// The toolkit would also refuse a probe, a token or a session, so those go around it to inner.
func (d *door) before(toolkit, inner http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !d.look(false) {
			w.Header().Set("Retry-After", "5")
			http.Error(w, "Foghorn lets nobody in, because its web configuration is broken or has lost its login. Its log says what to mend.", http.StatusServiceUnavailable)
			return
		}
		c := d.current()
		if _, _, given := r.BasicAuth(); given || len(c.users) == 0 {
			toolkit.ServeHTTP(w, r)
			return
		}
		for name, value := range c.headers {
			w.Header().Set(name, value)
		}
		inner.ServeHTTP(w, r)
	})
}

func (d *door) current() webConfig {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.config
}

// after checks the login again, and tells the gate the outcome. The toolkit reads the
// file for itself, and may have found it empty in the instant in which it was being rewritten.
func (d *door) after(gate http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch c := d.current(); {
		case c.certificate && (r.TLS == nil || len(r.TLS.VerifiedChains) == 0):
			w.Header().Set("Connection", "close")
			http.Error(w, "Foghorn needs a client certificate. Connect again with one.", http.StatusForbidden)
			return
		case len(c.users) > 0:
			name, _, _ := r.BasicAuth()
			r = access.WithPass(r, access.Pass{Passwords: true, Known: d.knows(c.users, r), Name: name})
		case c.certificate:
			r = access.WithPass(r, access.Pass{Known: true, Name: r.TLS.VerifiedChains[0][0].Subject.CommonName})
		}
		gate.ServeHTTP(w, r)
	})
}

func (d *door) knows(users map[string]string, r *http.Request) bool {
	user, password, given := r.BasicAuth()
	hash, known := users[user]
	if !given || !known {
		return false
	}
	digest := sha256.Sum256([]byte(hash + password))
	if last, _ := d.verified.Load(user); last == digest {
		return true
	}
	if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) != nil {
		return false
	}
	d.verified.Store(user, digest)
	return true
}
