package monitor

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/prometheus"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

func prometheusAt(t *testing.T, url string) *prometheus.Poller {
	t.Helper()
	remote, err := promql.NewRemote(promql.RemoteConfig{URL: url, Timeout: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(remote.Close)
	reader, err := dialect.NewReader(remote, dialect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &prometheus.Poller{Address: url, Reader: reader}
}

func checkOf(t *testing.T, c Cluster) *view.View {
	t.Helper()
	m, err := New(c, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return m.Check(t.Context(), CheckOptions{Deadline: time.Minute})
}

func checkSamples(t *testing.T, samples ...[]dialecttest.Sample) *view.View {
	return checkOf(t, Cluster{Prometheus: prometheusAt(t, dialecttest.Serve(t, dialecttest.Load(t, samples...)))})
}

func TestPrometheusAloneShowsTheCluster(t *testing.T) {
	recorded := dialecttest.Recorded(t, time.Now(), "strimzi-reporter", "kafka-exporter", "client-micrometer")
	v := checkSamples(t, recorded)
	equal(t, "findings", len(v.Findings), 0)
	equal(t, "lag", v.Group("stalled").Lag.Records, cluster.Some[int64](500))
	orders := v.Topic("orders")
	if in := v.Figure(measure.RecordsIn); in.Value < 245 || in.Value > 255 || !orders.BytesIn.Known || orders.Writers[0].ClientID != "checkout-1" || !slices.Contains(orders.Readers, "shipping") {
		t.Errorf("%+v and %+v", in, orders)
	}

	for i := range recorded {
		if s := &recorded[i]; strings.Contains(s.Name, "offlinepartitionscount") || strings.Contains(s.Name, "underreplicatedpartitions") {
			s.Value = 2
		}
	}
	if got := codesOf(checkSamples(t, recorded).Findings); !slices.Equal(got, []finding.Code{rules.PartitionOffline.Code, rules.UnderReplicated.Code}) {
		t.Errorf("findings %v", got)
	}
}

func TestPrometheusAloneSeesGrowthButNotASawtooth(t *testing.T) {
	var samples []dialecttest.Sample
	for i := range 48 {
		at := time.Now().Add(time.Duration(i-47) * 15 * time.Second)
		for group, lag := range map[string]int{"growing": 100*i + 500*(i%4), "sawtooth": 5000 * (i % 9), "burst": 9000 * (i / 30), "draining": 9000 - 100*i} {
			samples = append(samples, dialecttest.Sample{
				At: at, Name: "kafka_consumergroup_lag", Value: float64(lag),
				Labels: map[string]string{"job": "k", "instance": "k", "consumergroup": group, "topic": "t", "partition": "0"},
			})
		}
	}
	found := checkSamples(t, samples).Findings
	if len(found) != 1 || found[0].Code != rules.FallingBehind.Code || found[0].Group != "growing" {
		t.Errorf("findings %+v", found)
	}
}

func TestABrokenPrometheusIsNamed(t *testing.T) {
	serve := func(h http.HandlerFunc) string {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		return server.URL
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	problems := make(map[string]bool)
	for _, url := range []string{
		gone.URL,
		serve(func(_ http.ResponseWriter, r *http.Request) { _ = r.ParseForm(); <-r.Context().Done() }),
		serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }),
		serve(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><title>Sign in</title>") }),
		dialecttest.Serve(t, dialecttest.Load(t)),
	} {
		p := prometheusAt(t, url)
		alone := checkOf(t, Cluster{Prometheus: p})
		problem := strings.ReplaceAll(alone.Problem, strings.TrimPrefix(url, "http://"), "")
		if problem == "" || problems[problem] || alone.Figure(measure.RecordsIn).Known {
			t.Errorf("the problem is %q", alone.Problem)
		}
		problems[problem] = true
	}
}

func sample(name string, value float64, ago time.Duration, labels ...string) []dialecttest.Sample {
	return dialecttest.WithLabels([]dialecttest.Sample{{Name: name, Value: value, At: time.Now().Add(-ago)}}, append([]string{"instance", "a:1", "job", "j"}, labels...)...)
}

func TestPrometheusShowsControllersDisksAndElections(t *testing.T) {
	const active, dirs, unclean = "kafka_controller_kafkacontroller_activecontrollercount", "kafka_log_logmanager_offlinelogdirectorycount", "kafka_controller_controllerstats_uncleanleaderelections_total"
	for want, values := range map[finding.Code][3]float64{"": {1, 0, 3}, "quorum-at-risk": {0, 0, 3}, "log-dir-offline": {1, 1, 3}, "unclean-election": {1, 0, 4}} {
		v := checkSamples(t, sample(unclean, 3, time.Minute), sample(active, values[0], time.Second), sample(dirs, values[1], time.Second), sample(unclean, values[2], time.Second))
		if got := codesOf(v.Findings); fmt.Sprint(got) != "["+string(want)+"]" {
			t.Errorf("%v, want %q", got, want)
		}
	}
}

func TestPushedTelemetryIsJoinedByGroup(t *testing.T) {
	for _, prefix := range []string{"", "clients_", "kip_714_"} {
		gap := func(group string, ms float64) []dialecttest.Sample {
			return slices.Concat(
				sample(prefix+"org_apache_kafka_consumer_time_between_poll_max", ms, time.Second, "group_id", group, "client_id", "shared"),
				sample("kafka_consumergroup_lag", 1, time.Second, "consumergroup", group, "topic", "t", "partition", "0"))
		}
		v := checkSamples(t, gap("slow", 280_000), gap("quick", 100))
		equal(t, "quick", v.Group("quick").PollGap.Longest, 100*time.Millisecond)
		if len(v.Findings) != 1 || v.Findings[0].Code != rules.NearPollLimit.Code || v.Findings[0].Group != "slow" {
			t.Errorf("%+v", v.Findings)
		}
	}
}

func TestAnotherFoghornsFindingsAreShownButNotOurOwn(t *testing.T) {
	of := func(instance string, brokers float64, group string) []dialecttest.Sample {
		return dialecttest.WithLabels(slices.Concat(
			sample("kafka_brokers", 3, time.Second), sample("foghorn_up", 1, time.Second), sample("foghorn_watches_brokers", brokers, time.Second),
			sample("foghorn_finding", 1, time.Second, "code", "eviction-loop", "severity", "critical", "group", group),
			sample("foghorn_finding", 1, time.Second, "code", "broker-unreachable", "severity", "notice", "subject", "broker 2"),
		), "instance", instance, "cluster_name", "eu")
	}
	v := checkSamples(t, of("one:3000", 1, "billing"), of("replica:3000", 1, "billing"), of("self:3000", 0, "echo"))
	if f := v.Findings; len(f) != 2 || f[0].Group != "billing" || f[0].Facts.ReportedBy != "one:3000" || f[1].Severity != finding.Notice {
		t.Errorf("%+v", f)
	}
}
