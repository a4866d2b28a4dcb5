package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/foghorn/foghorn/bench/rig"
)

// The columns of the table.
const (
	rate       = "Records/s"
	ofIdeal    = "% of ideal"
	ofSleepers = "% of sleepers"
	overIdeal  = "% over ideal time"
	hotSpeed   = "Hot key, % of full speed"
	cpuSeconds = "CPU s"
	peakMemory = "Peak MiB"
	repeats    = "Repeats"
)

var columns = []struct {
	name     string
	decimals int
}{{rate, 0}, {ofIdeal, 1}, {ofSleepers, 1}, {overIdeal, 1}, {hotSpeed, 0}, {cpuSeconds, 1}, {peakMemory, 0}, {repeats, 0}}

// A row is all the runs of one contender on one workload.
type row struct {
	workload  string
	contender contender
	runs      []figures
}

// printTable writes Markdown: in each cell the median, then the least and the most.
func printTable(w io.Writer, rows []*row) {
	fmt.Fprint(w, "| Workload | Contender |")
	for _, c := range columns {
		fmt.Fprintf(w, " %s |", c.name)
	}
	fmt.Fprintf(w, "\n|%s\n", strings.Repeat("---|", 2+len(columns)))
	for _, r := range rows {
		fmt.Fprintf(w, "| %s | %s |", r.workload, r.contender)
		for _, c := range columns {
			fmt.Fprintf(w, " %s |", r.cell(c.name, c.decimals))
		}
		fmt.Fprintln(w)
	}
}

func (r *row) cell(column string, decimals int) string {
	var values []float64
	for _, run := range r.runs {
		if v, ok := run[column]; ok {
			values = append(values, v)
		}
	}
	return rig.Spread(values, decimals)
}

func (f figures) String() string {
	var parts []string
	for _, c := range columns {
		if v, ok := f[c.name]; ok {
			parts = append(parts, fmt.Sprintf("%s %.*f", c.name, c.decimals, v))
		}
	}
	return strings.Join(parts, "; ")
}
