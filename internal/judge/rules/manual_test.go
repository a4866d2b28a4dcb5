package rules

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/foghorn/foghorn/internal/text/words"
)

var update = flag.Bool("update", false, "rewrite docs/findings.md")

func manual() string {
	var text strings.Builder
	for _, section := range []Section{PollLimit, OtherLimits, Lag, Rebalances, ShareGroups, TheCluster, Files} {
		fmt.Fprintf(&text, "\n## %s\n", section)
		for _, r := range All {
			if r.Manual.Section == section {
				writeEntry(&text, r)
			}
		}
	}
	return text.String()
}

func writeEntry(text *strings.Builder, r *Rule) {
	severity := strings.ToUpper(string(r.Severity[:1])) + string(r.Severity[1:])
	fmt.Fprintf(text, "\n### %s\n\n%s. %s\n", r.Code, severity, r.Manual.Text)
	var hiddenBy []string
	for _, other := range All[:ranks[r.Code]] {
		if other.Explains&r.Symptom != 0 {
			hiddenBy = append(hiddenBy, "`"+string(other.Code)+"`")
		}
	}
	var scraped string
	if r.ScrapedGroup != nil || r.ScrapedCluster != nil {
		scraped = "found too, as far as the [series](prometheus.md) allow."
	}
	var list string
	for _, item := range [][2]string{
		{"Evidence:", r.Manual.Evidence},
		{"Causes:", r.Manual.Causes},
		{"Remedy:", r.Manual.Remedy},
		{"Clears", r.Manual.Clears},
		{"Hidden by", words.List(hiddenBy, len(All))},
		{"With Prometheus alone:", scraped},
	} {
		if item[1] != "" {
			list += fmt.Sprintf("- **%s** %s.\n", item[0], strings.TrimSuffix(item[1], "."))
		}
	}
	if list != "" {
		text.WriteString("\n" + list)
	}
}

func TestManualHasEveryRule(t *testing.T) {
	const file, marker = "../../../docs/findings.md", "-update -->\n"
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	head, _, _ := strings.Cut(string(content), marker)
	want := head + marker + manual()
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(content) != want {
		t.Errorf("%s is out of date; run go test ./internal/judge/rules -run Manual -update", file)
	}
	for _, r := range All {
		if r.Manual.Text == "" || strings.Count(want, "\n### "+string(r.Code)+"\n") != 1 {
			t.Errorf("%s has no entry of its own", r.Code)
		}
	}
}
