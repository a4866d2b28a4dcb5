package judge_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A fleetGroup is one line of fleet-evidence.jsonl: what a group is, and what its own clients logged.
type fleetGroup struct {
	Group   string
	Expect  []finding.Code
	ZeroMs  int64 `json:"zero_ms"`
	Mishaps map[string][]int
}

func fleetGroups(t *testing.T) (groups []fleetGroup) {
	f := must(os.Open(recordings + "fleet-evidence.jsonl"))
	defer f.Close()
	for lines := json.NewDecoder(f); lines.More(); {
		var g fleetGroup
		if err := lines.Decode(&g); err != nil {
			t.Fatal(err)
		}
		groups = append(groups, g)
	}
	return groups
}

// TestTheFleetsVerdicts shows any change of rule as a diff. Run it with -rewrite, and read that.
func TestTheFleetsVerdicts(t *testing.T) {
	views, zero := replay(load(t, "fleet")), time.UnixMilli(fleetGroups(t)[0].ZeroMs)
	lines := make(map[string][]string)
	say := func(group, format string, args ...any) {
		lines[group] = append(lines[group], fmt.Sprintf(format, args...))
	}
	last := &view.View{}
	for _, v := range views {
		at := v.Time.Sub(zero) / time.Second
		opened, cleared := finding.Changes(last.Findings, v.Findings)
		for _, f := range cleared {
			say(f.Group, "%5d s  cleared %s", at, f.Code)
		}
		for _, f := range opened {
			say(f.Group, "%5d s  %s %s, %s", at, f.Severity, f.Code, f.Confidence)
		}
		last = v
	}
	for _, g := range last.Groups {
		if g.Evictions.Total > 0 {
			say(g.Name, "    end  evictions: %d", g.Evictions.Total)
		}
		for _, f := range g.Findings {
			say(g.Name, "    end  %s", f.Summary)
			if safe := f.Facts.SafeMaxPollRecords; safe > 0 {
				say(g.Name, "    end  advises a batch of %d", safe)
			}
		}
	}
	var got strings.Builder
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		fmt.Fprintf(&got, "%s\n%s\n", name, strings.Join(lines[name], "\n"))
	}

	const path = recordings + "fleet-verdicts.txt"
	if flag.Lookup("rewrite").Value.String() == "true" {
		if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(must(os.ReadFile(path))), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestTheFleetsLoopsAreNamedAndNoEvictionIsInvented(t *testing.T) {
	views := replay(load(t, "fleet"))
	last := views[len(views)-1]
	for _, truth := range fleetGroups(t) {
		g, logged := last.Group(truth.Group), len(truth.Mishaps["poll timeouts"])
		if g == nil {
			t.Fatalf("the capture lacks %s", truth.Group)
		}
		if g.Evictions.Total > logged {
			t.Errorf("%s: %d evictions are counted, and its clients logged %d", g.Name, g.Evictions.Total, logged)
		}
		if slices.Equal(truth.Expect, []finding.Code{rules.EvictionLoop.Code}) && !slices.Contains(codesOf(g.Findings), rules.EvictionLoop.Code) {
			t.Errorf("%s has %v", g.Name, codesOf(g.Findings))
		}
	}
}
