//go:build real

package test

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var soak = flag.Duration("soak", 0, "how long TestSoak runs; it is skipped without this")

// TestSoak keeps 30 topics and groups alive, and replaces one of each every two seconds.
func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("run it with -soak 30m")
	}
	const alive = 30
	l, ctx := startLab(t, 21692), t.Context()
	s, admin := serve(t, foghorn(t, "serve", "--brokers", l.address)), l.admin()
	name := func(i int) string { return fmt.Sprint("soak-", i) }
	members := make(map[int]*kgo.Client)
	readings := make(map[string][]float64)

	for i, began := 0, time.Now(); time.Since(began) < *soak; i++ {
		must(admin.CreateTopic(ctx, 3, 1, nil, name(i)))
		members[i] = must(kgo.NewClient(kgo.SeedBrokers(l.address), kgo.DefaultProduceTopic(name(i)), kgo.ConsumerGroup(name(i)), kgo.ConsumeTopics(name(i))))
		for _, m := range members {
			m.Produce(ctx, &kgo.Record{Value: []byte("v")}, nil)
			m.PollFetches(nil) //nolint:staticcheck // a nil context means "do not wait"
		}
		if old := i - alive; old >= 0 {
			members[old].Close()
			delete(members, old)
			must(admin.DeleteGroups(ctx, name(old)))
			must(admin.DeleteTopics(ctx, name(old)))
		}
		if i%5 == 0 {
			s.get("/")
			s.get("/groups?q=" + name(i))
			var series float64
			for line := range strings.Lines(s.get("/metrics")) {
				metric, value, _ := strings.Cut(strings.TrimSpace(line), " ")
				if series++; metric == "go_goroutines" || metric == "go_memstats_next_gc_bytes" || metric == "process_resident_memory_bytes" {
					readings[metric] = append(readings[metric], must(strconv.ParseFloat(value, 64)))
				}
			}
			readings["series"] = append(readings["series"], series)
		}
		time.Sleep(2 * time.Second)
	}
	for _, m := range members {
		m.Close()
	}

	for metric, values := range readings {
		var thirds [3]float64
		for i := range thirds {
			third := slices.Sorted(slices.Values(values[i*len(values)/3 : (i+1)*len(values)/3]))
			thirds[i] = third[len(third)/2]
		}
		t.Logf("%s: medians by third: %.0f", metric, thirds)
		if thirds[2] > thirds[1]*1.1 {
			t.Errorf("%s has not levelled off", metric)
		}
	}
}
