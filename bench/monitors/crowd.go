package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/textparse"

	"github.com/foghorn/foghorn/bench/rig"
)

// The shape of `lab crowd`, in which group g reads topic g % topics, and is g % 50
// records behind on each partition.
const (
	topics      = 250
	partitions  = 20
	commitsEach = 50
)

func groupName(g int) string { return fmt.Sprintf("group-%05d", g) }
func topicName(g int) string { return fmt.Sprintf("topic-%04d", g%topics) }
func trueLag(g int) int      { return g % 50 }

// A crowd is the lab, filled with groups.
type crowd struct {
	rig.Lab
	groups int
	broker int // its process id
}

func (c *crowd) jmxPort() int     { return c.Port + 1 }
func (c *crowd) monitorPort() int { return c.Port + 2 }

// findBroker returns the broker's process id, or 0 if the lab is not running.
func (c *crowd) findBroker(ctx context.Context) (int, error) {
	pid, err := c.Run(ctx, "broker", "pid", "1")
	if pid == "" {
		return 0, err
	}
	return strconv.Atoi(pid)
}

// gather starts and fills the lab, unless it is running.
func (c *crowd) gather(ctx context.Context) (err error) {
	if c.broker != 0 {
		return nil
	}
	const jmx = "--jvm=-Dcom.sun.management.jmxremote."
	_, err = c.Run(ctx, "start", fmt.Sprint(jmx, "port=", c.jmxPort()), jmx+"host=127.0.0.1", jmx+"authenticate=false", jmx+"ssl=false", "--jvm=-Djava.rmi.server.hostname=127.0.0.1")
	if err != nil {
		return err
	}
	if _, err = c.Run(ctx, "crowd", "--groups", strconv.Itoa(c.groups)); err != nil {
		return err
	}
	c.broker, err = c.findBroker(ctx)
	return err
}

// verify returns an error unless a scrape has the true lag of every partition of every group.
func (c *crowd) verify(scrape []byte, metric lagMetric) error {
	// Only the lines that matter are parsed, since this shares the cores with a monitor that is starting.
	var lines []byte
	for line := range bytes.Lines(scrape) {
		if bytes.HasPrefix(line, []byte(metric.name+"{")) {
			lines = append(lines, line...)
		}
	}
	seen := make(map[[2]int]bool)
	for parser := textparse.NewPromParser(lines, labels.NewSymbolTable(), false); ; {
		if _, err := parser.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		var set labels.Labels
		parser.Labels(&set)
		series, _, lag := parser.Series()
		g, err1 := strconv.Atoi(strings.TrimPrefix(set.Get(metric.group), "group-"))
		p, err2 := strconv.Atoi(set.Get(metric.partition))
		if err1 != nil || err2 != nil || g >= c.groups || p >= partitions || set.Get(metric.topic) != topicName(g) {
			return fmt.Errorf("it reports %s, which the crowd does not have", series)
		}
		if lag != float64(trueLag(g)) {
			return fmt.Errorf("it reports %s %v, and the true lag is %d", series, lag, trueLag(g))
		}
		seen[[2]int{g, p}] = true
	}
	if len(seen) < c.groups*partitions {
		return fmt.Errorf("it reports the lag of %d partitions out of %d", len(seen), c.groups*partitions)
	}
	return nil
}

// A load is what the broker did in one window.
type load struct {
	cpu            float64 // its share of one core
	admin, fetches int     // requests
}

// during returns the broker's load while work runs. Requests are counted outside
// the span in which CPU time is, since counting takes some.
func (c *crowd) during(ctx context.Context, work func() error) (load, error) {
	admin0, fetches0, err := c.requests(ctx)
	if err != nil {
		return load{}, err
	}
	cpu, err := cpuDuring(c.broker, work)
	if err != nil {
		return load{}, err
	}
	admin, fetches, err := c.requests(ctx)
	return load{cpu, admin - admin0, fetches - fetches0}, err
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
