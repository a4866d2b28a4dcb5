package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fatih/color"
	"github.com/mitchellh/go-wordwrap"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A page holds this many findings in full, and lists this many of each code.
const (
	mostInFull = 3
	mostListed = 20
)

// Style says how to write for a reader.
type Style struct {
	Width  int
	Colour bool
	All    bool // every finding in full
}

type writer struct {
	strings.Builder
	Style
	clusters bool // findings come from more than one
}

var colours = map[string]color.Attribute{
	"critical": color.FgRed, "warning": color.FgYellow, "notice": color.FgCyan, "ok": color.FgGreen, "unknown": color.FgMagenta,
}

// WriteText writes the report for people: the verdict, then what is wrong and
// what to do, then what was found fine.
func (r *Report) WriteText(out io.Writer, style Style) error {
	w := &writer{Style: style}
	w.Width = min(cmp.Or(w.Width, 100), 110)
	w.clusters = slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Cluster != r.Findings[0].Cluster })
	w.headline(r)
	for _, problem := range r.Problems {
		w.WriteString("\n")
		for line := range strings.Lines(problem) {
			w.wrap("  ", "  ", strings.TrimSpace(line))
		}
	}

	full := len(r.Findings)
	if !w.All && full > mostInFull+1 {
		full = mostInFull
	}
	for i := range r.Findings[:full] {
		w.finding(&r.Findings[i])
	}
	w.list(r.Findings[full:])

	if r.Detail && len(r.Groups) > 0 {
		w.heading("Groups")
		for i := range r.Groups {
			w.wrap("  - ", "    ", r.Groups[i].describe())
		}
	}
	if len(r.Consumers) > 0 {
		w.heading("Settings in force")
		for _, c := range r.Consumers {
			w.wrap("  - ", "    ", c.Text)
		}
	}
	w.checks(r.Checks, finding.Fine, "Found fine", w.paint("✓", color.FgGreen))
	w.checks(r.Checks, finding.Unchecked, "Not checked", w.paint("?", color.FgYellow))
	_, err := io.WriteString(out, w.String())
	return err
}

func (w *writer) headline(r *Report) {
	type kind struct {
		code     finding.Code
		severity finding.Severity
	}
	counts := make(map[kind]int)
	var kinds []kind
	for _, f := range r.Findings {
		k := kind{f.Code, f.Severity}
		if counts[k]++; counts[k] == 1 {
			kinds = append(kinds, k)
		}
	}
	var parts []string
	for _, k := range kinds {
		parts = append(parts, fmt.Sprintf("%s %s", words.Number(counts[k]), k.code))
	}
	text := strings.Join(parts, ", ")
	switch {
	case r.ExitCode() == ExitUnchecked && r.Subject == "":
		text = "could not check"
	case r.ExitCode() == ExitUnchecked:
		text = strings.TrimSuffix("could not check everything; "+text, "; ")
	case len(r.Problems) > 0:
		text += "; could not check everything"
	case text == "" && slices.ContainsFunc(r.Checks, func(c finding.Check) bool { return c.Status == finding.Unchecked }):
		text = "nothing wrong found in what could be checked"
	case text == "":
		text = "nothing wrong found"
	}
	if r.Subject != "" {
		text += " (" + r.Subject + ")"
	}
	// One line, whatever its length: plug-in hosts show only the first.
	fmt.Fprintf(w, "%s: %s\n", w.paint(strings.ToUpper(r.Status()), colours[r.Status()], color.Bold), text)
}

func (w *writer) title(f *finding.Finding) string {
	return w.paint(strings.ToUpper(string(f.Severity)), colours[string(f.Severity)], color.Bold) + " " + string(f.Code)
}

func (w *writer) summary(f *finding.Finding) string {
	if w.clusters {
		return "Cluster " + words.Code(f.Cluster) + ": " + f.Summary
	}
	return f.Summary
}

func (w *writer) finding(f *finding.Finding) {
	title := w.title(f)
	if f.Team != "" {
		title += ", team " + words.Plain(f.Team)
	}
	if f.Confidence != finding.Certain {
		title += " (" + string(f.Confidence) + ")"
	}
	if !f.Seen.IsZero() {
		title += ", last seen at " + f.Seen.UTC().Format("15:04:05 MST")
	}
	fmt.Fprintf(w, "\n%s\n", title)
	for line := range strings.Lines(wordwrap.WrapString(w.summary(f), uint(max(w.Width-2, 20)))) {
		fmt.Fprintf(w, "  %s\n", w.paint(strings.TrimSuffix(line, "\n"), color.Bold))
	}
	if len(f.Evidence) > 0 || f.Consequence != "" {
		w.WriteString("\n")
	}
	for _, line := range slices.Concat(f.Evidence, f.Damage(finding.FewRanges)) {
		w.wrap("  - ", "    ", line)
	}
	if f.Consequence != "" {
		w.wrap("  - ", "    ", f.Consequence)
	}
	w.causes(f.Explanations)
	if len(f.Steps) > 0 {
		fmt.Fprintf(w, "\n  %s\n", w.paint("What to do", color.Bold))
	}
	for i, step := range f.Steps {
		w.wrap(fmt.Sprintf("  %d. ", i+1), "     ", step.Text)
		for line := range strings.Lines(step.Paste) {
			fmt.Fprintf(w, "         %s\n", w.paint(strings.TrimSuffix(line, "\n"), color.FgGreen))
		}
		if step.Link != "" {
			fmt.Fprintf(w, "     %s\n", step.Link)
		}
	}
}

func (w *writer) causes(explanations []finding.Explanation) {
	if len(explanations) > 0 {
		fmt.Fprintf(w, "\n  %s\n", w.paint(finding.CausesTitle(len(explanations)), color.Bold))
	}
	for _, e := range explanations {
		w.wrap("  - ", "    ", e.String())
	}
}

// list gives the remaining findings a line each.
func (w *writer) list(findings []finding.Finding) {
	run := 0
	for i := range findings {
		f := &findings[i]
		run++
		if i == 0 || f.Code != findings[i-1].Code || f.Severity != findings[i-1].Severity {
			run = 1
			fmt.Fprintf(w, "\n%s\n", w.title(f))
		}
		switch {
		case run <= mostListed:
			w.wrap("  - ", "    ", w.summary(f))
		case i+1 == len(findings) || findings[i+1].Code != f.Code || findings[i+1].Severity != f.Severity:
			fmt.Fprintf(w, "  - and %s more\n", words.Number(run-mostListed))
		}
	}
	if len(findings) > 0 {
		w.WriteString("\n")
		w.wrap("", "", "Add --all for the evidence and advice of each.")
	}
}

func (w *writer) checks(checks []finding.Check, status finding.Status, heading, mark string) {
	for _, c := range checks {
		if c.Status != status {
			continue
		}
		if heading != "" {
			w.heading(heading)
			heading = ""
		}
		w.wrap("  "+mark+" ", "    ", c.Text)
	}
}

func (w *writer) heading(text string) { fmt.Fprintf(w, "\n%s\n", w.paint(text, color.Bold)) }

var beforeUnit = regexp.MustCompile(`(\d) (ms|s|min|h)\b`)

func (w *writer) wrap(first, rest, text string) {
	// A number stays with its unit.
	wrapped := wordwrap.WrapString(beforeUnit.ReplaceAllString(text, "$1\x00$2"), uint(max(w.Width-len(rest), 20)))
	wrapped = strings.ReplaceAll(wrapped, "\x00", " ")
	w.WriteString(first + strings.ReplaceAll(wrapped, "\n", "\n"+rest) + "\n")
}

func (w *writer) paint(text string, attributes ...color.Attribute) string {
	if !w.Colour {
		return text
	}
	c := color.New(attributes...)
	c.EnableColor()
	return c.Sprint(text)
}
