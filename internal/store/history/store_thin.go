package history

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
	"github.com/prometheus/prometheus/tsdb/chunks"
)

// A thinned block has the same series as before, with one sample for each step: the
// [Summary] of the step's readings, dated at its last millisecond. A hint in the
// block's meta.json names the step.

// steps are the levels of detail, finest first. The first keeps every reading.
var steps = [...]time.Duration{0, time.Minute, 10 * time.Minute}

func hint(level int) string { return "foghorn-thinned-" + steps[level].String() }

func levelOf(b *tsdb.Block) int {
	for level := 1; level < len(steps); level++ {
		if slices.Contains(b.Meta().Compaction.Hints, hint(level)) {
			return level
		}
	}
	return 0
}

// A thinning fills a new block at a level of detail.
type thinning struct {
	level int
	end   int64 // nothing from this instant on is kept
}

// PopulateBlock implements [tsdb.BlockPopulator].
func (t thinning) PopulateBlock(ctx context.Context, metrics *tsdb.CompactorMetrics, log *slog.Logger, pool chunkenc.Pool, merge storage.VerticalChunkSeriesMergeFunc,
	blocks []tsdb.BlockReader, meta *tsdb.BlockMeta, iw tsdb.IndexWriter, cw tsdb.ChunkWriter, postings tsdb.IndexReaderPostingsFunc,
) error {
	meta.MaxTime = min(meta.MaxTime, t.end)
	if t.level == 0 {
		return tsdb.DefaultBlockPopulator{}.PopulateBlock(ctx, metrics, log, pool, merge, blocks, meta, iw, cw, postings)
	}
	w := &thinWriter{IndexWriter: iw, chunks: cw, step: steps[t.level].Milliseconds(), end: meta.MaxTime}
	err := tsdb.DefaultBlockPopulator{}.PopulateBlock(ctx, metrics, log, pool, merge, blocks, meta, w, w, postings)
	meta.Stats = w.stats
	meta.Compaction.Hints = []string{hint(t.level)}
	if !slices.ContainsFunc(blocks, func(b tsdb.BlockReader) bool { return !ofEndedSeries(b) }) {
		meta.Compaction.SetStaleSeries()
	}
	return err
}

func ofEndedSeries(b tsdb.BlockReader) bool {
	meta := b.Meta()
	return meta.Compaction.FromStaleSeries()
}

// A thinWriter stands in for both writers of a block. It writes a series' chunks only
// when it is given the labels too, which say how to summarise them.
type thinWriter struct {
	tsdb.IndexWriter
	chunks    tsdb.ChunkWriter
	step, end int64
	stats     tsdb.BlockStats
	samples   []sample
}

type sample struct {
	at    int64
	value float64
}

func (*thinWriter) WriteChunks(...chunks.Meta) error { return nil }

func (w *thinWriter) AddSeries(ref storage.SeriesRef, series labels.Labels, full ...chunks.Meta) error {
	if err := w.summarise(SummaryOf(series.Get(model.MetricNameLabel)), full); err != nil {
		return err
	}
	var thin []chunks.Meta
	for part := range slices.Chunk(w.samples, tsdb.DefaultSamplesPerChunk) {
		chunk := chunkenc.NewXORChunk()
		app, err := chunk.Appender()
		if err != nil {
			return err
		}
		for _, s := range part {
			app.Append(0, s.at, s.value)
		}
		thin = append(thin, chunks.Meta{Chunk: chunk, MinTime: part[0].at, MaxTime: part[len(part)-1].at})
	}
	w.stats.NumSeries++
	w.stats.NumChunks += uint64(len(thin))
	w.stats.NumSamples += uint64(len(w.samples))
	w.stats.NumFloatSamples = w.stats.NumSamples
	if err := w.chunks.WriteChunks(thin...); err != nil {
		return err
	}
	return w.IndexWriter.AddSeries(ref, series, thin...)
}

// summarise leaves one sample for each step in w.samples.
func (w *thinWriter) summarise(by Summary, full []chunks.Meta) error {
	w.samples = w.samples[:0]
	var b bucket
	var it chunkenc.Iterator
	for _, meta := range full {
		for it = meta.Chunk.Iterator(it); it.Next() == chunkenc.ValFloat; {
			at, v := it.At()
			if at >= b.end {
				next := at - at%w.step + w.step
				w.emit(b, by, next)
				b = bucket{end: next}
			}
			b.add(v)
		}
		if err := it.Err(); err != nil {
			return err
		}
	}
	w.emit(b, by, math.MaxInt64)
	return nil
}

// emit adds a bucket's sample, given the end of the next that has readings. A series
// that ended within the bucket ends with the one after it.
func (w *thinWriter) emit(b bucket, by Summary, next int64) {
	end := b.end
	if b.readings > 0 {
		w.samples = append(w.samples, sample{min(end, w.end) - 1, b.summary(by)})
		end += w.step
	}
	if b.ended && end < next && end-w.step < w.end {
		w.samples = append(w.samples, sample{min(end, w.end) - 1, math.Float64frombits(value.StaleNaN)})
	}
}

// A bucket gathers the readings of one step.
type bucket struct {
	end              int64
	readings         int
	sum, least, most float64
	ended            bool // its last sample is a stale marker
}

func (b *bucket) add(v float64) {
	if b.ended = value.IsStaleNaN(v); b.ended {
		return
	}
	if b.readings == 0 {
		b.least, b.most = v, v
	}
	b.readings++
	b.sum, b.least, b.most = b.sum+v, min(b.least, v), max(b.most, v)
}

func (b *bucket) summary(by Summary) float64 {
	switch by {
	case Mean:
		return Shorten(b.sum / float64(b.readings))
	case Lowest:
		return b.least
	default:
		return b.most
	}
}
