package history

import (
	"math"
	"strings"
)

// A Summary is how many readings of a series make one. Its value is PromQL's word for it.
type Summary string

// The summaries.
const (
	Mean    Summary = "avg"
	Lowest  Summary = "min"
	Highest Summary = "max"
)

// SummaryOf summarises rates by their mean, and the rest by their worst. It goes by the
// metric's name, because that is all that a block knows of a series.
func SummaryOf(metric string) Summary {
	switch {
	case strings.HasSuffix(metric, "_per_second"):
		return Mean
	case strings.HasSuffix(metric, "_free_bytes"):
		return Lowest
	}
	return Highest
}

// significantBits are enough for any figure of four digits to come back from [Tidy] as it was.
const significantBits = 15

// Shorten drops the digits of a fraction that are noise, and would take most of its space.
// Whole numbers stay exact.
func Shorten(v float64) float64 {
	_, exponent := math.Frexp(v)
	shift := max(0, significantBits-exponent)
	return math.Ldexp(math.Round(math.Ldexp(v, shift)), -shift)
}

// Tidy rounds a shortened value, or a sum of them, to four digits or to a whole number.
func Tidy(v float64) float64 {
	scale := 1.0
	for v != 0 && math.Abs(v)*scale < 1000 && scale < 1e15 {
		scale *= 10
	}
	return math.Round(v*scale) / scale
}
