package dialect_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	d "github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// The true values are in dialecttest/scrapes/README.md.

var brokerRecordings = map[string]struct {
	dialect   string
	tolerance float64
	seconds   float64 // of traffic, at the second scrape
	// The higher of the two brokers' 99th percentiles in that scrape.
	produceMillis, fetchMillis float64
}{
	"jmx-example-2.0.0":  {"jmx-rules", 0.05, 383.0, 36.42, 12},
	"jmx-example-kraft":  {"jmx-rules", 0.05, 388.2, 34.71, 12},
	"strimzi-jmx":        {"jmx-rules", 0.05, 395.1, 34.71, 12},
	"strimzi-jmx-1.6":    {"jmx-rules", 0.05, 412.0, 38.42, 12},
	"strimzi-reporter":   {"strimzi-reporter", 0.01, 381.5, 36.42, 12},
	"confluent":          {"confluent-rules", 0.05, 401.9, 36.42, 12},
	"confluent-0.20":     {"confluent-rules", 0.05, 405.4, 36.42, 12.71},
	"confluent-1.6":      {"confluent-rules", 0.05, 417.4, 40.42, 12},
	"no-rules":           {"no-rules", 0.01, 408.3, 36.42, 12},
	"no-rules-0.20":      {"no-rules", 0.01, 409.0, 36.42, 12},
	"no-rules-lowercase": {"no-rules-lowercase", 0.01, 409.7, 36.42, 12},
}

var (
	brokerMeasures = []measure.Measure{
		measure.BytesIn, measure.BytesOut, measure.RecordsIn, measure.RetainedBytes, measure.Partitions, measure.Requests, measure.ProduceRequests, measure.ProduceLatency, measure.FetchLatency,
		measure.UnderReplicated, measure.UnderMinISR, measure.OfflinePartitions, measure.ActiveControllers, measure.Brokers, measure.FencedBrokers,
	}
	socketMeasures = []measure.Measure{measure.Connections, measure.Authentications, measure.FailedAuths}
	partitions     = values{"orders": 4, "payments.eu": 2, "audit": 3, "__consumer_offsets": 4}
	noneByTopic    = values{"orders": 0, "payments.eu": 0, "audit": 0, "__consumer_offsets": 0}
	recordsIn      = values{"orders": 200, "payments.eu": 50, "audit": 0}
)

func wantBrokerTruth(c cluster, tolerance float64) {
	c.t.Helper()
	c.wantTotal(measure.BytesIn, tolerance, 115_300)
	c.wantTotal(measure.BytesOut, tolerance, 219_540)
	c.wantTotal(measure.RecordsIn, tolerance, 250)
	c.want(by(measure.BytesIn, topic), tolerance, values{"orders": 104_240, "payments.eu": 11_060, "audit": 0})
	c.want(by(measure.BytesOut, topic), tolerance, values{"orders": 208_480, "payments.eu": 11_060})
	c.want(by(measure.RecordsIn, topic), tolerance, recordsIn)
	c.want(d.Query{Measure: measure.RetainedBytes, Only: measure.Key{Topic: "audit"}}, 0, values{"": 329_991})
	c.wantTotal(measure.Partitions, 0, 13)
	c.want(by(measure.Partitions, topic), 0, partitions)
	c.wantTotal(measure.ProduceRequests, 0.05, 20)
	c.wantTotal(measure.Brokers, 0, 2)
	c.wantTotal(measure.ActiveControllers, 0, 1)
	for _, m := range []measure.Measure{measure.UnderReplicated, measure.UnderMinISR, measure.OfflinePartitions, measure.FencedBrokers} {
		c.wantTotal(m, 0, 0)
	}
	c.want(by(measure.UnderReplicated, topic), 0, noneByTopic)
	c.want(by(measure.UnderMinISR, topic), 0, noneByTopic)
}

func wantSocketTruth(c cluster) {
	c.t.Helper()
	c.wantBetween(by(measure.Connections), 30, 32)
	c.wantBetween(by(measure.Authentications), 29.0/60, 31.0/60)
	c.wantBetween(by(measure.FailedAuths), 11.0/60, 13.0/60)
}

func wantGroupTruth(c cluster) {
	c.t.Helper()
	c.want(by(measure.RecordsOut, group, topic), 0.01, values{
		"billing/orders": 200, "billing/payments.eu": 50, "shipping/orders": 200, "stalled/audit": 0, "ahead/audit": 0,
	})
	c.wantTotal(measure.RecordsOut, 0.01, 450)
	for name, bounds := range map[string][2]float64{"billing": {150, 175}, "shipping": {460, 480}, "stalled": {500, 500}, "ahead": {0, 0}} {
		c.wantBetween(d.Query{Measure: measure.Lag, Only: measure.Key{Group: name}}, bounds[0], bounds[1])
	}
	c.want(d.Query{Measure: measure.Lag, By: []measure.Dimension{group}, Only: measure.Key{Topic: "audit"}}, 0, values{"stalled": 500, "ahead": 0})
}

func wantClientTruth(c cluster) {
	c.t.Helper()
	c.want(by(measure.PollGapMean, client), 0.01, values{"billing-1": 0.25, "shipping-1": 1})
	c.wantBetween(d.Query{Measure: measure.PollGapMax, Only: measure.Key{Client: "billing-1"}}, 0.25, 0.256)
	c.wantBetween(by(measure.PollGapMax), 1, 1.006)
	c.wantBetween(by(measure.SinceLastPoll), 0, 1)
	c.want(by(measure.ProducedBytes, client, topic), 0.01, values{"checkout-1/orders": 104_240, "checkout-1/payments.eu": 11_060})
	c.wantTotal(measure.ProducedRecords, 0.01, 250)
	c.want(by(measure.ConsumedBytes, client, topic), 0.01, values{"billing-1/orders": 101_800, "billing-1/payments.eu": 10_450, "shipping-1/orders": 101_800})
	c.wantTotal(measure.ConsumedRecords, 0.01, 450)
	c.want(d.Query{Measure: measure.ConsumedRecords, Only: measure.Key{Topic: "payments.eu"}}, 0.01, values{"": 50})
}

func TestBrokerDialects(t *testing.T) {
	for name, truth := range brokerRecordings {
		t.Run(name, func(t *testing.T) {
			all := recorded(t, name)
			c := read(t, d.Options{}, all)
			c.wantDialects(truth.dialect)
			c.wantWarning("")
			wantBrokerTruth(c, truth.tolerance)
			c.want(by(measure.RecordsIn, broker), truth.tolerance, values{"broker-1": 125, "broker-2": 125})
			c.want(d.Query{Measure: measure.RetainedBytes, Only: measure.Key{Topic: "orders"}}, 0.02, values{"": 208_480 * truth.seconds})
			c.wantTotal(measure.ProduceLatency, 0, truth.produceMillis/1000)
			c.wantTotal(measure.FetchLatency, 0, truth.fetchMillis/1000)
			c.wantTotal(measure.Requests, 1e-6, requestsPerSecond(all))
			if name == "jmx-example-2.0.0" {
				c.wantOnly(brokerMeasures...)
			} else {
				c.wantOnly(slices.Concat(brokerMeasures, socketMeasures)...)
				wantSocketTruth(c)
			}
			if got := c.current(by(measure.BytesIn)); !got.AsOf.Equal(scraped) || got.Dialect.Name != truth.dialect {
				t.Errorf("origin = %+v", got.Origin)
			}
		})
	}
}

// requestsPerSecond adds up a recording's requests, each fetch once.
func requestsPerSecond(all samples) (rate float64) {
	type id struct{ instance, request, version string }
	first := map[id]float64{}
	for _, s := range all { // in order of time for each instance
		key := id{s.Labels["instance"], s.Labels["request"], s.Labels["version"]}
		isCount := s.Labels["name"] == "" || strings.HasSuffix(strings.ToLower(s.Name), "_count")
		if key.version == "" || !isCount || key.request == "FetchConsumer" || key.request == "FetchFollower" {
			continue
		}
		if before, ok := first[key]; ok {
			rate += (s.Value - before) / 60
		}
		first[key] = s.Value
	}
	return rate
}

func TestKafkaExporter(t *testing.T) {
	c := read(t, d.Options{}, recorded(t, "kafka-exporter"))
	c.wantDialects("kafka-exporter")
	c.wantOnly(measure.RecordsIn, measure.RecordsOut, measure.Partitions, measure.Brokers, measure.UnderReplicated, measure.OfflinePartitions, measure.Lag)
	wantExporterTruth(c)
	c.want(by(measure.UnderReplicated, topic), 0, noneByTopic)
	c.want(by(measure.OfflinePartitions, topic), 0, noneByTopic)
}

func TestKMinion(t *testing.T) {
	c := read(t, d.Options{}, recorded(t, "kminion"))
	c.wantDialects("kminion")
	c.wantOnly(measure.RecordsIn, measure.RecordsOut, measure.Partitions, measure.Brokers, measure.RetainedBytes, measure.Lag)
	wantExporterTruth(c)
	c.want(d.Query{Measure: measure.RetainedBytes, Only: measure.Key{Topic: "orders"}}, 0.02, values{"": 208_480 * 381.3})
	c.want(by(measure.RetainedBytes, broker), 0, values{"1": 45_086_687, "2": 44_976_690})
}

func wantExporterTruth(c cluster) {
	c.t.Helper()
	wantGroupTruth(c)
	c.want(by(measure.RecordsIn, topic), 0.01, recordsIn)
	c.want(by(measure.Partitions, topic), 0, partitions)
	c.wantTotal(measure.Partitions, 0, 13)
	c.wantTotal(measure.Brokers, 0, 2)
}

func TestClientDialects(t *testing.T) {
	for name, dialect := range map[string]string{
		"client-micrometer": "client-micrometer", "client-confluent": "client-confluent",
		"client-confluent-0.20": "client-confluent", "client-strimzi-reporter": "client-strimzi",
	} {
		t.Run(name, func(t *testing.T) {
			c := read(t, d.Options{}, recorded(t, name))
			c.wantDialects(dialect)
			c.wantOnly(measure.PollGapMean, measure.PollGapMax, measure.SinceLastPoll, measure.ProducedBytes, measure.ProducedRecords, measure.ConsumedBytes, measure.ConsumedRecords)
			wantClientTruth(c)
		})
	}
}

func wantWholeTruth(c cluster) {
	c.t.Helper()
	wantBrokerTruth(c, 0.05)
	wantSocketTruth(c)
	wantGroupTruth(c)
	wantClientTruth(c)
}

// Every exporter at once, each on its own port, twice over, through HTTP.
func TestEverythingTogetherCountsOnce(t *testing.T) {
	all := recorded(t, dialecttest.Recordings()...)
	for _, s := range all {
		s.Labels["instance"] += ":" + s.Labels["job"]
	}
	all = append(all, dialecttest.ConfluentCloud(now)...)
	store := dialecttest.Load(t, dialecttest.WithLabels(all, "ha", "a"), dialecttest.WithLabels(all, "ha", "b"))
	remote, err := promql.NewRemote(promql.RemoteConfig{URL: dialecttest.Serve(t, store), Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer remote.Close()
	c := readFrom(t, remote, d.Options{ReplicaLabels: []string{"ha"}})
	wantWholeTruth(c)
	c.wantWarning("each hold a whole cluster")
	if want := d.DialectCount - 2; len(c.Dialects) != want { // all but Redpanda and pushed telemetry
		t.Errorf("found %v", c.Dialects)
	}

	// A chart's last point is the present value, for every way to split a measure.
	for _, a := range c.Measures {
		for _, dim := range a.By {
			q := by(a.Measure, dim)
			chart, err := c.Range(t.Context(), q, promql.Range{Start: now.Add(-time.Minute), End: now, Step: 30 * time.Second})
			want := c.values(q)
			if err != nil || len(chart.Lines) != len(want) || len(want) == 0 {
				t.Fatalf("%+v has %d lines and %d values: %v", q, len(chart.Lines), len(want), err)
			}
			for _, line := range chart.Lines {
				if last := line.Points[len(line.Points)-1]; !last.Time.Equal(now) || math.Abs(last.Value-want[keyText(line.Key)]) > 1e-6 {
					t.Errorf("%+v: %v ends at %v, want %v", q, line.Key, last, want)
				}
			}
		}
	}
}
