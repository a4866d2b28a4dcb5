package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/foghorn/foghorn/bench/rig"
)

// A load is what the broker did in one window.
type load struct {
	cpu, serving   float64 // shares of one core: in all, and in the threads that serve requests
	admin, fetches int     // requests
}

// during returns the broker's load while work runs. Requests are counted outside
// the span in which CPU time is, since counting takes some.
func (c *crowd) during(ctx context.Context, work func() error) (load, error) {
	admin0, fetches0, err := c.requests(ctx)
	if err != nil {
		return load{}, err
	}
	began := time.Now()
	before, err1 := c.serving()
	cpu, err2 := cpuDuring(c.broker, work)
	after, err3 := c.serving()
	serving := float64(after-before) / float64(time.Since(began))
	if err := errors.Join(err1, err2, err3); err != nil {
		return load{}, err
	}
	admin, fetches, err := c.requests(ctx)
	return load{cpu, serving, admin - admin0, fetches - fetches0}, err
}

// serving returns the CPU time so far of the broker's network, request and coordinator
// threads. The whole process's also holds its timers and compilers, which vary by as
// much as a light monitor costs.
func (c *crowd) serving() (total time.Duration, err error) {
	threads, err := procfs.AllThreads(c.broker)
	for _, thread := range threads {
		name, _ := thread.Comm() // one that has just ended is none of these
		if strings.HasPrefix(name, "data-plane-") || strings.HasPrefix(name, "group-coordinat") {
			stat, err := thread.Schedstat()
			if err != nil {
				return 0, err
			}
			total += time.Duration(stat.RunningNanoseconds)
		}
	}
	return total, err
}

// cpuDuring returns the share of one core that a process uses while work runs.
func cpuDuring(pid int, work func() error) (float64, error) {
	began := time.Now()
	before, _, err := rig.Usage(pid)
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, _, err := rig.Usage(pid)
	return float64(after-before) / float64(time.Since(began)), err
}

// requests returns the broker's own count of the requests that clients have sent it.
func (c *crowd) requests(ctx context.Context) (admin, fetches int, err error) {
	out, err := c.Run(ctx, "tool", "JmxTool", "--one-time", "--report-format", "tsv", "--attributes", "Count",
		"--jmx-url", "service:jmx:rmi:///jndi/rmi://"+loopback(c.jmxPort())+"/jmxrmi",
		"--object-name", "kafka.network:type=RequestMetrics,name=RequestsPerSec,request=*,version=*")
	for line := range strings.Lines(out) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "\t")
		count, _ := strconv.Atoi(value)
		switch _, request, _ := strings.Cut(name, "request="); strings.Split(request, ",")[0] {
		case "", "BrokerHeartbeat", "Fetch", "FetchFollower": // the broker's own, or counted again by kind
		case "FetchConsumer":
			fetches += count
		default:
			admin += count
		}
	}
	if err == nil && admin == 0 {
		err = fmt.Errorf("the broker's request counts are missing from: %s", out)
	}
	return admin, fetches, err
}
