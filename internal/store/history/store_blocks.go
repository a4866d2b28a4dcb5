package history

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/tsdb/chunks"
	"github.com/prometheus/prometheus/tsdb/index"

	"github.com/foghorn/foghorn/internal/store/damage"
)

// One damaged block keeps the TSDB from opening, fails each query that touches
// it, or is skipped in silence, depending on the file. So blocks are checked here.

var blockName = regexp.MustCompile(`^[0-9A-Z]{26}$`) // a ULID

// damagedBlocks returns the blocks that cannot be opened, or that fail the check, with the causes.
func (s *Store) damagedBlocks(check func(*tsdb.Block) error) (map[string]error, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, err
	}
	damaged := make(map[string]error)
	for _, entry := range entries {
		if !entry.IsDir() || !blockName.MatchString(entry.Name()) {
			continue
		}
		dir := filepath.Join(s.dir, entry.Name())
		err := damage.Guard(func() error {
			b, err := tsdb.OpenBlock(nil, dir, nil, nil)
			if err != nil {
				return err
			}
			defer b.Close()
			return check(b)
		})
		if damage.Is(err) {
			damaged[dir] = err
		} else if err != nil {
			return nil, err
		}
	}
	return damaged, nil
}

// mendBlocks sets aside the blocks that would keep the database, which is closed, from opening.
func (s *Store) mendBlocks() error {
	damaged, err := s.damagedBlocks(func(*tsdb.Block) error { return nil })
	if err != nil {
		return err
	}
	return s.setBlocksAside(damaged)
}

// scrub reads every block whole. That takes too long to hold up a start.
func (s *Store) scrub(ctx context.Context) {
	damaged, err := s.damagedBlocks(func(b *tsdb.Block) error { return readBlock(ctx, b) })
	if err != nil || ctx.Err() != nil {
		s.suspect.Store(true)
		return
	}
	if len(damaged) > 0 {
		_ = s.reopen(func() error { // the status has the error
			_ = s.closeDB() // the log has all that it could not write
			return s.setBlocksAside(damaged)
		})
	}
}

// readBlock has the TSDB verify the checksum of each list of series, each series and each chunk.
func readBlock(ctx context.Context, b *tsdb.Block) error {
	ir, err := b.Index()
	if err != nil {
		return err
	}
	defer ir.Close()
	cr, err := b.Chunks()
	if err != nil {
		return err
	}
	defer cr.Close()
	names, err := ir.LabelNames(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, err := index.ExpandPostings(ir.PostingsForAllLabelValues(ctx, name)); err != nil {
			return err
		}
	}
	name, value := index.AllPostingsKey()
	all, err := ir.Postings(ctx, name, value)
	if err != nil {
		return err
	}
	var builder labels.ScratchBuilder
	var metas []chunks.Meta
	for ctx.Err() == nil && all.Next() {
		if err := ir.Series(all.At(), &builder, &metas); err != nil {
			return err
		}
		for _, meta := range metas {
			if _, _, err := cr.ChunkOrIterable(meta); err != nil {
				return err
			}
		}
	}
	return all.Err()
}

func (s *Store) setBlocksAside(damaged map[string]error) error {
	for dir, cause := range damaged {
		lost := blockSpan(dir)
		folder, err := damage.NewFolder(s.dir)
		if err != nil {
			return err
		}
		if err := moveInto(folder, dir); err != nil {
			return err
		}
		s.losses.Add(damage.Loss{Path: dir, Cause: cause, Lost: lost, KeptIn: folder})
	}
	return nil
}

// blockSpan says which part of the charts a block held.
func blockSpan(dir string) string {
	var meta tsdb.BlockMeta
	text, err := os.ReadFile(filepath.Join(dir, "meta.json"))
	if err != nil || json.Unmarshal(text, &meta) != nil {
		return "up to nine hours of the charts, at a time that cannot be read"
	}
	return fmt.Sprintf("the charts from %s to %s", instant(meta.MinTime), instant(meta.MaxTime))
}

func instant(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.RFC3339) }

func moveInto(folder, path string) error {
	return os.Rename(path, filepath.Join(folder, filepath.Base(path)))
}
