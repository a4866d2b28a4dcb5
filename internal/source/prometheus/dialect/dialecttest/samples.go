// Package dialecttest gives tests a Prometheus that holds recorded scrapes of a
// cluster with known traffic, described in scrapes/README.md:
//
//	now := time.Now()
//	url := dialecttest.Serve(t, dialecttest.Load(t, dialecttest.Recorded(t, now, "strimzi-jmx", "kafka-exporter")))
package dialecttest

import (
	"compress/gzip"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/foghorn/foghorn/internal/store/history"
)

//go:embed scrapes/*/*.prom.gz
var scrapes embed.FS

// Sample is one value of one series.
type Sample struct {
	At     time.Time
	Name   string
	Labels map[string]string
	Value  float64
}

// Recordings lists the names that [Recorded] takes.
func Recordings() []string {
	dirs, _ := scrapes.ReadDir("scrapes") // embedded, so it is there
	var names []string
	for _, dir := range dirs {
		names = append(names, dir.Name())
	}
	return names
}

// Recorded returns two scrapes of each named recording: one at the given time
// and one a minute before. Their job is the recording's name. Like any scrapes,
// they count as current for five minutes.
func Recorded(t testing.TB, at time.Time, names ...string) []Sample {
	t.Helper()
	var samples []Sample
	for _, name := range names {
		files, _ := fs.Glob(scrapes, "scrapes/"+name+"/*")
		if len(files) == 0 {
			t.Fatalf("there is no recording %q; there are %v", name, Recordings())
		}
		for _, file := range files {
			instance, rest, _ := strings.Cut(path.Base(file), ".")
			when := at
			if strings.HasPrefix(rest, "0.") {
				when = at.Add(-time.Minute)
			}
			scrape, err := readScrape(file, when)
			if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			samples = append(samples, WithLabels(scrape, "job", name, "instance", instance)...)
		}
	}
	return samples
}

func readScrape(file string, at time.Time) ([]Sample, error) {
	f, err := scrapes.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(text)
	var samples []Sample
	for name, family := range families {
		for _, m := range family.GetMetric() {
			labels := map[string]string{}
			for _, pair := range m.GetLabel() {
				labels[pair.GetName()] = pair.GetValue()
			}
			samples = append(samples, Sample{at, name, labels, m.GetUntyped().GetValue()})
		}
	}
	return samples, err
}

// WithLabels returns a copy of samples with labels set, as pairs of name and value.
func WithLabels(samples []Sample, pairs ...string) []Sample {
	samples = slices.Clone(samples)
	for i := range samples {
		labels := map[string]string{}
		maps.Copy(labels, samples[i].Labels)
		for pair := range slices.Chunk(pairs, 2) {
			labels[pair[0]] = pair[1]
		}
		samples[i].Labels = labels
	}
	return samples
}

// Load stores samples in a history that lasts for the test. The samples of one
// instant are one refresh, so a series ends at the first instant that lacks it.
func Load(t testing.TB, samples ...[]Sample) *history.Store {
	t.Helper()
	store, err := history.Open(t.TempDir(), history.StoreOptions{QueryTimeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	byInstant := map[int64][]Sample{}
	for _, s := range slices.Concat(samples...) {
		byInstant[s.At.UnixMilli()] = append(byInstant[s.At.UnixMilli()], s)
	}
	for _, at := range slices.Sorted(maps.Keys(byInstant)) {
		err := store.Append(time.UnixMilli(at), func(b *history.Batch) {
			for _, s := range byInstant[at] {
				var pairs []string
				for _, name := range slices.Sorted(maps.Keys(s.Labels)) {
					pairs = append(pairs, name, s.Labels[name])
				}
				b.Add(s.Name, s.Value, pairs...)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return store
}

// ConfluentCloud returns ten minutes of the recordings' traffic as Confluent
// Cloud's documentation says that it exports them: counts of one minute, of
// which the newest is dated five minutes before now, floored to the minute.
// It is built, not recorded. Retained bytes need more than 32 bits.
func ConfluentCloud(now time.Time) []Sample {
	var samples []Sample
	for ago := 14; ago >= 5; ago-- {
		add := func(name string, value float64, pairs ...string) {
			s := Sample{At: now.Truncate(time.Minute).Add(-time.Duration(ago) * time.Minute), Name: "confluent_kafka_server_" + name, Value: value}
			samples = append(samples, WithLabels([]Sample{s}, pairs...)...)
		}
		for topic, v := range map[string]struct{ bytes, records, readers, retained float64 }{
			"orders":      {104_240, 200, 2, 6e9},
			"payments.eu": {11_060, 50, 1, 7e8},
		} {
			add("received_bytes", 60*v.bytes, "topic", topic)
			add("sent_bytes", 60*v.bytes*v.readers, "topic", topic)
			add("received_records", 60*v.records, "topic", topic)
			add("sent_records", 60*v.records*v.readers, "topic", topic)
			add("retained_bytes", v.retained, "topic", topic)
		}
		add("partition_count", 9)
		add("active_connection_count", 7)
		add("successful_authentication_count", 30)
		add("request_count", 1200, "type", "Produce")
		add("request_count", 600, "type", "Fetch")
		for partition, lag := range []float64{400, 100} {
			add("consumer_lag_offsets", lag, "consumer_group_id", "stalled", "topic", "audit", "partition", fmt.Sprint(partition))
		}
	}
	return WithLabels(samples, "job", "confluent-cloud", "instance", "cloud.test:443", "kafka_id", "lkc-1")
}
