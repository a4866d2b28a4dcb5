package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Dated is the layout of a time that may be read in another year, or another zone.
const Dated = "2006-01-02 15:04:05 MST"

// Markdown writes a finding for a postmortem, with every time as clock writes it.
func Markdown(a *view.Account, clock func(time.Time) string) string {
	var m markdown
	f := a.Dated(clock)
	fmt.Fprintf(&m, "# %s\n\n", prose(f.Summary))
	m.item(fmt.Sprintf("Finding: %s, %s, %s, id %s", words.Code(string(f.Code)), f.Severity, f.Confidence, words.Code(f.ID)))
	m.item("Cluster: " + words.Code(f.Cluster))
	if f.Team != "" {
		m.item(strings.TrimSpace("Team: " + words.Code(f.Team) + " " + f.Runbook))
	}
	for _, step := range a.Course(clock) {
		m.item(step.Label + ": " + step.Text)
	}
	m.list("Damage", f.Damage(math.MaxInt))
	m.list("Evidence", f.Evidence)
	m.list(finding.CausesTitle(len(f.Explanations)), each(f.Explanations, finding.Explanation.String))
	if f.Consequence != "" {
		m.list("Consequence", []string{f.Consequence})
	}
	m.list("What changed just before", each(a.Before(), func(c view.Change) string { return clock(c.At) + ": " + c.Text }))
	m.list("Timeline", each(a.Events(), func(e view.Event) string { return clock(e.At) + ": " + e.Text }))
	m.steps(f.Steps)
	return m.String()
}

type markdown struct{ strings.Builder }

func each[T any](items []T, write func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, write(item))
	}
	return lines
}

func (m *markdown) item(sentence string) { fmt.Fprintf(m, "- %s\n", prose(sentence)) }

func (m *markdown) list(title string, sentences []string) {
	if len(sentences) > 0 {
		fmt.Fprintf(m, "\n## %s\n\n", title)
	}
	for _, sentence := range sentences {
		m.item(sentence)
	}
}

func (m *markdown) steps(steps []finding.Step) {
	if len(steps) > 0 {
		m.WriteString("\n## What to do\n\n")
	}
	for _, step := range steps {
		m.item(step.Text)
		if step.Link != "" {
			fmt.Fprintf(m, "  <%s>\n", step.Link)
		}
		if step.Paste != "" {
			// No line can end an indented block, as one could a fenced one.
			const indent = "      "
			fmt.Fprintf(m, "\n%s%s\n\n", indent, strings.ReplaceAll(step.Paste, "\n", "\n"+indent))
		}
	}
}

var markup = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, "&", `\&`, "~", `\~`, "\n", " ")

// prose keeps a sentence text. What is between its backticks is code already.
func prose(sentence string) string { return words.OutsideCode(sentence, markup.Replace) }
