package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// relayLost is how long another Foghorn may be gone before it is taken for retired.
const relayLost = time.Hour

// relayed answers for a rule with what another Foghorn has found of a group, or of the cluster itself.
// That one sees the brokers, so its word goes before this one's own. told is false if it has nothing to say.
func relayed(r *Rule, v *view.View, group string, open []entry) (answer Answer, told bool) {
	relay := v.Metrics.Relay
	if relay == nil {
		return unknown(""), slices.ContainsFunc(open, func(e entry) bool { return e.Facts.ReportedBy != "" && v.Time.Sub(e.seen) < relayLost })
	}
	i, _ := slices.BinarySearchFunc(relay.Findings, group, func(f measure.Relayed, group string) int {
		return cmp.Or(cmp.Compare(f.Group, group), cmp.Compare(f.Code, string(r.Code)))
	})
	for _, seen := range relay.Findings[i:] {
		if seen.Group != group || seen.Code != string(r.Code) {
			break
		}
		// Two replicas of Foghorn, or of Prometheus, give the same one.
		if f := describeRelayed(r, v, seen); len(answer.findings) == 0 || answer.findings[len(answer.findings)-1].Key() != f.Key() {
			answer.findings = append(answer.findings, *f)
		}
	}
	answer.aside = true // it has hidden what one explains
	return answer, len(answer.findings) > 0
}

func describeRelayed(r *Rule, v *view.View, seen measure.Relayed) *finding.Finding {
	about := "the cluster"
	switch {
	case seen.Group != "":
		about = "group " + words.Code(seen.Group)
	case seen.Topic != "":
		about = "topic " + words.Code(seen.Topic)
	case seen.Subject != "":
		about = words.Code(seen.Subject)
	}
	by := cmp.Or(seen.Instance, "unnamed")
	f := &finding.Finding{
		Cluster: v.Name, Group: seen.Group, Topic: seen.Topic, Subject: seen.Subject,
		Confidence: finding.Likely, // the series does not say
		Summary:    fmt.Sprintf("Another Foghorn has found %s in %s.", words.Code(seen.Code), about),
		Evidence:   []string{"This is from Prometheus, which has only its labels."},
		Steps:      []finding.Step{{Text: "Open the Foghorn at " + words.Code(by) + " for the evidence, and what to change."}},
		Facts:      finding.Facts{Topic: seen.Topic, ReportedBy: by},
	}
	if severity := finding.Severity(seen.Severity); severity.Rank() > 0 {
		f.Severity = severity
	}
	return r.Complete(f)
}
