package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// TopicSilent is a topic whose producers have stopped, which no lag would show.
var TopicSilent = &Rule{
	Code:        "topic-silent",
	Severity:    finding.Warning,
	Consequence: "Its consumers show no lag, since nothing comes for them.",
	Steps:       []finding.Step{{Text: "Check that its producers run, and look in their logs for errors in sending."}},
	Manual: Manual{
		Section: TheCluster,
		Text: "A steady topic has taken nothing, or under a twentieth of its usual traffic, for three minutes or more. " +
			"It is a warning if the past week shows the topic to be busy at that time, and a notice if the week cannot tell. " +
			"Where [`max_silence`](producers.md#a-topic-that-falls-silent) is stated, that alone decides.",
		Remedy: "check its producers.",
		Clears: "when it has a fifth of its usual traffic again, or after a week. A notice lasts a day.",
	},
	Cluster: topicSilent,
}

func topicSilent(c *Cluster) (answer Answer) {
	var undated []string
	for _, t := range c.Topics {
		var f *finding.Finding
		switch traffic := &t.Traffic; {
		case t.Internal:
		case traffic.MaxSilence > 0:
			if f = c.pastMaxSilence(&t); f == nil && (traffic.LastWrite.IsZero() || traffic.Unseen) {
				undated = append(undated, t.Name)
			}
		case !traffic.Silence.Since.IsZero() && !ofStreams(t.Name):
			f = c.describeSilence(&t)
		}
		if f != nil {
			f.Topic, f.Facts.Topic = t.Name, t.Name
			answer.findings = append(answer.findings, *f)
		}
	}
	if len(undated) > 0 {
		answer.status, answer.note = isUnknown, fmt.Sprintf("The `max_silence` of %s. The last write is not known, as when a topic is empty or a partition is offline.", words.Names(undated, 5))
		answer.settled = func(*finding.Finding) bool { return true } // pastMaxSilence keeps its own open
	}
	if slices.ContainsFunc(c.open, func(e entry) bool { return c.Snapshot.HiddenTopics.Has(e.Topic) }) {
		answer.status, answer.settled = isUnknown, nil
	}
	return answer
}

// ofStreams reports whether Kafka Streams keeps a topic for itself. It stops only when its input or its group has.
func ofStreams(topic string) bool {
	return strings.HasSuffix(topic, "-changelog") || strings.HasSuffix(topic, "-repartition")
}

func (c *Cluster) pastMaxSilence(t *view.Topic) *finding.Finding {
	traffic := &t.Traffic
	silent, f := traffic.Idle, &finding.Finding{}
	if traffic.Stamped && !traffic.Unseen && c.Now.Sub(traffic.LastWrite) > silent {
		silent = c.Now.Sub(traffic.LastWrite)
		if traffic.Idle < traffic.MaxSilence {
			f.Confidence, f.Evidence = finding.Likely, []string{"That is by its newest record's timestamp, which its producer set."}
		}
	}
	// A silence from before a restart goes on until a write is seen.
	if i := slices.IndexFunc(c.open, func(e entry) bool { return e.Topic == t.Name }); i >= 0 && !traffic.LastWrite.After(c.open[i].Opened) {
		silent = max(silent, c.Now.Sub(c.open[i].Since))
	}
	if silent <= traffic.MaxSilence {
		return nil
	}
	f.Since = c.Now.Add(-silent)
	f.Summary = fmt.Sprintf("Nothing has been written to %s for %s, and its `max_silence` is %s.", words.Code(t.Name), words.Duration(silent), words.Exact(traffic.MaxSilence))
	return f
}

func (c *Cluster) describeSilence(t *view.Topic) *finding.Finding {
	s := t.Traffic.Silence
	lasted, usual := words.Duration(c.Now.Sub(s.Since).Round(time.Second)), words.Rate(float64(s.Usual)/view.Stretch.Seconds())
	f := &finding.Finding{
		Since:      s.Since,
		Confidence: finding.Likely,
		Summary:    fmt.Sprintf("Nothing has been written to %s for %s.", words.Code(t.Name), lasted),
		Evidence:   []string{"Until then it took at least " + usual + ", steadily.", "A week ago it was busy at this time, as on most days since."},
		Facts:      finding.Facts{Records: s.Usual},
	}
	if t.Traffic.LastWrite.After(s.Since.Add(time.Minute)) {
		f.Summary = fmt.Sprintf("Writes to %s have all but stopped, for %s.", words.Code(t.Name), lasted)
	}
	if !s.Unusual {
		f.Severity, f.Confidence = finding.Notice, finding.Assumed
		f.Evidence[1] = "The past week does not show whether it rests at this time, as at night or at the end of a job."
		f.Steps = []finding.Step{{Text: "If it should never rest, state its `max_silence` under `topic_rules`, which makes this a warning."}}
	}
	return f
}
