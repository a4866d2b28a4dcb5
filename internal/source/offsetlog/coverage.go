package offsetlog

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Coverage reports how far the reader has come.
func (r *Reader) Coverage(now time.Time) cluster.Coverage {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := cluster.Coverage{Problem: r.problem, Denied: r.denied, Bytes: r.bytes, Skew: r.skew.value()}
	var deepSince time.Time
	for _, p := range r.partitions {
		if p.shed() || p.stalled {
			c.Partitions = append(c.Partitions, cluster.PartitionCoverage{Needed: true, Shed: p.shed(), Stalled: p.stalled})
			continue
		}
		c.Partitions = append(c.Partitions, cluster.PartitionCoverage{
			Needed:   p.needed,
			Replayed: p.replayed,
			Brief:    p.deep != nil,
			Recalled: p.replayed && p.recalled,
			Current:  p.current(now, c.Skew),
		})
		if !p.placed {
			continue
		}
		behind := max(p.end-p.recent.next, 0)
		read := p.recent.next - p.cut + p.old.next - p.start
		c.Records += read
		c.Behind += behind
		c.Total += read + behind
		if !p.recalled {
			c.Total += p.cut - p.old.next
		}
		c.Damaged += p.recent.Damaged + p.old.Damaged
		if p.cut > p.start && p.since.After(c.Since) {
			c.Since = p.since
		}
		if p.cut > p.start && p.deep == nil && p.since.After(deepSince) {
			deepSince = p.since
		}
	}
	if slices.ContainsFunc(c.Partitions, func(p cluster.PartitionCoverage) bool { return p.Brief }) {
		c.DeepSince = deepSince
	}
	return c
}

// skew estimates the difference between clocks as the least delay with which
// a new record has lately arrived. It holds two spans, so that it follows a
// clock that is corrected.
type skew struct {
	least [2]time.Duration
	spans int
	began time.Time
}

func (s *skew) note(now, stamped time.Time) {
	delay := now.Sub(stamped)
	if s.spans == 0 || now.Sub(s.began) > 5*time.Minute {
		s.least = [2]time.Duration{delay, s.least[0]}
		s.spans, s.began = s.spans+1, now
	}
	s.least[0] = min(s.least[0], delay)
}

func (s *skew) value() time.Duration {
	if s.spans < 2 {
		return s.least[0]
	}
	return min(s.least[0], s.least[1])
}
