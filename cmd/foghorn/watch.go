package main

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/store/history"
	"github.com/foghorn/foghorn/internal/store/state"
)

// A watch runs the monitors of some clusters, and can change to others. It is not safe for concurrent use.
type watch struct {
	file  *state.File // nil to keep nothing
	marks *board.Marks
	log   *slog.Logger

	clusters map[string]*watched
}

// watched is one cluster. Its lens and its history outlast any one monitor.
type watched struct {
	*board.Cluster
	lens  *board.Lens
	store *history.Store // nil until it is needed

	connection connection
	monitor    *monitor.Monitor
	stop       func() // nil until it has a monitor
}

// A replacement is what a cluster that is new, or is reached in another way, will go on with.
type replacement struct {
	monitor *monitor.Monitor
	charts  *charts.Charts
}

// set changes to the clusters of a configuration, or else changes nothing. One that is reached as before is not disturbed.
func (w *watch) set(cfg *config.Config, all []target) (board.Board, error) {
	next, replacements := make(map[string]*watched), make(map[string]replacement)
	for _, t := range all {
		c := cmp.Or(w.clusters[t.Name], &watched{})
		if next[t.Name] = c; c.stop != nil && reflect.DeepEqual(c.connection, t.connection) {
			continue
		}
		var err error
		if replacements[t.Name], err = w.prepare(cfg, c, t); err != nil {
			closeAllBut(next, w.clusters)
			return nil, err
		}
	}
	closeAllBut(w.clusters, next)
	w.clusters = next
	w.marks.SetTeams(cfg.Owners())
	var clusters board.Board
	for _, t := range all {
		c := next[t.Name]
		if c.lens == nil {
			c.lens = board.NewLens(w.marks, view.Unseen(t.Setup()))
		}
		c.lens.Mute(t.stated.Muted)
		if r, replaced := replacements[t.Name]; replaced {
			w.start(c, t, r)
		} else {
			c.monitor.Restate(t.Cluster)
		}
		clusters = append(clusters, c.Cluster)
	}
	return clusters, nil
}

// prepare does all that can fail, and connects to nothing.
func (w *watch) prepare(cfg *config.Config, c *watched, t target) (r replacement, err error) {
	r.charts = &charts.Charts{Name: t.Name, Scraper: t.scraper}
	if t.Prometheus != nil {
		r.charts.Others = t.Prometheus.Reader
	}
	if w.file != nil && len(t.Kafka.Brokers) > 0 && t.scraper == nil {
		if c.store == nil {
			dir := filepath.Join(cfg.DataDir, "history-"+url.QueryEscape(t.Name))
			if c.store, err = history.Open(dir, history.StoreOptions{MaxAge: time.Duration(cfg.History.MaxAge), MaxBytes: int64(cfg.History.MaxSize)}); err != nil {
				return r, err
			}
		}
		r.charts.Store = c.store
	}
	r.monitor, err = monitor.New(t.Cluster, w.log)
	return r, err
}

// start replaces a cluster's monitor. The new one carries on from what the last has saved, as after a restart.
func (w *watch) start(c *watched, t target, r replacement) {
	if c.stop != nil {
		c.stop()
	}
	c.Cluster = &board.Cluster{Name: t.Name, Source: c.lens, Charts: r.charts, Marks: w.marks}
	c.monitor, c.connection = r.monitor, t.connection

	ctx, cancel := context.WithCancel(context.Background())
	var work sync.WaitGroup
	if w.file != nil {
		keeper := monitor.NewKeeper(c.Cluster, r.monitor, w.file, w.log)
		work.Go(func() { keeper.Run(ctx) })
	}
	work.Go(func() { r.monitor.Run(ctx) })
	work.Go(func() { c.lens.Follow(ctx, r.monitor) })
	cluster := c.Cluster
	work.Go(func() { collectBetweenRefreshes(ctx, cluster) })
	c.stop = func() {
		cancel()
		work.Wait()
	}
}

func (w *watch) close() { closeAllBut(w.clusters, nil) }

func closeAllBut(clusters, kept map[string]*watched) {
	for name, c := range clusters {
		if kept[name] != nil {
			continue
		}
		if c.stop != nil {
			c.stop()
			c.lens.Close()
		}
		if c.store != nil {
			c.store.Close()
		}
	}
}
