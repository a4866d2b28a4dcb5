// Package damage is what the stores share in dealing with damaged files:
// telling damage from other failures, keeping the files, and saying what was lost.
package damage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Folder is where a store keeps its damaged files. Nothing in it is ever deleted.
const Folder = "damaged"

// A Loss is one finding of damage.
type Loss struct {
	At     time.Time
	Path   string // what was damaged
	Cause  error
	Lost   string // in words, to follow "Lost:"
	KeptIn string
}

func (l Loss) String() string {
	return fmt.Sprintf("%s was damaged (%v). Lost: %s. The damaged files are kept in %s; check the disk, and delete them when you no longer want them", l.Path, l.Cause, l.Lost, l.KeptIn)
}

// Losses are those of one store since it was opened. They are safe for concurrent use.
type Losses struct {
	mu  sync.Mutex
	all []Loss
}

// Add notes a loss that was found just now.
func (l *Losses) Add(loss Loss) {
	l.mu.Lock()
	defer l.mu.Unlock()
	loss.At = time.Now()
	l.all = append(l.all, loss)
}

// All returns them, oldest first.
func (l *Losses) All() []Loss {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.all)
}

// ErrCrashed marks a panic or a memory fault that Guard has caught.
var ErrCrashed = errors.New("reading it failed")

// Guard runs code that reads mapped files. The libraries panic on a damaged
// page, and a file that is cut short gives SIGBUS. Both become errors.
func Guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %.200s", ErrCrashed, fmt.Sprint(p))
		}
	}()
	return read()
}

// Is reports whether a failure to read lies in the files themselves. Rights,
// space and the like can be put right, and are no reason to set anything aside.
func Is(err error) bool {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errors.Is(errno, os.ErrNotExist) || errno == syscall.EINVAL // mapping an empty file gives the latter
	}
	return err != nil
}

// NewFolder makes a folder within a store's directory, for one loss.
func NewFolder(dir string) (string, error) {
	parent := filepath.Join(dir, Folder)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, time.Now().UTC().Format("2006-01-02T150405Z-"))
}

// Copy copies a file into a folder, and returns once the copy is on disk.
func Copy(path, folder string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(filepath.Join(folder, filepath.Base(path)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Sync(), to.Close())
}
