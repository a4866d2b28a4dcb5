// Command monitors measures what Foghorn costs on a crowd of live groups, or of idle ones,
// beside the other monitors that it is given. From the repository's root, on Linux:
//
//	go run ./bench/monitors -kminion PATH -kafka-exporter PATH -burrow PATH
//
// It needs what the lab needs. The method is described in docs/performance.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/foghorn/foghorn/bench/rig"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var paths binaries
	var c crowd
	flag.StringVar(&paths.kminion, "kminion", "", "KMinion's binary, which is run in both of its modes")
	flag.StringVar(&paths.kafkaExporter, "kafka-exporter", "", "kafka_exporter's binary")
	flag.StringVar(&paths.burrow, "burrow", "", "Burrow's binary")
	flag.IntVar(&c.groups, "groups", 0, "groups in the crowd (default 1000, or 2000 idle ones)")
	flag.IntVar(&c.Port, "port", 27092, "the lab's port; up to 25 above it are used too, and 100 above it")
	runs := flag.Int("runs", 3, "runs of each monitor")
	keep := flag.Bool("keep", false, "use the lab if it is running, and leave it running unless a flood has changed its crowd")

	live := liveCase{crowd: &c}
	flag.IntVar(&live.brokers, "brokers", 1, "live: brokers in the lab, up to 5")
	flag.BoolVar(&live.newProtocol, "new-protocol", false, "live: the small groups use the protocol of KIP-848")
	flag.DurationVar(&live.history, "history", 0, "live: first write as many commits as the crowd makes in this time")
	flag.DurationVar(&live.settle, "settle", 2*time.Minute, "live: how long the monitors run before they are measured")
	flag.DurationVar(&live.window, "window", 5*time.Minute, "live: how long they are measured")
	flag.DurationVar(&live.delay, "delay", 100*time.Millisecond, "live: the round trip from far away; 0 for no such trials")

	idle := flag.Bool("idle", false, "use the lab's crowd, whose groups have no members and whose topics are idle")
	rate := flag.Int("flood", 50_000, "idle: commits a second for Foghorn to follow at the end; 0 for none")
	soak := flag.Duration("soak", 0, "idle: also watch Foghorn for this long; its history is first compacted after 90m")
	flag.Parse()
	if flag.NArg() > 0 || min(*runs, c.groups, *rate) < 0 || min(*soak, live.history, live.settle, live.window, live.delay) < 0 || live.brokers < 1 || live.brokers > 5 {
		return errors.New("it takes only flags, none negative, and from 1 to 5 brokers. See -help")
	}
	refresh, groups := 5*time.Second, 1000
	if *idle {
		refresh, groups = interval, 2000
	}
	c.groups = cmp.Or(c.groups, groups)

	scratch, err := os.MkdirTemp("", "foghorn-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	paths.foghorn = filepath.Join(scratch, "foghorn")
	monitors, err := paths.monitors(refresh)
	if err != nil {
		return err
	}
	if c.broker, err = c.findBroker(ctx); err != nil {
		return err
	} else if c.broker != 0 && !*keep {
		return fmt.Errorf("a lab is running on port %d. Stop it with lab/lab --port %[1]d stop, or give another -port", c.Port)
	}
	say("Building Foghorn and filling the lab, which takes some minutes.")
	if _, err := rig.Run(ctx, "env", "CGO_ENABLED=0", "go", "build", "-o", paths.foghorn, "./cmd/foghorn"); err != nil {
		return err
	}
	if !*keep || *idle && *rate > 0 {
		defer c.Stop()
	}
	if !*idle {
		live.scratch = scratch
		return live.compare(ctx, monitors, *runs)
	}
	return c.compareIdle(ctx, monitors, scratch, *runs, *soak, *rate)
}

func (c *crowd) compareIdle(ctx context.Context, monitors []monitor, scratch string, runs int, soak time.Duration, rate int) error {
	if err := c.gather(ctx); err != nil {
		return err
	}

	results := newTable(monitors)
	defer results.print(os.Stdout, fmt.Sprintf("%d groups on %d partitions; %d cores; the median and range of %d runs.", c.groups, topics*partitions, runtime.NumCPU(), runs))
	say("Starting each monitor once, unmeasured, so that the broker's JVM has compiled what it needs.")
	for _, m := range monitors {
		_, stop, err := c.trial(m, scratch).warmUp(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		stop()
	}
	// The monitors take turns, so that a busy spell falls on them all.
	for n := range runs {
		say("Run %d of %d: a minute of the idle broker, then about two for each monitor.", n+1, runs)
		idle, err := c.during(ctx, func() error { return pause(ctx, window) })
		if err != nil {
			return err
		}
		for i, m := range monitors {
			f, err := c.trial(m, scratch).run(ctx, idle)
			if err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
			say("%s: %s", m.name, f)
			results.add(i, f)
		}
	}
	if soak > 0 {
		say("The soak, for %s.", soak)
		f, err := c.trial(monitors[0], scratch).soak(ctx, soak)
		if err != nil {
			return fmt.Errorf("the soak: %w", err)
		}
		results.add(0, f)
	}
	if rate > 0 {
		say("The flood, for two minutes.")
		f, err := c.trial(monitors[0], scratch).flood(ctx, rate)
		if err != nil {
			return fmt.Errorf("the flood: %w", err)
		}
		results.add(0, f)
	}
	return nil
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
