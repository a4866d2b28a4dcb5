package report

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func shop(others ...string) []*view.View {
	return []*view.View{judgetest.Shop(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), others...)}
}

func text(t *testing.T, r *Report, style Style) string {
	t.Helper()
	var out strings.Builder
	if err := r.WriteText(&out, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestReports(t *testing.T) {
	r := OfViews(shop("calm"), []string{"invoices"})
	var asJSON strings.Builder
	if err := r.WriteJSON(&asJSON); err != nil {
		t.Fatal(err)
	}
	for file, got := range map[string]string{"testdata/loop.txt": text(t, r, Style{}), "testdata/loop.json": asJSON.String()} {
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(file); got != string(want) {
			t.Errorf("%s: %s", file, cmp.Diff(string(want), got))
		}
	}
}

func TestExitCodes(t *testing.T) {
	of := func(s finding.Severity) []finding.Finding { return []finding.Finding{{Severity: s}} }
	for want, reports := range map[int][]Report{
		ExitFine:      {{}, {Findings: of(finding.Notice)}},
		ExitWarning:   {{Findings: of(finding.Warning)}},
		ExitCritical:  {{Findings: of(finding.Critical)}, {Findings: of(finding.Critical), Problems: []string{"x"}}},
		ExitUnchecked: {{Problems: []string{"x"}}, {Findings: of(finding.Warning), Problems: []string{"x"}}, *OfViews([]*view.View{{Brokers: true}}, nil)},
	} {
		for _, r := range reports {
			if got := r.ExitCode(); got != want {
				t.Errorf("%+v: got %d, want %d", r, got, want)
			}
		}
	}
}

func TestAGroupThatIsNotThereIsNotFine(t *testing.T) {
	if r := OfViews(shop(), []string{"Invoices"}); len(r.Problems) != 1 {
		t.Errorf("problems: %q", r.Problems)
	}
}

func TestAnUnfinishedCheckGivesItsTrueCause(t *testing.T) {
	for want, change := range map[string]func(*view.View){
		"--deadline":          func(v *view.View) { v.OutOfTime = true },
		"was stopped":         func(v *view.View) { v.OutOfTime, v.Stopped = true, true },
		"Record for longer":   func(v *view.View) { v.Replayed = true },
		"has yet to be read":  func(v *view.View) { v.Groups[0].Source = view.Replaying },
		"brokers did not say": func(*view.View) {},
	} {
		views := shop("calm")
		views[0].Groups[0].Evictions.Undated = true
		change(views[0])
		if r := OfViews(views, nil); len(r.Problems) != 1 || !strings.Contains(r.Problems[0], want) {
			t.Errorf("got %q, want %q", r.Problems, want)
		}
	}
}

func TestOnlyATerminalGetsEscapeCodes(t *testing.T) {
	r := OfViews(shop("\x1b[2Jwipe\r"), []string{"invoices"})
	if got := text(t, r, Style{}); strings.ContainsAny(got, "\x1b\r") || !strings.Contains(got, `\x1b[2Jwipe\r`) {
		t.Errorf("got:\n%q", got)
	}
	if got := text(t, r, Style{Colour: true}); !strings.HasPrefix(got, "\x1b[31;1mCRITICAL") || strings.Contains(got, "\x1b[2J") {
		t.Errorf("got:\n%q", got)
	}
}

func TestNoFindingsIsAnEmptyList(t *testing.T) {
	var out strings.Builder
	var decoded map[string]any
	if err := (&Report{}).WriteJSON(&out); err != nil || json.Unmarshal([]byte(out.String()), &decoded) != nil || decoded["findings"] == nil {
		t.Errorf("%v: %s", err, &out)
	}
}
