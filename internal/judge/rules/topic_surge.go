package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// TopicSurge is a steady topic that takes far more than it did.
var TopicSurge = &Rule{
	Code:        "topic-surge",
	Severity:    finding.Notice,
	Consequence: "Its consumers may fall behind and get full batches, and its retention by size covers less time.",
	Steps:       []finding.Step{{Text: "If nobody expects it, look for a producer that replays, backfills or retries in a loop."}},
	Manual: Manual{
		Section: TheCluster,
		Text: "A steady topic has taken three times its usual rate for a minute and a half. A job that starts is [no surge](producers.md#a-topic-that-surges), nor is a rise that comes at that time every day. " +
			"A group that falls behind meanwhile has `surge` among its causes.",
		Remedy: "none, if it is expected.",
		Clears: "when the rate falls back, or has become the usual one.",
	},
	Cluster: topicSurge,
}

// surgeLasts is longer than one burst stays in a topic's rate.
const surgeLasts = 90 * time.Second

func topicSurge(c *Cluster) (answer Answer) {
	for i := range c.Topics {
		t := &c.Topics[i]
		if s := t.Traffic.Surge; s.Unusual && c.Now.Sub(s.Since) >= surgeLasts && t.In.Known && !t.Internal && !ofStreams(t.Name) {
			answer.findings = append(answer.findings, finding.Finding{Topic: t.Name, Since: s.Since, Summary: describeSurge(t), Facts: finding.Facts{Topic: t.Name}})
		}
	}
	if slices.ContainsFunc(c.open, func(e entry) bool { t := c.Topic(e.Topic); return t != nil && !t.In.Known }) {
		answer.status = isUnknown
	}
	return answer
}

func describeSurge(t *view.Topic) string {
	return fmt.Sprintf("Traffic on %s has surged to %s, from a usual %s.", words.Code(t.Name), words.Rate(t.In.Value), words.Rate(t.Traffic.Surge.Usual))
}
