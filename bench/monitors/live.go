package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foghorn/foghorn/bench/rig"
)

const (
	loops = 3
	// mostLiveLag is what the busiest partition takes in a minute. Its readers commit every 5 s.
	mostLiveLag = 300
)

// A liveCase is the comparison on the crowd of bench/crowd, whose groups are at work.
type liveCase struct {
	*crowd
	scratch        string
	brokers        int
	newProtocol    bool
	history        time.Duration
	settle, window time.Duration
	delay          time.Duration // of the far trials; 0 for none
}

// gather starts the lab, unless it is running, and the crowd.
func (l *liveCase) gather(ctx context.Context) (stop func(), err error) {
	if l.broker == 0 {
		if _, err := l.Run(ctx, "start", "--brokers", strconv.Itoa(l.brokers), uncompacted, "--set=socket.listen.backlog.size=2048"); err != nil {
			return nil, err
		}
	}
	binary := l.scratch + "/crowd"
	if _, err := rig.Run(ctx, "go", "build", "-o", binary, "./bench/crowd"); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, binary, "-broker", l.Address(), "-for", "24h", fmt.Sprint("-groups=", l.groups), fmt.Sprint("-loops=", loops),
		fmt.Sprint("-new-protocol=", l.newProtocol), fmt.Sprint("-history=", l.history))
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		stop()
		return nil, fmt.Errorf("the crowd ended before it was ready: %w", err)
	}
	return stop, nil
}

func (l *liveCase) compare(ctx context.Context, monitors []monitor, runs int) error {
	stop, err := l.gather(ctx)
	if err != nil {
		return err
	}
	defer stop()
	results := newTable(monitors)
	defer results.print(os.Stdout, fmt.Sprintf("%d live groups on %d brokers; the median and range of %d runs.", l.groups, l.brokers, runs))
	for n := range runs {
		say("Run %d of %d, for %s.", n+1, runs, l.settle+l.window)
		all, err := l.sideBySide(ctx, monitors)
		if err != nil {
			return err
		}
		for i, f := range all {
			results.add(i, f)
		}
		f, err := l.alone(ctx, monitors[0])
		if err != nil {
			return err
		}
		results.add(0, f)
	}
	return nil
}

// sideBySide runs all monitors at once, so that they meet the same traffic and the same busy spells.
func (l *liveCase) sideBySide(ctx context.Context, monitors []monitor) ([]figures, error) {
	all := make([]figures, len(monitors))
	work, ctx := errgroup.WithContext(ctx)
	for i, m := range monitors {
		work.Go(func() (err error) {
			t := l.trial(m, l.scratch)
			t.port += i
			// Scrapes take turns.
			if all[i], err = l.measure(ctx, t, time.Duration(i)*interval/time.Duration(len(monitors))); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
			return nil
		})
	}
	return all, work.Wait()
}

func (l *liveCase) measure(ctx context.Context, t *trial, offset time.Duration) (figures, error) {
	stop, err := t.start(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	for err = pause(ctx, offset+time.Second); err == nil && time.Since(t.began) < l.settle; err = pause(ctx, interval) {
		_, _, _ = t.get(ctx, "/metrics") // it may still be starting
	}
	before, err := rig.BytesRead(t.pid)
	if err != nil {
		return nil, err
	}
	times := max(int(l.window/interval), 1)
	cpu, took, err := t.watch(ctx, times, func(scrape []byte) error { return l.verify(scrape, t.monitor) })
	if err != nil {
		return nil, err
	}
	after, err1 := rig.BytesRead(t.pid)
	_, peak, err2 := rig.Usage(t.pid)
	minutes := (time.Duration(times) * interval).Minutes()
	f := figures{ownCPU: 60 * cpu, scrapeTime: rig.Median(took), liveMemory: peak, bytesRead: float64(after-before) / (1 << 20) / minutes}
	if err := errors.Join(err1, err2); err != nil || t.name != foghorn {
		return f, err
	}
	f[slowestPage], err1 = t.browse(ctx, "/group?name=big", "/group?name=loop-0", "/topic?name=wide", "/sources")
	f[slowestQuery], err2 = t.query(ctx)
	return f, errors.Join(err1, err2)
}

// verify returns an error unless a scrape has a likely lag for each partition of each healthy group.
func (l *liveCase) verify(scrape []byte, m monitor) error {
	var seen int
	for line := range bytes.Lines(scrape) {
		if !bytes.HasPrefix(line, []byte(m.lag.name+"{")) || !bytes.Contains(line, []byte(m.lag.group+`="group-`)) {
			continue
		}
		_, figure, _ := bytes.Cut(bytes.TrimSpace(line), []byte("} "))
		if lag, err := strconv.ParseFloat(string(figure), 64); err != nil || lag > mostLiveLag {
			return fmt.Errorf("it reports %s", line)
		}
		seen++
	}
	if seen != l.groups*partitions {
		return fmt.Errorf("it reports the lag of %d partitions out of %d", seen, l.groups*partitions)
	}
	if m.name != foghorn {
		return nil
	}
	return onlyLoops(findingsIn(scrape))
}

var findingSeries = regexp.MustCompile(`\nfoghorn_finding\{[^}]*code="([^"]*)"[^}]*?(?:group="([^"]*)"[^}]*)?\}`)

// findingsIn returns a scrape's findings, each as its code and its group.
func findingsIn(scrape []byte) (findings []string) {
	for _, m := range findingSeries.FindAllSubmatch(scrape, -1) {
		findings = append(findings, fmt.Sprintf("%s %s", m[1], m[2]))
	}
	return findings
}

func isLoop(finding string) bool { return strings.HasPrefix(finding, "eviction-loop loop-") }

// onlyLoops returns an error unless each loop is named. It tells of any other finding: that is
// false, unless the crowd is being starved.
func onlyLoops(findings []string) error {
	others := slices.DeleteFunc(slices.Clone(findings), isLoop)
	if len(others) > 0 {
		say("%d other findings, such as %q", len(others), others[:min(len(others), 5)])
	}
	if named := len(findings) - len(others); named != loops {
		return fmt.Errorf("it names %d loops out of %d", named, loops)
	}
	return nil
}
