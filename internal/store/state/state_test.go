package state

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.etcd.io/bbolt"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/finding"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	then = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	loop = finding.Finding{
		Code: finding.EvictionLoop, Severity: finding.Critical, Cluster: "c", Group: "g", Summary: "s", Confidence: finding.Certain,
		Evidence: []string{"e"}, Consequence: "c", Steps: []finding.Step{{Text: "t", Paste: "p"}}, Since: then, Facts: finding.Facts{Evictions: 2, Offset: new(int64(0))},
	}
	saved = Saved{
		Alive: then, Open: []finding.Finding{loop}, Past: []Past{{loop, then}},
		Pace: map[string]pace.Memory{strings.Repeat("long", 10_000): {
			Gaps: []pace.Gap{{End: 1, Length: 2, Records: 3, Blur: 4, FirstBy: 5, AllBy: 6, AllAfter: 7, Flags: 9}}, Idle: []float32{5},
			Ceiling: 500, CeilingAt: then, Outlasted: then, LongestAway: time.Hour, Evictions: 7, LastEviction: then,
		}},
	}
)

func expectSaved(t *testing.T, dir string) {
	t.Helper()
	f := must(Open(dir))
	defer f.Close()
	if diff := cmp.Diff(saved, must(f.Load("c")), cmpopts.IgnoreUnexported(pace.Gap{})); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsSavedLoads(t *testing.T) {
	dir := t.TempDir()
	f := must(Open(dir))
	if err := errors.Join(f.Save("c", Change{Opened: saved.Open, Cleared: saved.Past, Pace: saved.Pace}, then), f.Save("other", Change{}, time.Now()), f.Close()); err != nil {
		t.Fatal(err)
	}
	expectSaved(t, dir)
}

// testdata has a file of each format, holding `saved`. They are never rewritten.
func TestEveryFormatOpens(t *testing.T) {
	for v := 1; v <= version; v++ {
		packed, dir := must(os.Open(fmt.Sprintf("testdata/v%d.db.gz", v))), t.TempDir()
		defer packed.Close()
		if err := os.WriteFile(filepath.Join(dir, FileName), must(io.ReadAll(must(gzip.NewReader(packed)))), 0o600); err != nil {
			t.Fatal(err)
		}
		expectSaved(t, dir)
	}
}

func TestThePastAndOldPaceAreBounded(t *testing.T) {
	f := must(Open(t.TempDir()))
	defer f.Close()
	for _, n := range []int{MaxPast + 5, 10} {
		if err := f.Save("c", Change{Cleared: make([]Past, n), Pace: map[string]pace.Memory{"gone": {}, "here": {}}}, then); err != nil {
			t.Fatal(err)
		}
	}
	if err := f.Prune("c", func(group string) bool { return group == "here" }, then.Add(2*keepPace)); err != nil {
		t.Fatal(err)
	}
	if s := must(f.Load("c")); len(s.Past) != MaxPast || len(s.Pace) != 1 {
		t.Errorf("%d past findings and %d groups", len(s.Past), len(s.Pace))
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	first := must(Open(dir))
	if _, err := Open(dir); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "another Foghorn") {
		t.Errorf("a second process: %v", err)
	}
	if err := errors.Join(first.within("meta", func(b *bbolt.Bucket) error { return b.Put([]byte("version"), []byte("99")) }), first.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "later release") {
		t.Errorf("a later format: %v", err)
	}

	path, junk := filepath.Join(dir, FileName), strings.Repeat("junk", 9000)
	if err := os.WriteFile(path, []byte(junk), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || errors.Is(err, ErrRefused) || string(must(os.ReadFile(path))) != junk {
		t.Errorf("a damaged file must be reported, left alone and not stop monitoring: %v", err)
	}
}
