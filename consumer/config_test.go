package consumer_test

import (
	"context"
	"log/slog"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
)

var quiet = slog.New(slog.DiscardHandler)

func TestNewNamesWhatIsWrong(t *testing.T) {
	with := func(options ...kgo.Opt) func(*consumer.Config) {
		return func(c *consumer.Config) { c.Client = options }
	}
	for want, spoil := range map[string]func(*consumer.Config){
		"":                          with(kgo.DialTLS(), kgo.SASL(plain.Auth{}.AsMechanism()), kgo.Rack("a"), kgo.InstanceID("a"), kgo.ServerSideBalancer()),
		"Brokers is empty":          func(c *consumer.Config) { c.Brokers = []string{""} },
		"Brokers or Client":         func(c *consumer.Config) { c.Brokers = []string{"localhost:port"} },
		"Group is empty":            func(c *consumer.Config) { c.Group = "" },
		"Topics is empty":           func(c *consumer.Config) { c.Topics = nil },
		`"a, b", which is no topic`: func(c *consumer.Config) { c.Topics = []string{"a, b"} },
		"Order is 7":                func(c *consumer.Config) { c.Order = 7 },
		"Concurrency is negative":   func(c *consumer.Config) { c.Concurrency = -1 },
		"RateLimit is NaN":          func(c *consumer.Config) { c.RateLimit = math.NaN() },
		"records are never dropped": func(c *consumer.Config) { c.MaxAttempts = 3 },
		"would circle":              func(c *consumer.Config) { c.DeadLetterTopic = topic },
		"kgo.ConsumerGroup":         with(kgo.ConsumerGroup("another")),
		"kgo.ConsumeRegex":          with(kgo.ConsumeRegex()),
		"kgo.BlockRebalanceOnPoll":  with(kgo.BlockRebalanceOnPoll()),
		"a rebalance callback":      with(kgo.OnPartitionsRevoked(func(context.Context, *kgo.Client, map[string][]int32) {})),
		"raise it to 27s":           with(kgo.RebalanceTimeout(10 * time.Second)),
		"dead letters could be lost": func(c *consumer.Config) {
			c.DeadLetterTopic, c.Client = deadLetters, []kgo.Opt{kgo.RequiredAcks(kgo.NoAck()), kgo.DisableIdempotentWrite()}
		},
	} {
		cfg := consumer.Config{Brokers: []string{"localhost:9092"}, Group: group, Topics: []string{topic}, Logger: quiet}
		spoil(&cfg)
		_, err := consumer.New(cfg, takes(0))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	if _, err := consumer.New(consumer.Config{}, takes(0)); err == nil || strings.Count(err.Error(), "is empty") != 3 {
		t.Errorf("want all three faults at once, got %v", err)
	}
}

func TestLinksNothingOfTheMonitor(t *testing.T) {
	for pkg, allowed := range map[string][]string{
		"./progress": {"github.com/foghorn/foghorn/consumer/progress"},
		".": { // franz-go brings its compressors
			"github.com/foghorn/foghorn/consumer", "github.com/twmb/franz-go/", "github.com/klauspost/compress", "github.com/pierrec/lz4",
		},
	} {
		out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", pkg).Output()
		if err != nil || len(out) == 0 {
			t.Fatal("go list:", err)
		}
		for dep := range strings.FieldsSeq(string(out)) {
			if !slices.ContainsFunc(allowed, func(prefix string) bool { return strings.HasPrefix(dep, prefix) }) {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}
