package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/foghorn/foghorn/bench/rig"
)

const (
	interval = 15 * time.Second // between scrapes, and on the idle crowd between refreshes
	scrapes  = 4
	window   = scrapes * interval
	patience = 5 * time.Minute // for a monitor to get the lag right
)

// A trial is one run of one monitor.
type trial struct {
	*crowd
	monitor
	scratch string
	brokers string
	port    int // on which it listens

	pid   int
	began time.Time
	ended chan struct{}
	log   string
}

func (c *crowd) trial(m monitor, scratch string) *trial {
	return &trial{crowd: c, monitor: m, scratch: scratch, brokers: c.Address(), port: c.Port + 10}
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
	var cpu float64
	var took []float64
	broker, err := t.during(ctx, func() (err error) {
		cpu, took, err = t.watch(ctx, scrapes, t.verifyLag)
		return err
	})
	if err != nil {
		return nil, err
	}
	f[scrapeTime], f[ownCPU] = rig.Median(took), 60*cpu
	f[brokerCPU], f[servingCPU] = 60*(broker.cpu-idle.cpu), 60*(broker.serving-idle.serving)
	f[adminRequests], f[fetchRequests] = float64(broker.admin)/scrapes, float64(broker.fetches)/scrapes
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

func (t *trial) verifyLag(scrape []byte) error { return t.verify(scrape, t.lag) }

// soak watches Foghorn for long enough that its history grows, and is compacted.
func (t *trial) soak(ctx context.Context, length time.Duration) (figures, error) {
	_, stop, err := t.warmUp(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	cpu, _, err := t.watch(ctx, int(length/interval)+1, t.verifyLag)
	if err != nil {
		return nil, err
	}
	_, peak, err := rig.Usage(t.pid)
	return figures{soakCPU: 60 * cpu, soakMemory: peak}, err
}

// warmUp starts the monitor, and times it until it has the lag and the history.
func (t *trial) warmUp(ctx context.Context) (f figures, stop func(), err error) {
	if stop, err = t.start(ctx); err != nil {
		return nil, nil, err
	}
	f = make(figures)
	var wrong error
	var took time.Duration // it rests as long as it was scraped, so that scrapes do not slow its start
	for f[completeLag] == 0 || t.name == foghorn && f[wholeHistory] == 0 {
		select {
		case <-t.ended:
			log, _ := os.ReadFile(t.log)
			return nil, nil, errors.Join(ctx.Err(), fmt.Errorf("it ended, and wrote: %s", log[max(len(log)-2000, 0):]))
		case <-time.After(max(took, 20*time.Millisecond)):
		}
		if time.Since(t.began) > patience {
			stop()
			return nil, nil, fmt.Errorf("after %s: %w", patience, wrong)
		}
		asked := time.Since(t.began)
		var scrape []byte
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

// watch scrapes so many times. It returns the monitor's share of one core, and the seconds that each scrape took.
func (t *trial) watch(ctx context.Context, times int, inspect func(scrape []byte) error) (cpu float64, seconds []float64, err error) {
	cpu, err = cpuDuring(t.pid, func() error {
		began := time.Now()
		for n := range times {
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

// check times `foghorn check`, and verifies the lag that it reports.
func (t *trial) check(ctx context.Context) (seconds float64, err error) {
	r, out, seconds, err := t.report(ctx)
	if err != nil {
		return 0, err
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
	if read := recordsRead(out); read < t.groups*partitions*commitsEach {
		return 0, fmt.Errorf("check read only %d commits. If the lab was kept, it is too old: stop it. %v", read, r.Checks)
	}
	return seconds, nil
}

var readCheck = regexp.MustCompile(`Read [^:"]*__consumer_offsets[^:"]*: ([\d,]+) records`)

// recordsRead finds among Foghorn's checks how much of the offsets topic it has read.
func recordsRead(checks []byte) (n int) {
	if m := readCheck.FindSubmatch(checks); m != nil {
		n, _ = strconv.Atoi(strings.ReplaceAll(string(m[1]), ",", ""))
	}
	return n
}
