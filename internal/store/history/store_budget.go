package history

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
)

// Every reading is kept while there is room. When MaxBytes is nearly reached, the oldest
// blocks are thinned to the next level of detail, and only those of the last level are
// deleted. A level is thinned only while it has more than its share, so that the latest
// hours stay as they are.
const (
	thinFrom   = 0.9  // of MaxBytes
	levelShare = 0.25 // of what the write-ahead log leaves of that
)

// A budget is the TSDB's compactor and its rule of retention, for one opening of it.
type budget struct {
	*tsdb.LeveledCompactor
	maxAge, maxBytes, maxSpan int64
	spans                     []int64 // that blocks are merged to, shortest first

	db      atomic.Pointer[tsdb.DB] // nil while it opens
	failing atomic.Bool             // the last compaction failed, so thinning cannot be waited for
	planned int                     // the level of the last plan
}

// newBudget makes itself part of the options.
func newBudget(o *tsdb.Options) *budget {
	b := &budget{maxAge: o.RetentionDuration, maxBytes: o.MaxBytes, maxSpan: o.MaxBlockDuration}
	o.BlocksToDelete = b.expired
	o.NewCompactorFunc = func(ctx context.Context, r prometheus.Registerer, log *slog.Logger, ranges []int64, pool chunkenc.Pool, o *tsdb.Options) (_ tsdb.Compactor, err error) {
		b.spans = ranges
		b.LeveledCompactor, err = tsdb.NewLeveledCompactorWithOptions(ctx, r, log, ranges, pool,
			tsdb.LeveledCompactorOptions{MaxBlockChunkSegmentSize: o.MaxBlockChunkSegmentSize, EnableOverlappingCompaction: true})
		return b, err
	}
	return b
}

// Plan implements [tsdb.Compactor]. Thinning comes before the usual merging of small blocks.
func (b *budget) Plan(dir string) ([]string, error) {
	db := b.db.Load()
	if db == nil {
		return nil, nil
	}
	blocks := db.Blocks()
	chosen, level := b.toThin(blocks)
	if chosen == nil {
		dirs, err := b.LeveledCompactor.Plan(dir)
		if err != nil {
			return nil, err
		}
		chosen = slices.DeleteFunc(slices.Clone(blocks), func(block *tsdb.Block) bool { return !slices.Contains(dirs, block.Dir()) })
		if len(chosen) == 0 || len(chosen) < len(dirs) {
			return nil, nil
		}
		// The finer ones are merged when they are thinned. If there is room again that is never,
		// and the TSDB would offer no others until these had expired.
		if mixed(chosen) {
			chosen = b.toMerge(blocks)
		}
		if chosen == nil {
			return nil, nil
		}
		level = levelOf(chosen[0])
	}
	b.planned = level
	var dirs []string
	for _, block := range chosen {
		dirs = append(dirs, block.Dir())
	}
	return dirs, nil
}

// toMerge returns the oldest blocks that share a span which has ended, and are all of one level.
func (b *budget) toMerge(blocks []*tsdb.Block) []*tsdb.Block {
	for _, ended := range []bool{false, true} { // the TSDB keeps these two kinds apart
		kind := slices.DeleteFunc(slices.Clone(blocks), func(block *tsdb.Block) bool { return ofEndedSeries(block) != ended })
		for _, span := range b.spans[1:] {
			for _, oldest := range kind {
				start := oldest.MinTime() / span * span
				within := slices.DeleteFunc(slices.Clone(kind), func(block *tsdb.Block) bool {
					return block.MinTime() < start || block.MaxTime() > start+span
				})
				if len(within) > 1 && !mixed(within) && start+span <= kind[len(kind)-1].MinTime() {
					return within
				}
			}
		}
	}
	return nil
}

func mixed(blocks []*tsdb.Block) bool {
	return slices.ContainsFunc(blocks, func(block *tsdb.Block) bool { return levelOf(block) != levelOf(blocks[0]) })
}

// Compact implements [tsdb.Compactor]. The new block names the old as its parents, so
// the TSDB deletes them, also after a crash.
func (b *budget) Compact(dest string, dirs []string, open []*tsdb.Block) ([]ulid.ULID, error) {
	made, err := b.CompactWithBlockPopulator(dest, dirs, open, thinning{level: b.planned, end: math.MaxInt64})
	b.failing.Store(err != nil)
	return made, err
}

func (b *budget) headBytes() int64 {
	if db := b.db.Load(); db != nil {
		return db.Head().Size()
	}
	return 0
}

// room is the space that blocks may take before they are thinned.
func (b *budget) room(headBytes int64) float64 {
	return max(0, thinFrom*float64(b.maxBytes)-float64(headBytes))
}

// toThin returns the blocks to thin next, if any, and their new level. They come and go oldest first.
func (b *budget) toThin(blocks []*tsdb.Block) (chosen []*tsdb.Block, level int) {
	var sizes [len(steps)]float64
	var total float64
	settled := int64(math.MinInt64) // the log may still hold what comes later
	for _, block := range blocks {
		sizes[levelOf(block)] += float64(block.Size())
		total += float64(block.Size())
		if !ofEndedSeries(block) {
			settled = max(settled, block.MaxTime())
		}
	}
	room := b.room(b.headBytes())
	for from := 0; total > room && from < len(steps)-1; from++ {
		if sizes[from] <= levelShare*room {
			continue
		}
		oldest := blocks[slices.IndexFunc(blocks, func(block *tsdb.Block) bool { return levelOf(block) == from })]
		chosen = b.withNeighbours(blocks, oldest, from+1)
		if !slices.ContainsFunc(chosen, func(block *tsdb.Block) bool { return block.MaxTime() > settled }) {
			coarsest := slices.MaxFunc(chosen, func(x, y *tsdb.Block) int { return levelOf(x) - levelOf(y) })
			return chosen, max(from+1, levelOf(coarsest))
		}
	}
	return nil, 0
}

// withNeighbours adds the blocks that overlap the given one, since a step must be
// summarised once, and those of the new level that it can share an index with.
func (b *budget) withNeighbours(blocks []*tsdb.Block, one *tsdb.Block, level int) (chosen []*tsdb.Block) {
	start, end := one.MinTime(), one.MaxTime()
	for known := -1; len(chosen) > known; {
		known, chosen = len(chosen), nil
		for _, block := range blocks {
			overlaps := block.MinTime() < end && block.MaxTime() > start
			if overlaps || levelOf(block) == level && block.MinTime()/b.maxSpan == (one.MaxTime()-1)/b.maxSpan {
				chosen = append(chosen, block)
				start, end = min(start, block.MinTime()), max(end, block.MaxTime())
			}
		}
	}
	return chosen
}

// expired is a [tsdb.BlocksToDeleteFunc]. The TSDB's own would delete what could be
// thinned, and would count a new block together with those that it replaces.
func (b *budget) expired(all []*tsdb.Block) map[ulid.ULID]struct{} {
	doomed := map[ulid.ULID]struct{}{}
	newest := int64(math.MinInt64)
	for _, block := range all {
		meta := block.Meta()
		newest = max(newest, meta.MaxTime)
		if meta.Compaction.Deletable {
			doomed[meta.ULID] = struct{}{}
		}
		for _, parent := range meta.Compaction.Parents {
			doomed[parent.ULID] = struct{}{}
		}
	}
	var kept []*tsdb.Block
	size := b.headBytes()
	for _, block := range all {
		if _, replaced := doomed[block.Meta().ULID]; replaced || newest-block.MaxTime() >= b.maxAge {
			doomed[block.Meta().ULID] = struct{}{}
		} else {
			kept, size = append(kept, block), size+block.Size()
		}
	}
	slices.SortFunc(kept, func(x, y *tsdb.Block) int { return cmp.Compare(x.MinTime(), y.MinTime()) })
	if chosen, _ := b.toThin(kept); chosen != nil && !b.failing.Load() {
		return doomed
	}
	for ; size > b.maxBytes && len(kept) > 0; kept = kept[1:] {
		doomed[kept[0].Meta().ULID] = struct{}{}
		size -= kept[0].Size()
	}
	return doomed
}

// Until a level has blocks, its size is reckoned from these, which a busy cluster's series take.
const (
	sampleBytes = 2.5
	seriesBytes = 100 // in each block
)

// reach estimates how much time fits, with so many series read at that spacing.
func (b *budget) reach(blocks []*tsdb.Block, headBytes int64, series int, spacing time.Duration) time.Duration {
	var sizes, spans [len(steps)]float64
	for _, block := range blocks {
		sizes[levelOf(block)] += float64(block.Size())
		if !ofEndedSeries(block) {
			spans[levelOf(block)] += float64(block.MaxTime() - block.MinTime())
		}
	}
	var millis float64
	left := max(0, float64(b.maxBytes-headBytes))
	for level, step := range steps {
		share := min(left, levelShare*b.room(headBytes))
		if level == len(steps)-1 {
			share = left
		}
		left -= share
		growth := float64(series) * (sampleBytes/float64(max(step, spacing).Milliseconds()) + seriesBytes/float64(b.maxSpan))
		if spans[level] >= float64(time.Hour.Milliseconds()) {
			growth = sizes[level] / spans[level]
		}
		millis += share / growth
	}
	return time.Duration(min(millis+float64(time.Hour.Milliseconds()), float64(b.maxAge))) * time.Millisecond // an hour is in the log
}

// An Era is a stretch of history that has been thinned. It starts where the one before it ends.
type Era struct {
	Until time.Time
	Step  time.Duration
}

// Eras returns the thinned stretches, oldest first. After the last, every reading is kept.
func (s *Store) Eras() []Era {
	s.dbMu.RLock()
	defer s.dbMu.RUnlock()
	if s.db == nil {
		return nil
	}
	return erasOf(s.db.Blocks())
}

func erasOf(blocks []*tsdb.Block) (eras []Era) {
	var ends [len(steps)]int64
	for _, block := range blocks {
		ends[levelOf(block)] = max(ends[levelOf(block)], block.MaxTime())
	}
	var last int64
	for level := len(steps) - 1; level > 0; level-- {
		if ends[level] > last {
			last = ends[level]
			eras = append(eras, Era{Until: time.UnixMilli(last), Step: steps[level]})
		}
	}
	return eras
}
