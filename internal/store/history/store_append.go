package history

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// Append stores one refresh: all that fill adds, dated at. A series that the
// last refresh had and this one lacks ends at once. When Append returns nil,
// the samples outlive a kill of the process.
//
// While the disk or the clock is at fault, Append returns the error that
// [Store.Status] shows, at once and without calling fill. A malformed sample
// is reported as [Invalid], and the others are stored.
func (s *Store) Append(at time.Time, fill func(*Batch)) error {
	if !s.dbMu.TryRLock() {
		return cmp.Or(s.Status().Err, promql.Errorf(promql.Busy, "history is being reopened and skips this refresh"))
	}
	defer s.dbMu.RUnlock()
	s.appendMu.Lock()
	defer s.appendMu.Unlock()
	if err := s.failure(); err != nil {
		return err
	}
	at = time.UnixMilli(at.UnixMilli())
	if err := s.checkClock(at); err != nil {
		return err
	}

	b := &s.batch
	b.app, b.at, b.invalid = s.db.Appender(context.Background()), at.UnixMilli(), nil
	b.round++
	fill(b)
	b.endAbsent()
	if err := b.app.Commit(); err != nil {
		return s.fail(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(b.live) > 0 && !s.extent.Newest.IsZero() {
		s.spacing, s.series = at.Sub(s.extent.Newest), len(b.live)
	}
	if len(b.live) > 0 || !s.extent.Oldest.IsZero() {
		s.extent.Oldest, s.extent.Newest = cmp.Or(s.extent.Oldest, at), at
	}
	return b.invalid
}

// Batch collects the samples of one refresh. It is valid only during the
// function given to [Store.Append].
type Batch struct {
	app     storage.Appender
	at      int64
	invalid error

	round   uint64
	live    map[string]*liveSeries // the last refresh's series, by key
	key     []byte
	builder labels.ScratchBuilder
}

type liveSeries struct {
	ref    storage.SeriesRef
	labels labels.Labels
	round  uint64 // the last refresh that had it
}

// Add adds a sample. Its labels are pairs of name and value, as in
// Add("lag", 12, "group", "billing"); one with an empty value is left out. If a
// series is added twice, the first value counts. Add allocates nothing for a
// series that the last refresh had.
func (b *Batch) Add(name string, value float64, labelPairs ...string) {
	b.key = appendKey(b.key[:0], name)
	for _, text := range labelPairs {
		b.key = appendKey(b.key, text)
	}
	series := b.live[string(b.key)]
	if series == nil {
		set, ok := b.labelSet(name, labelPairs)
		if !ok {
			b.invalid = cmp.Or(b.invalid, promql.Errorf(promql.Invalid, "a sample of %q was left out of history: it needs a name, and labels as pairs with distinct names", name))
			return
		}
		series = &liveSeries{labels: set}
		b.live[string(b.key)] = series
	}
	if series.round != b.round {
		series.round = b.round
		b.write(series, value)
	}
}

func appendKey(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

func (b *Batch) labelSet(name string, pairs []string) (labels.Labels, bool) {
	if name == "" || len(pairs)%2 != 0 {
		return labels.EmptyLabels(), false
	}
	b.builder.Reset()
	b.builder.Add(model.MetricNameLabel, name)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i] == "" {
			return labels.EmptyLabels(), false
		}
		b.builder.Add(pairs[i], pairs[i+1])
	}
	b.builder.Sort()
	set := b.builder.Labels()
	_, repeated := set.HasDuplicateLabelNames()
	return set.WithoutEmpty(), !repeated
}

func (b *Batch) write(series *liveSeries, v float64) {
	ref, err := b.app.Append(series.ref, series.labels, b.at, v)
	if err != nil {
		b.invalid = cmp.Or(b.invalid, promql.Errorf(promql.Invalid, "a sample of %s was left out of history: %v", series.labels, err))
		return
	}
	series.ref = ref
}

// endAbsent marks the series that this refresh lacks as stale. The markers
// come last, and the TSDB keeps a series' first sample at an instant, so a
// series that was added under another key stays live.
func (b *Batch) endAbsent() {
	for key, series := range b.live {
		if series.round != b.round {
			b.write(series, math.Float64frombits(value.StaleNaN))
			delete(b.live, key)
		}
	}
}

// resume recalls the series of the last stored refresh, so that those which
// went away while the store was closed end at the next one.
func (b *Batch) resume(db *tsdb.DB) error {
	*b = Batch{live: map[string]*liveSeries{}}
	last := db.Head().MaxTime()
	q, err := db.Querier(last, last)
	if err != nil {
		return err
	}
	defer q.Close()
	set := q.Select(context.Background(), false, nil, labels.MustNewMatcher(labels.MatchNotEqual, model.MetricNameLabel, ""))
	var samples chunkenc.Iterator
	for set.Next() {
		samples = set.At().Iterator(samples)
		if samples.Next() == chunkenc.ValNone {
			continue
		}
		if _, v := samples.At(); !value.IsStaleNaN(v) {
			// No key of Add's begins with a zero: names are not empty.
			b.live["\x00"+set.At().Labels().String()] = &liveSeries{labels: set.At().Labels()}
		}
	}
	return set.Err()
}
