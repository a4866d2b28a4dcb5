package alert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	// pagerDutyURL is where events go, outside the EU.
	pagerDutyURL = "https://events.pagerduty.com/v2/enqueue"
	// eventsPerTick keeps to the 120 a minute that one routing key takes.
	eventsPerTick  = int(120 * tick / time.Minute)
	longestSummary = 1024
)

// page sends an event for each alert. One that is sent again after a failure has the same key, and pages nobody twice.
func (r *Receiver) page(ctx context.Context, alerts []Alert) error {
	for i := range alerts {
		body, err := json.Marshal(pagerDutyEvent(&alerts[i], r.RoutingKey))
		if err == nil {
			err = r.post(ctx, body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func pagerDutyEvent(a *Alert, routingKey string) any {
	type object = map[string]any
	key := sha256.Sum256(fmt.Appendf(nil, "%q %s", a.Key(), a.Severity))
	event := object{"routing_key": routingKey, "event_action": "resolve", "dedup_key": "foghorn-" + hex.EncodeToString(key[:16])}
	if !a.firing() {
		return event
	}
	summary := string(a.Code) + " in " + words.Name(a.Cluster) + ": " + a.Summary
	payload := object{
		"summary":  strings.ToValidUTF8(summary[:min(len(summary), longestSummary)], ""),
		"source":   words.Name(a.Cluster),
		"severity": a.Severity,
		"class":    a.Code,
		"custom_details": object{
			"evidence": grounds(a), "consequence": a.Consequence, "advice": advice(a, unstyled.paste), "since": a.Since.UTC().Format(time.RFC3339),
		},
	}
	for field, value := range map[string]string{"component": cmp.Or(a.Group, a.Topic, a.Subject), "group": a.Team} {
		if value != "" {
			payload[field] = words.Name(value)
		}
	}
	links := []object{}
	for _, link := range a.links() {
		links = append(links, object{"text": link[0], "href": link[1]})
	}
	event["event_action"], event["payload"], event["client"], event["links"] = "trigger", payload, "Foghorn", links
	return event
}
