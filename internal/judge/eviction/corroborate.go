package eviction

import (
	"slices"

	"github.com/foghorn/foghorn/internal/model/view"
)

// ordinary reports whether a reason rules an eviction out.
func ordinary(r view.Reason) bool {
	return slices.Contains([]view.Reason{view.NoPollLimit, view.NoPartitions, view.Overlapped, view.NoWork, view.OtherTiming}, r)
}

// corroborate returns the reason by which other departures make a doubtful one
// an eviction, if they do. alone holds each case's verdict by itself.
func corroborate(cases []*Case, alone []view.Verdict, i int) view.Reason {
	c := cases[i]
	waiting := c.waiting()
	if ordinary(alone[i].Reason) || len(waiting) == 0 {
		return ""
	}
	var found view.Reason
	for j, other := range cases {
		if j == i {
			continue
		}
		// A rebalance waits for its slowest member, so those that overran before
		// that one are shown with it.
		if other.At.Equal(c.At) && alone[j].Evicted {
			return view.WithPeer
		}
		if !slices.ContainsFunc(waiting, other.leftSameRecords) {
			continue
		}
		// Only the first of a run can have been idle before its batch.
		if alone[i].Reason == view.Overdue && j < i && c.Resolution == 0 {
			return ""
		}
		if timingFits := !ordinary(alone[j].Reason) && alone[j].Reason != view.Overdue; timingFits {
			found = view.Repeated
		}
	}
	return found
}

func (c *Case) leftSameRecords(h *Held) bool {
	own := c.held(h.TopicPartition)
	return own != nil && own.Waiting > 0 && own.Commit == h.Commit
}
