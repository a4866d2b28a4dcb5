package alert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

func advice(a *Alert, paste func(string) string) string {
	var lines []string
	for i, step := range a.Steps {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%d. %s %s", i+1, step.Text, step.Link)))
		if len(step.Paste) > finding.LongestPaste {
			lines = append(lines, "The lines to paste are too long for a message. They are on the finding's page.")
		} else if step.Paste != "" {
			lines = append(lines, paste(step.Paste))
		}
	}
	return strings.Join(lines, "\n")
}

// grounds are a finding's evidence, its causes and its damage.
func grounds(a *Alert) []string {
	lines := slices.Clone(a.Evidence)
	for _, e := range a.Explanations {
		lines = append(lines, "Cause "+e.String())
	}
	return append(lines, a.Damage(finding.FewRanges)...)
}

func webhookMessage(alerts []Alert) any {
	type posted struct {
		Status string `json:"status"`
		Alert
	}
	message := make([]posted, len(alerts))
	for i, a := range alerts {
		// A member's id holds its client id. Many huge ones would make an alert that no receiver takes.
		a.Facts.Members = slices.Clone(a.Facts.Members)
		for j, member := range a.Facts.Members {
			a.Facts.Members[j] = words.Label(member)
		}
		message[i] = (posted{"cleared", a})
		if a.firing() {
			message[i].Status = "open"
		}
	}
	return map[string]any{"alerts": message}
}
