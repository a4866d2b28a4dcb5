// Package chart draws figures over time as SVG. Lines stretch and labels are
// placed by percentage, so one drawing fits any width without a script.
package chart

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

// MostLines is how many lines can be told apart, each by colour and dashes.
const MostLines = 5

// A Chart is some lines in one unit.
type Chart struct {
	Title string
	Unit  measure.Unit
	Axis  Axis
	Step  time.Duration // points further apart have a gap between them
	Lines []Line
	// Floor is the least that the axis reaches, so that a ripple does not look like a storm.
	Floor float64
	Now   time.Time // nothing was read after it; zero if the axis ends before
	Marks []Mark
}

// A Mark is something that happened at one instant.
type Mark struct {
	At   time.Time
	Text string
}

// A Line is one figure over time.
type Line struct {
	Name    string
	Points  []measure.Point // oldest first
	Summary string          // what each point is of its step's readings, if it is not one of them
	Over    time.Duration   // what that covers, if more than a step
	// Slope, if it is not zero, carries the line on from its last point, in units a second.
	Slope float64
}

// A plot is a chart that has been laid out.
type plot struct {
	Chart
	now    time.Time // the end of the axis, before room was made for a forecast
	top    float64
	levels []Tick
}

func layOut(c Chart) *plot {
	p := &plot{Chart: c, now: c.Axis.End}
	p.Lines = nil
	for _, line := range c.Lines[:min(len(c.Lines), MostLines)] {
		line.Points = slices.DeleteFunc(slices.Clone(line.Points), func(point measure.Point) bool {
			return math.IsNaN(point.Value) || math.IsInf(point.Value, 0) || point.Time.Before(c.Axis.Start.Add(-c.Step))
		})
		if len(line.Points) == 0 {
			continue
		}
		// The last step of a long range is still under way.
		if last := &line.Points[len(line.Points)-1]; !c.Now.IsZero() && last.Time.After(c.Now) {
			last.Time = c.Now
		}
		// A line that has ended has no present to forecast from.
		if p.now.Sub(line.last().Time) > 2*c.Step+time.Minute {
			line.Slope = 0
		}
		if line.Slope != 0 {
			p.Axis.End = p.now.Add(p.now.Sub(c.Axis.Start) / 4)
		}
		p.Lines = append(p.Lines, line)
	}
	peak := c.Floor
	for _, line := range p.Lines {
		peak = max(peak, line.peak(), p.forecastEnd(line).Value)
	}
	p.top, p.levels = scale(peak, c.Unit)
	return p
}

func (l Line) last() measure.Point { return l.Points[len(l.Points)-1] }

func (l Line) peak() (peak float64) {
	for _, point := range l.Points {
		peak = max(peak, point.Value)
	}
	return peak
}

// meaning says what the figure beside a line's name is.
func (p *plot) meaning(l Line) string {
	at := l.last().Time
	current := !p.Now.IsZero() && p.Now.Sub(at) <= 2*p.Step+5*time.Second
	layout := time.TimeOnly
	if p.Axis.End.Sub(p.Axis.Start) >= day || p.Now.Sub(at) >= day {
		layout = "2 Jan 15:04"
	}
	switch clock := at.In(p.Axis.Zone).Format(layout); {
	case l.Summary != "" && l.Over > p.Step:
		return l.Summary + " of the " + words.Duration(l.Over) + " around " + clock
	case l.Summary != "":
		return l.Summary + " of the " + words.Duration(p.Step) + " to " + clock
	case current && p.Step <= time.Minute:
		return "latest"
	default:
		return "at " + clock
	}
}

func (p *plot) forecasts() bool { return p.Axis.End.After(p.now) }

// forecastEnd is where a line reaches zero or the edge.
func (p *plot) forecastEnd(l Line) measure.Point {
	from := l.last()
	ahead := p.Axis.End.Sub(from.Time).Seconds()
	if l.Slope < 0 {
		ahead = min(ahead, from.Value/-l.Slope)
	}
	return measure.Point{Time: from.Time.Add(ui.Seconds(ahead)), Value: from.Value + l.Slope*ahead}
}

func (p *plot) place(point measure.Point) string {
	return ui.Coordinate(p.Axis.X(point.Time)) + " " + ui.Coordinate(100-100*max(point.Value, 0)/p.top)
}

// paths returns a line, broken at each gap, and the area beneath it.
func (p *plot) paths(l Line) (stroke, area string) {
	var strokes, areas strings.Builder
	for points := l.Points; len(points) > 0; {
		run := []string{p.place(points[0])}
		for len(run) < len(points) && points[len(run)].Time.Sub(points[len(run)-1].Time) <= p.Step*3/2 {
			run = append(run, p.place(points[len(run)]))
		}
		d := "M" + strings.Join(run, "L")
		strokes.WriteString(d + "h0") // so that a lone point shows
		areas.WriteString(d + "V100H" + ui.Coordinate(p.Axis.X(points[0].Time)) + "Z")
		points = points[len(run):]
	}
	return strokes.String(), areas.String()
}

// summary says in words what the drawing shows.
func (p *plot) summary() string {
	sentences := []string{p.Title + "."}
	for _, l := range p.Lines {
		sentences = append(sentences, fmt.Sprintf("%s went from %s to %s, with a peak of %s.",
			l.Name, ui.Value(l.Points[0].Value, p.Unit), ui.Value(l.last().Value, p.Unit), ui.Value(l.peak(), p.Unit)))
	}
	return strings.Join(sentences, " ")
}

// readings is the tooltip's data, as browser/src/tooltip.ts reads it: for each
// instant its place, its time and each line's value.
func (p *plot) readings() string {
	rows := make(map[int64][]string)
	for i, l := range p.Lines {
		for _, point := range l.Points {
			at := point.Time.Unix()
			if rows[at] == nil {
				rows[at] = make([]string, 2+len(p.Lines))
				rows[at][0], rows[at][1] = ui.Coordinate(p.Axis.X(point.Time)), point.Time.In(p.Axis.Zone).Format("2 Jan 15:04:05 MST")
			}
			rows[at][2+i] = ui.Value(point.Value, p.Unit)
		}
	}
	var sorted [][]string
	for _, at := range slices.Sorted(maps.Keys(rows)) {
		sorted = append(sorted, rows[at])
	}
	text, _ := json.Marshal(sorted) // strings cannot fail
	return string(text)
}

func seriesClass(i int) string { return fmt.Sprint("s", i+1) }
