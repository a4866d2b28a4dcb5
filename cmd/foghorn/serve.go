package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/foghorn/foghorn/internal/board"
	"github.com/foghorn/foghorn/internal/charts"
	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/exporter"
	"github.com/foghorn/foghorn/internal/graph"
	"github.com/foghorn/foghorn/internal/history"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/server"
	"github.com/foghorn/foghorn/internal/state"
	"github.com/foghorn/foghorn/internal/web"
)

type serveCommand struct {
	clusterFlags `embed:""`
	Listen       string `env:"FOGHORN_LISTEN" placeholder:"ADDR" help:"Where to serve. The default is ${listen}."`
	DataDir      string `env:"FOGHORN_DATA_DIR" placeholder:"DIR" help:"Where to keep history. The default is foghorn in your state directory."`
}

func (cmd *serveCommand) Run(ctx context.Context, c console) error {
	o := cmd.overrides()
	o.Listen, o.DataDir = cmd.Listen, cmd.DataDir
	cfg, err := config.Load(o)
	if err != nil {
		return err
	}
	return serve(ctx, c, cfg, nil)
}

// serve runs everything until ctx ends. shop is nil outside the demo.
func serve(ctx context.Context, c console, cfg *config.Config, shop web.Demo) error {
	log := slog.New(slog.NewTextHandler(c.err, nil))
	all, err := targets(cfg)
	if err != nil {
		return err
	}
	file, unopened := state.Open(cfg.DataDir)
	if errors.Is(unopened, state.ErrRefused) {
		return unopened
	}
	defer file.Close()
	listener, err := server.Listen(cfg.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()

	var clusters board.Board
	var jobs []func(context.Context)
	for _, t := range all {
		m, err := monitor.New(t.Cluster, log)
		if err != nil {
			return err
		}
		cluster := &board.Cluster{Name: t.Name, Source: m}
		if cluster.Charts, err = openCharts(cfg, &t); err != nil {
			return err
		}
		if store := cluster.Charts.Store; store != nil {
			defer store.Close()
		}
		clusters = append(clusters, cluster)
		jobs = append(jobs, m.Run, board.NewKeeper(cluster, m, file, unopened, log).Run)
	}

	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	handler := server.Routes(server.Handlers{
		Board:   clusters,
		Pages:   web.Handler(web.Options{Board: clusters, Demo: shop, Version: buildVersion()}),
		GraphQL: graph.Handler(clusters, log),
		Metrics: exporter.Handler(clusters.Views, process),
	})

	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer cancel()
	for _, job := range jobs {
		work.Go(func() { job(ctx) })
	}
	fmt.Fprintf(c.out, "Foghorn is at http://%s\n", listener.Addr())
	return server.Serve(ctx, listener, handler, log)
}

func openCharts(cfg *config.Config, t *target) (*charts.Charts, error) {
	c := &charts.Charts{Name: t.Name}
	if t.Prometheus != nil {
		c.Others = t.Prometheus.Reader
	}
	var err error
	switch {
	case len(t.Kafka.Brokers) == 0: // Foghorn measures nothing of its own
	case t.scraper != nil:
		c.Scraper = t.scraper
	default:
		dir := filepath.Join(cfg.DataDir, "history-"+url.QueryEscape(t.Name))
		c.Store, err = history.Open(dir, history.StoreOptions{MaxAge: time.Duration(cfg.History.MaxAge), MaxBytes: int64(cfg.History.MaxSize)})
	}
	return c, err
}
