package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/tsdb/chunks"
	"github.com/prometheus/prometheus/tsdb/fileutil"
	"github.com/prometheus/prometheus/util/compression"

	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/damage"
)

// The TSDB panics when it cannot write a finished chunk to disk. It writes
// them at three moments, and each is made safe here:
//
//   - on a timer, in a goroutine of its own. The timer is set never to fire,
//     and chunks stay in memory until the hourly compaction;
//   - while it replays its log, also in its own goroutines. It is opened only
//     after checkRoom has found space for all that it could write;
//   - in Close, where closeDB recovers.

const walSegmentBytes = 4 << 20

// leastEnded is the fewest ended series that are worth a block of their own.
const leastEnded = 500

func (s *Store) tsdbOptions() *tsdb.Options {
	o := tsdb.DefaultOptions()
	o.RetentionDuration = max(1, s.opts.MaxAge.Milliseconds())
	o.MaxBytes = s.opts.MaxBytes
	o.MinBlockDuration = time.Hour.Milliseconds()
	o.MaxBlockDuration = max(time.Hour, min(s.opts.MaxAge/10, 9*time.Hour)).Milliseconds()
	o.BlockReloadInterval = math.MaxInt64
	o.NoLockfile = true // ours is held across a reopening
	o.WALSegmentSize = walSegmentBytes
	o.WALCompression = compression.Snappy
	o.WALReplayConcurrency = 1
	o.MaxBlockChunkSegmentSize = 8 << 20 // preallocated; the default is 512 MiB
	o.HeadChunksWriteBufferSize = chunks.MinWriteBufferSize
	o.StripeSize = 256
	return o
}

func newLock(dir string) *flock.Flock {
	return flock.New(filepath.Join(dir, "lock"))
}

// reopen opens the database afresh, and records the outcome in the status. A
// failed write leaves half a record in the log, which is cut off here.
// If edit is not nil it runs first, alone with the old database.
func (s *Store) reopen(edit func() error) error {
	if err := s.claim(); err != nil {
		// The old database, if there is one, goes on answering queries.
		return s.fail(err)
	}
	s.dbMu.Lock()
	defer s.dbMu.Unlock()
	if edit != nil {
		if err := edit(); err != nil {
			return s.fail(err)
		}
	}
	afterFailedWrite := s.db != nil && s.failure() != nil
	_ = s.closeDB() // it may repeat the failure that is being recovered from
	if err := s.mendBlocks(); err != nil {
		return s.fail(err)
	}
	loss, err := s.mendLog(afterFailedWrite)
	if err != nil {
		return s.fail(err)
	}
	if loss != nil {
		defer s.noteLogLoss(*loss)
	}
	opts := s.tsdbOptions()
	budget := newBudget(opts)
	db, err := tsdb.Open(s.dir, nil, nil, opts, nil)
	if err != nil {
		return s.fail(err)
	}
	db.DisableCompactions() // upkeep runs them, to learn of their errors
	budget.db.Store(db)
	s.db, s.budget = db, budget
	if err := s.batch.resume(db); err != nil {
		return s.fail(err)
	}
	s.mu.Lock()
	s.broken, s.untidy, s.behind, s.extent = nil, nil, clockStep{}, Status{}
	s.mu.Unlock()
	s.measure()
	return nil
}

// claim makes sure that the directory exists, is ours alone, and has room.
func (s *Store) claim() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return promql.Errorf(promql.Locked, "another Foghorn is using the history in %s; stop it, or give this one its own --data-dir", s.dir)
	}
	return s.checkRoom()
}

// checkRoom reserves, and frees, more space than a replay of the log can need.
func (s *Store) checkRoom() error {
	logBytes, err := fileutil.DirSize(filepath.Join(s.dir, "wal"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	probe, err := os.Create(filepath.Join(s.dir, "room"))
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	defer probe.Close()
	return fileutil.Preallocate(probe, 2*logBytes+walSegmentBytes, true)
}

func (s *Store) closeDB() (err error) {
	db := s.db
	if db == nil {
		return nil
	}
	s.db = nil
	defer func() {
		if r := recover(); r != nil {
			cause, ok := r.(error)
			if !ok {
				panic(r)
			}
			err = fmt.Errorf("close: %w", cause)
		}
	}()
	return db.Close()
}

// compact moves finished hours from memory to disk and applies the limits.
// Series that have ended go early, or memory would grow with the rate at which groups come and go.
func (s *Store) compact(ctx context.Context) {
	s.dbMu.RLock()
	defer s.dbMu.RUnlock()
	err := damage.Guard(func() error { return s.db.Compact(ctx) })
	if ended := s.db.Head().NumStaleSeries(); err == nil && ended >= max(leastEnded, s.db.Head().NumSeries()/2) {
		err = damage.Guard(s.db.CompactStaleHead)
	}
	s.measure()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.untidy == nil {
		s.suspect.Store(true)
	}
	s.untidy = nil
	if err != nil && ctx.Err() == nil {
		s.untidy = s.diskError(err)
	}
}

// measure updates the extent of the data. The caller holds dbMu.
func (s *Store) measure() {
	head := s.db.Head()
	headBytes := head.Size()
	oldest, newest, size := head.MinTime(), head.MaxTime(), headBytes
	blocks := s.db.Blocks()
	for _, b := range blocks {
		// A block of ended series claims its whole hour, some of which is yet to come.
		if !ofEndedSeries(b) {
			oldest, newest = min(oldest, b.MinTime()), max(newest, b.MaxTime()-1)
		}
		size += b.Size()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.extent.Bytes, s.extent.Eras = size, erasOf(blocks)
	if s.series > 0 {
		s.extent.Reach = s.budget.reach(blocks, headBytes, s.series, s.spacing)
	}
	if oldest <= newest {
		s.extent.Oldest = time.UnixMilli(oldest)
		if t := time.UnixMilli(newest); t.After(s.extent.Newest) {
			s.extent.Newest = t
		}
	}
}

func (s *Store) diskError(err error) error {
	const resumes = "Live monitoring goes on, and history resumes by itself"
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return promql.Errorf(promql.Disk, "history has no room in %s (%v); free some space there, or move --data-dir. %s", s.dir, err, resumes)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		return promql.Errorf(promql.Disk, "history cannot write to %s (%v); make it a directory that this user can write to, or move --data-dir. %s", s.dir, err, resumes)
	}
	return promql.Errorf(promql.Disk, "history cannot use %s (%v); check the disk, and if this lasts, restart with the directory moved away. Live monitoring goes on", s.dir, err)
}
