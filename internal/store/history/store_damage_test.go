package history

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/store/damage/damagetest"
)

const filledMinutes = 330

// filled returns a directory with blocks, a checkpoint, several segments of log and finished chunks.
func filled(t *testing.T) string {
	dir := t.TempDir()
	s := openStore(t, dir, StoreOptions{})
	fill(t, s, 0, filledMinutes-10, "a", "b")
	s.Close()
	s = openStore(t, dir, StoreOptions{})
	fill(t, s, filledMinutes-10, filledMinutes, "a", "b")
	s.Close()
	return dir
}

func points(t *testing.T, s *Store) (n int) {
	t.Helper()
	result, err := s.Query(t.Context(), "lag[1d]", minute(filledMinutes+1))
	if err != nil {
		t.Fatal(err)
	}
	for _, series := range result.Series {
		n += len(series.Points)
		for _, p := range series.Points {
			if p.Value != p.Time.Sub(t0).Minutes() {
				t.Fatalf("a wrong point: %v", p)
			}
		}
	}
	return n
}

func TestEachFileDamagedInTurn(t *testing.T) {
	sound := filled(t)
	for file := range damagetest.Files(t, sound) {
		for name, harm := range damagetest.Harms {
			t.Run(file+" "+name, func(t *testing.T) {
				t.Parallel()
				dir, damaged := damagetest.Copy(t, sound, file, harm)
				s := openStore(t, dir, StoreOptions{})
				s.scrubIfSuspect(t.Context())
				left := points(t, s)
				switch losses := s.Losses(); {
				case len(losses) == 0 && left != 2*filledMinutes:
					t.Errorf("%d points were lost in silence", 2*filledMinutes-left)
				case len(losses) > 1 || left == 0:
					t.Errorf("%d points are left after %v", left, losses)
				case len(losses) == 1:
					t.Log(left, "points are left:", losses[0])
					damagetest.WantKept(t, losses[0].KeptIn, damaged)
				}

				fill(t, s, filledMinutes, filledMinutes+1, "new", "a")
				s.Close()
				s = openStore(t, dir, StoreOptions{})
				s.scrubIfSuspect(t.Context())
				if now := points(t, s); now != left+2 || len(s.Losses()) > 0 {
					t.Errorf("at the next start: %d points of %d, and %v", now, left+2, s.Losses())
				}
			})
		}
	}
}

func TestABlockDamagedWhileOpenIsSetAside(t *testing.T) {
	for name, harm := range map[string]func(*os.File) error{
		"cut":     func(f *os.File) error { return f.Truncate(0) },
		"garbled": func(f *os.File) error { _, err := f.WriteAt([]byte("garbled"), 20); return err },
	} {
		t.Run(name, func(t *testing.T) {
			s := openStore(t, filled(t), StoreOptions{})
			s.scrubIfSuspect(t.Context())
			block := s.db.Blocks()[0]
			span := time.Duration(block.MaxTime()-block.MinTime()) * time.Millisecond
			f, err := os.OpenFile(filepath.Join(block.Dir(), "chunks", "000001"), os.O_WRONLY, 0)
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			if err := harm(f); err != nil {
				t.Fatal(err)
			}
			if _, err := s.Query(t.Context(), "lag[1d]", minute(filledMinutes)); err == nil {
				t.Fatal("a query read the damaged block")
			}
			s.upkeep(t.Context())
			if losses := s.Losses(); len(losses) != 1 || !strings.Contains(losses[0].Lost, "from 2026-03-01T12:00:00Z") {
				t.Errorf("losses: %v", losses)
			}
			if got, want := points(t, s), 2*(filledMinutes-int(span.Minutes())); got != want {
				t.Errorf("%d points are left, want %d", got, want)
			}
		})
	}
}
