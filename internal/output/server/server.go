package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/exporter-toolkit/web"

	"github.com/foghorn/foghorn/internal/output/access"
	"github.com/foghorn/foghorn/internal/output/budget"
)

// Options say where to serve, and to whom.
type Options struct {
	Address string
	// WebConfig is a file in the format of Prometheus's exporter-toolkit, for TLS and logins.
	WebConfig string
	// AllowAnonymous permits an address beyond loopback without a login.
	AllowAnonymous bool
	// ExternalURL is where people reach Foghorn, if that is through a proxy.
	ExternalURL *url.URL
	// Logins are those beside the web configuration's.
	Logins access.Policy
	Log    *slog.Logger // of sign-on
}

// A Server has taken its address.
type Server struct {
	net.Listener
	opts      Options
	config    webConfig // as it was at start
	loopback  bool
	hadLogins bool // beside the web configuration's
	gate      *access.Gate
}

// Listen checks the options, and takes the address.
func Listen(o Options) (*Server, error) {
	config, err := readWebConfig(o.WebConfig)
	if err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", o.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w. Write --listen as host:port, such as 127.0.0.1:3000", err)
	}
	s := &Server{opts: o, config: config, loopback: address.IP.IsLoopback()}
	if !s.loopback && !config.hasLogin() && !o.Logins.HasLogin() && !o.AllowAnonymous {
		return nil, fmt.Errorf("%s is open to other machines, and no login is set. Add sign-on or tokens under `access` in the configuration, or users with --web-config FILE, "+
			"or pass --allow-anonymous if anyone who can reach it may see your topics, groups and hosts", o.Address)
	}
	if err := s.CheckLogins(o.Logins); err != nil {
		return nil, err
	}
	if s.Listener, err = net.Listen("tcp", address.String()); errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use. Choose another address with --listen, such as 127.0.0.1:3001", o.Address)
	} else if err != nil {
		return nil, fmt.Errorf("cannot listen: %w. Choose another address with --listen", err)
	}
	trusted := s.loopback && o.ExternalURL == nil && !o.AllowAnonymous
	s.gate = access.NewGate(o.Logins, s.Home(), trusted, o.Log)
	return s, nil
}

// Home returns where people reach the server.
func (s *Server) Home() *url.URL { return cmp.Or(s.opts.ExternalURL, s.URL()) }

// CheckLogins says why the server cannot change to other logins, if it cannot. A login never turns itself off.
func (s *Server) CheckLogins(logins access.Policy) error {
	if s.hadLogins && !logins.HasLogin() && !s.config.hasLogin() {
		return errors.New("`access` no longer has a login. Put one back, or restart Foghorn to serve without one")
	}
	// Otherwise it would send people to this machine's own name, which in a container nobody can reach.
	if logins.OIDC != nil && !s.loopback && s.opts.ExternalURL == nil {
		return errors.New("sign-on needs the address at which people reach Foghorn. Set `external_url`, and restart")
	}
	return nil
}

// SetLogins changes to logins that have been checked. It is not safe for concurrent use.
func (s *Server) SetLogins(logins access.Policy) {
	s.hadLogins = logins.HasLogin()
	s.gate.Set(logins)
}

// URL returns where the server can be reached directly.
func (s *Server) URL() *url.URL {
	u := &url.URL{Scheme: "http", Host: s.Addr().String(), Path: "/"}
	if s.config.tls {
		u.Scheme = "https"
	}
	if address := s.Addr().(*net.TCPAddr); address.IP.IsUnspecified() {
		name, _ := os.Hostname()
		u.Host = net.JoinHostPort(name, strconv.Itoa(address.Port))
	}
	return u
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func (s *Server) Serve(ctx context.Context, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           sameSite(guarded(s.gate, handler), s.loopback, s.opts.ExternalURL),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       budget.RequestTime,
		WriteTimeout:      budget.RequestTime, // the budget renews it for each write
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    128 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // so that streams end too
	}
	if s.opts.WebConfig != "" {
		d := &door{path: s.opts.WebConfig, tls: s.config.tls, config: s.config, log: log}
		inner := d.after(server.Handler)
		server.Handler = inner
		// This runs once the toolkit has wrapped the handler, and before the first connection.
		server.BaseContext = func(net.Listener) context.Context {
			server.Handler = d.before(server.Handler, inner)
			return ctx
		}
		watching, stop := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		defer watcher.Wait()
		defer stop()
		watcher.Go(func() { d.watch(watching) })
	}
	failed := make(chan error, 1)
	go func() {
		// The toolkit logs each failed handshake, and its errors may quote the file.
		failed <- web.Serve(s.Listener, server, &web.FlagConfig{WebConfigFile: &s.opts.WebConfig}, slog.New(slog.DiscardHandler))
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
