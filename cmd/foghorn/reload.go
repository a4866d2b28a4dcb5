package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/text/secret"
	"github.com/foghorn/foghorn/internal/text/textfile"
)

// lookEvery is how often the file is read. Reading it whole also notices a ConfigMap's swap of links, as no watch on the file would.
const lookEvery = time.Second

// A reloader applies the configuration again on SIGHUP, and when its file changes.
type reloader struct {
	overrides config.Overrides
	log       *slog.Logger
	ok        prometheus.Gauge
	hangups   chan os.Signal
	tried     []byte // the file as it last was loaded
}

// newReloader must come before the first load, so that no change is missed and no SIGHUP ends the process.
func newReloader(o config.Overrides, log *slog.Logger) *reloader {
	r := &reloader{overrides: o, log: log, hangups: make(chan os.Signal, 1), ok: prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "foghorn_config_reload_ok", Help: "1 if the configuration was taken when it was last read.",
	})}
	r.ok.Set(1)
	r.tried = r.read()
	signal.Notify(r.hangups, syscall.SIGHUP)
	return r
}

func (r *reloader) close() { signal.Stop(r.hangups) }

// read includes what the file refers to. Kubernetes renews a Secret apart from a ConfigMap, and often later.
func (r *reloader) read() []byte {
	text := peek(r.overrides.File)
	for _, path := range secret.Files(string(text), filepath.Dir(r.overrides.File)) {
		text = append(append(text, 0), peek(path)...)
	}
	return text
}

// peek returns a file's text, or nothing. It leaves a pipe alone, which can be read only once.
func peek(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := textfile.Read(path) // whoever loads it reports why
	return text
}

func (r *reloader) run(ctx context.Context, first *config.Config, apply func(*config.Config) error) {
	var looks <-chan time.Time
	if r.overrides.File != "" {
		looks = time.Tick(lookEvery)
	}
	for last := r.tried; ; {
		select {
		case <-ctx.Done():
			return
		case <-r.hangups:
			last = r.read()
		case <-looks:
			// A file that is being written is valid at many points, so it must first have stood still.
			before := last
			if last = r.read(); bytes.Equal(last, r.tried) || !bytes.Equal(last, before) {
				continue
			}
		}
		r.tried = last
		if err := r.reload(first, apply); err != nil {
			r.ok.Set(0)
			r.log.Error("the configuration was not reloaded, and nothing has changed", "problem", err)
		} else {
			r.ok.Set(1)
			r.log.Info("the configuration was reloaded")
		}
	}
}

func (r *reloader) reload(first *config.Config, apply func(*config.Config) error) error {
	// A failed write leaves one, and it would pass for the wish to have no receivers.
	if r.overrides.File != "" && len(bytes.TrimSpace(r.tried)) == 0 {
		return fmt.Errorf("%s is empty, or cannot be read again", r.overrides.File)
	}
	cfg, err := config.Load(r.overrides)
	if err != nil {
		return err
	}
	if fixed := cfg.KeepFixed(first); len(fixed) > 0 {
		r.log.Warn("these settings change only at a restart", "settings", strings.Join(fixed, ", "))
	}
	return apply(cfg)
}
