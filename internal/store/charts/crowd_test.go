package charts

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/history"
)

var (
	crowdGroups = flag.Int("groups", 0, "groups in TestCrowd; it is skipped without any")
	crowdHours  = flag.Int("hours", 16*24, "hours that TestCrowd plays")
	crowdMiB    = flag.Int64("mib", 1024, "the size limit of TestCrowd's history")
)

const refresh = 5 * time.Second

var t0 = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

// A crowd makes up the views of a busy cluster. It has 15 topics for each 100 groups, which
// take 4 to 100 records a second at random, and groups that commit every 5 s.
type crowd struct {
	view   view.View
	every  time.Duration // between refreshes
	random *rand.Rand
	rates  []float64
	round  int
	// The last 13 refreshes (a minute, at 5 s), as rings: their times, and each topic's and group's offset.
	times         [13]time.Time
	ends, commits [][13]float64
}

func newCrowd(groups int, every time.Duration) *crowd {
	topics := max(1, groups*15/100)
	c := &crowd{every: every, random: rand.New(rand.NewPCG(1, 2)), ends: make([][13]float64, topics), commits: make([][13]float64, groups)}
	c.view = view.View{Interval: every, Snapshot: &cluster.Snapshot{}}
	for i := range topics {
		c.rates = append(c.rates, 20*math.Pow(5, 2*c.random.Float64()-1))
		c.view.Topics = append(c.view.Topics, view.Topic{Topic: &cluster.Topic{Name: fmt.Sprintf("topic-%04d", i)}, Estimated: true})
	}
	for i := range groups {
		g := view.Group{Group: &cluster.Group{Name: fmt.Sprintf("group-%05d", i)}}
		g.Lag.Topics = []view.TopicLag{{Name: c.view.Topics[i%topics].Name}}
		c.view.Groups = append(c.view.Groups, g)
	}
	return c
}

// poisson is a count with that mean, by the normal approximation.
func (c *crowd) poisson(mean float64) float64 {
	return max(0, math.Round(mean+math.Sqrt(mean)*c.random.NormFloat64()))
}

// next moves the view on by a refresh, which takes up to 200 ms, and returns its time.
func (c *crowd) next() time.Time {
	c.round++
	now, last, first := c.round%13, (c.round+12)%13, (c.round+1)%13
	c.times[now] = t0.Add(time.Duration(c.round)*c.every + time.Duration(100+c.random.IntN(200))*time.Millisecond)
	rate := func(offsets *[13]float64) cluster.Maybe[float64] {
		return cluster.Some((offsets[now] - offsets[first]) / c.times[now].Sub(cmp.Or(c.times[first], t0)).Seconds())
	}
	for i := range c.view.Topics {
		t, ends := &c.view.Topics[i], &c.ends[i]
		ends[now] = ends[last] + c.poisson(c.rates[i]*c.every.Seconds())
		t.In = rate(ends)
		if c.round%12 == 1 { // sizes are read once a minute
			t.Bytes, t.BytesIn = cluster.Some(int64(170*ends[now])), cluster.Some(170*t.In.Value)
		}
	}
	for i := range c.view.Groups {
		lag, topic := &c.view.Groups[i].Lag, i%len(c.rates)
		age := 0.5 + float64(i%9)/2 + 0.3*c.random.Float64()
		records := c.poisson(c.rates[topic] * age)
		c.commits[i][now] = c.ends[topic][now] - records
		lag.Records, lag.Age = cluster.Some(int64(records)), cluster.Some(time.Duration(age*float64(time.Second)))
		lag.In, lag.Out = c.view.Topics[topic].In, rate(&c.commits[i])
		lag.Topics[0].Records = lag.Records
	}
	return c.times[now]
}

// play records an hour, and lets the store tidy up. It needs synctest's clock.
func (c *crowd) play(t *testing.T, into ...*Charts) {
	for range time.Hour / c.every {
		at := c.next()
		for _, charts := range into {
			if err := charts.Record(&c.view, at); err != nil {
				t.Fatal(err)
			}
		}
	}
	time.Sleep(30 * time.Second)
	synctest.Wait()
}

func openCharts(t *testing.T, maxBytes int64) *Charts {
	store, err := history.Open(t.TempDir(), history.StoreOptions{MaxBytes: maxBytes})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return &Charts{Store: store}
}

// TestCrowd gives the figures in docs/history.md.
func TestCrowd(t *testing.T) {
	if *crowdGroups == 0 {
		t.Skip("it takes minutes; ask for it with -groups")
	}
	synctest.Test(t, func(t *testing.T) {
		crowd, charts := newCrowd(*crowdGroups, refresh), openCharts(t, *crowdMiB<<20)
		var status history.Status
		var largest int64
		for hour := 1; hour <= *crowdHours; hour++ {
			crowd.play(t, charts)
			status = charts.Store.Status()
			largest = max(largest, status.Bytes)
			if hour > 6 && hour%24 != 0 {
				continue
			}
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			line := fmt.Sprintf("hour %d: %.1f MiB on disk, %.1f MiB of heap; reaches %.1f h, and will reach %.0f h",
				hour, float64(status.Bytes)/(1<<20), float64(m.HeapAlloc)/(1<<20), status.Newest.Sub(status.Oldest).Hours(), status.Reach.Hours())
			for _, era := range status.Eras {
				line += fmt.Sprintf("; a step of %v before the last %.0f h", era.Step, status.Newest.Sub(era.Until).Hours())
			}
			t.Log(line)
		}
		t.Logf("at most %.1f MiB on disk", float64(largest)/(1<<20))
		if kept := status.Newest.Sub(status.Oldest); status.Err != nil || largest > status.MaxBytes || kept < min(status.Reach*9/10, time.Duration(*crowdHours-1)*time.Hour) {
			t.Errorf("it kept %v: %+v", kept, status)
		}
	})
}

// A small history and an ample one take the same readings.
func TestThinnedHistoryGivesTheSameCharts(t *testing.T) {
	const hours = 30
	synctest.Test(t, func(t *testing.T) {
		crowd, thin, whole := newCrowd(6, 20*time.Second), openCharts(t, 370<<10), openCharts(t, 0)
		for range hours {
			crowd.play(t, thin, whole)
			crowd.rates[0] = 10 + 90*crowd.random.Float64()
		}
		eras := thin.Store.Eras()
		if len(eras) != 2 || whole.Store.Eras() != nil {
			t.Fatalf("eras: %v", eras)
		}
		ask := func(c *Charts, q dialect.Query, span promql.Range) []measure.Point {
			t.Helper()
			chart, err := c.Range(t.Context(), q, span)
			if err != nil || len(chart.Lines) != 1 {
				t.Fatalf("%+v over %+v: %+v, %v", q, span, chart, err)
			}
			return chart.Lines[0].Points
		}
		lag := dialect.Query{Measure: measure.Lag, Only: measure.Key{Group: "group-00003"}}
		in := dialect.Query{Measure: measure.RecordsIn, By: []measure.Dimension{measure.Topic}}
		start, end := t0.Add(time.Hour), t0.Add(hours*time.Hour)

		// A reading at the very end of a step is thinned into the next, so this is
		// the whole history's summary of the step as thinning bounds it.
		summary := func(promQL string, step time.Duration, end time.Time) float64 {
			result, err := whole.Store.Query(t.Context(), fmt.Sprintf(promQL, step.Milliseconds()), end.Add(-time.Millisecond))
			if err != nil {
				t.Fatal(err)
			}
			return result.Series[0].Points[0].Value
		}
		const peak, mean = `max_over_time(kafka_consumergroup_lag_sum{consumergroup="group-00003"}[%dms])`, `avg_over_time(foghorn_topic_records_in_per_second[%dms])`

		t.Log("Each instant has an answer, alone or in a range: that of the step around it")
		for _, step := range []time.Duration{refresh, 7 * time.Second, time.Minute, 90 * time.Second, 5 * time.Minute} {
			for _, around := range []time.Time{start, eras[0].Until, eras[1].Until} {
				span := promql.Range{Start: around.Add(-10 * step), End: around.Add(10 * step), Step: step}
				if around.Equal(start) {
					span.Start, span.End = start, start.Add(20*step)
				}
				rates, lags, fine := ask(thin, in, span), ask(thin, lag, span), ask(whole, lag, span)
				if len(rates) != 21 || len(lags) != 21 {
					t.Fatalf("%+v has %d and %d points", span, len(rates), len(lags))
				}
				for i, p := range lags {
					if alone := ask(thin, in, promql.Range{Start: p.Time, End: p.Time, Step: step}); len(alone) != 1 || alone[0] != rates[i] {
						t.Errorf("step %v: %v alone, and %v in a range", step, alone, rates[i])
					}
					era := eras[0]
					if p.Time.After(era.Until) {
						era = eras[1]
					}
					want := p.Value
					switch {
					case p.Time.After(era.Until.Add(step)):
						want = fine[i].Value
					case !p.Time.After(era.Until) && step <= era.Step:
						want = summary(peak, era.Step, p.Time.Add(era.Step-1).Truncate(era.Step))
					}
					if p.Value != want {
						t.Errorf("step %v: %v, want %v", step, p, want)
					}
				}
			}
		}

		t.Log("Long steps have the same peaks and means, also across the end of an era")
		for _, step := range []time.Duration{20 * time.Minute, 2 * time.Hour, 5 * time.Hour, 7 * time.Hour} {
			span := promql.Range{Start: start.Add(step), End: end, Step: step}
			rates, fineLags, fineRates := ask(thin, in, span), ask(whole, lag, span), ask(whole, in, span)
			for i, p := range ask(thin, lag, span) {
				wantPeak, wantMean := fineLags[i].Value, fineRates[i].Value
				switch until := eras[1].Until; {
				case p.Time.Before(until):
					wantPeak, wantMean = summary(peak, step, p.Time), summary(mean, step, p.Time)
				case p.Time.Add(-step).Before(until): // it has the readings at both its ends
					wantPeak, wantMean = summary(peak, step+time.Millisecond, p.Time.Add(time.Millisecond)), summary(mean, step+time.Millisecond, p.Time.Add(time.Millisecond))
				}
				if p.Value != wantPeak || math.Abs(rates[i].Value/wantMean-1) > 0.005 {
					t.Errorf("step %v: the peak is %v and the mean %v, want %v and %v", step, p, rates[i].Value, wantPeak, wantMean)
				}
			}
		}
	})
}
