package main

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/store/damage/damagetest"
	"github.com/foghorn/foghorn/internal/store/history"
	"github.com/foghorn/foghorn/internal/store/state"
)

// logLines is a log that a test can wait on.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func (l logLines) await(t *testing.T, phrase string) string {
	t.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case line := <-l:
			if strings.Contains(line, phrase) {
				return line
			}
		case <-deadline:
			t.Fatalf("%q was not logged", phrase)
		}
	}
}

func wantServed(t *testing.T, url, phrase string) {
	t.Helper()
	if status, body := get(t, url); status != 200 || !strings.Contains(body, phrase) {
		t.Errorf("%s gives %d, and no %q", url, status, phrase)
	}
}

// usedDirectory returns a data directory with a state file, a block and a log.
func usedDirectory(t *testing.T) string {
	dir, now := t.TempDir(), time.Now()
	file, err := state.Open(dir)
	if err := errors.Join(err, file.Save("default", state.Change{Cleared: make([]state.Past, 50)}, now), file.Close()); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		store, err := history.Open(filepath.Join(dir, "history-default"), history.StoreOptions{})
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		start := now.Truncate(time.Hour).Add(-3 * time.Hour)
		for i := range 100 {
			if err := store.Append(start.Add(time.Duration(i)*time.Minute), func(b *history.Batch) { b.Add("lag", float64(i)) }); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(time.Minute) // synctest's clock, in which it compacts
	})
	return dir
}

func TestWithEachFileDamagedInTurnItStartsAndSaysWhatWasLost(t *testing.T) {
	alone(t)
	brokers, sound := fake(t, 1), usedDirectory(t)
	files := damagetest.Files(t, sound)
	if len(files) < 6 {
		t.Fatalf("only %d files: a state file, a log and a block's four are needed", len(files))
	}
	for file := range files {
		for name, harm := range damagetest.Harms {
			t.Run(file+" "+name, func(t *testing.T) {
				dir, damaged := damagetest.Copy(t, sound, file, harm)
				log := make(logLines, 100)
				address := serving(t, log, "serve", "--brokers", brokers, "--data-dir", dir, "--interval", "1s")
				_, folder, _ := strings.Cut(log.await(t, "Lost: "), "are kept in ")
				folder, _, _ = strings.Cut(folder, "; check")
				damagetest.WantKept(t, folder, damaged)
				wantServed(t, address+"/", "Damaged storage was set aside")
				wantServed(t, address+"/sources", "Lost: ")
				wantServed(t, address+"/metrics", `foghorn_storage_up{cluster_name="default"} 0`)
			})
		}
	}
}
