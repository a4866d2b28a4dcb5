package pace

import (
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/view"

	"math"
	"slices"
	"time"
)

// A gap never gives a record's time outright, since it may include waiting.
// It gives bounds: at least the time since all its records were seen in the
// log, at most the time since the first could have come. The extremes of those
// bounds follow the quickest and slowest records, but a batch depends on the
// mean. So the mean is fitted by maximum likelihood, with record times taken as
// log-normal, and its range is the set of means that fit nearly as well.
const (
	confidence = 3.0  // loss of log-likelihood that the range allows
	certainty  = 8.0  // and that its floor allows
	outliers   = 0.03 // share of gaps that a stall or a seek spoils
	noise      = 0.01 // seconds of network and scheduling in any one time
	timerNoise = 0.08 // seconds by which garbage collection or a busy machine delays a timer
	minSupport = 3    // gaps that must show real work before there is a lower bound
)

// steps is how many means one pass tries.
const steps = 24

// spreads are the coefficients of variation, squared, that are tried.
var spreads = [...]float64{0.002, 0.06, 0.4, 1.7}

// A term is one gap's evidence, made ready for the inner loop.
type term struct {
	records     float64
	least, most float64 // logarithms, per record
	stray       float64 // its likelihood as an outlier

	timed    bool
	late     float64 // logarithm; -Inf if on time
	lateness float64
}

func (m model) term(g *Gap) term {
	const (
		clockError = 0.02 // as a share of any one time
		strayRange = 12   // the width, in logarithms, over which outliers spread
	)
	n := float64(g.Records)
	least, most := m.work(g)
	t := term{
		records: n,
		least:   math.Log(max(least*(1-clockError)-noise, 0) / n),
		most:    math.Log((most*(1+clockError) + noise) / n),
	}
	t.stray = outliers * min((t.most-t.least)/strayRange, 0.5)
	if late, ok := m.lateness(g); ok {
		t.timed, t.late = true, math.Inf(-1)
		if late > m.jitter {
			t.late, t.lateness = math.Log(late-m.jitter/2), late
		}
	}
	return t
}

// fit returns the range of mean times per record that explains the gaps.
func (m model) fit(gaps []Gap) view.Range {
	if slices.ContainsFunc(gaps, func(g Gap) bool { return g.is(untimed) }) {
		gaps = gapsWhere(gaps, func(g Gap) bool { return !g.is(untimed) })
	}
	if len(gaps) == 0 {
		return view.Range{}
	}
	var lengths, records float64
	for i := range gaps {
		lengths, records = lengths+float64(gaps[i].Length+gaps[i].Resolution), records+float64(gaps[i].Records)
	}
	// Gaps from before Foghorn watched have no bounds but their length.
	if watched := func(g Gap) bool { return !g.is(unsampled) }; !m.timer && count(gaps, watched) >= leastExactGaps {
		gaps = gapsWhere(gaps, watched)
	}
	terms, ceilings := make([]term, 0, maxGaps), make([]float32, 0, maxGaps) // of a fixed size, and so on the stack
	for i := range gaps {
		terms = append(terms, m.term(&gaps[i]))
		ceilings = append(ceilings, float32(terms[i].most))
	}
	const headroom = 1.5 // in logarithms, above the likeliest ceiling
	top := min(float64(quantile(ceilings, 0.5)), math.Log(lengths/records+noise)) + headroom

	// A coarse pass finds the peak, and a fine one its edges.
	const coarse, fine = 0.4, 0.04
	var means, scores [2 * steps]float64
	for i := range steps {
		means[i] = top - coarse*float64(i)
	}
	m.score(terms, means[:steps], scores[:steps])
	peak := means[slices.Index(scores[:steps], slices.Max(scores[:steps]))]
	for i := range steps {
		means[steps+i] = peak + fine*(float64(i)-steps/2+0.5)
	}
	m.score(terms, means[steps:], scores[steps:])

	best := slices.Max(scores[:])
	floor, low, high := math.Inf(1), math.Inf(1), math.Inf(-1)
	var sum, weights float64
	for i, mean := range means {
		if scores[i] >= best-confidence {
			low, high = min(low, mean), max(high, mean)
		}
		if scores[i] >= best-certainty {
			floor = min(floor, mean)
		}
		if i >= steps {
			weight := math.Exp(scores[i] - best)
			sum, weights = sum+weight*mean, weights+weight
		}
	}
	// An edge is known only to within a step, and no record took longer than all the time there was.
	edge := func(mean, direction float64) time.Duration {
		step := fine
		if math.Abs(mean-peak) > fine*(steps/2-1) {
			step = coarse
		}
		return series.Seconds(min(math.Exp(mean+direction*step/2), 1.05*lengths/records))
	}
	r := view.Range{High: edge(high, 1)}
	if low > means[steps-1] && m.support(terms, low) >= minSupport {
		r.Low, r.Best, r.Floor = edge(low, -1), edge(min(max(sum/weights, low), high), 0), edge(floor, -1)
	}
	return r
}

// support counts the gaps that show work of about the given mean.
func (m model) support(terms []term, mean float64) (n int) {
	quarter, measurable := mean-math.Log(4), math.Exp(mean) > m.jitter
	for _, t := range terms {
		if t.least > quarter || measurable && t.timed && t.late > quarter {
			n++
		}
	}
	return n
}

// score fills best with the log-likelihood of each of a pass's means, at the spread that suits it best.
func (m model) score(terms []term, means, best []float64) {
	const nearUnderflow = 1e-200
	var times, onTime [steps]float64
	var sums, products [len(spreads)][steps]float64
	var ones [len(spreads)]shape
	for i, mean := range means {
		best[i], times[i] = math.Inf(-1), math.Exp(mean)
		for s := range spreads {
			products[s][i] = 1
		}
	}
	for s, spread := range spreads {
		ones[s] = shapeOf(spread, 1)
	}
	for k := range terms {
		t := &terms[k]
		late, bounded := t.timed && t.lateness > 0, !math.IsInf(t.least, -1)
		for i := range onTime {
			onTime[i] = 1
			if t.timed && !late {
				onTime[i] = m.onTime(t, times[i])
			}
		}
		for s, spread := range spreads {
			all := ones[s]
			if t.records > 1 {
				all = shapeOf(spread, t.records)
			}
			for i, mean := range means {
				p := all.below(t.most - mean)
				if bounded {
					p -= all.below(t.least - mean)
				}
				p = (p + t.stray) * onTime[i]
				if late {
					p *= m.late(t, ones[s], all, mean, times[i])
				}
				// Multiplying is much cheaper than a logarithm for each.
				products[s][i] *= p
				if products[s][i] < nearUnderflow {
					sums[s][i], products[s][i] = sums[s][i]+math.Log(products[s][i]), 1
				}
			}
		}
	}
	for s := range spreads {
		for i := range means {
			best[i] = max(best[i], sums[s][i]+math.Log(products[s][i]))
		}
	}
}

// onTime is the likelihood of a timer's commit on time. The timer falls due at a random
// moment, so the chance that it finds a batch running is the share of the time that the member is busy.
func (m model) onTime(t *term, perRecord float64) float64 {
	const least = 0.1 // however busy the member; tuned on the simulation
	busy := t.records * max(perRecord-m.jitter, 0) / (m.period + perRecord)
	return max(1-busy, least)
}

// late is the likelihood of a timer's lateness: it has waited for the rest of a batch.
func (m model) late(t *term, one, all shape, mean, perRecord float64) float64 {
	// These are tuned on the simulation.
	const (
		leastSeveral = 0.1 // the chance that the running batch held several records
		mostSeveral  = 0.6
		falseSpread  = 6 // the width, in logarithms, over which false lateness spreads
	)
	density := 1 - one.below(t.late-mean)
	if t.records > 1 {
		// The busier the member, the likelier that the batch held several records.
		several := min(leastSeveral+t.records*perRecord/m.period/2, mostSeveral)
		density = (1-several)*density + several*(1-all.below(t.late-math.Log(t.records)-mean))/min(t.records, 3)
	}
	return density*min(t.records/(m.period+perRecord), 1/perRecord) + m.falseLate/(falseSpread*t.lateness)
}

// A shape is the log-normal distribution of the mean of some records' times,
// relative to the true mean.
type shape struct{ shift, scale float64 }

func shapeOf(spread, records float64) shape {
	const drift = 0.05 * 0.05 // no handler is steadier than this from one minute to the next
	variance := math.Log1p(spread/records) + drift
	return shape{shift: variance / 2, scale: 1 / math.Sqrt(variance)}
}

// below returns the chance of a value under x, a logarithm.
func (s shape) below(x float64) float64 {
	z := ((x+s.shift)*s.scale + normalReach) * normalSteps
	if z <= 0 {
		return 0
	}
	if z >= float64(len(normal)-1) {
		return 1
	}
	i := int(z)
	return normal[i] + (z-float64(i))*(normal[i+1]-normal[i])
}

const normalReach, normalSteps = 5, 16

// normal tabulates the standard normal distribution.
var normal = func() (table [2*normalReach*normalSteps + 1]float64) {
	for i := range table {
		table[i] = math.Erfc(-(float64(i)/normalSteps-normalReach)/math.Sqrt2) / 2
	}
	return table
}()
