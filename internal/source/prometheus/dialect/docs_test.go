package dialect

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/foghorn/foghorn/internal/model/measure"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/prometheus.md")

func TestManualHasTheCurrentTables(t *testing.T) {
	const file = "../../../../docs/prometheus.md"
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	text := string(content)
	for name, table := range map[string]string{"measures": measuresTable(), "dialects": dialectsTable(), "lighthouse": lighthouseTable()} {
		start, end := "<!-- "+name+" -->\n", "<!-- end -->\n"
		head, rest, found := strings.Cut(text, start)
		_, tail, closed := strings.Cut(rest, end)
		if !found || !closed {
			t.Fatalf("%s has no place for the table of %s", file, name)
		}
		text = head + start + table + end + tail
	}
	if *update {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if text != string(content) {
		t.Errorf("%s is out of date; run go test ./internal/source/prometheus/dialect -run Manual -update", file)
	}
}

func measuresTable() string {
	text := "| Measure | Unit | Meaning |\n|---|---|---|\n"
	for _, m := range measure.All() {
		text = fmt.Sprintf("%s| `%s` | %s | %s. %s |\n", text, m.Measure, m.Unit, m.Title, m.Meaning)
	}
	return text
}

// dialectsTable gives neighbouring dialects with the same measures one row.
func dialectsTable() string {
	text := "| Dialect | Measures, and what they split by |\n|---|---|\n"
	var titles []string
	for i, t := range tables {
		titles = append(titles, t.Title)
		if i+1 == len(tables) || coverage(t) != coverage(tables[i+1]) {
			text, titles = fmt.Sprintf("%s| %s | %s |\n", text, strings.Join(titles, "<br>"), coverage(t)), nil
		}
	}
	return text
}

func coverage(t *table) string {
	var splits []string
	bySplit := map[string][]string{}
	for _, m := range measure.All() {
		// The manual's text covers the lag that only some vendors' brokers have.
		rows := slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return r.measure != m.Measure || r.measure == measure.Lag && r.fallback })
		if len(rows) == 0 {
			continue
		}
		var by []string
		for _, d := range measure.Dimensions {
			if slices.ContainsFunc(rows, func(r row) bool { return r.by[d] != "" }) {
				by = append(by, string(d))
			}
		}
		split := "By " + strings.Join(by, ", ")
		if len(by) == 0 {
			split = "Total only"
		}
		if bySplit[split] == nil {
			splits = append(splits, split)
		}
		bySplit[split] = append(bySplit[split], "`"+string(m.Measure)+"`")
	}
	for i, split := range splits {
		splits[i] = split + ": " + strings.Join(bySplit[split], ", ")
	}
	return strings.Join(splits, "<br>")
}

func lighthouseTable() string {
	text := "| Field | Confluent Cloud's series | From other sources |\n|---|---|---|\n"
	for _, f := range LighthouseFields() {
		value := "`" + string(f.Measure) + "`"
		if f.PerMinute {
			value += " × 60"
		}
		text = fmt.Sprintf("%s| `%s` | `%s` | %s |\n", text, f.Name, cloudRow(f.Measure).metric, value)
	}
	return text
}
