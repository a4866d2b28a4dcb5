package lag

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	maxStamps = 24
	// aheadBy is more than working clocks differ.
	aheadBy = time.Minute
)

// producersClock says whether a partition's timestamps can date its records.
type producersClock uint8

const (
	untested producersClock = iota
	plausible
	ahead // some record is stamped with a time that has not come
)

// A stamp is a cluster.Stamp in a third of the room, with times in Unix milliseconds.
type stamp struct{ asked, offset, written int64 }

// A search is for the date of one old record. Every group that waits there shares it.
type search struct {
	position
	at    time.Time
	exact bool
}

type position struct {
	cluster.TopicPartition
	offset int64
}

// searches are those of one snapshot.
type searches struct {
	all    map[position]*search
	open   []*search // not yet exact, in the order in which they get their questions
	wanted map[cluster.TopicPartition]time.Time
}

// written dates the record at an offset. Samples date those written since
// Foghorn started, and older ones take a search. exact is false while more
// answers would improve the date.
func (b *Book) written(tp cluster.TopicPartition, offset int64) (at time.Time, exact bool) {
	p := b.partition(tp)
	if p == nil || len(p.ends) == 0 {
		return time.Time{}, false
	}
	if at := p.ends.when(offset); at != 0 {
		return at.Time(), true
	}
	s := b.searches.all[position{tp, offset}]
	if s == nil {
		s = &search{position: position{tp, offset}}
		b.searches.all[s.position] = s
		s.at, s.exact = b.bisect(tp, offset)
		if !s.exact {
			b.searches.open = append(b.searches.open, s)
		}
	}
	return s.at, s.exact
}

// bisect dates a record from the answers so far, and asks the next question: a
// broker will say which record is the first after any given time.
func (b *Book) bisect(tp cluster.TopicPartition, offset int64) (at time.Time, exact bool) {
	p, seen := b.partition(tp), b.snapshot.Topic(tp.Topic)
	if p.clock == ahead || offset < seen.Partitions[tp.Partition].LocalStart {
		return time.Time{}, true
	}
	// An age that looks right may still be short, by as much as the producer's clock is ahead.
	if at, exact = b.narrow(tp, offset); exact && !at.IsZero() && p.clock == untested {
		b.want(tp, p, b.snapshot.Time.Add(aheadBy))
		return at, false
	}
	return at, exact
}

func (b *Book) narrow(tp cluster.TopicPartition, offset int64) (at time.Time, exact bool) {
	p, now := b.partition(tp), b.snapshot.Time
	// The record is no older than from, and older than to.
	fromMillis, toMillis := int64(cluster.Unknown), p.ends[0].first
	for _, s := range p.stamps {
		switch {
		case s.offset == offset:
			return earlier(time.UnixMilli(s.written), now), true
		case s.offset > offset || s.offset < 0:
			toMillis = min(toMillis, s.asked)
		default:
			fromMillis = max(fromMillis, s.written)
		}
	}
	from, to := time.UnixMilli(fromMillis), time.UnixMilli(toMillis)
	if toMillis <= 0 {
		return time.Time{}, true // its records carry no time
	}
	if fromMillis < 0 {
		return time.Time{}, !b.lookBack(tp, to)
	}
	oldest, youngest := now.Sub(from), max(now.Sub(to), 0)
	middle := now.Add(-time.Duration(math.Sqrt(float64(max(oldest, 0))) * math.Sqrt(float64(max(youngest, min(time.Second, oldest/2), 0)))))
	if width := oldest - youngest; width > youngest/25+time.Second {
		b.want(tp, p, middle)
		if width > youngest/3+time.Second {
			return time.Time{}, false
		}
		return middle, false
	}
	return middle, true
}

// lookBack asks for some record from before a time. It reports whether there is anything left to ask.
func (b *Book) lookBack(tp cluster.TopicPartition, before time.Time) bool {
	from, now := time.UnixMilli(0), b.snapshot.Time
	if floor, tiered := b.localSince(tp); tiered { // the oldest record is in the object store, so it goes by steps
		from = series.Latest(now.Add(-max(2*now.Sub(before), time.Minute)), floor).Truncate(time.Millisecond)
		if !from.Before(before) {
			return false
		}
	}
	b.want(tp, b.partition(tp), from)
	return true
}

// localSince returns the earliest time that a broker may be asked about, if a question can reach its object store.
func (b *Book) localSince(tp cluster.TopicPartition) (floor time.Time, tiered bool) {
	const longestLocal = 7 * 24 * time.Hour // the default of retention.ms, which local.retention.ms follows
	t := b.snapshot.Topic(tp.Topic)
	var keeps time.Duration
	if t.Config != nil {
		tiered, keeps = t.Config.Tiered, t.Config.LocalRetention
	}
	p := t.Partition(tp.Partition)
	return b.snapshot.Time.Add(-cmp.Or(keeps, longestLocal)), tiered || p != nil && p.LocalStart > 0
}

// want notes a question for the next round, which has room for one a partition.
func (b *Book) want(tp cluster.TopicPartition, p *partition, at time.Time) {
	if _, taken := b.searches.wanted[tp]; taken || b.snapshot.Time.Sub(p.failedAt) < time.Minute {
		return
	}
	if b.searches.wanted == nil {
		b.searches.wanted = make(map[cluster.TopicPartition]time.Time)
	}
	b.searches.wanted[tp] = at.Truncate(time.Millisecond)
}

// Questions returns what to ask the brokers next, to date the backlogs that have been measured.
func (b *Book) Questions() map[cluster.TopicPartition]time.Time {
	wanted := b.searches.wanted
	b.searches.wanted = nil
	return wanted
}

// Answer takes the brokers' answers to those questions. Groups get the new dates when they are measured again.
func (b *Book) Answer(d *cluster.Dates) {
	for _, tp := range d.Asked {
		if p := b.partition(tp); p != nil {
			p.failedAt = b.snapshot.Time
		}
	}
	for _, s := range d.Stamps {
		p := b.partition(s.TopicPartition)
		if p == nil {
			continue
		}
		p.take(&s, b.snapshot.Time.Add(aheadBy).Truncate(time.Millisecond))
	}
	b.searches.open = slices.DeleteFunc(b.searches.open, func(s *search) bool {
		s.at, s.exact = b.bisect(s.TopicPartition, s.offset)
		return s.exact
	})
}

// take keeps an answer, unless it tells only of the producer's clock.
func (p *partition) take(s *cluster.Stamp, future time.Time) {
	p.failedAt = time.Time{}
	switch {
	case s.Offset >= 0 && !s.Time.Before(future):
		p.clock, p.stamps = ahead, nil
	case p.clock == ahead:
	case s.Asked.After(future.Add(-aheadBy / 2)):
		p.clock = plausible
	default:
		p.stamps = series.KeepLast(p.stamps, stamp{s.Asked.UnixMilli(), s.Offset, s.Time.UnixMilli()}, maxStamps)
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
