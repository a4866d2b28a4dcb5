// Package rig holds what the benchmarks share: the lab, a process's costs, and
// the way that repeated figures are printed. It needs Linux.
package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
)

// Run runs a command and returns its output. What it says besides shows only if it fails.
func Run(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	var said bytes.Buffer
	cmd.Stderr = &said
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &said)
	}
	return string(bytes.TrimSpace(out)), nil
}

// A Lab is the cluster that lab/lab runs on a port.
type Lab struct{ Port int }

// Address returns its first broker's address.
func (l Lab) Address() string { return fmt.Sprint("127.0.0.1:", l.Port) }

// Run runs one of the lab's commands.
func (l Lab) Run(ctx context.Context, args ...string) (string, error) {
	const script = "lab/lab"
	if _, err := os.Stat(script); err != nil {
		return "", fmt.Errorf("%w. Run the benchmark from the repository's root", err)
	}
	return Run(ctx, script, append([]string{"--port", strconv.Itoa(l.Port)}, args...)...)
}

// Stop ends the cluster, also after an interrupt.
func (l Lab) Stop() { _, _ = l.Run(context.Background(), "stop") }

// Usage returns a process's CPU time so far, and its peak resident memory.
func Usage(pid int) (cpu time.Duration, mebibytes float64, err error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0, 0, err
	}
	stat, err := p.Stat()
	if err != nil {
		return 0, 0, err
	}
	status, err := p.NewStatus()
	return time.Duration(stat.CPUTime() * float64(time.Second)), float64(status.VmHWM) / (1 << 20), err
}

// BytesRead returns what a process has read so far, from sockets and files.
func BytesRead(pid int) (uint64, error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	io, err := p.IO()
	return io.RChar, err
}

// Median returns the middle of at least one value.
func Median(values []float64) float64 {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// Spread prints the median, then the least and the most. It is empty for no values.
func Spread(values []float64, decimals int) string {
	if len(values) == 0 {
		return ""
	}
	show := func(v float64) string { return strconv.FormatFloat(v, 'f', decimals, 64) }
	median, least, most := show(Median(values)), show(slices.Min(values)), show(slices.Max(values))
	if least == most {
		return median
	}
	return fmt.Sprintf("%s (%s–%s)", median, least, most)
}
