//go:build linux

package history

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

const childDirVariable = "HISTORY_TEST_CHILD_DIR"

// child prepares a process that runs the calling test again, with a directory.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childDirVariable+"="+dir)
	return cmd
}

func manyGroups(n int) []string {
	groups := make([]string, n)
	for i := range groups {
		groups[i] = fmt.Sprint("g", i)
	}
	return groups
}

func TestKilledProcessLosesNoFinishedAppend(t *testing.T) {
	groups := manyGroups(200)
	if dir := os.Getenv(childDirVariable); dir != "" {
		s := openStore(t, dir, StoreOptions{})
		for i := 0; ; i++ {
			fill(t, s, i, i+1, groups...) // compacts as it goes
			fmt.Println(i + 1)
		}
	}

	dir := t.TempDir()
	cmd := child(t, dir)
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	finished := 0
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if _, err := fmt.Sscan(lines.Text(), &finished); err != nil {
			t.Fatalf("the child said %q", lines.Text())
		}
		if finished == 200 {
			_, err := Open(dir, StoreOptions{})
			wantError(t, err, promql.Locked, "another Foghorn")
			if err := cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := cmd.Wait(); err == nil || finished < 200 {
		t.Fatalf("the child ended by itself after %d appends: %v", finished, err)
	}

	s := openStore(t, dir, StoreOptions{})
	wantByGroup(t, s, "sum(count_over_time(lag[30d]))", minute(finished-1), map[string]float64{"": float64(finished * len(groups))})
	fill(t, s, finished+1, finished+2, groups...)
}

// A limit on file size fails writes as a full disk does. It applies to a whole
// process, so the test runs in a child.
func TestFullDisk(t *testing.T) {
	dir := os.Getenv(childDirVariable)
	if dir == "" {
		if out, err := child(t, t.TempDir()).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	limitFiles := func(bytes uint64) {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: limit.Max}); err != nil {
			t.Fatal(err)
		}
	}
	groups := manyGroups(100)
	s := openStore(t, dir, StoreOptions{})
	stored, now := 0, t0
	next := func() error {
		now = now.Add(time.Second)
		err := put(s, now, float64(now.Unix()), groups...)
		if err == nil {
			stored += len(groups)
		}
		return err
	}
	wantAllStored := func() {
		t.Helper()
		wantByGroup(t, s, "sum(count_over_time(lag[1d]))", now, map[string]float64{"": float64(stored)})
	}
	storeMore := func() {
		t.Helper()
		for range 400 { // enough to finish chunks, which Close and a replay write out
			if err := next(); err != nil {
				t.Fatal(err)
			}
		}
	}

	t.Log("The disk fills in the middle of a record")
	limitFiles(2*32*1024 - 1) // at the end of a page of the log, so that the record stays torn
	for err := next(); err == nil; {
		err = next()
	}
	wantError(t, s.Status().Err, promql.Disk, "no room")
	s.upkeep(t.Context())
	wantError(t, next(), promql.Disk, "no room")
	wantAllStored()

	t.Log("It is freed")
	limitFiles(limit.Cur)
	s.upkeep(t.Context())
	storeMore()
	wantAllStored()

	t.Log("The store is closed, and opened, on a full disk")
	limitFiles(0)
	wantError(t, s.Close(), promql.Disk, "no room")
	s = openStore(t, dir, StoreOptions{})
	wantError(t, next(), promql.Disk, "no room")
	limitFiles(limit.Cur)
	s.upkeep(t.Context())
	storeMore()
	wantAllStored()

	t.Log("A compaction fails")
	now = now.Add(2 * time.Hour)
	storeMore()
	limitFiles(0)
	s.upkeep(t.Context())
	wantError(t, s.Status().Err, promql.Disk, "no room")
	limitFiles(limit.Cur)
	s.upkeep(t.Context())
	if err := s.Status().Err; err != nil {
		t.Error(err)
	}
	wantAllStored()
}
