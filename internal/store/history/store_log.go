package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/prometheus/prometheus/tsdb/record"
	"github.com/prometheus/prometheus/tsdb/wlog"

	"github.com/foghorn/foghorn/internal/store/damage"
)

// The TSDB repairs a damaged write-ahead log by deleting all that follows the
// damage, and tells nobody. So the log is checked, and kept, before it looks.

const logPageBytes = 32 << 10 // fixed by the format

// A tear is the place from which a log cannot be read.
type tear struct {
	segment, last int
	offset        int64
	cause         error
}

// mendLog leaves a log that replays to its end. The database is closed. After a
// failed write, half a record at the end is expected, and is no loss.
func (s *Store) mendLog(afterFailedWrite bool) (*damage.Loss, error) {
	// These files only repeat the log, and a replay writes them again. A hole in them would hide its samples.
	if err := os.RemoveAll(filepath.Join(s.dir, "chunks_head")); err != nil {
		return nil, err
	}
	dir := filepath.Join(s.dir, "wal")
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	t, err := inspectLog(dir)
	switch {
	case damage.Is(err):
		return s.setLogAside(dir, err)
	case t == nil:
		return nil, err
	case afterFailedWrite && t.segment == t.last:
		return nil, os.Truncate(wlog.SegmentName(dir, t.segment), t.offset)
	}
	return s.cutLog(dir, t)
}

// inspectLog returns the first tear. Damage that leaves nothing to replay is an error.
func inspectLog(dir string) (*tear, error) {
	checkpoint, covered, err := wlog.LastCheckpoint(dir)
	if errors.Is(err, record.ErrNotFound) {
		return firstTear(dir, 0)
	} else if err != nil {
		return nil, err
	}
	// The checkpoint names the series that all later samples belong to.
	if t, err := firstTear(checkpoint, 0); err != nil {
		return nil, err
	} else if t != nil {
		return nil, fmt.Errorf("its checkpoint: %w", t.cause)
	}
	return firstTear(dir, covered+1)
}

func firstTear(dir string, from int) (*tear, error) {
	_, last, err := wlog.Segments(dir)
	if err != nil {
		return nil, err
	}
	for i := from; i <= last; i++ {
		data, err := os.ReadFile(wlog.SegmentName(dir, i))
		if err != nil {
			return nil, err
		}
		t := &tear{segment: i, last: last}
		t.offset, t.cause = readSegment(data)
		if t.cause != nil {
			return t, nil //nolint:nilerr // a tear is the answer, and no failure
		}
	}
	return nil, nil
}

// readSegment returns where the last sound record ends, and what is wrong after it.
func readSegment(data []byte) (end int64, cause error) {
	// Each page starts with a record. The reader would take a zeroed one for padding.
	for page := 0; page < len(data); page += logPageBytes {
		if data[page] == 0 {
			data, cause = data[:page], errors.New("a page is zeroed")
		}
	}
	r := wlog.NewReader(bytes.NewReader(data))
	for r.Next() {
		end = r.Offset()
	}
	if len(bytes.TrimRight(data[end:], "\x00")) > 0 {
		cause = cmp.Or(cause, errors.Unwrap(r.Err()), errors.New("a record is cut short"))
	}
	return end, cause
}

// cutLog sets aside all from a tear on. The last segment goes first, so that a crash leaves no gap.
func (s *Store) cutLog(dir string, t *tear) (*damage.Loss, error) {
	folder, err := damage.NewFolder(s.dir)
	if err != nil {
		return nil, err
	}
	torn := wlog.SegmentName(dir, t.segment)
	if err := damage.Copy(torn, folder); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	for i := t.last; i > t.segment; i-- {
		if err := moveInto(folder, wlog.SegmentName(dir, i)); err != nil {
			return nil, err
		}
	}
	return &damage.Loss{Path: torn, Cause: t.cause, KeptIn: folder}, os.Truncate(torn, t.offset)
}

func (s *Store) setLogAside(dir string, cause error) (*damage.Loss, error) {
	folder, err := damage.NewFolder(s.dir)
	if err != nil {
		return nil, err
	}
	return &damage.Loss{Path: dir, Cause: cause, KeptIn: folder}, moveInto(folder, dir)
}

// noteLogLoss records a loss from the log, whose extent shows only once what is left has been replayed.
func (s *Store) noteLogLoss(loss damage.Loss) {
	loss.Lost = "the newest part of the charts"
	if newest := s.Status().Newest; s.db != nil && !newest.IsZero() {
		loss.Lost = "the charts after " + instant(newest.UnixMilli())
	}
	s.losses.Add(loss)
}
