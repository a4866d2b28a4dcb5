package alert

import (
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/text/words"
)

// Alertmanager forgets an alert that is not sent again. The lease outlasts a restart.
const (
	resendEvery = time.Minute
	lease       = 10 * time.Minute
)

// alertmanagerMessage has the labels of the metric foghorn_finding, so that one route serves both.
func alertmanagerMessage(alerts []Alert, now time.Time) any {
	type posted struct {
		Labels       map[string]string `json:"labels"`
		Annotations  map[string]string `json:"annotations"`
		StartsAt     time.Time         `json:"startsAt"`
		EndsAt       time.Time         `json:"endsAt"`
		GeneratorURL string            `json:"generatorURL,omitempty"`
	}
	message := make([]posted, len(alerts))
	for i := range alerts {
		a := &alerts[i]
		p := posted{
			Labels: map[string]string{"alertname": "Foghorn", "code": string(a.Code), "severity": string(a.Severity), "cluster_name": words.Label(a.Cluster)},
			Annotations: map[string]string{
				"summary":     a.Summary,
				"since":       a.Since.UTC().Format(time.RFC3339),
				"description": strings.TrimSpace(strings.Join(grounds(a), "\n") + "\n" + a.Consequence),
				"advice":      advice(a, unstyled.paste),
			},
			// An earlier start would skip group_wait. Alertmanager keeps the first that it is sent.
			StartsAt: now, EndsAt: now, GeneratorURL: a.Link,
		}
		for name, value := range map[string]string{"group": a.Group, "topic": a.Topic, "subject": a.Subject, "team": a.Team} {
			if value != "" {
				p.Labels[name] = words.Label(value)
			}
		}
		if a.Runbook != "" {
			p.Annotations["runbook_url"] = a.Runbook
		}
		if a.quiet {
			p.Annotations["summary"] = "Still open, but silenced or routed elsewhere in Foghorn: " + a.Summary
		}
		if a.firing() {
			p.EndsAt = now.Add(lease)
		}
		message[i] = p
	}
	return message
}
