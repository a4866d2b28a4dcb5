//go:build real

package test

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestPrometheusAlone(t *testing.T) {
	t.Parallel()
	const (
		agent      = "io.prometheus.jmx:jmx_prometheus_javaagent:1.0.1"
		exporter   = "127.0.0.1:20599"
		prometheus = "127.0.0.1:20598"
		perSecond  = 200
	)
	jars := t.TempDir()
	if out, err := exec.Command("mvn", "-q", "-B", "dependency:copy", "-Dartifact="+agent, "-DoutputDirectory="+jars).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// Without rules, and for only the beans that matter, so that a scrape is quick.
	rules := write(t, "jmx.yaml", `includeObjectNames: ["kafka.server:type=BrokerTopicMetrics,*", "kafka.server:type=ReplicaManager,*", "kafka.controller:type=KafkaController,*", "kafka.server:type=socket-server-metrics,*"]`)
	l := startLab(t, 20292, "--jvm=-javaagent:"+must(filepath.Glob(jars + "/*.jar"))[0]+"="+exporter+":"+rules)
	l.tool("TopicCommand", "--create", "--topic", "orders", "--partitions", "3")
	config := write(t, "prometheus.yaml", "scrape_configs: [{job_name: kafka, scrape_interval: 5s, static_configs: [{targets: ['"+exporter+"']}]}]")
	background(t, exec.Command("prometheus", "--config.file", config, "--web.listen-address", prometheus, "--storage.tsdb.path", t.TempDir()))

	producer := must(kgo.NewClient(kgo.SeedBrokers(l.address), kgo.DefaultProduceTopic("orders")))
	defer producer.Close()
	go func() {
		// By the clock and not by the tick, so that a busy machine does not lower the rate.
		for began, sent := time.Now(), 0; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			for ; sent < int(time.Since(began).Seconds()*perSecond); sent++ {
				producer.Produce(context.Background(), &kgo.Record{Value: make([]byte, 100)}, nil)
			}
		}
	}()

	cmd := foghorn(t, "serve")
	if err := os.WriteFile(filepath.Join(cmd.Dir, ".env"), []byte("PROMETHEUS_API=http://"+prometheus+"/\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := serve(t, cmd)
	type lighthouse *struct {
		Data struct{ Result []struct{ Value []float64 } }
	}
	eventually(t, 4*time.Minute, func() error {
		var data struct {
			Prometheus, ReceivedRecords, ReceivedBytes, ActiveConnectionCount lighthouse
			Cluster                                                           struct{ Figures []struct{ Value float64 } }
		}
		if check, _ := check(t, "--prometheus", prometheus); len(check.Problems) > 0 {
			return fmt.Errorf("%s", check.Problems)
		}
		const fields = "{data{result{value}}}"
		s.query("{prometheus"+fields+" receivedRecords"+fields+" receivedBytes"+fields+" activeConnectionCount"+fields+" cluster{figures(measures:[RECORDS_IN]){value}}}", &data)
		if data.Prometheus == nil || data.ReceivedRecords == nil || data.ReceivedBytes == nil || data.ActiveConnectionCount == nil {
			return fmt.Errorf("some of Lighthouse's fields are null: %+v", data)
		}
		shown, minute := data.Cluster.Figures[0].Value, data.ReceivedRecords.Data.Result[0].Value[1]
		if math.Abs(shown/perSecond-1) > 0.05 || math.Abs(minute/60/perSecond-1) > 0.05 || data.Prometheus.Data.Result[0].Value[1] != 3 {
			return fmt.Errorf("%.1f records a second, %.0f a minute, and partitions %v", shown, minute, data.Prometheus.Data.Result)
		}
		t.Logf("%.1f records a second, and %.0f a minute", shown, minute)
		return nil
	})
}
