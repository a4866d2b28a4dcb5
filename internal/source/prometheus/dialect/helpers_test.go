package dialect_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// Tests ask at now, which is ten seconds after the last scrape.
var (
	scraped = time.Date(2026, time.March, 1, 12, 0, 20, 0, time.UTC)
	now     = scraped.Add(10 * time.Second)
)

const (
	topic  = measure.Topic
	broker = measure.Broker
	group  = measure.Group
	client = measure.Client
)

type (
	samples = []dialecttest.Sample
	// values are by the fields of a key, joined by slashes; a total is under "".
	values map[string]float64
)

// cluster is a reader under test.
type cluster struct {
	*dialect.Reader
	measure.Detection
	t *testing.T
}

func read(t *testing.T, opts dialect.Options, all ...samples) cluster {
	t.Helper()
	return readFrom(t, dialecttest.Load(t, all...), opts)
}

func readFrom(t *testing.T, q promql.Querier, opts dialect.Options) cluster {
	t.Helper()
	r, err := dialect.NewReader(q, opts)
	if err != nil {
		t.Fatal(err)
	}
	found, err := r.Detect(t.Context(), now)
	if err != nil {
		t.Fatal(err)
	}
	return cluster{r, found, t}
}

func recorded(t *testing.T, names ...string) samples {
	return dialecttest.Recorded(t, scraped, names...)
}

// series builds a sample every interval for the last 20 minutes. Its value is a
// function of the seconds until the last scrape, which are not positive; NaN
// leaves the sample out.
func series(every time.Duration, name string, value func(s float64) float64, labels ...string) samples {
	var all samples
	for ago := time.Duration(0); ago <= 20*time.Minute; ago += every {
		if v := value(-ago.Seconds()); !math.IsNaN(v) {
			all = append(all, dialecttest.Sample{At: scraped.Add(-ago), Name: name, Value: v})
		}
	}
	return dialecttest.WithLabels(all, labels...)
}

func steady(v float64) func(float64) float64 { return func(float64) float64 { return v } }

func growing(rate float64) func(float64) float64 {
	return func(s float64) float64 { return rate * (s + 1e6) }
}

func keyText(k measure.Key) string {
	return strings.Join(strings.Fields(k.Group+" "+k.Client+" "+k.Topic+" "+k.Broker), "/")
}

func by(m measure.Measure, dims ...measure.Dimension) dialect.Query {
	return dialect.Query{Measure: m, By: dims}
}

func (c cluster) current(q dialect.Query) measure.Reading {
	c.t.Helper()
	reading, err := c.Current(c.t.Context(), q, now)
	if err != nil {
		c.t.Fatal(err)
	}
	if (reading.Missing == "") == (len(reading.Values) == 0) {
		c.t.Errorf("%+v has %d values and Missing %q", q, len(reading.Values), reading.Missing)
	}
	return reading
}

func (c cluster) values(q dialect.Query) values {
	c.t.Helper()
	got := values{}
	for _, v := range c.current(q).Values {
		got[keyText(v.Key)] = v.Value
	}
	return got
}

// want checks that a query has exactly these keys, each within a share of its value.
func (c cluster) want(q dialect.Query, tolerance float64, want values) {
	c.t.Helper()
	got := c.values(q)
	ok := len(got) == len(want)
	for key, w := range want {
		g, found := got[key]
		ok = ok && found && math.Abs(g-w) <= (tolerance+1e-9)*w
	}
	if !ok {
		c.t.Errorf("%+v = %v, want %v within %v%%", q, got, want, 100*tolerance)
	}
}

func (c cluster) wantTotal(m measure.Measure, tolerance, want float64) {
	c.t.Helper()
	c.want(by(m), tolerance, values{"": want})
}

func (c cluster) wantBetween(q dialect.Query, low, high float64) {
	c.t.Helper()
	if got, ok := c.current(q).Total(); !ok || got < low-1e-9 || got > high+1e-9 {
		c.t.Errorf("%+v = %v (known: %v), want %v to %v", q, got, ok, low, high)
	}
}

// wantOnly checks that these measures are found, and that all others are absent.
func (c cluster) wantOnly(found ...measure.Measure) {
	c.t.Helper()
	want := map[measure.Measure]bool{}
	for _, m := range found {
		want[m] = true
	}
	for _, a := range c.Measures {
		_, known := c.current(by(a.Measure)).Total()
		if known != want[a.Measure] || known != (a.Missing == "") {
			c.t.Errorf("%s: known is %v and Missing is %q", a.Measure, known, a.Missing)
		}
	}
}

func (c cluster) wantDialects(want string) {
	c.t.Helper()
	var names []string
	for _, d := range c.Dialects {
		names = append(names, d.Name)
	}
	if got := strings.Join(names, " "); got != want {
		c.t.Errorf("found dialects %q, want %q", got, want)
	}
}

// wantWarning checks for a phrase among the warnings, or with "" that there are none.
func (c cluster) wantWarning(phrase string) {
	c.t.Helper()
	if got := strings.Join(c.Warnings, "\n"); !strings.Contains(got, phrase) || phrase == "" && got != "" {
		c.t.Errorf("warnings are %q, want %q", got, phrase)
	}
}
