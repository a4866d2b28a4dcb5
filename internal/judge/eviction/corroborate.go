package eviction

import (
	"slices"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/view"
)

// ordinary reports whether a reason rules an eviction out, and a removal too.
func ordinary(r view.Reason) bool {
	return slices.Contains([]view.Reason{view.NoPollLimit, view.NoPartitions, view.Overlapped, view.NoWork, view.OtherTiming}, r)
}

// aboutPollLimit reports whether a verdict is an eviction, or leaves room for one.
func aboutPollLimit(v *view.Verdict) bool {
	return !ordinary(v.Reason) && v.Removal == "" && v.Reason != view.Unheard && v.Reason != view.Unwatched
}

// corroborate returns a case's verdict in the light of the others. alone holds each one's by itself.
func corroborate(cases []*Case, alone []view.Verdict, i int) view.Verdict {
	v := alone[i]
	switch {
	case brokeOff(cases, alone, i):
		return view.Verdict{Reason: view.OutOfStep}
	case !v.Certain && provenByAnother(cases, alone, i):
		v.Certain = true
	case v.Forced() || len(cases[i].waiting()) == 0:
	case v.Reason == view.Unheard && starvedAgain(cases, alone, i):
		v.Reason, v.Removal = view.Starved, view.AtSession
	case aboutPollLimit(&v):
		if reason := evictedAgain(cases, alone, i); reason != "" {
			v.Reason, v.Evicted = reason, true
		}
	}
	return v
}

// starvedAgain reports whether another member fell silent on the same records, and one of the two came back.
func starvedAgain(cases []*Case, alone []view.Verdict, i int) bool {
	c := cases[i]
	for j, other := range cases {
		alike := j != i && (alone[j].Reason == view.Unheard || alone[j].Removal == view.AtSession)
		if alike && (c.SamePlace || other.SamePlace) && slices.ContainsFunc(c.waiting(), other.leftSameRecords) {
			return true
		}
	}
	return false
}

// evictedAgain returns the reason by which other departures make a doubtful one an eviction, if they do.
func evictedAgain(cases []*Case, alone []view.Verdict, i int) (found view.Reason) {
	c := cases[i]
	waiting := c.waiting()
	for j, other := range cases {
		if j == i {
			continue
		}
		// A rebalance waits for its slowest member, so those that overran before
		// that one are shown with it.
		if other.At.Equal(c.At) && alone[j].Evicted {
			return view.WithPeer
		}
		if (j == i-1 || j == i+1) && c.leftOnTheDot() && other.leftOnTheDot() {
			found = view.Repeated // though a commit may have got through between them
		}
		if !slices.ContainsFunc(waiting, other.leftSameRecords) {
			continue
		}
		// Only the first of a run can have been idle before its batch.
		if alone[i].Reason == view.Overdue && j < i && c.Resolution == 0 {
			return ""
		}
		if timingFits := aboutPollLimit(&alone[j]) && alone[j].Reason != view.Overdue; timingFits {
			found = view.Repeated
		}
	}
	return found
}

// leftOnTheDot reports whether the member left a backlog just one limit after its
// assignment. A kill at its first record would show after a session instead.
func (c *Case) leftOnTheDot() bool {
	late := c.At.Sub(series.Last(c.Assignments)) - c.Limit
	return c.Work.Deep && c.Resolution == 0 && -earlyJitter <= late && late <= earlyJitter+c.Limit/100 && (c.Limit-c.Session()).Abs() > roster.ClassicHeartbeat
}

func (c *Case) leftSameRecords(h *Held) bool {
	own := c.held(h.TopicPartition)
	return own != nil && own.Waiting > 0 && own.Commit == h.Commit
}
