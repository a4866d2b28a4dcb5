package lag

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A consumer that commits its last record + 1 stays short of the log's end for as long as only
// markers and aborted records follow. Without reading them, that looks like a stall.

const (
	// quietFor is how long a log must have stood still for its tail to be in question.
	quietFor = time.Minute
	// LargestAborted is more records than an aborted transaction usually holds.
	LargestAborted = 1000
	// LongestTransaction is the default of the broker's transaction.max.timeout.ms.
	LongestTransaction = 15 * time.Minute
	// producersKept is just under the default of producer.id.expiration.ms.
	producersKept = 23 * time.Hour
)

// weighHead says what the offsets just past a commit hold. was is the partition's last measure.
func (b *Book) weighHead(tp cluster.TopicPartition, p, was *view.PartitionLag, log *cluster.Partition) {
	if was.Committed == p.Committed {
		p.Head, p.HeadEnd = was.Head, was.HeadEnd
	}
	switch {
	case p.State != view.Measured:
	case p.Blocked, was.Blocked && was.Committed == p.Committed: // it may yet be aborted
		p.Head, p.HeadEnd = view.PerhapsMarkers, p.End
	case p.Records+p.Lost < 2, p.Head == view.SureRecords, p.Stuck:
	case p.Head == view.LikelyMarkers && p.MayBeMarkers():
	default:
		switch content := b.tailOf(tp, p, log); {
		case content >= view.PerhapsMarkers:
			p.Head, p.HeadEnd = content, p.End
		case p.Head == view.PresumedRecords:
			p.Head = content
		}
	}

	p.WaitingSince = p.RecordSince
	if p.Head >= view.PerhapsMarkers {
		p.WaitingSince = b.partition(tp).ends.when(p.HeadEnd)
	}
	if p.Head == view.LikelyMarkers {
		p.RecordSince = p.WaitingSince
	}
}

// tailOf judges all the offsets from a commit to the log's end.
func (b *Book) tailOf(tp cluster.TopicPartition, p *view.PartitionLag, log *cluster.Partition) view.Content {
	offsets, transactional := p.Records+p.Lost, b.topics[tp.Topic].transactional
	age := b.snapshot.Time.Sub(p.Since.Time())
	switch {
	case !transactional && (b.snapshot.NoTransactions || offsets >= LargestAborted):
		return view.SureRecords
	case log.Producers == cluster.NonTransactional && p.Lost == 0 && age < producersKept:
		return view.SureRecords
	case offsets > 2 && p.Owner < 0: // nobody is there to have read past them
		return view.PresumedRecords
	case p.Records > 0 && (p.Since == 0 || age < quietFor):
		return view.PresumedRecords
	case p.Lost > 1 && p.Records > 0:
		return view.PresumedRecords
	case p.Records > 0:
		if brief, known := b.writtenBriefly(tp, p); !known {
			return view.PresumedRecords
		} else if !brief {
			return view.SureRecords
		}
	}
	if offsets == 2 || transactional && offsets < LargestAborted {
		return view.LikelyMarkers
	}
	return view.PerhapsMarkers
}

// writtenBriefly reports whether one transaction could have written a backlog. That is not known while more may come.
func (b *Book) writtenBriefly(tp cluster.TopicPartition, p *view.PartitionLag) (brief, known bool) {
	// The first offset may be the marker of an earlier one.
	first, firstExact := b.written(tp, min(p.Committed+1, p.End-1))
	last, lastExact := b.written(tp, p.End-1)
	p.Dated = p.Dated && firstExact && lastExact
	now := b.snapshot.Time
	if first.IsZero() || last.IsZero() { // the timestamps say nothing, and samples may
		_, seen := b.Arrivals(tp, 0).Of(p.End - 1)
		return true, firstExact && lastExact && now.Sub(seen.Time()) >= quietFor
	}
	vagueness := now.Sub(first) / 10 // of an old record's date
	brief = last.Sub(first) <= LongestTransaction+vagueness
	return brief, firstExact && lastExact && (!brief || now.Sub(last) >= quietFor)
}

// surelyWaiting reports whether a partition has a backlog whose age counts.
func surelyWaiting(p *view.PartitionLag) bool {
	return p.Backlogged() && (p.Head != view.LikelyMarkers || !p.MayBeMarkers())
}
