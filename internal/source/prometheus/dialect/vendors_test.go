package dialect_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/tsdb"

	"github.com/foghorn/foghorn/internal/model/measure"
	d "github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/history"
)

// These series are built from their makers' documentation, not recorded.

var newestMinute = now.Truncate(time.Minute).Add(-5 * time.Minute)

func TestConfluentCloud(t *testing.T) {
	all := dialecttest.ConfluentCloud(now)
	c := read(t, d.Options{}, all, dialecttest.WithLabels(all, "job", "second", "replica", "b"))
	c.wantDialects("confluent-cloud")
	c.wantWarning("")
	totals := map[measure.Measure]float64{
		measure.BytesIn: 115_300, measure.BytesOut: 219_540, measure.RecordsIn: 250, measure.RecordsOut: 450, measure.RetainedBytes: 6.7e9, measure.Partitions: 9,
		measure.Connections: 7, measure.Authentications: 0.5, measure.Requests: 30, measure.ProduceRequests: 20, measure.Lag: 500,
	}
	var found []measure.Measure
	for m, want := range totals {
		c.wantTotal(m, 0, want)
		found = append(found, m)
	}
	c.wantOnly(found...)
	c.want(by(measure.Lag, group, topic), 0, values{"stalled/audit": 500})
	if got := c.current(by(measure.BytesIn)).AsOf; !got.Equal(newestMinute) {
		t.Errorf("the data is as of %v, want %v", got, newestMinute)
	}

	chart, err := c.Range(t.Context(), by(measure.RecordsIn), promql.Range{Start: now.Add(-time.Hour), End: now, Step: time.Minute})
	if err != nil || len(chart.Lines) != 1 {
		t.Fatal(chart, err)
	}
	if points := chart.Lines[0].Points; len(points) != 10 || !points[9].Time.Equal(newestMinute) || points[9].Value != 250 {
		t.Errorf("the chart has %v, want the ten minutes published", points)
	}
	for age, want := range map[time.Duration]bool{15 * time.Minute: true, 30 * time.Minute: false} {
		reading, err := c.Current(t.Context(), by(measure.BytesIn), newestMinute.Add(age))
		if _, known := reading.Total(); err != nil || known != want {
			t.Errorf("%v after the last sample: %+v, %v", age, reading, err)
		}
	}
}

// Samples that carry their own time get no staleness marker, so these are
// written straight to a TSDB.
func TestConfluentCloudTopicThatWentIdle(t *testing.T) {
	dir := t.TempDir()
	db, err := tsdb.Open(dir, nil, nil, tsdb.DefaultOptions(), nil)
	if err != nil {
		t.Fatal(err)
	}
	app := db.Appender(t.Context())
	for _, s := range dialecttest.ConfluentCloud(now) {
		if s.Labels["topic"] == "orders" && s.At.Equal(newestMinute) {
			continue
		}
		s.Labels["__name__"] = s.Name
		if _, err := app.Append(0, labels.FromMap(s.Labels), s.At.UnixMilli(), s.Value); err != nil {
			t.Fatal(err)
		}
	}
	if err := app.Commit(); err != nil {
		t.Fatal(err)
	}
	db.Close()
	store, err := history.Open(dir, history.StoreOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	c := readFrom(t, store, d.Options{})
	c.wantTotal(measure.RecordsIn, 0, 50)
	c.want(d.Query{Measure: measure.RecordsIn, Only: measure.Key{Topic: "orders"}}, 0, values{})
}

func TestRedpanda(t *testing.T) {
	var all samples
	for i, node := range []string{"node-0", "node-1"} {
		add := func(name string, value func(float64) float64, labels ...string) {
			all = append(all, series(time.Minute, "redpanda_"+name, value, append(labels, "instance", node, "job", "redpanda")...)...)
		}
		orders := func(more ...string) []string {
			return append(more, "redpanda_namespace", "kafka", "redpanda_topic", "orders")
		}
		add("kafka_request_bytes_total", growing(1000), orders("redpanda_request", "produce")...)
		add("kafka_request_bytes_total", growing(2000), orders("redpanda_request", "consume")...)
		add("kafka_request_bytes_total", growing(7), "redpanda_namespace", "redpanda", "redpanda_topic", "controller", "redpanda_request", "produce")
		add("kafka_records_produced_total", growing(10), orders()...)
		add("kafka_records_fetched_total", growing(20), orders()...)
		add("rpc_active_connections", steady(3), "redpanda_server", "kafka")
		add("rpc_active_connections", steady(50), "redpanda_server", "internal")
		for _, request := range []string{"produce", "consume"} {
			add("kafka_request_latency_seconds_count", growing(100), "redpanda_request", request)
			for le, share := range map[string]float64{"0.01": 99 - 9*float64(i), "0.02": 99, "+Inf": 100} {
				add("kafka_request_latency_seconds_bucket", growing(share), "redpanda_request", request, "le", le)
			}
		}
		for _, partition := range []string{"0", "1"} { // both nodes hold both
			add("kafka_max_offset", steady(1000-float64(i)), orders("redpanda_partition", partition)...)
		}
		led := fmt.Sprint(i)
		add("kafka_under_replicated_replicas", steady(2*float64(i)), orders("redpanda_partition", led)...)
		add("kafka_consumer_group_committed_offset", steady(900), "redpanda_group", "billing", "redpanda_topic", "orders", "redpanda_partition", led, "shard", "0")
		if i == 0 {
			add("cluster_partitions", steady(2))
			add("kafka_partitions", steady(2), orders()...)
			add("cluster_unavailable_partitions", steady(0))
			add("kafka_consumer_group_lag_sum", steady(200), "redpanda_group", "billing")
		}
	}
	c := read(t, d.Options{}, all)
	c.wantDialects("redpanda")
	var found []measure.Measure
	for m, want := range map[measure.Measure]float64{
		measure.BytesIn: 2000, measure.BytesOut: 4000, measure.RecordsIn: 20, measure.RecordsOut: 40, measure.Partitions: 2, measure.Connections: 6, measure.ProduceRequests: 200,
		measure.ProduceLatency: 0.02, measure.FetchLatency: 0.02, measure.UnderReplicated: 1, measure.OfflinePartitions: 0, measure.Lag: 200,
	} {
		c.wantTotal(m, 0, want)
		found = append(found, m)
	}
	c.wantOnly(found...)
	c.want(by(measure.ProduceLatency, broker), 0, values{"node-0": 0.01, "node-1": 0.02})
	c.want(by(measure.Lag, group, topic), 0, values{"billing/orders": 200})
	c.want(by(measure.Partitions, topic), 0, values{"orders": 2})

	onlySums := slices.DeleteFunc(all, func(s dialecttest.Sample) bool { return s.Name == "redpanda_kafka_max_offset" })
	read(t, d.Options{}, onlySums).want(by(measure.Lag, group), 0, values{"billing": 200})
}

func TestLagFromBrokers(t *testing.T) {
	const msk = "kafka_consumer_group_ConsumerLagMetrics_Value"
	for _, all := range []samples{
		slices.Concat(
			series(time.Minute, msk, steady(500), "name", "SumOffsetLag", "groupId", "stalled", "topic", "audit"),
			series(time.Minute, msk, steady(400), "name", "MaxOffsetLag", "groupId", "stalled", "topic", "audit")),
		series(time.Minute, "kafka_server_tenant_metrics_consumer_lag_offsets", steady(500), "consumergroup", "stalled", "topic", "audit", "partition", "0"),
		series(time.Minute, "kafka_consumergroup_lag_sum", steady(500), "consumergroup", "stalled", "topic", "audit"),
	} {
		read(t, d.Options{}, all).want(by(measure.Lag, group, topic), 0, values{"stalled/audit": 500})
	}
}

func TestLighthouseGetsConfluentCloudsOwnSeries(t *testing.T) {
	all := dialecttest.ConfluentCloud(now)
	c := read(t, d.Options{}, recorded(t, "kafka-exporter"), all, dialecttest.WithLabels(all, "replica", "b"))
	for _, field := range d.LighthouseFields() {
		reply, err := c.Lighthouse(t.Context(), field.Name, now)
		if err != nil || len(reply.Series) == 0 || !reply.AsOf.Equal(newestMinute) {
			t.Fatalf("%s: %+v, %v", field.Name, reply, err)
		}
		var want []d.LighthouseSeries
		for _, topic := range []string{"", "orders", "payments.eu"} {
			for _, s := range all {
				if s.Name == reply.Series[0].Name && s.At.Equal(newestMinute) && s.Labels["topic"] == topic {
					want = append(want, d.LighthouseSeries{Name: s.Name, Instance: "cloud.test:443", Job: "confluent-cloud", KafkaID: "lkc-1", Topic: topic, Value: s.Value})
				}
			}
		}
		if diff := cmp.Diff(want, reply.Series); diff != "" {
			t.Errorf("%s:\n%s", field.Name, diff)
		}
	}
}

func TestLighthouseGetsTheSameUnitsFromOtherSources(t *testing.T) {
	c := read(t, d.Options{}, recorded(t, "strimzi-reporter"))
	for field, want := range map[string]struct {
		metric string
		series int
		total  float64
	}{
		"prometheus":                    {"partition_count", 1, 13},
		"receivedBytes":                 {"received_bytes", 3, 60 * 115_300},
		"sentBytes":                     {"sent_bytes", 2, 60 * 219_540},
		"receivedRecords":               {"received_records", 3, 60 * 250},
		"sentRecords":                   {}, // brokers do not count them
		"successfulAuthenticationCount": {"successful_authentication_count", 1, 30},
		"activeConnectionCount":         {"active_connection_count", 1, 31},
		"retainedBytes":                 {"retained_bytes", 4, 230_600*381.5 + 329_991},
	} {
		reply, err := c.Lighthouse(t.Context(), field, now)
		total := 0.0
		for _, s := range reply.Series {
			total += s.Value
			if s.Name != "confluent_kafka_server_"+want.metric {
				t.Errorf("%s is named %s", field, s.Name)
			}
		}
		if err != nil || len(reply.Series) != want.series || total < 0.95*want.total || total > 1.05*want.total || (reply.Missing != "") != (want.series == 0) {
			t.Errorf("%s = %+v, %v; want %+v", field, reply, err, want)
		}
	}
}
