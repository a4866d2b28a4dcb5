// Package lag keeps the history of offsets, and from it says how far behind
// each group is, in records and in time, and where that is heading. It never
// reads a record.
package lag

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	rateWindow = time.Minute
	longWindow = 15 * time.Minute
	// LoadWindow is as long as a trend in lag takes to show.
	LoadWindow = 2 * time.Minute
)

// A Book holds one cluster's offset history. It is not safe for concurrent use.
type Book struct {
	snapshot *cluster.Snapshot
	now      cluster.Instant // its time
	topics   map[string]*topic
	groups   map[string]*group
	disks    map[diskKey]*disk
	searches searches
	recent   *topic // the last that was looked up
}

type topic struct {
	name          string
	id            cluster.TopicID
	partitions    []partition
	written       curve // records on all partitions since it was first seen
	total         int64
	transactional bool // a transaction has been seen on it
	transactions  transactions
}

type partition struct {
	ends     curve
	stamps   []stamp
	failedAt time.Time // when a request for a stamp last went unanswered
	clock    producersClock
}

// NewBook returns an empty book.
func NewBook() *Book {
	return &Book{topics: make(map[string]*topic), groups: make(map[string]*group), disks: make(map[diskKey]*disk)}
}

// Observe takes the next snapshot. It returns the topics that have been deleted
// or made anew, whose offsets no longer mean what they did.
func (b *Book) Observe(s *cluster.Snapshot) (replaced map[string]bool) {
	b.snapshot, b.searches, replaced = s, searches{all: make(map[position]*search)}, make(map[string]bool)
	b.now = cluster.InstantOf(s.Time)
	for name, t := range b.topics {
		if now := s.Topic(name); now == nil && !s.HiddenTopics.Has(name) || now != nil && t.replacedBy(now) {
			delete(b.topics, name)
			b.recent = nil
			replaced[name] = true
		}
	}
	for i := range s.Topics {
		now := &s.Topics[i]
		t := b.topics[now.Name]
		if t == nil {
			t = &topic{name: now.Name, id: now.ID}
			b.topics[now.Name] = t
		}
		t.observe(now, s.Time)
		b.followTransactions(t, now)
	}
	for name := range b.groups {
		if s.Group(name) == nil {
			delete(b.groups, name)
		}
	}
	b.observeDisks(s)
	return replaced
}

func (t *topic) replacedBy(now *cluster.Topic) bool {
	if len(now.Partitions) == 0 {
		return false // its metadata was not to be had
	}
	if now.ID != t.id || len(now.Partitions) < len(t.partitions) {
		return true
	}
	if t.id != (cluster.TopicID{}) {
		return false
	}
	// Without ids, the only sign is a log that has shrunk.
	for i, p := range t.partitions {
		if end := now.Partitions[i].End; end >= 0 && len(p.ends) > 0 && end < p.ends[len(p.ends)-1].value {
			return true
		}
	}
	return false
}

func (t *topic) observe(now *cluster.Topic, at time.Time) {
	for len(t.partitions) < len(now.Partitions) {
		t.partitions = append(t.partitions, partition{})
	}
	complete := len(now.Partitions) > 0
	for i := range now.Partitions {
		seen, p := &now.Partitions[i], &t.partitions[i]
		if seen.End < 0 {
			complete = false
			continue
		}
		if n := len(p.ends); n > 0 && seen.End < p.ends[n-1].value {
			*p = partition{} // truncated, after an unclean election
		} else if n > 0 {
			t.total += seen.End - p.ends[n-1].value
		}
		p.ends.add(seen.ReadAt, seen.End)
		t.transactional = t.transactional || 0 <= seen.Stable && seen.Stable < seen.End || seen.Producers == cluster.Transactional
	}
	if complete {
		t.written.add(at, t.total)
	} else {
		t.written = nil // a rate that lacks a partition would pass for a fall in traffic
	}
}

func (b *Book) partition(tp cluster.TopicPartition) *partition {
	if b.recent == nil || b.recent.name != tp.Topic {
		b.recent = b.topics[tp.Topic]
	}
	if t := b.recent; t != nil && tp.Partition >= 0 && int(tp.Partition) < len(t.partitions) {
		return &t.partitions[tp.Partition]
	}
	return nil
}

// Arrivals say when samples first showed each offset of one partition. They hold until the book next changes.
type Arrivals struct {
	ends curve
	skew time.Duration
}

// Arrivals returns a partition's, by a clock that is skew behind ours.
func (b *Book) Arrivals(tp cluster.TopicPartition, skew time.Duration) Arrivals {
	if p := b.partition(tp); p != nil {
		return Arrivals{p.ends, skew}
	}
	return Arrivals{}
}

// Of returns the last time at which the log was seen without that offset,
// and the first at which it was seen with it. Either may be 0.
func (a Arrivals) Of(offset int64) (after, by cluster.Instant) {
	i := a.ends.above(offset)
	if i > 0 {
		after = instantAt(a.ends[i-1].last) - cluster.Instant(a.skew)
	}
	if i < len(a.ends) {
		by = instantAt(a.ends[i].first) - cluster.Instant(a.skew)
	}
	return after, by
}

// Look takes end offsets that were sampled between snapshots.
func (b *Book) Look(ends []cluster.End) {
	for _, e := range ends {
		// A log that has shrunk is for the next snapshot to explain.
		if p := b.partition(e.TopicPartition); p != nil && len(p.ends) > 0 {
			if last := series.Last(p.ends); e.Offset >= last.value && e.ReadAt.UnixMilli() > last.last {
				b.topics[e.Topic].total += e.Offset - last.value
				p.ends.add(e.ReadAt, e.Offset)
			}
		}
	}
}

// Load returns the records a second that one partition has lately taken.
func (b *Book) Load(tp cluster.TopicPartition) float64 {
	p := b.partition(tp)
	if p == nil {
		return 0
	}
	// A burst that is over is a backlog, and no load.
	const lately, fewRecords = LoadWindow / 4, 0.2
	load, recent := p.ends.average(LoadWindow).Value, p.ends.average(lately).Value
	if load > 2*recent+fewRecords {
		return recent
	}
	return load
}

// Written returns the records a second that a topic is taking.
func (b *Book) Written(topic string) cluster.Maybe[float64] {
	if t := b.topics[topic]; t != nil {
		return t.written.average(rateWindow)
	}
	return cluster.Maybe[float64]{}
}
