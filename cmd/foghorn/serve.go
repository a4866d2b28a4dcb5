package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/access"
	"github.com/foghorn/foghorn/internal/output/alert"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/output/exporter"
	"github.com/foghorn/foghorn/internal/output/graph"
	"github.com/foghorn/foghorn/internal/output/mcp"
	"github.com/foghorn/foghorn/internal/output/server"
	"github.com/foghorn/foghorn/internal/output/web"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/state"
)

type serveCommand struct {
	clusterFlags   `embed:""`
	Listen         string `env:"FOGHORN_LISTEN" placeholder:"ADDR" help:"Where to serve. The default is ${listen}."`
	DataDir        string `env:"FOGHORN_DATA_DIR" placeholder:"DIR" predictor:"file" help:"Where to keep history. The default is foghorn in your state directory."`
	WebConfig      string `env:"FOGHORN_WEB_CONFIG" placeholder:"FILE" predictor:"file" help:"TLS and logins, in the format of Prometheus's exporter-toolkit."`
	AllowAnonymous bool   `env:"FOGHORN_ALLOW_ANONYMOUS" help:"Serve beyond loopback without a login."`
	ExternalURL    string `env:"FOGHORN_EXTERNAL_URL" placeholder:"URL" help:"Where people reach Foghorn, if through a proxy. Alerts link to it."`
	LogFormat      string `env:"FOGHORN_LOG_FORMAT" enum:"text,json" default:"text" help:"text or json."`
}

func (cmd *serveCommand) Run(ctx context.Context, c console) error {
	o := cmd.overrides()
	o.Listen, o.DataDir, o.WebConfig, o.ExternalURL = cmd.Listen, cmd.DataDir, cmd.WebConfig, cmd.ExternalURL
	o.File, o.Logins = o.Path(), true
	s := service{allowAnonymous: cmd.AllowAnonymous, log: slog.New(slog.NewTextHandler(c.err, nil))}
	if cmd.LogFormat == "json" {
		s.log = slog.New(slog.NewJSONHandler(c.err, nil))
	}
	s.reloads = newReloader(o, s.log)
	defer s.reloads.close()
	var err error
	if s.cfg, err = config.Load(o); err != nil {
		return err
	}
	if cmd.Replay != "" {
		return s.replay(ctx, c, cmd.Replay)
	}
	return s.run(ctx, c)
}

// A service is everything that serve and demo run.
type service struct {
	cfg            *config.Config // as it was at the start
	allowAnonymous bool
	log            *slog.Logger
	reloads        *reloader // nil in the demo
	shop           web.Demo  // nil outside the demo

	site    *server.Server
	budget  *budget.Budget
	process *prometheus.Registry
	shown   atomic.Pointer[shown]
}

// shown is the clusters of the moment, and the handler of every route for them.
type shown struct {
	board.Board
	http.Handler
}

// run returns when ctx ends, after all that it has started.
func (s *service) run(ctx context.Context, c console) error {
	all, err := targets(s.cfg)
	if err != nil {
		return err
	}
	if err := s.listen(); err != nil {
		return err
	}
	defer s.site.Close()
	file, err := state.Open(s.cfg.DataDir)
	if errors.Is(err, state.ErrRefused) { // the keepers report any other failure, and try again
		return err
	}
	defer file.Close()
	s.process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	w := &watch{file: file, marks: board.NewMarks(file), log: s.log}
	defer w.close()
	sender := &alert.Sender{
		Views: func() []*view.View { return s.shown.Load().Views() },
		Link:  func(f *finding.Finding) string { return web.FindingLink(s.site.Home(), f) },
		State: file, Log: s.log,
	}
	sender.Register(s.process)
	defer sender.Serve(nil)
	apply := func(cfg *config.Config, all []target) error {
		clusters, err := w.set(cfg, all)
		if err == nil {
			s.show(clusters)
			s.site.SetLogins(logins(cfg))
			sender.Serve(receivers(cfg))
		}
		return err
	}
	if err := apply(s.cfg, all); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	var reloading sync.WaitGroup
	defer reloading.Wait()
	defer cancel()
	if s.reloads != nil {
		s.process.MustRegister(s.reloads.ok)
		reloading.Go(func() {
			s.reloads.run(ctx, s.cfg, func(cfg *config.Config) error {
				all, err := targets(cfg)
				if err := errors.Join(err, s.site.CheckLogins(logins(cfg))); err != nil {
					return err
				}
				return apply(cfg, all)
			})
		})
	}
	return s.serve(ctx, c)
}

// replay serves a capture as it stood at its end. It sends no alert, and leaves the data directory alone.
func (s *service) replay(ctx context.Context, c console, path string) error {
	if err := s.listen(); err != nil {
		return err
	}
	defer s.site.Close()
	replayed, remove, err := replayedCluster(ctx, s.cfg, path)
	if err != nil {
		return err
	}
	defer remove()
	if last, _ := replayed.View(); last.Cut {
		s.log.Warn("the capture is cut short, and is read as far as it goes", "until", last.Time)
	}
	s.show(board.Board{replayed})
	return s.serve(ctx, c)
}

func (s *service) listen() (err error) {
	s.budget, s.process = budget.New(), prometheus.NewRegistry()
	s.site, err = server.Listen(server.Options{
		Address:        s.cfg.Listen,
		WebConfig:      s.cfg.WebConfig,
		AllowAnonymous: s.allowAnonymous,
		ExternalURL:    s.cfg.ExternalURL.Parsed,
		Logins:         logins(s.cfg),
		Log:            s.log,
	})
	return err
}

// show serves other clusters from the next request on.
func (s *service) show(clusters board.Board) {
	if now := s.shown.Load(); now != nil && slices.Equal(now.Board, clusters) {
		return
	}
	stores := prometheus.NewRegistry()
	if clusters.Marks() != nil { // a replay keeps nothing
		stores.MustRegister(exporter.Storage(clusters))
	}
	s.shown.Store(&shown{clusters, server.Routes(server.Handlers{
		Board:   clusters,
		Budget:  s.budget,
		Pages:   web.Handler(web.Options{Board: clusters, Budget: s.budget, Demo: s.shop, Version: buildVersion()}),
		GraphQL: graph.Handler(clusters, s.budget, s.log),
		MCP:     mcp.Handler(mcp.Options{Board: clusters, Budget: s.budget, Version: buildVersion()}),
		Metrics: exporter.Handler(clusters.Views, prometheus.Gatherers{s.process, stores}),
	})})
}

func (s *service) serve(ctx context.Context, c console) error {
	fmt.Fprintln(c.out, "Foghorn is at", strings.TrimSuffix(s.site.URL().String(), "/"))
	return s.site.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.shown.Load().ServeHTTP(w, r) }), s.log)
}

func logins(cfg *config.Config) access.Policy {
	policy := access.Policy{Operators: cfg.Access.Operators}
	for _, t := range cfg.Access.Tokens {
		policy.Tokens = append(policy.Tokens, access.Token{Secret: string(t.Token), User: access.User{Name: t.Name, Operator: t.Operator}})
	}
	if o := cfg.Access.OIDC; o != nil {
		policy.OIDC = &access.OIDC{
			Issuer: o.Issuer.Parsed.String(), ClientID: o.ClientID, ClientSecret: string(o.ClientSecret),
			Scopes: o.Scopes, Claim: cmp.Or(o.Claim, "groups"), Viewers: o.Viewers, Operators: o.Operators,
		}
		if len(o.Scopes) == 0 {
			policy.OIDC.Scopes = []string{"profile", "email"}
		}
	}
	return policy
}
