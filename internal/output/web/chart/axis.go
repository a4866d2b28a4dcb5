package chart

import (
	"math"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/output/web/ui"
)

const (
	day       = 24 * time.Hour
	mostTicks = 7
)

// An Axis is a span of time, as a reader's clock shows it.
type Axis struct {
	Start, End time.Time
	Zone       *time.Location
}

// A Tick is a labelled place on an axis, from 0 to 100.
type Tick struct {
	At    float64
	Label string
	Minor bool // a narrow screen leaves it out
}

// X returns where an instant lies, from 0 to 100.
func (a Axis) X(t time.Time) float64 {
	return min(max(100*float64(t.Sub(a.Start))/float64(max(a.End.Sub(a.Start), 1)), 0), 100)
}

var roundTimes = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 14 * day,
}

// RoundUp returns the shortest round duration that is at least d.
func RoundUp(d time.Duration) time.Duration {
	for _, round := range roundTimes {
		if round >= d {
			return round
		}
	}
	return (d/(30*day) + 1) * 30 * day
}

// Ticks falls on round times of the reader's clock, which need not be evenly
// spaced where that clock changes.
func (a Axis) Ticks() (ticks []Tick) {
	step := RoundUp(a.End.Sub(a.Start) / mostTicks)
	seconds := int64(step.Seconds())
	_, offset := a.Start.In(a.Zone).Zone()
	crowded := a.End.Sub(a.Start) > 4*step
	var last time.Time
	for n := (a.Start.Unix() + int64(offset)) / seconds; ; n++ {
		wall := time.Unix(n*seconds, 0).UTC()
		t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, a.Zone)
		if t.After(a.End) {
			return ticks
		}
		layout := "15:04"
		if step >= day || wall.Equal(wall.Truncate(day)) {
			layout = "2 Jan"
		} else if step < time.Minute {
			layout = time.TimeOnly
		}
		// A label at the very edge would stick out.
		if x := a.X(t); x > 2 && x < 97 && t.After(last) {
			ticks, last = append(ticks, Tick{x, t.Format(layout), crowded && n%2 != 0}), t
		}
	}
}

// scale returns the top of a value axis that starts at zero, and its ticks.
func scale(peak float64, unit measure.Unit) (top float64, ticks []Tick) {
	if peak <= 0 {
		peak = 1
	}
	step := roundStep(peak/4, unit)
	steps := max(math.Ceil(peak/step), 1)
	for i := 0.0; i <= steps; i++ {
		ticks = append(ticks, Tick{At: 100 - 100*i/steps, Label: level(i*step, step, unit)})
	}
	return steps * step, ticks
}

// level writes a tick's value briefly. Times keep the unit of their step: "90 s".
func level(v, step float64, unit measure.Unit) string {
	switch {
	case v == 0:
		return "0"
	case (unit == measure.Count || unit == measure.Records) && step == 5000: // to match the 10k above it
		return ui.Short(v/1000) + "k"
	case unit == measure.Count || unit == measure.Records:
		return ui.Short(v)
	case unit == measure.Seconds && step >= day.Seconds():
		return ui.Short(v/day.Seconds()) + " d"
	case unit != measure.Seconds || step < 1:
		return strings.Replace(ui.Value(v, unit), ".0 ", " ", 1)
	case step < 60:
		return ui.Short(v) + " s"
	case step < 3600:
		return ui.Short(v/60) + " min"
	}
	return ui.Short(v/3600) + " h"
}

func roundStep(least float64, unit measure.Unit) float64 {
	switch {
	case unit == measure.Bytes || unit == measure.BytesPerSecond:
		return math.Exp2(math.Ceil(math.Log2(max(least, 1))))
	case unit == measure.Seconds && least > 1 && least < 1e9:
		return RoundUp(ui.Seconds(least)).Seconds()
	case unit == measure.Count || unit == measure.Records:
		least = max(least, 1)
	}
	power := math.Pow(10, math.Floor(math.Log10(max(least, 1e-6))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}
