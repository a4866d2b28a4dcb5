package chart

import (
	"math"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/foghorn/foghorn/internal/model/measure"
)

func labels(ticks []Tick) (all []string) {
	for _, tick := range ticks {
		all = append(all, tick.Label)
	}
	return all
}

func TestTicksFollowTheReadersClock(t *testing.T) {
	for _, c := range []struct {
		zone, start string
		length      time.Duration
		want        []string
	}{
		{"Asia/Kathmandu", "2026-03-01T15:00:00Z", 6 * time.Hour, []string{"21:00", "22:00", "23:00", "2 Mar", "01:00", "02:00"}},
		{"Europe/Berlin", "2026-03-28T22:30:00Z", 5 * time.Hour, []string{"29 Mar", "01:00", "03:00", "04:00", "05:00"}},
		{"America/New_York", "2026-10-30T12:00:00Z", 4 * day, []string{"31 Oct", "1 Nov", "2 Nov", "3 Nov"}},
	} {
		zone, _ := time.LoadLocation(c.zone)
		start, _ := time.Parse(time.RFC3339, c.start)
		ticks := Axis{start, start.Add(c.length), zone}.Ticks()
		if !slices.Equal(labels(ticks), c.want) {
			t.Errorf("%s: %v, want %v", c.zone, ticks, c.want)
		}
	}
}

func TestScaleCoversThePeakInFewDistinctSteps(t *testing.T) {
	units := []measure.Unit{measure.Count, measure.Bytes, measure.Seconds, measure.RecordsPerSecond, measure.BytesPerSecond}
	rapid.Check(t, func(t *rapid.T) {
		peak := math.Pow(10, rapid.Float64Range(-3, 9).Draw(t, "exponent"))
		top, ticks := scale(peak, rapid.SampledFrom(units).Draw(t, "unit"))
		if top < peak || top > max(2*peak, 1) || len(ticks) > 6 || len(slices.Compact(labels(ticks))) != len(ticks) {
			t.Fatalf("%v gives %v with %v", peak, top, ticks)
		}
	})
}

func TestGapsAndForecast(t *testing.T) {
	at := func(second int64, value float64) measure.Point {
		return measure.Point{Time: time.Unix(second, 0), Value: value}
	}
	p := layOut(Chart{Unit: measure.Records, Axis: Axis{time.Unix(0, 0), time.Unix(80, 0), time.UTC}, Step: 10 * time.Second, Lines: []Line{{
		Points: []measure.Point{at(0, 0), at(10, 40), at(20, math.NaN()), at(30, 20), at(70, 30), at(80, 20)}, Slope: -2,
	}}})
	if stroke, _ := p.paths(p.Lines[0]); stroke != "M0 100L10 0h0M30 50h0M70 25L80 50h0" {
		t.Errorf("the line is %s", stroke)
	}
	if end := p.place(p.forecastEnd(p.Lines[0])); end != "90 100" {
		t.Errorf("the forecast ends at %s, want where it reaches zero", end)
	}
}
