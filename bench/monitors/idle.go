package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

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

// uncompacted keeps a large crowd's history from shrinking between runs.
const uncompacted = "--set=log.cleaner.min.compaction.lag.ms=86400000"

func groupName(g int) string { return fmt.Sprintf("group-%05d", g) }
func topicName(g int) string { return fmt.Sprintf("topic-%04d", g%topics) }
func trueLag(g int) int      { return g % 50 }

// A crowd is the lab, filled with groups.
type crowd struct {
	rig.Lab
	groups int
	broker int // its process id
}

func (c *crowd) jmxPort() int { return c.Port + 1 }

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
	_, err = c.Run(ctx, "start", uncompacted, fmt.Sprint(jmx, "port=", c.jmxPort()), jmx+"host=127.0.0.1", jmx+"authenticate=false", jmx+"ssl=false", "--jvm=-Djava.rmi.server.hostname=127.0.0.1")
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
		number, ours := strings.CutPrefix(set.Get(metric.group), "group-")
		if !ours {
			continue // Burrow reports its own reading as a group
		}
		g, err1 := strconv.Atoi(number)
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
