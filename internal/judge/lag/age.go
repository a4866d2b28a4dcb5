package lag

import (
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const maxStamps = 24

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
	if at, ok := p.ends.when(offset); ok {
		return at, true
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
		b.want(tp, p, time.UnixMilli(0))
		return time.Time{}, false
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
		if len(p.stamps) == maxStamps {
			p.stamps = append(p.stamps[:0], p.stamps[1:]...)
		}
		p.stamps, p.failedAt = append(p.stamps, stamp{s.Asked.UnixMilli(), s.Offset, s.Time.UnixMilli()}), time.Time{}
	}
	b.searches.open = slices.DeleteFunc(b.searches.open, func(s *search) bool {
		s.at, s.exact = b.bisect(s.TopicPartition, s.offset)
		return s.exact
	})
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
