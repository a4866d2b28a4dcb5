package lag

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const curvePoints = 32

// A curve is the sampled history of a count that only grows. It keeps recent
// points close together and old ones far apart, so its size is fixed.
type curve []point

// A point is a value, and the first and last times that it was seen, in Unix milliseconds.
type point struct{ value, first, last int64 }

func (c *curve) add(now time.Time, value int64) {
	at := now.UnixMilli()
	if n := len(*c); n > 0 && (*c)[n-1].value == value {
		(*c)[n-1].last = at
		return
	}
	if len(*c) == curvePoints {
		c.thin(at)
	}
	*c = append(*c, point{value, at, at})
}

// thin drops the point whose loss leaves the smallest hole for its age.
func (c *curve) thin(now int64) {
	points, drop, least := *c, 1, math.Inf(1)
	for i := 1; i < len(points)-1; i++ {
		hole := float64(points[i+1].first-points[i-1].last) / float64(now-points[i+1].first+1)
		if hole < least {
			drop, least = i, hole
		}
	}
	*c = slices.Delete(points, drop, drop+1)
}

// above returns the index of the first point greater than value.
func (c curve) above(value int64) int {
	// Nearly all questions are about the last few points.
	i := len(c)
	for i > 0 && c[i-1].value > value {
		i--
	}
	return i
}

// when estimates the time at which the curve passed value. It is 0 unless samples bracket that.
func (c curve) when(value int64) cluster.Instant {
	i := c.above(value)
	if i == 0 || i == len(c) {
		return 0
	}
	a, b := c[i-1], c[i]
	share := float64(value-a.value+1) / float64(b.value-a.value+1)
	return instantAt(a.last + int64(share*float64(b.first-a.last)))
}

func instantAt(millis int64) cluster.Instant {
	return cluster.Instant(millis * int64(time.Millisecond))
}

// average returns the growth a second over the last window, or all that is known of it.
func (c curve) average(window time.Duration) cluster.Maybe[float64] {
	if len(c) == 0 {
		return cluster.Maybe[float64]{}
	}
	end := c[len(c)-1]
	from := max(end.last-window.Milliseconds(), c[0].first)
	if end.last-from < 500 {
		return cluster.Maybe[float64]{}
	}
	i := sort.Search(len(c), func(i int) bool { return c[i].last >= from })
	value := float64(c[i].value)
	if from < c[i].first {
		a, b := c[i-1], c[i]
		value -= float64(b.value-a.value) * float64(b.first-from) / float64(b.first-a.last)
	}
	return cluster.Some((float64(end.value) - value) * 1000 / float64(end.last-from))
}

// rate returns the present growth a second. Commits move in steps, so where it
// can, it measures from one step to another. every is the usual time between steps.
func (c curve) rate(every time.Duration) cluster.Maybe[float64] {
	const twoCommits = 10 * time.Second // at the usual period; less may hold none, or a lone large one
	if len(c) == 0 || c[len(c)-1].last-c[0].first < twoCommits.Milliseconds() {
		return cluster.Maybe[float64]{}
	}
	// Between two rare commits, the time since the first says nothing.
	if last := c[len(c)-1]; len(c) < 3 && every > rateWindow/2 && last.last-last.first < 2*every.Milliseconds() {
		return cluster.Maybe[float64]{}
	}
	for _, window := range []time.Duration{windowFor(every), max(longWindow, 2*windowFor(every))} {
		if len(c) < 3 {
			break
		}
		end := c[len(c)-1]
		i := max(sort.Search(len(c), func(i int) bool { return c[i].first >= end.last-window.Milliseconds() }), 1)
		steps := int64(len(c) - 1 - i)
		if steps < 1 {
			continue
		}
		span := end.first - c[i].first
		stopped := end.last-end.first > max(span/steps, every.Milliseconds())*3/2
		if !stopped && span >= rateWindow.Milliseconds()/2 {
			return cluster.Some(float64(end.value-c[i].value) * 1000 / float64(span))
		}
		break
	}
	return c.average(windowFor(every))
}

// windowFor returns a time that holds several commits, if they come so often.
func windowFor(every time.Duration) time.Duration { return max(rateWindow, 3*every) }
