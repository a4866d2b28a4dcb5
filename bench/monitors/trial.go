package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/foghorn/foghorn/bench/rig"
	"github.com/foghorn/foghorn/internal/report"
)

const (
	interval = 15 * time.Second // between refreshes, and between scrapes
	scrapes  = 4
	window   = scrapes * interval
	patience = 10 * time.Minute // for a monitor to get the lag right
)

// A trial is one run of one monitor.
type trial struct {
	*crowd
	monitor
	scratch string

	pid   int
	began time.Time
	ended chan struct{}
	log   string
}

// run starts the monitor from nothing, and then watches it for a window.
func (t *trial) run(ctx context.Context, idle load) (figures, error) {
	f, stop, err := t.warmUp(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	// The window opens between two refreshes, so that it holds exactly four.
	if err := pause(ctx, interval-(time.Since(t.began)-interval/3)%interval+time.Second); err != nil {
		return nil, err
	}
	var cpu time.Duration
	var took []float64
	broker, err := t.during(ctx, func() (err error) {
		cpu, took, err = t.watch(ctx, func(scrape []byte) error { return t.verify(scrape, t.lag) })
		return err
	})
	if err != nil {
		return nil, err
	}
	f[scrapeTime], f[ownCPU] = rig.Median(took), cpu.Seconds()/window.Minutes()
	f[brokerCPU] = (broker.cpu - idle.cpu).Seconds() / window.Minutes()
	f[adminRequests], f[fetchRequests] = float64(broker.admin)/scrapes, float64(broker.fetches)/window.Minutes()
	if _, f[peakMemory], err = rig.Usage(t.pid); err != nil || t.name != foghorn {
		return f, err
	}
	if f[slowestPage], err = t.browse(ctx); err != nil {
		return nil, err
	}
	stop()
	f[coldCheck], err = t.check(ctx)
	return f, err
}

// warmUp starts the monitor, and times it until it has the lag and the history.
func (t *trial) warmUp(ctx context.Context) (f figures, stop func(), err error) {
	if stop, err = t.start(ctx); err != nil {
		return nil, nil, err
	}
	f = make(figures)
	var wrong error
	for f[completeLag] == 0 || t.name == foghorn && f[wholeHistory] == 0 {
		select {
		case <-t.ended:
			log, _ := os.ReadFile(t.log)
			return nil, nil, errors.Join(ctx.Err(), fmt.Errorf("it ended, and wrote: %s", log[max(len(log)-2000, 0):]))
		case <-time.After(max(time.Since(t.began)/50, 20*time.Millisecond)):
		}
		if time.Since(t.began) > patience {
			stop()
			return nil, nil, fmt.Errorf("after %s: %w", patience, wrong)
		}
		asked := time.Since(t.began)
		var scrape []byte
		var took time.Duration
		if scrape, took, wrong = t.get(ctx, "/metrics"); wrong != nil {
			continue
		}
		if f[completeLag] == 0 {
			if wrong = t.verify(scrape, t.lag); wrong != nil {
				continue
			}
			f[completeLag] = (asked + took).Seconds()
		}
		if wrong = errors.New("it has not judged every group's history"); t.readsHistory || t.judged(scrape) {
			f[wholeHistory] = (asked + took).Seconds()
		}
	}
	return f, stop, nil
}

// judged reports whether Foghorn has read all history, and has a verdict on each group from it.
func (t *trial) judged(scrape []byte) bool {
	return value(scrape, "foghorn_replay_ratio") == 1 && bytes.Count(scrape, []byte("\nfoghorn_group_evictions_total{")) >= t.groups
}

// value returns that of a metric's first series, or -1.
func value(scrape []byte, name string) float64 {
	v := -1.0
	if _, series, found := bytes.Cut(scrape, []byte("\n"+name+"{")); found {
		_, rest, _ := bytes.Cut(series, []byte("} "))
		_, _ = fmt.Fscan(bytes.NewReader(rest), &v)
	}
	return v
}

// watch scrapes for a window. It returns the monitor's CPU time, and the seconds that each scrape took.
func (t *trial) watch(ctx context.Context, inspect func(scrape []byte) error) (cpu time.Duration, seconds []float64, err error) {
	cpu, err = cpuDuring(t.pid, func() error {
		began := time.Now()
		for n := range scrapes {
			scrape, took, err := t.get(ctx, "/metrics")
			if err != nil {
				return err
			}
			seconds = append(seconds, took.Seconds())
			if err := errors.Join(inspect(scrape), pause(ctx, time.Duration(n+1)*interval-time.Since(began))); err != nil {
				return err
			}
		}
		return nil
	})
	return cpu, seconds, err
}

// browse returns the seconds that the slowest of Foghorn's main pages takes.
func (t *trial) browse(ctx context.Context) (slowest float64, err error) {
	for _, path := range []string{"/", "/groups", "/groups?q=7&sort=lag", "/group?name=" + groupName(1), "/topics", "/topic?name=" + topicName(1), "/brokers", "/findings"} {
		_, took, err := t.get(ctx, path)
		if err != nil {
			return 0, err
		}
		slowest = max(slowest, took.Seconds())
	}
	return slowest, nil
}

// check times `foghorn check`, and verifies the lag that it reports.
func (t *trial) check(ctx context.Context) (seconds float64, err error) {
	cmd := exec.CommandContext(ctx, t.binary, "check", "--json", "--brokers", t.Address())
	cmd.Dir, cmd.Env = t.scratch, []string{}
	began := time.Now()
	out, exit := cmd.Output() // its exit code is a verdict
	seconds = time.Since(began).Seconds()
	var r report.Report
	if err := json.Unmarshal(out, &r); err != nil || len(r.Groups) != t.groups {
		return 0, errors.Join(fmt.Errorf("check reports %d groups out of %d", len(r.Groups), t.groups), err, exit)
	}
	lags := make(map[string]*int64)
	for _, g := range r.Groups {
		lags[g.Name] = g.Lag
	}
	for g := range t.groups {
		if lag := lags[groupName(g)]; lag == nil || *lag != int64(trueLag(g)*partitions) {
			return 0, fmt.Errorf("check has the wrong lag for %s", groupName(g))
		}
	}
	if !bytes.Contains(out, []byte("Read all the history")) && !bytes.Contains(out, []byte("Read the last")) {
		return 0, fmt.Errorf("check did not read all history: %v", r.Checks)
	}
	return seconds, nil
}

// start runs the monitor in an empty directory, with none of our environment.
func (t *trial) start(ctx context.Context) (stop func(), err error) {
	dir, err := os.MkdirTemp(t.scratch, "")
	if err != nil {
		return nil, err
	}
	l := t.setup(t.Address(), t.monitorPort())
	for name, text := range l.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	t.log = filepath.Join(dir, "log")
	log, err := os.Create(t.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, t.binary, l.args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append([]string{}, l.env...), log, log
	t.began, t.ended = time.Now(), make(chan struct{})
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t.pid = cmd.Process.Pid
	go func() {
		_ = cmd.Wait()
		close(t.ended)
	}()
	return func() {
		_ = cmd.Process.Kill()
		<-t.ended
	}, nil
}

// get asks for gzip, as Prometheus does. The time is to the last byte, before unpacking.
func (t *trial) get(ctx context.Context, path string) (body []byte, took time.Duration, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+loopback(t.monitorPort())+path, nil)
	if err != nil {
		return nil, 0, err
	}
	req.Header.Set("Accept-Encoding", "gzip")
	began := time.Now()
	resp, err := (&http.Client{Timeout: patience}).Do(req)
	if err != nil {
		return nil, 0, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	took = time.Since(began)
	switch {
	case err != nil:
		return nil, 0, err
	case resp.StatusCode != http.StatusOK:
		return nil, 0, fmt.Errorf("%s answers %s", path, resp.Status)
	case resp.Header.Get("Content-Encoding") != "gzip":
		return body, took, nil
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	body, err = io.ReadAll(unpacked)
	return body, took, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
