package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// A monitor is one program in one mode, at its defaults but for where to
// connect, where to listen and how often to refresh.
type monitor struct {
	name   string
	binary string
	// setup returns the arguments, the environment and the files that it needs.
	setup func(brokers string, port int) launch
	lag   lagMetric
	// readsHistory says that it has no lag until it has read all of __consumer_offsets.
	readsHistory bool
}

type launch struct {
	args, env []string
	files     map[string]string
}

// A lagMetric names the series of lag by partition, and its labels.
type lagMetric struct{ name, group, topic, partition string }

const foghorn = "Foghorn"

type binaries struct{ foghorn, kminion, kafkaExporter, burrow string }

// monitors returns Foghorn, and then the peers that were given. refresh is Foghorn's.
func (b binaries) monitors(refresh time.Duration) ([]monitor, error) {
	exporterLag := lagMetric{"kafka_consumergroup_lag", "consumergroup", "topic", "partition"}
	kminionLag := lagMetric{"kminion_kafka_consumer_group_topic_partition_lag", "group_id", "topic_name", "partition_id"}
	burrowLag := lagMetric{"burrow_kafka_consumer_partition_lag", "consumer_group", "topic", "partition"}

	given := []monitor{{name: foghorn, binary: b.foghorn, setup: setUpFoghorn(refresh), lag: exporterLag}}
	for _, m := range []monitor{
		{name: "KMinion, admin API", binary: b.kminion, setup: setUpKMinion("adminApi"), lag: kminionLag},
		{name: "KMinion, offsets topic", binary: b.kminion, setup: setUpKMinion("offsetsTopic"), lag: kminionLag, readsHistory: true},
		{name: "kafka_exporter", binary: b.kafkaExporter, setup: setUpKafkaExporter, lag: exporterLag},
		{name: "Burrow", binary: b.burrow, setup: setUpBurrow, lag: burrowLag, readsHistory: true},
	} {
		if m.binary == "" {
			continue
		}
		path, err := exec.LookPath(m.binary)
		if err != nil {
			return nil, fmt.Errorf("%s: %w. Give the path of its binary", m.name, err)
		}
		if m.binary, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		given = append(given, m)
	}
	return given, nil
}

func setUpFoghorn(refresh time.Duration) func(string, int) launch {
	return func(brokers string, port int) launch {
		return launch{args: []string{"serve", "--brokers", brokers, "--listen", loopback(port), "--interval", refresh.String(), "--data-dir", "data"}}
	}
}

func setUpKMinion(mode string) func(string, int) launch {
	return func(brokers string, port int) launch {
		return launch{env: []string{"CONFIG_FILEPATH=kminion.yaml"}, files: map[string]string{"kminion.yaml": fmt.Sprintf(`
kafka: {brokers: [%q]}
minion: {consumerGroups: {scrapeMode: %s}}
exporter: {host: 127.0.0.1, port: %d}
`, brokers, mode, port)}}
	}
}

func setUpKafkaExporter(brokers string, port int) launch {
	return launch{args: []string{"--kafka.server", brokers, "--web.listen-address", loopback(port)}}
}

func setUpBurrow(brokers string, port int) launch {
	return launch{args: []string{"--config-dir", "."}, files: map[string]string{"burrow.toml": fmt.Sprintf(`
cluster.lab = {class-name = "kafka", servers = [%[1]q], offset-refresh = %.0[2]f}
consumer.lab = {class-name = "kafka", servers = [%[1]q], cluster = "lab"}
httpserver.default = {address = %[3]q}
`, brokers, interval.Seconds(), loopback(port))}}
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }
