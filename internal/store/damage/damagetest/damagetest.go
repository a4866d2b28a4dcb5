// Package damagetest damages copies of a directory, for tests.
package damagetest

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// A Harm returns a damaged file. It may change the bytes that it is given.
type Harm func(data []byte) []byte

// Harms are the ways to damage a whole file. Files are padded with zeros, so each aims at the part that is in use.
var Harms = map[string]Harm{
	"cut":     func(data []byte) []byte { return data[:middle(data)] },
	"zeroed":  func(data []byte) []byte { return make([]byte, len(data)) },
	"garbled": func(data []byte) []byte { Garble(data[middle(data):]); return data },
}

func middle(data []byte) int { return len(bytes.TrimRight(data, "\x00")) / 2 }

// Garble overwrites data with noise, the same each time.
func Garble(data []byte) {
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
}

// Files returns the files in dir that hold anything, by their paths within it.
func Files(t testing.TB, dir string) map[string][]byte {
	t.Helper()
	files := make(map[string][]byte)
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		if len(data) > 0 {
			files[path] = data
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Copy returns a copy of dir in which one file is harmed, and what that file now holds.
func Copy(t testing.TB, dir, file string, harm Harm) (copied string, damaged []byte) {
	t.Helper()
	copied = t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		t.Fatal(err)
	}
	damaged = harm(data)
	if err := os.WriteFile(filepath.Join(copied, file), damaged, 0o600); err != nil {
		t.Fatal(err)
	}
	return copied, damaged
}

// WantKept fails the test unless some file in the folder holds just these bytes.
func WantKept(t testing.TB, folder string, damaged []byte) {
	t.Helper()
	for _, data := range Files(t, folder) {
		if bytes.Equal(data, damaged) {
			return
		}
	}
	t.Errorf("the damaged file is not kept in %s", folder)
}
