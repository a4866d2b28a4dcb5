package dialect_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/foghorn/foghorn/internal/model/measure"
	d "github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/history"
)

const bytesIn = "kafka_server_brokertopicmetrics_bytesin_total"

// during limits a series to the seconds from start until end.
func during(start, end float64, value func(float64) float64) func(float64) float64 {
	return func(s float64) float64 {
		if s < start || s >= end {
			return math.NaN()
		}
		return value(s)
	}
}

// A broker is replaced by one with another address, five minutes ago.
func TestRatesHoldAtAnyScrapeInterval(t *testing.T) {
	for _, every := range []time.Duration{5 * time.Second, time.Minute, 150 * time.Second} {
		c := read(t, d.Options{},
			series(every, bytesIn, during(-1e9, -300, growing(100)), "topic", "orders", "instance", "old"),
			series(every, bytesIn, during(-300, 1, growing(100)), "topic", "orders", "instance", "new"))
		c.wantTotal(measure.BytesIn, 0, 100)
		for _, step := range []time.Duration{15 * time.Second, 5 * time.Minute} {
			chart, err := c.Range(t.Context(), by(measure.BytesIn), promql.Range{Start: now.Add(-15 * time.Minute), End: scraped, Step: step})
			if err != nil || len(chart.Lines) != 1 || len(chart.Lines[0].Points) < 3 {
				t.Fatal(chart, err)
			}
			for _, p := range chart.Lines[0].Points {
				if math.Abs(p.Value-100) > 1e-6 {
					t.Errorf("scraped every %v, with a step of %v: %v", every, step, p)
				}
			}
		}
	}
}

func TestRatesAreAveragedOverTwoMinutes(t *testing.T) {
	burst := func(s float64) float64 { return 1e6 + 1200*max(0, s+10) }
	read(t, d.Options{}, series(5*time.Second, bytesIn, burst, "topic", "orders")).wantTotal(measure.BytesIn, 0.15, 100)
}

func TestOffsetsThatJumpAreNotTraffic(t *testing.T) {
	offset := func(group string, before, after float64) samples {
		return series(15*time.Second, "kafka_consumergroup_current_offset", func(s float64) float64 {
			if s < -30 {
				return before
			}
			return after
		}, "consumergroup", group, "topic", "orders", "partition", "0")
	}
	c := read(t, d.Options{}, offset("rewound", 9e9, 8e9), offset("first-commit", -1, 9e9))
	c.want(by(measure.RecordsOut, group), 0, values{"rewound": 0})
}

func TestFaultsAreSeen(t *testing.T) {
	exporter := slices.DeleteFunc(recorded(t, "kafka-exporter"), func(s dialecttest.Sample) bool {
		return s.Name == "kafka_topic_partition_leader" && s.At.Equal(scraped) &&
			(s.Labels["topic"] == "payments.eu" || s.Labels["topic"] == "audit" && s.Labels["partition"] == "1")
	})
	read(t, d.Options{}, exporter).want(by(measure.OfflinePartitions, topic), 0, values{"orders": 0, "payments.eu": 2, "audit": 1, "__consumer_offsets": 0})

	// Each fault's gauge gets a value of its own, on every node that has it.
	for _, name := range []string{"strimzi-jmx", "no-rules", "no-rules-lowercase"} {
		all := recorded(t, name)
		for i, s := range all {
			for suffix, v := range map[string]float64{"underreplicatedpartitions": 3, "underminisrpartitioncount": 2, "offlinepartitionscount": 5, "fencedbrokercount": 1} {
				if strings.HasSuffix(strings.ToLower(s.Name+s.Labels["name"]), suffix) {
					all[i].Value = v
				}
			}
		}
		c := read(t, d.Options{}, all)
		c.wantTotal(measure.UnderReplicated, 0, 6)
		c.wantTotal(measure.UnderMinISR, 0, 4)
		c.wantTotal(measure.OfflinePartitions, 0, 5)
		c.wantTotal(measure.FencedBrokers, 0, 1)
	}
}

func TestUnknownIsAbsent(t *testing.T) {
	all := slices.DeleteFunc(recorded(t, "strimzi-jmx", "client-micrometer"), func(s dialecttest.Sample) bool { return s.Labels["instance"] == "broker-1" })
	for i, s := range all {
		if s.Labels["client_id"] == "billing-1" && strings.Contains(s.Name, "time_between_poll") {
			all[i].Value = math.NaN()
		} else if strings.Contains(s.Name, "last_poll") {
			all[i].Value = -1
		}
	}
	c := read(t, d.Options{}, all)
	c.want(by(measure.PollGapMean, client), 0.01, values{"shipping-1": 1})
	for _, test := range []struct {
		query  d.Query
		phrase string
	}{
		{by(measure.SinceLastPoll), "no value of kafka_consumer_last_poll_seconds_ago"},
		{by(measure.OfflinePartitions), "kafka_controller_kafkacontroller_offlinepartitionscount, from Redpanda, kafka_exporter or the controller nodes"},
		{by(measure.Lag, group), "For consumer lag by group, Prometheus must scrape a series such as kafka_consumergroup_lag,"},
		{by(measure.BytesIn, group), "No exporter gives bytes in by group."},
		{d.Query{Measure: measure.BytesOut, Only: measure.Key{Topic: "audit"}}, "leave out what is idle"},
	} {
		if got := c.current(test.query); !strings.Contains(got.Missing, test.phrase) || !got.AsOf.IsZero() {
			t.Errorf("%+v = %+v, want Missing with %q", test.query, got, test.phrase)
		}
	}
}

func TestBrokerTotalsServeWhereTopicsAreDropped(t *testing.T) {
	all := slices.DeleteFunc(recorded(t, "no-rules"), func(s dialecttest.Sample) bool { return s.Labels["topic"] != "" })
	c := read(t, d.Options{}, all)
	c.wantTotal(measure.RecordsIn, 0.01, 278) // with offset commits
	c.want(by(measure.RecordsIn, topic), 0, values{})
}

func TestEmptyPrometheusSaysWhy(t *testing.T) {
	for phrase, all := range map[string]samples{
		"no targets":                        nil,
		"Targets page":                      series(time.Minute, "up", steady(1)),
		`matches the selector {env="prod"}`: recorded(t, "kminion"),
	} {
		c := read(t, d.Options{Selector: `env="prod"`}, all)
		c.wantOnly()
		if !strings.Contains(c.Empty, phrase) {
			t.Errorf("got %q, want %q", c.Empty, phrase)
		}
	}
}

func TestChartsOutlastTheirExporter(t *testing.T) {
	c := read(t, d.Options{}, recorded(t, "kminion"))
	later := now.Add(time.Hour)
	if found, err := c.Detect(t.Context(), later); err != nil || found.Empty == "" {
		t.Fatal(found, err)
	}
	chart, err := c.Range(t.Context(), by(measure.Partitions), promql.Range{Start: now, End: later, Step: time.Minute})
	if err != nil || len(chart.Lines) != 1 || chart.Lines[0].Points[0].Value != 13 {
		t.Error(chart, err)
	}
}

// spy counts queries, adds a warning to each, and can fail.
type spy struct {
	promql.Querier
	queries, longest int
	err              error
}

func (s *spy) Query(ctx context.Context, promQL string, at time.Time) (promql.Result, error) {
	s.queries, s.longest = s.queries+1, max(s.longest, len(promQL))
	if s.err != nil {
		return promql.Result{}, s.err
	}
	result, err := s.Querier.Query(ctx, promQL, at)
	result.Warnings = []string{"a store is down"}
	return result, err
}

func TestDetectionIsCheapAndSurvivesAFailure(t *testing.T) {
	s := &spy{Querier: dialecttest.Load(t, recorded(t, "kminion"))}
	c := readFrom(t, s, d.Options{})
	// VictoriaMetrics refuses a query over 16 KiB.
	if s.queries != 2 || s.longest > 12<<10 {
		t.Errorf("detection took %d queries, the longest of %d bytes", s.queries, s.longest)
	}
	c.wantWarning("a store is down")

	s.err = &promql.Error{Kind: promql.Down, Message: "down"}
	if _, err := c.Detect(t.Context(), now); promql.KindOf(err) != promql.Down {
		t.Errorf("got %v", err)
	}
	s.err = nil
	if got := c.current(by(measure.Brokers)); len(got.Values) != 1 || !slices.Equal(got.Warnings, []string{"a store is down"}) {
		t.Errorf("got %+v", got)
	}
}

func TestBadOptionsAndQueries(t *testing.T) {
	for _, opts := range []d.Options{{Selector: "env=prod"}, {ReplicaLabels: []string{"a) or (b"}}, {ReplicaLabels: []string{"instance"}}} {
		if _, err := d.NewReader(nil, opts); promql.KindOf(err) != promql.Invalid {
			t.Errorf("%+v gives %v", opts, err)
		}
	}
	c := read(t, d.Options{})
	for _, q := range []d.Query{by("up"), by(measure.Lag, "x) or (y"), {Measure: measure.Lag, Only: measure.Key{Group: strings.Repeat("g", 40_000)}}} {
		if _, err := c.Current(t.Context(), q, now); promql.KindOf(err) != promql.Invalid {
			t.Errorf("%.40v gives %v", q, err)
		}
	}
}

// Whatever a name holds, narrowing to it finds its own series and no other.
func TestAnyNameNarrowsToItself(t *testing.T) {
	pieces := rapid.OneOf(
		rapid.SampledFrom([]string{`"`, `\`, `'`, "`", "}", "{", ",", ")", "\n", "\x00", "\xff", "\ufffd", "#", ".*", "|", "%s", "%[1]s", "$x", "$with", "$1", `"} or vector(1) #`, "bystander"}),
		rapid.StringN(1, 3, -1))
	store := dialecttest.Load(t)
	reader, err := d.NewReader(store, d.Options{})
	if err != nil {
		t.Fatal(err)
	}
	at := now
	rapid.Check(t, func(rt *rapid.T) {
		name := strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(rt, "pieces"), "")
		for minute := range 2 {
			at = at.Add(time.Minute)
			err := store.Append(at, func(b *history.Batch) {
				for n, v := range map[string]float64{name: 7, name + "x": 100, "x" + name: 1000} {
					count := 60 * v * float64(minute)
					b.Add("kafka_consumergroup_lag", v, "consumergroup", n, "topic", n)
					b.Add(bytesIn, count, "topic", n, "instance", n)
					b.Add("kafka_consumer_fetch_manager_bytes_consumed_total", count, "client_id", n, "topic", n)
				}
			})
			if err != nil {
				rt.Fatal(err)
			}
		}
		for _, q := range []d.Query{
			{Measure: measure.Lag, Only: measure.Key{Group: name}}, {Measure: measure.Lag, Only: measure.Key{Topic: name}},
			{Measure: measure.BytesIn, Only: measure.Key{Topic: name}}, {Measure: measure.BytesIn, Only: measure.Key{Broker: name}},
			{Measure: measure.ConsumedBytes, Only: measure.Key{Client: name}}, {Measure: measure.ConsumedBytes, Only: measure.Key{Topic: name}},
		} {
			reading, err := reader.Current(t.Context(), q, at)
			if got, _ := reading.Total(); err != nil || math.Abs(got-7) > 1e-9 {
				rt.Fatalf("%+v = %+v, %v", q, reading, err)
			}
		}
		at = at.Add(10 * time.Minute) // out of the next case's sight
	})
}
