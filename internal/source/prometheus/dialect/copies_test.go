package dialect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/foghorn/foghorn/internal/model/measure"
	d "github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
)

func TestReplicasCountOnce(t *testing.T) {
	all := recorded(t, "strimzi-jmx", "kafka-exporter", "client-micrometer")
	for label, warning := range map[string]string{"prometheus_replica": "", "unheard_of": `different values of "unheard_of"`} {
		t.Run(label, func(t *testing.T) {
			// One replica has lost a broker.
			partial := slices.DeleteFunc(slices.Clone(all), func(s dialecttest.Sample) bool { return s.Labels["instance"] == "broker-2" })
			c := read(t, d.Options{}, dialecttest.WithLabels(partial, label, "a"), dialecttest.WithLabels(all, label, "b"))
			wantWholeTruth(c)
			c.wantWarning(warning)
		})
	}
}

func TestTwoOfOneExporterCountOnce(t *testing.T) {
	for _, name := range []string{"kafka-exporter", "kminion"} {
		all := recorded(t, name)
		wantExporterTruth(read(t, d.Options{}, all, dialecttest.WithLabels(all, "instance", "other", "cluster_name", "default")))
	}
}

func TestOneJobWithSeveralExportersOnEachBroker(t *testing.T) {
	var all samples
	for port, name := range map[string]string{":7071": "confluent", ":9404": "strimzi-jmx", ":9405": "strimzi-jmx-1.6"} {
		for _, s := range recorded(t, name) {
			s.Labels["job"], s.Labels["instance"] = "kafka", s.Labels["instance"]+port
			all = append(all, s)
		}
	}
	c := read(t, d.Options{}, all)
	wantBrokerTruth(c, 0.05)
	wantSocketTruth(c)
	c.wantWarning(`The ports "7071", "9404", "9405" each serve a whole cluster`)
}

func TestBrokersOnOneHostAddUp(t *testing.T) {
	all := recorded(t, "strimzi-jmx")
	for _, s := range all {
		s.Labels["instance"] = strings.Replace(s.Labels["instance"], "broker-", "host:940", 1)
	}
	c := read(t, d.Options{}, all)
	wantBrokerTruth(c, 0.05)
	c.wantWarning("")
}

func TestJobsWithDifferentBrokersAddUp(t *testing.T) {
	all := recorded(t, "confluent")
	for _, s := range all {
		s.Labels["job"] = s.Labels["instance"]
	}
	c := read(t, d.Options{}, all)
	wantBrokerTruth(c, 0.05)
	wantSocketTruth(c)
	c.wantWarning("")
}

func TestProcessesThatShareAClientID(t *testing.T) {
	all := recorded(t, "client-micrometer")
	c := read(t, d.Options{}, all, dialecttest.WithLabels(all, "instance", "another-pod"))
	c.wantTotal(measure.ProducedRecords, 0.01, 500)
	c.want(by(measure.PollGapMean, client), 0.01, values{"billing-1": 0.25, "shipping-1": 1})
}

func TestApplicationsWithDifferentDialects(t *testing.T) {
	other := recorded(t, "client-confluent")
	for _, s := range other {
		s.Labels["client_id"] += "b"
	}
	c := read(t, d.Options{}, recorded(t, "client-micrometer"), other)
	c.want(by(measure.ProducedRecords, client), 0.01, values{"checkout-1": 250, "checkout-1b": 250})
}

func TestSelectorPicksOneCluster(t *testing.T) {
	prod := recorded(t, "strimzi-jmx", "kafka-exporter", "client-micrometer")
	test := dialecttest.WithLabels(prod, "strimzi_io_cluster", "test")
	for i := range test {
		test[i].Labels["instance"] += "-test"
		test[i].Value *= 3
	}
	store := dialecttest.Load(t, dialecttest.WithLabels(prod, "strimzi_io_cluster", "prod"), test)

	c := readFrom(t, store, d.Options{Selector: `strimzi_io_cluster="prod"`})
	wantWholeTruth(c)
	c.wantWarning("")

	c = readFrom(t, store, d.Options{})
	c.wantWarning(`Set a selector such as strimzi_io_cluster="prod"`)
	c.wantWarning("One job holds several clusters")
}
