// Package state keeps, in one file, what outlives a restart and is no time
// series: findings, and what the judge has learned of each group.
//
// The file is a bbolt database. Bucket "meta" holds "version". Each cluster has
// a bucket "cluster/NAME", with the keys "alive" and "weeks", and the buckets "open", "past",
// "notices" (which are past too), "changes", "groups" and "evictions", whose
// values are JSON. Bucket "silences" has each by its id. Bucket "alerts" has, for each
// receiver, the findings that it has been told are open. Stored data must open
// in every later release, so a stored name or meaning changes only with a new
// version and a migration.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/foghorn/foghorn/internal/store/damage"
)

// FileName is the file's name within the data directory.
const FileName = "state.db"

const version = 2

// ErrRefused marks the failures after which Foghorn must not go on with this
// directory. After any other, it can run without one.
var ErrRefused = errors.New("cannot use the data directory")

// lockWait is how long another process has to let go of the file.
const lockWait = 500 * time.Millisecond

// A File is the state file. A nil File keeps nothing. It is safe for concurrent use.
type File struct {
	dir    string
	losses damage.Losses

	db      atomic.Pointer[bbolt.DB] // nil until it opens, and after it is found damaged
	damaged atomic.Pointer[error]    // what was found while it was open, until that is mended

	mu     sync.Mutex  // held to write, open or close
	found  fs.FileInfo // the file as it was last opened or inspected
	closed bool
}

// Open opens the file in dir, and creates both if need be. A damaged file is
// set aside: see [File.Losses]. With any error but [ErrRefused], Open still
// returns a File, which tries again at each write.
func Open(dir string) (*File, error) {
	f := &File{dir: dir}
	_, err := f.open()
	if errors.Is(err, ErrRefused) {
		return nil, err
	}
	return f, err
}

func (f *File) path() string { return filepath.Join(f.dir, FileName) }

// open returns the database, and opens it if need be. The caller has the File to itself.
func (f *File) open() (*bbolt.DB, error) {
	if db := f.db.Load(); db != nil {
		return db, nil
	}
	if f.closed {
		return nil, fmt.Errorf("%s is closed", f.path())
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w. Name another with --data-dir", err)
	}
	db, err := f.openSound()
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%w: another Foghorn has %s. Stop it, or give this one its own with --data-dir", ErrRefused, f.dir)
	case errors.Is(err, ErrRefused):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("cannot open %s: %w. Check the directory's rights and free space; Foghorn keeps trying", f.path(), err)
	}
	f.found, _ = os.Stat(f.path()) // without it, the file is merely inspected again
	f.db.Store(db)
	return db, nil
}

// openSound opens the file once it is known to be sound, or has been made so.
func (f *File) openSound() (*bbolt.DB, error) {
	info, err := os.Stat(f.path())
	isNew := errors.Is(err, fs.ErrNotExist)
	if err == nil {
		err = f.makeSound(info)
	}
	if err != nil && !isNew {
		return nil, err
	}
	f.damaged.Store(nil)
	db, err := bbolt.Open(f.path(), 0o600, &bbolt.Options{Timeout: lockWait})
	if err != nil {
		if isNew && !errors.Is(err, bolterrors.ErrTimeout) {
			_ = os.Remove(f.path()) // half made, it would pass for damage at the next try
		}
		return nil, err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		meta, err := tx.CreateBucketIfNotExists([]byte("meta"))
		if err != nil {
			return err
		}
		return meta.Put([]byte("version"), []byte(strconv.Itoa(version)))
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (f *File) makeSound(info fs.FileInfo) error {
	if cause := f.damaged.Load(); cause != nil && os.SameFile(info, f.found) {
		return f.mend(*cause)
	}
	if info.IsDir() {
		return errors.New("it is a directory")
	}
	err := inspect(f.path(), info.Size())
	if errors.Is(err, ErrRefused) || errors.Is(err, bolterrors.ErrTimeout) || !damage.Is(err) {
		return err
	}
	// A panic may leave bbolt holding the lock, which a second inspection would take for another Foghorn's.
	if errors.Is(err, damage.ErrCrashed) {
		f.found = info
		f.damaged.Store(&err)
	}
	return f.mend(err)
}

// Losses returns the damage that has been found since Open, oldest first.
func (f *File) Losses() []damage.Loss {
	if f == nil {
		return nil
	}
	return f.losses.All()
}

// Close releases the file.
func (f *File) Close() error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	if db := f.db.Swap(nil); db != nil {
		return db.Close()
	}
	return nil
}

// guarded runs a transaction, and gives up a database that turns out to be damaged.
// That one is never closed: bbolt may have panicked with its mutexes held.
func (f *File) guarded(db *bbolt.DB, transaction func() error) error {
	err := damage.Guard(transaction)
	if errors.Is(err, damage.ErrCrashed) && f.db.Load() == db {
		f.damaged.Store(&err)
		f.db.CompareAndSwap(db, nil)
	}
	return err
}

// read looks into one top-level bucket, if there is one.
func (f *File) read(bucket string, look func(*bbolt.Bucket)) error {
	if f == nil {
		return nil
	}
	db := f.db.Load()
	if db == nil {
		return bolterrors.ErrDatabaseNotOpen
	}
	return f.guarded(db, func() error {
		return db.View(func(tx *bbolt.Tx) error {
			if b := tx.Bucket([]byte(bucket)); b != nil {
				look(b)
			}
			return nil
		})
	})
}

// update runs a transaction.
func (f *File) update(change func(*bbolt.Tx) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	db, err := f.open()
	if err != nil {
		return err
	}
	err = f.guarded(db, func() error { return db.Update(change) })
	if errors.Is(err, damage.ErrCrashed) {
		return fmt.Errorf("%s is damaged (%w). It is set aside at the next write; check the disk", f.path(), err)
	} else if err != nil {
		return fmt.Errorf("cannot write %s: %w. Check the directory's rights and free space", f.path(), err)
	}
	return nil
}

// within runs a transaction on one top-level bucket, which it creates if need be.
func (f *File) within(bucket string, change func(*bbolt.Bucket) error) error {
	if f == nil {
		return nil
	}
	return f.update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists([]byte(bucket))
		if err != nil {
			return err
		}
		return change(b)
	})
}

func put(b *bbolt.Bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return b.Put(key, data)
}
