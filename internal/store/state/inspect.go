package state

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"strconv"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/foghorn/foghorn/internal/store/damage"
)

// look runs a transaction that cannot change the file.
func look(path string, withFreeList bool, read func(*bbolt.Tx) error) error {
	return damage.Guard(func() error {
		db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait, ReadOnly: true, PreLoadFreelist: withFreeList})
		if err != nil {
			return err
		}
		defer db.Close()
		return db.View(read)
	})
}

// inspect reads the whole file, which has this size, before anything is written to it.
func inspect(path string, size int64) error {
	if size == 0 {
		return inspectEmpty(path)
	}
	// The version is read with the least that can be: a later release's file is refused even if it is damaged.
	err := look(path, false, func(tx *bbolt.Tx) error {
		if meta := tx.Bucket([]byte("meta")); meta != nil {
			if stored, _ := strconv.Atoi(string(meta.Get([]byte("version")))); stored > version {
				return fmt.Errorf("%w: %s was written by a later release (format %d, and this one reads %d). Upgrade, or name another with --data-dir", ErrRefused, path, stored, version)
			}
		}
		// Its size is taken again under the lock, since the last holder may have just grown it.
		info, err := os.Stat(path)
		if err == nil && info.Size() < tx.Size() {
			return fmt.Errorf("it is cut short, at %d of %d bytes", info.Size(), tx.Size())
		}
		return err
	})
	if err != nil {
		return err
	}
	return look(path, true, func(tx *bbolt.Tx) error {
		if err := checkMetaPages(path, tx.DB().Info().PageSize); err != nil {
			return err
		}
		if err := checkPages(tx); err != nil {
			return err
		}
		if err := checkValues(tx.Cursor().Bucket()); err != nil {
			return err
		}
		// This comes last: it runs in a goroutine of its own, where a fault cannot be caught.
		var first error
		for err := range tx.Check() {
			if first == nil {
				first = err
			}
		}
		return first
	})
}

// inspectEmpty tells a file that was emptied from one that another process is creating.
func inspectEmpty(path string) error {
	lock := flock.New(path)
	defer lock.Close()
	if free, err := lock.TryRLock(); err != nil {
		return err
	} else if !free {
		return bolterrors.ErrTimeout
	}
	return errors.New("it is empty")
}

// metaPages is how many pages start the file, each a copy of its root.
const metaPages = 2

// checkMetaPages verifies their checksums. bbolt passes over a damaged one in silence, and with it the last write.
func checkMetaPages(path string, pageSize int) error {
	const fieldsAt, checksumAt = 16, 72 // in bbolt's format 2
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	page := make([]byte, pageSize)
	for id := range metaPages {
		if _, err := file.ReadAt(page, int64(id*pageSize)); err != nil {
			return err
		}
		sum := fnv.New64a()
		sum.Write(page[fieldsAt:checksumAt])
		if sum.Sum64() != binary.NativeEndian.Uint64(page[checksumAt:]) {
			return fmt.Errorf("page %d fails its checksum", id)
		}
	}
	return nil
}

// checkPages makes sure that no page claims to run past the end, which bbolt's own check takes on trust.
func checkPages(tx *bbolt.Tx) error {
	pages := int(tx.Size()) / tx.DB().Info().PageSize
	for id := metaPages; id < pages; id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type == "free" {
			continue
		}
		if id+page.OverflowCount >= pages {
			return fmt.Errorf("page %d is unreadable", id)
		}
		id += page.OverflowCount
	}
	return nil
}

// checkValues finds damage within values, for which bbolt has no checksum.
func checkValues(b *bbolt.Bucket) error {
	return b.ForEach(func(key, value []byte) error {
		if value == nil {
			return checkValues(b.Bucket(key))
		}
		if !json.Valid(value) {
			return errors.New("a record is unreadable")
		}
		return nil
	})
}
