package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/exporter-toolkit/web"
	"go.yaml.in/yaml/v3"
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
}

// A Server has taken its address.
type Server struct {
	net.Listener
	opts          Options
	loopback, tls bool
}

// Listen checks the options, and takes the address.
func Listen(o Options) (*Server, error) {
	s := &Server{opts: o}
	login, err := s.readWebConfig()
	if err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", o.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w. Write --listen as host:port, such as 127.0.0.1:3000", err)
	}
	s.loopback = address.IP.IsLoopback()
	if !s.loopback && !login && !o.AllowAnonymous {
		return nil, fmt.Errorf("%s is open to other machines, and no login is set. Add users or client certificates with --web-config FILE, "+
			"or pass --allow-anonymous if anyone who can reach it may see your topics, groups and hosts", o.Address)
	}
	if s.Listener, err = net.Listen("tcp", address.String()); errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use. Choose another address with --listen, such as 127.0.0.1:3001", o.Address)
	} else if err != nil {
		return nil, fmt.Errorf("cannot listen: %w. Choose another address with --listen", err)
	}
	return s, nil
}

// readWebConfig reports whether the file makes clients prove who they are.
func (s *Server) readWebConfig() (login bool, err error) {
	path := s.opts.WebConfig
	if path == "" {
		return false, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return false, fmt.Errorf("cannot read the web configuration: %w", err)
	}
	// The toolkit's errors quote the start of a value, which may be a password.
	const hint = "It takes tls_server_config, and basic_auth_users with a bcrypt hash for each"
	if err := web.Validate(path); err != nil && strings.HasPrefix(err.Error(), "crypto/bcrypt") {
		return false, fmt.Errorf("%s has a password that is not a bcrypt hash. Make one with htpasswd -nBC 10 NAME, and give what follows the colon", path)
	} else if err != nil {
		return false, fmt.Errorf("%s cannot be used: %s. %s", path, quoted.ReplaceAllString(err.Error(), "…"), hint)
	}
	var c struct {
		Users map[string]string `yaml:"basic_auth_users"`
		TLS   map[string]any    `yaml:"tls_server_config"`
	}
	if yaml.Unmarshal(text, &c) != nil {
		return false, fmt.Errorf("%s cannot be used. %s", path, hint)
	}
	s.tls = len(c.TLS) > 0
	return len(c.Users) > 0 || c.TLS["client_auth_type"] == "RequireAndVerifyClientCert", nil
}

var quoted = regexp.MustCompile("`[^`]*`|'[^']*'")

// URL returns where the server can be reached directly.
func (s *Server) URL() *url.URL {
	u := &url.URL{Scheme: "http", Host: s.Addr().String(), Path: "/"}
	if s.tls {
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
		Handler:           sameSite(bounded(handler), s.loopback, s.opts.ExternalURL),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       requestTime,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    128 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // so that streams end too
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
