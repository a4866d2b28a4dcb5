package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/bench/rig"
)

// A measure is one row of the table.
type measure struct {
	name     string
	decimals int

	// Foghorn's figure may be at most share of the best peer's, or else at most limit.
	share, limit float64
	against      *measure // the peers' row, if not this one
	ofReaders    bool     // only the peers that read __consumer_offsets count
}

var (
	completeLag   = &measure{name: "Start to complete lag, s", decimals: 2, share: 0.5}
	wholeHistory  = &measure{name: "Start to whole history, s", decimals: 2, share: 0.25}
	coldCheck     = &measure{name: "`check` from cold, s", decimals: 2, share: 0.25, against: wholeHistory}
	scrapeTime    = &measure{name: "Scrape, s", decimals: 3, share: 0.1}
	ownCPU        = &measure{name: "CPU, s a minute", decimals: 2, share: 0.5}
	peakMemory    = &measure{name: "Peak memory, MiB", share: 1}
	brokerCPU     = &measure{name: "Broker's CPU above idle, s a minute", decimals: 2, share: 1}
	servingCPU    = &measure{name: "The same, in its threads that serve requests", decimals: 2, share: 1}
	adminRequests = &measure{name: "Admin requests a refresh", decimals: 1, limit: 10}
	fetchRequests = &measure{name: "Fetch requests a refresh", decimals: 1}
	slowestPage   = &measure{name: "Slowest page, s", decimals: 3}
	floodRate     = &measure{name: "Flood: commits a second"}
	floodCPU      = &measure{name: "Flood: share of one core", decimals: 3, limit: 0.2}
	soakCPU       = &measure{name: "Soak: CPU, s a minute", decimals: 2, share: 0.5, against: ownCPU}
	soakMemory    = &measure{name: "Soak: peak memory, MiB", share: 1, against: peakMemory}

	liveMemory   = &measure{name: "Peak memory, MiB", share: 2.0 / 3}
	bytesRead    = &measure{name: "Read from the broker, MiB a minute", decimals: 1, share: 0.9, ofReaders: true}
	slowestQuery = &measure{name: "Slowest GraphQL query, s", decimals: 3}
	liveCheck    = &measure{name: "`check` from cold, s", decimals: 2}
	farCheck     = &measure{name: "From far away: `check`, s", decimals: 1, limit: 10}
	farServe     = &measure{name: "From far away: `serve` names each loop, s", decimals: 1, limit: 10}
	farHistory   = &measure{name: "From far away: `serve` has all history, s"}

	measures = []*measure{
		completeLag, wholeHistory, coldCheck, scrapeTime, ownCPU, peakMemory, liveMemory, bytesRead, brokerCPU, servingCPU, adminRequests, fetchRequests,
		slowestPage, slowestQuery, liveCheck, farCheck, farServe, farHistory, soakCPU, soakMemory, floodRate, floodCPU,
	}
)

// figures are those of one run.
type figures map[*measure]float64

func (f figures) String() string {
	var parts []string
	for _, m := range measures {
		if v, ok := f[m]; ok {
			parts = append(parts, fmt.Sprintf("%s: %.*f", m.name, m.decimals, v))
		}
	}
	return strings.Join(parts, "; ")
}

// A table has a column for each monitor, with Foghorn's first.
type table []column

type column struct {
	monitor
	runs map[*measure][]float64
}

func newTable(monitors []monitor) (t table) {
	for _, m := range monitors {
		t = append(t, column{m, make(map[*measure][]float64)})
	}
	return t
}

func (t table) add(monitor int, f figures) {
	for m, v := range f {
		t[monitor].runs[m] = append(t[monitor].runs[m], v)
	}
}

// print writes Markdown.
func (t table) print(w io.Writer, caption string) {
	if len(t[0].runs) == 0 {
		return
	}
	fmt.Fprint(w, caption, "\n\n| |")
	for _, c := range t {
		fmt.Fprintf(w, " %s |", c.name)
	}
	fmt.Fprintf(w, " Target |\n|---|%s---|\n", strings.Repeat("--:|", len(t)))
	for _, m := range measures {
		if len(t[0].runs[m]) == 0 {
			continue
		}
		fmt.Fprintf(w, "| %s |", m.name)
		for _, c := range t {
			fmt.Fprintf(w, " %s |", rig.Spread(c.runs[m], m.decimals))
		}
		fmt.Fprintf(w, " %s |\n", t.verdict(m))
	}
}

// verdict sets Foghorn's median against its target.
func (t table) verdict(m *measure) string {
	outcome := map[bool]string{true: "met", false: "**missed**"}
	own, peers, best := rig.Median(t[0].runs[m]), m, math.Inf(1)
	if m.against != nil {
		peers = m.against
	}
	least := slices.Min(t[0].runs[m])
	for _, c := range t[1:] {
		if runs := c.runs[peers]; len(runs) > 0 && (c.readsHistory || !m.ofReaders) {
			best, least = min(best, rig.Median(runs)), min(least, slices.Min(runs))
		}
	}
	switch {
	case m.limit > 0:
		return fmt.Sprintf("at most %v: %s", m.limit, outcome[own <= m.limit])
	case m.share == 0:
		return ""
	case math.IsInf(best, 1):
		return "needs a peer"
	case least <= 0:
		return "cannot tell: the noise is larger than the figures"
	}
	return fmt.Sprintf("%.2f of the best, at most %.2g: %s", own/best, m.share, outcome[own <= best*m.share])
}
