package lag

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// transactions follows how long those on one topic stay open. Flink's stay open
// from one checkpoint to the next, and only the last one says that this is usual.
type transactions struct {
	open map[int32]openTransaction // by partition
	view.Transactions
}

type openTransaction struct {
	offset int64
	since  time.Time
}

func (b *Book) followTransactions(t *topic, seen *cluster.Topic) {
	ts, now := &t.transactions, b.snapshot.Time
	if ts.Written.IsZero() && t.total > 0 {
		ts.Written = now
	}
	if !t.transactional {
		return
	}
	for i := range seen.Partitions {
		p, n := &seen.Partitions[i], int32(i)
		was, known := ts.open[n]
		if known && p.End >= 0 && p.Stable != was.offset {
			// The longest of those that one checkpoint ends is the one that began first.
			if lasted := now.Sub(was.since); lasted >= rateWindow && (lasted > ts.Lasted || now.Sub(ts.Ended) > rateWindow) {
				ts.Lasted, ts.Ended = lasted, now
			}
			delete(ts.open, n)
		}
		if 0 <= p.Stable && p.Stable < p.End {
			ts.note(n, p.Stable, b.began(cluster.TopicPartition{Topic: seen.Name, Partition: n}, p.Stable))
		}
	}
}

// began returns the latest that a transaction can have begun.
func (b *Book) began(tp cluster.TopicPartition, offset int64) time.Time {
	_, by := b.Arrivals(tp, 0).Of(offset)
	return series.Earliest(by.Time(), b.Stamped(tp, offset).To)
}

func (ts *transactions) note(partition int32, offset int64, since time.Time) {
	if ts.open == nil {
		ts.open = make(map[int32]openTransaction)
	}
	ts.open[partition] = openTransaction{offset, series.Earliest(ts.open[partition].since, since)}
}

// Transactions says how long those on a topic stay open.
func (b *Book) Transactions(topic string) view.Transactions {
	if t := b.topics[topic]; t != nil {
		return t.transactions.Transactions
	}
	return view.Transactions{}
}
