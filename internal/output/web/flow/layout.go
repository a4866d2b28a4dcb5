package flow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/output/web/ui"
)

// Sizes in CSS pixels. The style sheet spreads each column's nodes evenly, and
// the edges stretch to match.
const (
	rowHeight = 42
	widest    = 28.0 // all the edges at one side of the busiest node
	thinnest  = 1.5
)

func (m *Map) height() float64 {
	return float64(rowHeight * max(len(m.Producers), len(m.Topics), len(m.Groups)))
}

func (m *Map) layOut() {
	spread(m.Topics)
	gather(m.Producers, m.Writes)
	// Topics that share a reader move together, and then the readers follow them.
	gather(m.Groups, m.Reads)
	gather(m.Topics, m.Reads)
	gather(m.Groups, m.Reads)
	gather(m.Producers, m.Writes)

	// A remainder may outweigh all that is named, so it does not set the scale.
	var busiest float64
	for _, n := range slices.Concat(m.Producers, m.Topics, m.Groups) {
		if !n.Rest {
			busiest = max(busiest, n.Rate.Value)
		}
	}
	for _, edges := range [][]*Edge{m.Writes, m.Reads} {
		for _, e := range edges {
			e.width = thinnest
			if busiest > 0 {
				e.width = min(max(widest*e.Rate.Value/busiest, thinnest), widest)
			}
		}
		slices.SortFunc(edges, func(a, b *Edge) int { return cmp.Or(cmp.Compare(a.From.y, b.From.y), cmp.Compare(a.To.y, b.To.y)) })
		m.stack(edges, func(e *Edge) (*Node, *float64) { return e.From, &e.fromY })
		m.stack(edges, func(e *Edge) (*Node, *float64) { return e.To, &e.toY })
	}
}

func spread(column []*Node) {
	for i, n := range column {
		n.y = (float64(i) + 0.5) / float64(len(column))
	}
}

// gather orders a column by where its neighbours are, so that few edges cross.
func gather(column []*Node, edges []*Edge) {
	place := make(map[*Node]float64)
	for _, n := range column {
		var sum, count float64
		for _, e := range edges {
			if (e.From == n || e.To == n) && !e.From.Rest && !e.To.Rest {
				sum, count = sum+e.From.y+e.To.y-n.y, count+1
			}
		}
		switch {
		case n.Rest:
			place[n] = 3
		case n.Health.Tone.Troubled():
			place[n] = -float64(n.Health.Tone.Rank()) // the sick come first, and draw their neighbours up
		case count == 0:
			place[n] = 2
		default:
			place[n] = float64(int(1e6*sum/count)) / 1e6 // rounding must not break a tie
		}
	}
	slices.SortFunc(column, func(a, b *Node) int { return cmp.Or(cmp.Compare(place[a], place[b]), cmp.Compare(a.Name, b.Name)) })
	spread(column)
}

// stack sets edges side by side where they meet a node, overlapping if they must.
func (m *Map) stack(edges []*Edge, end func(*Edge) (*Node, *float64)) {
	total, used := make(map[*Node]float64), make(map[*Node]float64)
	for _, e := range edges {
		n, _ := end(e)
		total[n] += e.width
	}
	for _, e := range edges {
		n, y := end(e)
		room := min(total[n], widest)
		*y = n.y * m.height()
		if others := total[n] - e.width; others > 0.01 {
			*y += (room - e.width) * (used[n]/others - 0.5)
		}
		used[n] += e.width
	}
}

func (e *Edge) path() string {
	from, to := ui.Coordinate(e.fromY), ui.Coordinate(e.toY)
	return fmt.Sprintf("M0 %sC50 %s 50 %s 100 %s", from, from, to, to)
}

func (e *Edge) flowing() bool { return e.Rate.Value > 0 }

func (e *Edge) describe() string {
	rate := "rate unknown"
	if e.Rate.Known {
		rate = ui.Value(e.Rate.Value, measure.RecordsPerSecond)
	}
	return e.From.Name + " to " + e.To.Name + ": " + rate
}
