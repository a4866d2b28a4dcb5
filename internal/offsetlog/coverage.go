package offsetlog

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/cluster"
)

// Coverage says how much of the topic has been read.
type Coverage struct {
	// Problem says why the topic cannot be read at all. Denied is set if the
	// reason is a missing right.
	Problem string
	Denied  bool

	Partitions []PartitionCoverage // by number; empty while the topic is unknown
	Records    int64               // offsets read so far
	Total      int64               // offsets read and still to read
	Behind     int64               // recent offsets still to read
	Bytes      int64
	Damaged    int

	// Since is the time from which every partition's history has been read. It
	// is zero where that is all that the topic holds.
	Since time.Time

	// Skew is how far this machine's clock runs ahead of the brokers'.
	Skew time.Duration
}

// PartitionCoverage is the part of Coverage that concerns one partition.
type PartitionCoverage struct {
	Needed   bool // a watched group is, or may be, kept here
	Replayed bool // recent history has been read to its end once
	Recalled bool // and so has whatever was needed of the older records
	Current  bool // new records are being read as they come
	Shed     bool // it is written faster than it can be read, and has been set aside
	Stalled  bool // fetches have failed for minutes
}

// GivenUp reports whether samples must stand in for the partition.
func (p PartitionCoverage) GivenUp() bool { return p.Shed || p.Stalled }

// Lagging reports whether what has been read of the partition is older than a sample.
func (p PartitionCoverage) Lagging() bool { return p.Replayed && !p.Current }

// Of returns the coverage of the partition that holds a group.
func (c *Coverage) Of(group string) PartitionCoverage {
	if len(c.Partitions) == 0 {
		return PartitionCoverage{}
	}
	return c.Partitions[cluster.LogPartition(group, len(c.Partitions))]
}

// Count returns how many partitions are needed, and how many of those pass the test.
func (c *Coverage) Count(test func(PartitionCoverage) bool) (passed, needed int) {
	for _, p := range c.Partitions {
		if p.Needed {
			needed++
			if test(p) {
				passed++
			}
		}
	}
	return passed, needed
}

// Followed reports whether every partition that is needed is being read.
func (c *Coverage) Followed() bool {
	return c.Problem == "" && len(c.Partitions) > 0 && !slices.ContainsFunc(c.Partitions, PartitionCoverage.GivenUp)
}

// Complete reports whether there is nothing left to wait for.
func (c *Coverage) Complete() bool {
	done, needed := c.Count(func(p PartitionCoverage) bool { return p.Recalled || p.GivenUp() })
	return c.Problem != "" || len(c.Partitions) > 0 && done == needed
}

// Coverage reports how far the reader has come.
func (r *Reader) Coverage(now time.Time) Coverage {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := Coverage{Problem: r.problem, Denied: r.denied, Bytes: r.bytes, Skew: r.skew.value()}
	for _, p := range r.partitions {
		if p.shed() || p.stalled {
			c.Partitions = append(c.Partitions, PartitionCoverage{Needed: true, Shed: p.shed(), Stalled: p.stalled})
			continue
		}
		c.Partitions = append(c.Partitions, PartitionCoverage{
			Needed:   p.needed,
			Replayed: p.replayed,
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
