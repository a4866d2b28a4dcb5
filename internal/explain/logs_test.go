package explain_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foghorn/foghorn/internal/explain"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/output/report"
)

// figures gives each finding's code and evictions, and its limit and offset where it has them.
func figures(r *report.Report) string {
	var all []string
	for _, f := range r.Findings {
		s := fmt.Sprintf("%s %d", f.Code, f.Facts.Evictions)
		if f.Facts.PollLimitMs > 0 {
			s += fmt.Sprintf(" %dms", f.Facts.PollLimitMs)
		}
		if f.Facts.Offset != nil {
			s += fmt.Sprintf(" %s-%d@%d", f.Facts.Topic, *f.Facts.Partition, *f.Facts.Offset)
		}
		all = append(all, s)
	}
	return strings.Join(all, ", ")
}

func TestLogsOfEachKind(t *testing.T) {
	cases := map[string][]string{
		"error-text-only-a.log":       {"evicted 1 300000ms", "MaxPollIntervalMs = "},
		"rdkafka-batch-a.log":         {"eviction-loop 4 10000ms", "first - `batch-size`", "Lower `num_messages`"},
		"maxpoll-then-session-a.log":  {"evicted 1 60000ms"},
		"newest-first-a.log":          {"evicted 3 300000ms", "not in a loop"},
		"heartbeat-expired-a.log":     {"session-timeout 0", "(likely)", "stopped once"},
		"java-unknown-member-a.log":   {"cause-unknown 0", "Group `weblogs`", "not aware of this member"},
		"kafkajs-crash-a.log":         {"session-timeout 0", "(likely)", "`heartbeat()`"},
		"streams-fenced-a.log":        {"cause-unknown 0", "`transaction-timeout`"},
		"quarkus-unacked-a.log":       {"partition-stalled 0 shipments-2@9041", "acknowledgement limit, not the poll limit"},
		"other-client-a-sarama.log":   {"cause-unknown 0", "`ConsumeClaim`"},
		"other-client-c-franz-go.log": {"cause-unknown 0", "Group `audit`", "`BlockRebalanceOnPoll`"},
		"json-export-a.json":          {"eviction-loop 2 300000ms stock-0@4100"},
		"last-line-eviction-a.log":    {"evicted 1 300000ms", "If it has not rejoined", "thread dump"},
	}
	paths, _ := filepath.Glob("testdata/logs/*")
	if len(paths) != len(cases) {
		t.Fatalf("%d files for %d cases", len(paths), len(cases))
	}
	for name, want := range cases {
		r, code := explain.Files([]string{"testdata/logs/" + name}, nil, 0), report.ExitWarning
		if got := figures(r); got != want[0] {
			t.Errorf("%s: got %q, want %q", name, got, want[0])
		}
		if strings.HasPrefix(want[0], "eviction-loop") {
			code = report.ExitCritical
		}
		expect(t, r, code, want[1:]...)
	}
}

// The logs are the real clients' own, from `lab/fleet/fleet play`, with shorter paths.
func TestLogsOfTheFleet(t *testing.T) {
	const cannotTell = "cause-unknown"
	for name, want := range map[string]string{
		"aiokafka-healthy": "", "kafkago-rebalance": "", "kafkajs-healthy": "", "sarama-slow-safe": "", "share-healthy": "", "streams-eos": "",
		"spring-retryable": "", "spring-poison-skips": "",

		"aiokafka-blocking":          "session-timeout",
		"aiokafka-sick":              cannotTell,
		"ck-batch-auto":              "evicted",
		"ck-batch-sick":              "eviction-loop",
		"connect-cluster":            "eviction-loop no-consumers",
		"flink-dead":                 "unknown",
		"kafkajs-slow-batch":         "session-loop",
		"parallel-consumer-poison":   "partition-stalled",
		"sarama-rebalance":           cannotTell,
		"share-lock-expires":         "redelivery-loop",
		"spring-poison-forever":      "partition-stalled",
		"spring-poison-long-backoff": "eviction-loop",
		"streams-eos-txn-timeout":    "transaction-loop",
		"streams-newproto-sick":      "evicted",
		"streams-slow-safe":          "evicted",
	} {
		r := explain.Files([]string{"testdata/fleet/" + name + ".log.gz"}, nil, 0)
		var got []string
		for _, f := range r.Findings {
			if f.Severity != finding.Notice {
				got = append(got, string(f.Code))
			}
		}
		if r.ExitCode() == report.ExitUnchecked {
			got = append(got, r.Status())
		}
		if strings.Join(got, " ") != want || r.Subject != "1 log" {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestALogThatEndsBadlyIsNotOK(t *testing.T) {
	const (
		python    = "2026-05-04 06:00:00,000 INFO kafka.coordinator Successfully joined group orders with generation 3\n"
		traceback = "Traceback (most recent call last):\n  File \"app.py\", line 9, in <module>\nKeyError: 'sku'\n"
		java      = "2026-05-04 06:00:00,000 INFO [Consumer clientId=c-1, groupId=orders] "
		joins     = java + "Successfully joined group with generation Generation{generationId=3, memberId='c-1-a', protocol='range'}\n"
		revokes   = java + "Revoke previously assigned partitions orders-0\n"
	)
	for log, want := range map[string]int{
		python + traceback: report.ExitUnchecked,
		python + traceback + "2026-05-04 06:05:00,000 INFO app 100 orders handled\n": report.ExitFine,
		joins + revokes: report.ExitUnchecked,
		joins + revokes + java + "Adding newly assigned partitions: orders-1\n": report.ExitFine,
	} {
		if r := explain.Files([]string{"-"}, strings.NewReader(log), 0); r.ExitCode() != want {
			t.Errorf("%q gives %d, want %d: %+v", log, r.ExitCode(), want, r)
		}
	}
}
