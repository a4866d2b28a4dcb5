package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"github.com/foghorn/foghorn/internal/store/damage"
)

// mend keeps a copy of the damaged file, and replaces it with what can still be read.
// The original stays in place until both are whole, so a crash or a full disk loses nothing more.
func (f *File) mend(cause error) error {
	folder, err := damage.NewFolder(f.dir)
	if err != nil {
		return err
	}
	fresh := filepath.Join(folder, "salvaged")
	records := 0
	err = damage.Copy(f.path(), folder)
	if err == nil {
		records, err = salvage(filepath.Join(folder, FileName), fresh)
	}
	if err == nil {
		err = os.Rename(fresh, f.path())
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(folder))
	}
	lost := "all past findings, what was learned of groups, and which alerts were sent"
	if records > 0 {
		lost = fmt.Sprintf("perhaps some past findings, what was learned of some groups, or which alerts were sent (%d records were saved)", records)
	}
	f.losses.Add(damage.Loss{Path: f.path(), Cause: cause, Lost: lost, KeptIn: folder})
	return nil
}

// salvage copies the records that can be read to a new file, and counts them.
func salvage(from, to string) (records int, err error) {
	db, err := bbolt.Open(to, 0o600, nil)
	if err != nil {
		return 0, err
	}
	err = db.Update(func(fresh *bbolt.Tx) error {
		// It is known to be damaged, and may not open at all.
		_ = look(from, false, func(old *bbolt.Tx) error {
			return old.ForEach(func(name []byte, b *bbolt.Bucket) error {
				if string(name) != "meta" {
					records += salvageBucket(b, name, fresh.CreateBucket)
				}
				return nil
			})
		})
		return nil
	})
	return records, errors.Join(err, db.Close())
}

// salvageBucket copies a bucket from each end, as far as the first page that cannot be read.
func salvageBucket(old *bbolt.Bucket, name []byte, create func([]byte) (*bbolt.Bucket, error)) (records int) {
	fresh, err := create(bytes.Clone(name))
	if err != nil { // the name is damaged, or the bucket was reached from the other end
		return 0
	}
	type step func() (key, value []byte)
	walk := func(first, next step) error {
		return damage.Guard(func() error {
			for key, value := first(); key != nil; key, value = next() {
				if value == nil {
					records += salvageBucket(old.Bucket(key), key, fresh.CreateBucket)
				} else if json.Valid(value) && fresh.Get(key) == nil && fresh.Put(key, bytes.Clone(value)) == nil {
					records++
				}
			}
			return nil
		})
	}
	_ = damage.Guard(func() error {
		cursor := old.Cursor()
		_ = fresh.SetSequence(old.Sequence()) // it fails only outside a write
		if walk(cursor.First, cursor.Next) == nil {
			return nil
		}
		return walk(cursor.Last, cursor.Prev)
	})
	return records
}
