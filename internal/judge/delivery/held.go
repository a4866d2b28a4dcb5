package delivery

import (
	"slices"
	"sort"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// mostHeld is the largest share.partition.max.record.locks that a broker can be set to allow.
const mostHeld = 10_000

// A span is offsets in flight that have the same past. It is stored, so its JSON names never change.
type span struct {
	cluster.ShareRange
	Returned      time.Time `json:"returned,omitzero"`       // when they last came back; zero if unknown
	FirstReturned time.Time `json:"first_returned,omitzero"` // the first time that was seen
	Work          int64     `json:"work,omitzero"`           // the partition's, when they last came back
	Counted       bool      `json:"counted,omitzero"`        // among a loop's records
}

// precedes reports whether a range is news of these offsets.
func (s *span) precedes(r cluster.ShareRange) bool {
	if s.State == "" {
		return true
	}
	return s.State == cluster.Available && (r.State != cluster.Available || r.Deliveries > s.Deliveries)
}

// held is the spans of one partition, in order and apart.
type held []span

// change hands each part of a range to do, with what is held of it. That has no State if nothing is.
func (h held) change(r cluster.ShareRange, do func(*span)) held {
	from := sort.Search(len(h), func(i int) bool { return h[i].Last >= r.First })
	to := sort.Search(len(h), func(i int) bool { return h[i].First > r.Last })
	var parts []span
	add := func(s span, first, last int64, inside bool) {
		if first > last {
			return
		}
		s.First, s.Last = first, last
		if inside {
			do(&s)
		}
		parts = append(parts, s)
	}
	next := r.First
	for _, s := range h[from:to] {
		add(s, s.First, r.First-1, false)
		add(span{}, next, s.First-1, true)
		add(s, max(s.First, r.First), min(s.Last, r.Last), true)
		add(s, r.Last+1, s.Last, false)
		next = s.Last + 1
	}
	add(span{}, next, r.Last, true)
	h = slices.Replace(h, from, to, parts...)
	return h[:min(len(h), mostHeld)]
}

// from drops the spans that end before an offset.
func (h held) from(start int64) held {
	finished := sort.Search(len(h), func(i int) bool { return h[i].Last >= start })
	if finished == len(h) {
		return nil
	}
	return h[finished:]
}
