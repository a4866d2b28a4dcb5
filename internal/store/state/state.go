// Package state keeps, in one file, what outlives a restart and is no time
// series: findings, and what the judge has learned of each group.
//
// The file is a bbolt database. Bucket "meta" holds "version". Each cluster has
// a bucket "cluster/NAME", with the key "alive" and the buckets "open", "past",
// "groups" and "evictions", whose values are JSON. Bucket "alerts" has, for each
// receiver, the findings that it has been told are open. Stored data must open
// in every later release, so a stored name or meaning changes only with a new
// version and a migration.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// FileName is the file's name within the data directory.
const FileName = "state.db"

const version = 2

// ErrRefused marks the failures after which Foghorn must not go on with this
// directory. After any other, it can run without one.
var ErrRefused = errors.New("cannot use the data directory")

// A File is the state file. A nil File keeps nothing. It is safe for concurrent use.
type File struct{ db *bbolt.DB }

// Open opens the file in dir, and creates both if need be.
func Open(dir string) (*File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w. Name another with --data-dir", err)
	}
	path := filepath.Join(dir, FileName)
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: 500 * time.Millisecond})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%w: another Foghorn has %s. Stop it, or give this one its own with --data-dir", ErrRefused, dir)
	} else if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w. If it is damaged, move it away; otherwise check the directory's rights and free space", path, err)
	}
	f := &File{db}
	err = f.update(func(tx *bbolt.Tx) error {
		meta, err := tx.CreateBucketIfNotExists([]byte("meta"))
		if err != nil {
			return err
		}
		if stored, _ := strconv.Atoi(string(meta.Get([]byte("version")))); stored > version {
			return fmt.Errorf("%w: %s was written by a later release (format %d, and this one reads %d). Upgrade, or name another with --data-dir", ErrRefused, path, stored, version)
		}
		return meta.Put([]byte("version"), []byte(strconv.Itoa(version)))
	})
	if err != nil {
		db.Close()
		return nil, err
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() error {
	if f == nil {
		return nil
	}
	return f.db.Close()
}

// survive turns a panic into an error. bbolt panics on a damaged page, and monitoring must outlive that.
func (f *File) survive(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("%s is damaged (%v). Move it away and restart", f.db.Path(), p)
	}
}

// read looks into one top-level bucket, if there is one.
func (f *File) read(bucket string, look func(*bbolt.Bucket)) (err error) {
	if f == nil {
		return nil
	}
	defer f.survive(&err)
	return f.db.View(func(tx *bbolt.Tx) error {
		if b := tx.Bucket([]byte(bucket)); b != nil {
			look(b)
		}
		return nil
	})
}

// update runs a transaction.
func (f *File) update(change func(*bbolt.Tx) error) (err error) {
	defer f.survive(&err)
	if err = f.db.Update(change); err != nil && !errors.Is(err, ErrRefused) {
		return fmt.Errorf("cannot write %s: %w. Check the directory's rights and free space", f.db.Path(), err)
	}
	return err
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
