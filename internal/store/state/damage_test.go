package state

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/store/damage"
	"github.com/foghorn/foghorn/internal/store/damage/damagetest"
)

const manyGroups = 30

// filled returns a directory whose file has branch, leaf, overflow and free pages.
func filled(t *testing.T) string {
	dir := t.TempDir()
	change := Change{Opened: saved.Open, Cleared: saved.Past, Learned: map[string]judge.Memory{longName[:9000]: learned}}
	for i := range manyGroups {
		change.Learned[fmt.Sprint("g", i)] = learned
	}
	save(t, dir, change)
	return dir
}

func remembered(f *File) (groups int) {
	for i := range manyGroups {
		if _, found := f.Memory("c", fmt.Sprint("g", i)); found {
			groups++
		}
	}
	return groups
}

func TestEachPageDamagedInTurn(t *testing.T) {
	sound, size := filled(t), os.Getpagesize()
	pages := len(bytes.TrimRight(must(os.ReadFile(filepath.Join(sound, FileName))), "\x00"))/size + 1
	partlySaved := 0
	for page := range pages {
		from, to := page*size, (page+1)*size
		for name, harm := range map[string]damagetest.Harm{
			"cut":            func(data []byte) []byte { return data[:from] },
			"zeroed":         func(data []byte) []byte { clear(data[from:to]); return data },
			"garbled":        func(data []byte) []byte { damagetest.Garble(data[from:to]); return data },
			"garbled within": func(data []byte) []byte { damagetest.Garble(data[from+16 : to]); return data },
		} {
			t.Run(fmt.Sprint(page, " ", name), func(t *testing.T) {
				dir, damaged := damagetest.Copy(t, sound, FileName, harm)
				f := must(Open(dir))
				defer f.Close()
				groups, loaded := remembered(f), must(f.Load("c"))
				whole := groups == manyGroups && len(loaded.Open) == 1 && len(loaded.Past) == 1 && !must(f.Load("other")).Alive.IsZero()
				switch losses := f.Losses(); {
				case len(losses) == 0 && !whole:
					t.Errorf("it lost records in silence: %d groups, %+v", groups, loaded)
				case len(losses) > 0 && len(damaged) > 0:
					damagetest.WantKept(t, losses[0].KeptIn, damaged)
				}
				if groups > 0 && groups < manyGroups {
					partlySaved++
				}
				if err := errors.Join(f.Save("c", Change{Cleared: saved.Past}, then), f.Close()); err != nil {
					t.Fatal(err)
				}
				again := must(Open(dir))
				defer again.Close()
				if past := must(again.Load("c")).Past; len(again.Losses()) > 0 || len(past) != len(loaded.Past)+1 {
					t.Errorf("at the next start: %v, and %d past findings", again.Losses(), len(past))
				}
			})
		}
	}
	if partlySaved == 0 {
		t.Error("no sound record was saved from beside a damaged page")
	}
}

func TestDamageWhileOpenIsMendedAtTheNextWrite(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be cut")
	}
	dir := filled(t)
	f := must(Open(dir))
	defer f.Close()
	if err := os.Truncate(filepath.Join(dir, FileName), int64(2*os.Getpagesize())); err != nil {
		t.Fatal(err)
	}
	if err := f.Save("c", Change{}, then); !errors.Is(err, damage.ErrCrashed) {
		t.Fatalf("the first write gave %v", err)
	}
	if err := f.Save("c", Change{Opened: saved.Open}, then); err != nil || len(f.Losses()) != 1 || len(must(f.Load("c")).Open) != 1 {
		t.Errorf("the second gave %v, with losses %v", err, f.Losses())
	}
}

func TestAnothersFileIsLeftAloneEvenIfDamaged(t *testing.T) {
	for want, takeOver := range map[string]func(*File) error{
		"another Foghorn": func(*File) error { return nil },
		"later release": func(f *File) error {
			return errors.Join(f.within("meta", func(b *bbolt.Bucket) error { return b.Put([]byte("version"), []byte("99")) }), f.Close())
		},
	} {
		dir := filled(t)
		first := must(Open(dir))
		defer first.Close()
		unreadable := first.within("alerts", func(b *bbolt.Bucket) error { return b.Put([]byte("key"), []byte("\x00")) })
		if err := errors.Join(unreadable, takeOver(first)); err != nil {
			t.Fatal(err)
		}
		before := damagetest.Files(t, dir)
		if _, err := Open(dir); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if after := damagetest.Files(t, dir); len(after) != 1 || !bytes.Equal(before[FileName], after[FileName]) {
			t.Errorf("%s: the directory has changed", want)
		}
	}
}
