package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A partition is one group's deliveries on one partition. It is stored, so its JSON names never change.
type partition struct {
	cluster.TopicPartition
	// ReadOffset and ReadAt are of the last record of the topic that was taken.
	ReadOffset int64     `json:"read_offset,omitzero"`
	ReadAt     time.Time `json:"read_at,omitzero"`

	Whole bool  `json:"whole,omitzero"` // a snapshot has been seen, so Held lacks nothing
	Epoch int32 `json:"epoch,omitzero"`
	Start int64 `json:"start,omitzero"`
	Held  held  `json:"held,omitempty"`
	// Work counts the deliveries that failed, and those that made up for one.
	Work int64 `json:"work,omitzero"`

	Loop    loop    `json:"loop,omitzero"`
	GivenUp givenUp `json:"given_up,omitzero"`
}

// eventful reports whether it knows anything that a new one would not.
func (p *partition) eventful() bool {
	return len(p.Held) > 0 || len(p.Loop.Setbacks) > 0 || p.GivenUp.Records > 0
}

func (p *partition) apply(s *cluster.ShareState, t terms) {
	snapshot := s.Kind == cluster.ShareSnapshot
	reset := snapshot && (s.Start < p.Start || p.Whole && s.Epoch != p.Epoch)
	if reset || s.Kind == cluster.ShareDeleted {
		p.Whole, p.Start, p.Held = false, 0, nil
	}
	p.Start = max(p.Start, s.Start)
	p.Held = p.Held.from(p.Start)

	// A member's releases come with its acknowledgements, and an expired lock never does.
	answered := !snapshot && slices.ContainsFunc(s.Ranges, func(r cluster.ShareRange) bool { return r.State == cluster.Acknowledged })
	for _, r := range s.Ranges {
		r.First = max(r.First, p.Start)
		switch {
		case r.First > r.Last, r.Deliveries == 0: // given back unread, by a member that closed
		case r.Deliveries == 1 && r.State != cluster.Available:
			p.finishAtOnce(r, snapshot)
		default:
			p.Held = p.Held.change(r, func(held *span) {
				switch {
				case !held.precedes(r):
				case snapshot && !p.Whole && held.State == "": // it happened at no known time
					held.State, held.Deliveries = r.State, r.Deliveries
				default:
					p.advance(held, r, s.Time, answered, t)
				}
			})
		}
	}
	if snapshot {
		p.Whole, p.Epoch = true, s.Epoch
	}
}

// finishAtOnce takes the usual case, of which nothing need be held. Rejections
// and transaction markers are among it, since no limit is under two.
func (p *partition) finishAtOnce(r cluster.ShareRange, repeated bool) {
	if r.State == cluster.Acknowledged && !repeated {
		p.GivenUp.acknowledge(r.Records())
		p.Loop.Recovered = len(p.Loop.Setbacks) > 0
	}
}

// advance takes the end of one delivery of a span.
func (p *partition) advance(s *span, r cluster.ShareRange, now time.Time, answered bool, t terms) {
	p.Work += s.Records()
	end := setback{At: now, First: s.First, Last: s.Last, Records: s.Records(), Deliveries: r.Deliveries, Lock: t.lock}
	if !s.Returned.IsZero() && r.Deliveries == s.Deliveries+1 {
		end.Gap, end.Work = now.Sub(s.Returned), p.Work-s.Work
		end.Expired = !answered && t.lockFits(end.Gap)
	}
	s.State, s.Deliveries = r.State, r.Deliveries

	switch {
	case r.State == cluster.Acknowledged:
		p.GivenUp.acknowledge(s.Records())
	case r.State == cluster.Available:
		p.fail(s, end, t)
		s.Returned, s.FirstReturned, s.Work = now, cmp.Or(s.FirstReturned, now), p.Work
	case r.Deliveries >= t.limit, s.Counted && end.Expired && t.limitGuessed: // below the limit, it was rejected
		p.fail(s, end, t)
		p.giveUp(s, end)
	}
}

// fail takes a failed delivery, and keeps it if it tells of a loop.
func (p *partition) fail(s *span, end setback, t terms) {
	circling := !s.FirstReturned.IsZero() && end.At.Sub(s.FirstReturned) >= circlingAfter
	end.Stuck = circling && t.lastChance(end.Deliveries)
	if !end.Expired && !end.Stuck {
		return
	}
	if !s.Counted || len(p.Loop.Setbacks) == 0 {
		p.Loop.Records += s.Records()
	}
	s.Counted = true
	p.Loop.add(end)
}

func (p *partition) giveUp(s *span, end setback) {
	if len(p.Loop.Setbacks) > 0 {
		p.Loop.GivenUp += s.Records()
	}
	p.GivenUp.add(s.ShareRange, end)
}

func (p *partition) rangeOf(first, last int64, deliveries int) view.DeliveredRange {
	return view.DeliveredRange{TopicPartition: p.TopicPartition, First: first, Last: last, Deliveries: deliveries}
}
