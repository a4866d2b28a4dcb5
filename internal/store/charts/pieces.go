package charts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/history"
)

// A piece is the part of a range that one expression answers. A range has several
// where history has been thinned.
type piece struct {
	span       promql.Range
	inner      string        // gives each series' value at an instant
	coarse     time.Duration // the step of its data, if that is no shorter than the range's
	summarised bool          // its points are not single readings
}

// A reading says how to ask for some series.
type reading struct {
	selector string
	summary  history.Summary
	interval time.Duration // between readings
	lasts    time.Duration // how long one sample stands for the present
}

// pieces cuts an aligned range at the end of each era.
func (r reading) pieces(span promql.Range, eras []history.Era) (all []piece) {
	// take cuts off the instants up to a time, if there are any.
	take := func(until time.Time, p piece) {
		if until.Before(span.Start) || span.End.Before(span.Start) {
			return
		}
		p.span = span
		if until.Before(span.End) {
			p.span.End = span.Start.Add(until.Sub(span.Start).Truncate(span.Step))
		}
		all, span.Start = append(all, p), p.span.End.Add(span.Step)
	}
	for _, era := range eras {
		take(era.Until, r.thinned(span.Step, era.Step))
		if after := span.Start.Sub(era.Until); r.summary == history.Mean && span.Step > era.Step && after > 0 && after < span.Step {
			take(span.Start, r.straddling(span.Start, span.Step, eras))
		}
	}
	take(span.End, r.whole(span.Step))
	return all
}

// whole reads history that has every reading. A long step would skip a short peak. A
// window also leaves a gap where Foghorn was down, which the usual lookback would paint
// over. The bare selector ends a line as soon as its value is no longer known.
func (r reading) whole(step time.Duration) piece {
	window := max(step, r.lasts)
	if step > time.Minute {
		return piece{inner: r.over(window), summarised: true}
	}
	return piece{inner: fmt.Sprintf("last_over_time(%s[%dms]) and %[1]s", r.selector, window.Milliseconds())}
}

// thinned reads history that has one sample at the end of each coarse step.
func (r reading) thinned(step, coarse time.Duration) piece {
	window := (r.lasts + coarse - 1).Truncate(coarse)
	if step > coarse {
		return piece{inner: r.over(max(step, window)), summarised: true}
	}
	// The offset leaves out a reading at the very start of the next era.
	inner := fmt.Sprintf("last_over_time(%s[%dms] offset 1ms) and %[1]s offset 1ms", r.selector, window.Milliseconds())
	return piece{inner: inner, coarse: coarse, summarised: true}
}

// straddling is the mean of the step that ends at an instant, and has an era's end in
// it. Each sample weighs as much as the time that it stands for.
func (r reading) straddling(at time.Time, step time.Duration, eras []history.Era) piece {
	var sums, counts []string
	from := at.Add(-step)
	for _, era := range append(slices.Clip(eras), history.Era{Until: at, Step: r.interval}) {
		length, offset := era.Until.Sub(from), at.Sub(era.Until)
		if offset < 0 {
			length, offset = at.Sub(from), 0
		}
		if length <= 0 {
			continue
		}
		// The second operand is a zero for a series that has nothing in this era.
		term := fmt.Sprintf("_over_time(%s[%dms] offset %dms) * %g or 0 * %s)", r.selector, length.Milliseconds(), offset.Milliseconds(), era.Step.Seconds(), r.over(step))
		sums, counts, from = append(sums, "(sum"+term), append(counts, "(count"+term), from.Add(length)
	}
	return piece{inner: "(" + strings.Join(sums, " + ") + ") / (" + strings.Join(counts, " + ") + ")", summarised: true}
}

func (r reading) over(window time.Duration) string {
	return fmt.Sprintf("%s_over_time(%s[%dms])", r.summary, r.selector, window.Milliseconds())
}

// ask runs a query that has the piece's expression in it. Each instant within a coarse
// step gets that step's value. points counts those of the whole answer.
func (p piece) ask(ctx context.Context, querier promql.Querier, promQL string, points *int) (promql.Result, error) {
	span := p.span
	if p.coarse > 0 {
		span = promql.Range{Start: span.Start.Add(p.coarse - time.Millisecond), End: span.End.Add(p.coarse - time.Millisecond), Step: p.coarse}
	}
	result, err := querier.QueryRange(ctx, promQL, span)
	for i := 0; i < len(result.Series) && err == nil; i++ {
		s := &result.Series[i]
		if p.coarse > 0 {
			s.Points = p.spread(s.Points)
		}
		*points += len(s.Points)
		if _, embedded := querier.(*history.Store); embedded {
			err = history.CheckPoints(*points)
		}
	}
	return result, err
}

func (p piece) spread(coarse []measure.Point) (points []measure.Point) {
	for at := p.span.Start; !at.After(p.span.End) && len(coarse) > 0; at = at.Add(p.span.Step) {
		for len(coarse) > 0 && coarse[0].Time.Before(at) {
			coarse = coarse[1:]
		}
		if len(coarse) > 0 && coarse[0].Time.Sub(at) < p.coarse {
			points = append(points, measure.Point{Time: at, Value: coarse[0].Value})
		}
	}
	return points
}
