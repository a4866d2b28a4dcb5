package finding

import (
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/foghorn/foghorn/internal/model/client"
)

func advise(b Budget) (Finding, string) {
	var f Finding
	b.Advise(&f)
	var text strings.Builder
	for _, s := range f.Steps {
		text.WriteString(s.Text + "\n" + s.Paste + "\n")
	}
	return f, text.String()
}

func TestAdvice(t *testing.T) {
	slow := func(c client.Kind) Budget {
		return Budget{Client: c, Limit: 5 * time.Minute, Record: 700 * time.Millisecond, Batch: 500}
	}
	static := slow(client.Java)
	static.Static, static.Session = true, 45*time.Second
	for name, test := range map[string]struct {
		budget Budget
		want   []string
	}{
		"Java":         {slow(client.Java), []string{"\nmax.poll.records=210\n", "\nmax.poll.interval.ms=700000\n"}},
		"Spring Boot":  {slow(client.Spring), []string{"\nspring.kafka.consumer.max-poll-records=210\n", "properties[max.poll.interval.ms]=700000\n"}},
		"Connect":      {slow(client.Connect), []string{`"consumer.override.max.poll.records": "210"`}},
		"kafka-python": {slow(client.KafkaPython), []string{"max_poll_records=210", "max_poll_interval_ms=700000"}},
		"static":       {static, []string{"static", "45 s"}},
		"librdkafka":   {Budget{Client: client.Librdkafka, Limit: 10 * time.Second, Batch: 1, Took: 15 * time.Second}, []string{"smaller batch cannot help", "max.poll.interval.ms=30000"}},
		"one record":   {Budget{Client: client.Java, Limit: 10 * time.Second, Batch: 500, Took: 15 * time.Second, TookRecords: 1}, []string{"smaller batch cannot help", "max.poll.interval.ms=30000"}},
		"no pace":      {Budget{Client: client.Java, Limit: 10 * time.Second, Batch: 500, BatchAssumed: true, Took: 20 * time.Second}, []string{"max.poll.records=120", "scaled from the batch time", "25%"}},
		"no size":      {Budget{Limit: 10 * time.Second, Took: 20 * time.Second}, []string{"to 25% of what it is", "max.poll.interval.ms=40000"}},
	} {
		_, text := advise(test.budget)
		for _, want := range test.want {
			if !strings.Contains(text, want) {
				t.Errorf("%s: no %q in:\n%s", name, want, text)
			}
		}
	}
}

func TestEachRemedyLeavesHalfTheLimitSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := Budget{
			Limit:  time.Duration(rapid.IntRange(1000, 3_600_000).Draw(t, "limit")) * time.Millisecond,
			Record: time.Duration(rapid.IntRange(1, 60_000).Draw(t, "record")) * time.Millisecond,
			Batch:  rapid.IntRange(2, 10_000).Draw(t, "batch"),
		}
		f, _ := advise(b)
		records, limit := time.Duration(f.Facts.SafeMaxPollRecords), time.Duration(f.Facts.SafeMaxPollIntervalMs)*time.Millisecond
		if records*b.Record > b.Limit/2 || (records+1)*b.Record*11/10 < b.Limit/2 {
			t.Errorf("a batch of %d is not just within half of the limit", records)
		}
		if full := b.Record * time.Duration(b.Batch); limit < 2*full || limit > 2*full*11/10 {
			t.Errorf("a limit of %s is not just over twice %s", limit, full)
		}
	})
}

func TestEachRemedyLinksToAHeading(t *testing.T) {
	page, err := os.ReadFile("../../../docs/remedies.md")
	if err != nil {
		t.Fatal(err)
	}
	headings := strings.ReplaceAll(strings.ToLower(string(page)), " ", "-")
	for _, kind := range client.Kinds() {
		if _, heading, has := strings.Cut(Detach(kind).Link, "#"); has && !strings.Contains(headings, "\n##-"+heading+"\n") {
			t.Errorf("%s links to %s, which the page lacks", kind, heading)
		}
	}
}
