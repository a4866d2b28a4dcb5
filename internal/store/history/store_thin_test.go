package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// squeeze thins the blocks to a level, as a lack of room would.
func squeeze(t *testing.T, s *Store, level int) {
	t.Helper()
	for _, b := range s.db.Blocks() {
		if _, err := s.budget.CompactWithBlockPopulator(s.dir, []string{b.Dir()}, nil, thinning{level: level, end: math.MaxInt64}); err != nil {
			t.Fatal(err)
		}
	}
}

// The directory is what format 1 left of fill(t, s, 0, filledMinutes, "a", "b").
func TestFormat1OpensWholeAndCanBeThinned(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	s := openStore(t, dir, StoreOptions{})
	s.upkeep(t.Context())
	if n, status := points(t, s), s.Status(); n != 2*filledMinutes || status.Err != nil || status.Eras != nil || len(s.Losses()) > 0 {
		t.Fatalf("%d points; %+v; %v", n, status, s.Losses())
	}

	// It stops with both the old blocks and the new on disk, as at a crash.
	squeeze(t, s, 2)
	s.Close()
	s = openStore(t, dir, StoreOptions{})
	if eras := s.Eras(); len(eras) != 1 || !eras[0].Until.Equal(minute(240)) || eras[0].Step != 10*time.Minute {
		t.Errorf("eras: %v", eras)
	}
	wantByGroup(t, s, "count_over_time(lag[1d])", minute(filledMinutes), map[string]float64{"a": 24 + 90, "b": 24 + 90})
	wantByGroup(t, s, "max_over_time(lag[10m])", minute(100), map[string]float64{"a": 99, "b": 99})
}

// A history that outgrows its room several times over, with groups that come and go.
func TestThinningKeepsEachPeakMeanAndLow(t *testing.T) {
	const hours, groups, maxBytes = 30, 20, 1 << 20
	dir, opts := t.TempDir(), StoreOptions{MaxBytes: maxBytes}
	s := openStore(t, dir, opts)
	random := rand.New(rand.NewPCG(1, 2))
	var readings [hours * 6][groups][]float64 // in each ten minutes
	for i := range hours * 360 {
		err := s.Append(t0.Add(time.Duration(i)*10*time.Second+time.Second), func(b *Batch) {
			for g := range groups {
				if g%2 == 1 && (i+17*g)/500%2 == 1 {
					continue
				}
				v := random.ExpFloat64()
				readings[i/60][g] = append(readings[i/60][g], v)
				for _, name := range []string{"lag", "in_per_second", "disk_free_bytes"} {
					b.Add(name, v, "group", strconv.Itoa(g))
				}
			}
			for g := 0; i == 1000 && g < leastEnded; g++ {
				b.Add("brief", 7, "group", strconv.Itoa(g))
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		if i%120 == 0 {
			s.upkeep(t.Context())
			if status := s.Status(); status.Err != nil || status.Bytes > maxBytes {
				t.Fatalf("after %d refreshes: %+v", i, status)
			}
		}
		if i%4000 == 3999 {
			s.Close()
			s = openStore(t, dir, opts)
		}
	}

	eras := s.Eras()
	if len(eras) != 2 || eras[0].Step != 10*time.Minute || !eras[0].Until.Before(eras[1].Until) || eras[1].Until.After(minute(60*hours-60)) {
		t.Fatalf("eras: %v", eras)
	}
	wantByGroup(t, s, "sum(max_over_time(brief[2d]))", minute(60*hours), map[string]float64{"": 7 * leastEnded})
	for i, step := range readings {
		at, highest, lowest := minute(10*i+10), map[string]float64{}, map[string]float64{}
		for g, values := range step {
			if len(values) > 0 {
				highest[strconv.Itoa(g)], lowest[strconv.Itoa(g)] = slices.Max(values), slices.Min(values)
			}
		}
		wantByGroup(t, s, "max_over_time(lag[10m])", at, highest)
		wantByGroup(t, s, "min_over_time(disk_free_bytes[10m])", at, lowest)
		var mean float64
		for _, v := range step[0] {
			mean += v / 60
		}
		wantByGroup(t, s, fmt.Sprintf(`abs(avg_over_time(in_per_second{group="0"}[10m]) / %g - 1) < bool 1e-4`, mean), at, map[string]float64{"0": 1})
	}
}

func TestAThinnedSeriesEndsWithItsLastStep(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir, StoreOptions{})
	fill(t, s, 0, 15, "a", "b")
	fill(t, s, 15, 120, "a")
	squeeze(t, s, 2)
	s.Close()
	s = openStore(t, dir, StoreOptions{})
	wantByGroup(t, s, "lag", minute(20), map[string]float64{"a": 19, "b": 14})
	wantByGroup(t, s, "last_over_time(lag[1h]) and lag", minute(30), map[string]float64{"a": 29})
}

func TestClockStepsBackIntoThinnedHistory(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir, StoreOptions{})
	fill(t, s, 0, 300, "old")
	squeeze(t, s, 2)
	s.Close()
	s = openStore(t, dir, StoreOptions{})
	for i := 95; i <= 105; i++ {
		wantError(t, put(s, minute(i), -1, "new"), promql.Clock, "behind")
		s.upkeep(t.Context())
	}
	fill(t, s, 106, 110, "new")
	if eras := s.Eras(); len(eras) != 1 || !eras[0].Until.Equal(minute(105)) {
		t.Errorf("eras: %v", eras)
	}
	wantByGroup(t, s, "max_over_time(lag[1d])", minute(300), map[string]float64{"old": 99, "new": 109})
}

func TestALowerLimitThinsBeforeItDeletes(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir, StoreOptions{})
	refresh := refresher(s, 50)
	for i := range 6 * 720 {
		if err := refresh(); err != nil {
			t.Fatal(err)
		}
		if i%720 == 0 {
			s.upkeep(t.Context())
		}
	}
	s.upkeep(t.Context())
	before := s.Status()
	s.Close()
	var blocks int64
	files, _ := filepath.Glob(filepath.Join(dir, "0*", "chunks", "*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			blocks += info.Size()
		}
	}
	s = openStore(t, dir, StoreOptions{MaxBytes: before.Bytes - blocks/2})
	s.upkeep(t.Context())
	if after := s.Status(); after.Err != nil || after.Eras == nil || after.Bytes > after.MaxBytes || !after.Oldest.Equal(before.Oldest) {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
}

// Thinning stops wherever it has got to when the limit is raised, which is seldom the end of a span.
func TestBlocksGoOnMergingAfterThinningHasStopped(t *testing.T) {
	const hours = 48
	for thinned := 2; thinned <= 10; thinned += 2 {
		dir := t.TempDir()
		s := openStore(t, dir, StoreOptions{})
		fill(t, s, 0, 60*thinned, "a")
		squeeze(t, s, 1)
		s.Close()
		s = openStore(t, dir, StoreOptions{})
		eras := s.Eras()
		fill(t, s, 60*thinned, 60*hours, "a")

		for _, b := range s.db.Blocks() {
			from, span := time.UnixMilli(b.MinTime()), time.Duration(b.MaxTime()-b.MinTime())*time.Millisecond
			if from.After(minute(60*(thinned+9))) && from.Before(minute(60*(hours-15))) && span != 9*time.Hour {
				t.Errorf("with %d hours thinned, the block from %s has %s", thinned, from.Sub(t0), span)
			}
		}
		if got := s.Eras(); !slices.Equal(got, eras) {
			t.Errorf("with %d hours thinned, the eras went from %v to %v", thinned, eras, got)
		}
		wantByGroup(t, s, "count_over_time(lag[3d])", minute(60*hours), map[string]float64{"a": 60 * hours})
	}
}

func TestFiguresOfFourDigitsAndWholeNumbersComeBackAsTheyWere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, v := range []float64{
			float64(rapid.IntRange(-9999, 9999).Draw(t, "digits")) / math.Pow10(rapid.IntRange(0, 9).Draw(t, "places")),
			float64(rapid.Int64Range(0, 1<<53).Draw(t, "whole")),
		} {
			if got := Tidy(Shorten(v)); got != v {
				t.Fatalf("%v came back as %v", v, got)
			}
		}
	})
}
