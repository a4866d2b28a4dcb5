package history

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/prometheus/tsdb"

	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// A series cannot take a sample older than its newest. So after the clock
// steps back, the store skips samples until the clock has caught up. If it is
// still behind after clockPatience, the new time is taken to be right, and the
// samples dated in its future are dropped.
const clockPatience = 10 * time.Minute

// A clock before this has not been set, and is no reason to drop anything.
var earliestClock = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// clockStep is the state of a clock that is behind the newest sample.
type clockStep struct {
	err      error
	since    time.Time // the first instant that was skipped
	rewindTo time.Time // set once patience has run out
}

// checkClock returns an error if at is too early to be stored.
func (s *Store) checkClock(at time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	newest := s.extent.Newest
	if newest.IsZero() || at.After(newest) {
		s.behind = clockStep{}
		return nil
	}
	if at.Before(earliestClock) {
		s.behind = clockStep{err: promql.Errorf(promql.Clock, "history is paused: the clock says %s, before its newest sample; set the clock", at.UTC().Format(time.RFC3339))}
		return s.behind.err
	}
	if s.behind.since.IsZero() || at.Before(s.behind.since) {
		s.behind = clockStep{since: at}
	}
	if at.Sub(s.behind.since) >= clockPatience {
		s.behind.rewindTo = at
	}
	s.behind.err = promql.Errorf(promql.Clock, "history is paused: the clock is %v behind its newest sample; check the clock. History resumes when the clock catches up, or after %.0f minutes without the samples dated in the future",
		newest.Sub(at).Round(time.Millisecond), clockPatience.Minutes())
	return s.behind.err
}

// rewind drops the samples from the given instant on, and closes the database.
// What stays is copied before anything is removed, so a crash loses nothing.
// The caller holds dbMu for writing.
func (s *Store) rewind(ctx context.Context, to time.Time) error {
	opts := s.tsdbOptions()
	compactor, err := tsdb.NewLeveledCompactorWithOptions(ctx, nil, nil, []int64{opts.MinBlockDuration}, nil,
		tsdb.LeveledCompactorOptions{MaxBlockChunkSegmentSize: opts.MaxBlockChunkSegmentSize})
	if err != nil {
		return err
	}
	end, head := to.UnixMilli(), s.db.Head()
	if start := head.MinTime(); start < end {
		if _, err := compactor.Write(s.dir, tsdb.NewRangeHead(head, start, min(head.MaxTime(), end-1)), start, end, nil); err != nil {
			return err
		}
	}
	remove := []string{filepath.Join(s.dir, "chunks_head"), filepath.Join(s.dir, "wal")}
	for _, b := range s.db.Blocks() {
		if b.MaxTime() <= end {
			continue
		}
		remove = append(remove, b.Dir())
		if b.MinTime() < end {
			if _, err := compactor.CompactWithBlockPopulator(s.dir, []string{b.Dir()}, s.db.Blocks(), thinning{level: levelOf(b), end: end}); err != nil {
				return err
			}
		}
	}
	if err := s.closeDB(); err != nil {
		return err
	}
	for _, dir := range remove {
		// The TSDB clears away a block with this suffix if a crash leaves it.
		doomed := dir + ".tmp-for-deletion"
		if err := errors.Join(os.RemoveAll(doomed), os.Rename(dir, doomed), os.RemoveAll(doomed)); err != nil {
			return err
		}
	}
	return nil
}
