package consumer_test

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/foghorn/foghorn/consumer"
)

// Ten large records fill the bound, and one is far more than a partition's share.
const (
	largeRecord    = 9000
	tightBound     = 10 * largeRecord
	manyPartitions = 60
)

func largeValue(partition int32, offset int64) []byte {
	return bytes.Repeat(fmt.Appendf(nil, "%4d/%4d", partition, offset), largeRecord/9)
}

// fillLarge gives each of the partitions n large records, in a batch each.
func (w *world) fillLarge(from, to int32, n int, key func(int) string) {
	for i := range n {
		var rs []*kgo.Record
		for p := from; p < to; p++ {
			offset := w.cluster.PartitionInfo(topic, p).HighWatermark
			rs = append(rs, &kgo.Record{Topic: topic, Partition: p, Key: []byte(key(i)), Value: largeValue(p, offset)})
		}
		w.produce(rs...)
	}
}

// bounded wraps a handler in checks of the record's value, and of the memory in use.
func (w *world) bounded(h consumer.Handler) (*member, func() int64) {
	var running atomic.Pointer[member]
	var mu sync.Mutex
	var peak int64
	m := w.start(consumer.Config{MaxBytes: tightBound, Concurrency: 4}, func(ctx context.Context, r *kgo.Record) error {
		equal(w, "the value is whole", bytes.HasSuffix(r.Value, largeValue(r.Partition, r.Offset)), true)
		if m := running.Load(); m != nil {
			held := m.Stats().Bytes
			mu.Lock()
			peak = max(peak, held)
			mu.Unlock()
		}
		return h(ctx, r)
	})
	running.Store(m)
	return m, func() int64 {
		mu.Lock()
		defer mu.Unlock()
		return peak
	}
}

func (w *world) wantBoundKept(peak int64) {
	w.Helper()
	if peak < tightBound/2 || peak > tightBound+largeRecord+100 {
		w.Errorf("it held %d bytes at most, with a bound of %d", peak, tightBound)
	}
}

func TestMaxBytesHoldsOnManyPartitionsAndEachHasItsTurn(t *testing.T) {
	inWorld(t, manyPartitions, func(w *world) {
		const depth = 10
		w.fillLarge(0, manyPartitions, depth, ownKey)
		var begun atomic.Int32
		_, peak := w.bounded(func(ctx context.Context, r *kgo.Record) error {
			if r.Offset == 0 {
				begun.Add(1)
			}
			return work(ctx, 100*time.Millisecond)
		})
		w.untilFinished(manyPartitions * depth / 2)
		equal(w, "partitions begun at half time", begun.Load(), manyPartitions)
		w.untilCaughtUp()
		w.wantBoundKept(peak())
	})
}

func TestStuckRecordsThatFillMaxBytesStarveNoPartition(t *testing.T) {
	for name, fail := range map[string]func(context.Context) error{
		"at once":  func(context.Context) error { return errBroken },
		"slowly":   func(ctx context.Context) error { _ = work(ctx, 2*time.Second); return errBroken },
		"for good": func(context.Context) error { return consumer.Permanent(errBroken) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, manyPartitions, func(w *world) {
				const stuck, depth = 40, 3
				w.fillLarge(0, stuck, depth, keys(1))
				var mended atomic.Bool
				var attempts [stuck]atomic.Int32
				m, peak := w.bounded(func(ctx context.Context, r *kgo.Record) error {
					if r.Partition >= stuck || r.Offset > 0 {
						return nil
					}
					equal(w, "attempt", consumer.Attempt(ctx), int(attempts[r.Partition].Add(1)))
					if mended.Load() {
						return nil
					}
					return fail(ctx)
				})
				time.Sleep(time.Minute)
				w.fillLarge(stuck, manyPartitions, depth, ownKey)
				w.untilFinished((manyPartitions - stuck) * depth)
				w.wantLog(m, "stuck records fill MaxBytes")
				for _, p := range m.Stats().Partitions[:stuck] {
					if len(p.Blocked) != 1 || string(p.Blocked[0].Key) != ownKey(0) {
						w.Errorf("partition %d does not show what blocks it: %+v", p.Partition, p)
					}
				}
				w.wantBoundKept(peak())
				mended.Store(true)
				if name == "for good" {
					w.must(m.stop())
					w.start(consumer.Config{}, takes(0))
				}
				w.untilCaughtUp()
				w.wantBoundKept(peak())
			})
		})
	}
}

func TestShedRecordThatKafkaDeletesIsPassed(t *testing.T) {
	inWorld(t, manyPartitions, func(w *world) {
		w.fillLarge(0, manyPartitions, 2, keys(1))
		m, _ := w.bounded(failsAt(0))
		time.Sleep(time.Minute)
		w.excuse(0)
		var offsets kadm.Offsets
		for p := range int32(manyPartitions) {
			offsets.AddOffset(topic, p, 1, -1)
		}
		_, err := w.admin.DeleteRecords(w.Context(), offsets)
		w.must(err)
		// Those in memory go on failing, as they need no fetch.
		w.until("the shed ones are passed", func() bool { return m.Stats().Handled >= manyPartitions-10 })
		equal(w, "expired", m.Stats().Expired, m.Stats().Handled)
	})
}

func TestRecordLargerThanMaxBytesStopsNoOtherPartition(t *testing.T) {
	inWorld(t, 2, func(w *world) {
		w.produce(&kgo.Record{Topic: topic, Value: make([]byte, 3*tightBound)})
		m := w.start(consumer.Config{MaxBytes: tightBound}, func(ctx context.Context, r *kgo.Record) error {
			if r.Partition == 0 {
				return work(ctx, 20*time.Second)
			}
			return nil
		})
		time.Sleep(time.Second)
		w.fillLarge(1, 2, 20, ownKey)
		w.untilFinished(20)
		equal(w, "the large one still runs", m.Stats().Partitions[0].Running, 1)
		w.untilCaughtUp()
	})
}

// Quick handlers get polls beyond the bounds. When they then slow down, the rest must come again.
func TestQuickHandlersThatStallKeepTheBoundsAndLoseNothing(t *testing.T) {
	const maxRecords, maxBytes, each, stallAt = 6000, 100_000, 18_000, 9000
	for name, cfg := range map[string]consumer.Config{"records": {MaxRecords: maxRecords}, "bytes": {MaxRecords: 2 * maxRecords, MaxBytes: maxBytes}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 2, func(w *world) {
				for p := range int32(2) {
					rs := records(p, each, func(i int) string { return ownKey(100 + i%500) })
					for _, r := range rs {
						r.Value = []byte("same") // sizes that grow may pass the bound by a fetch
					}
					w.produce(rs...)
				}
				var calls atomic.Int64
				resume := make(chan struct{})
				h := func(context.Context, *kgo.Record) error {
					if calls.Add(1) > stallAt {
						<-resume
					}
					return nil
				}
				m := w.start(cfg, h)
				w.untilFinished(stallAt)
				time.Sleep(5 * time.Second)
				if s := m.Stats(); s.Records > int64(cfg.MaxRecords) || cfg.MaxBytes > 0 && s.Bytes > maxBytes+11 || s.Records < maxRecords/2 {
					w.Errorf("it holds %d records and %d bytes", s.Records, s.Bytes)
				}
				w.start(cfg, h)
				time.Sleep(5 * time.Second)
				close(resume)
				w.untilCaughtUp()
				equal(w, "handler calls", calls.Load(), 2*each)
			})
		})
	}
}
