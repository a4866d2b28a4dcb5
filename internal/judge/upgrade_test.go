package judge_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/store/state"
)

// The state file is that of a `serve` of the first format, which watched the play in fleet.capture.
func TestAnUpgradeKeepsWhatWasLearnedAndRepeatsNoAlert(t *testing.T) {
	_, all := load(t, "fleet")
	packed, dir := must(os.Open("testdata/fleet-format-1.db.gz")), t.TempDir()
	defer packed.Close()
	if err := os.WriteFile(filepath.Join(dir, state.FileName), must(io.ReadAll(must(gzip.NewReader(packed)))), 0o600); err != nil {
		t.Fatal(err)
	}
	file := must(state.Open(dir))
	defer file.Close()
	saved := must(file.Load("default"))
	memory := func(group string) (judge.Memory, bool) { return file.Memory("default", group) }
	if len(saved.Past) < 20 {
		t.Errorf("there are %d past findings", len(saved.Past))
	}

	// Where that release ended on a wrong verdict or none, the right one is news.
	misjudged := make(map[string]bool)
	for _, g := range fleetGroups(t, "fleet") {
		var warned []finding.Code
		for _, f := range saved.Open {
			if f.Group == g.Group && f.Severity != finding.Notice {
				warned = append(warned, f.Code)
			}
		}
		wrong := func(code finding.Code) bool { return !slices.Contains(slices.Concat(g.Expect, g.Also), code) }
		misjudged[g.Group] = slices.ContainsFunc(warned, wrong) || len(warned) == 0 && len(g.Expect) > 0
	}

	var events []cluster.Event
	cleaned := slices.DeleteFunc(slices.Clone(all), func(o cluster.Observation) bool {
		if o.Event != nil {
			events = append(events, *o.Event)
		}
		return o.Event != nil
	})
	for _, e := range compacted(events) {
		cleaned = append(cleaned, cluster.Observation{Event: &e})
	}

	for name, history := range map[string][]cluster.Observation{"with all of the history": all, "after compaction": cleaned} {
		j := judge.New(cluster.Setup{Name: "default", Brokers: true})
		j.Resume(judge.Earlier{Ended: saved.Alive, Open: saved.Open, Memory: memory})
		v := startCold(j, history, saved.Alive, time.Time{})

		opened, cleared := finding.Changes(saved.Open, v.Findings)
		for change, findings := range map[string][]finding.Finding{"opened": opened, "cleared": cleared} {
			for _, f := range findings {
				if f.Severity != finding.Notice && !misjudged[f.Group] {
					t.Errorf("%s, %s: %s", name, change, f.Summary)
				}
			}
		}
		for _, g := range v.Groups {
			if was, found := memory(g.Name); found && !misjudged[g.Name] && g.Evictions.Total != was.Evictions.Count.Total {
				t.Errorf("%s: %s had %d evictions, and has %d", name, g.Name, was.Evictions.Count.Total, g.Evictions.Total)
			}
		}
		near(t, name+": time per record", v.Group("spring-latent").Pace.Record.Best, 800*time.Millisecond, 0.1)
	}
}
