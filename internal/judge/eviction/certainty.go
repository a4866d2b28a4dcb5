package eviction

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A member that is killed or shut down in a long batch can go one limit after its poll
// too. That is no rare chance: its heartbeats keep time from its assignment. So timing
// makes an eviction likely, and only what follows it makes it certain.

// exactWithin is the share of its limit by which an exact departure may be off. It is tuned.
const exactWithin = 50

// offBy returns how much later than one limit after a poll the member left, or earlier if it is negative.
func (f *Facts) offBy(poll time.Time) time.Duration {
	shown, due := delayOf(f), poll.Add(f.Limit)
	return max(f.Earliest.Sub(due.Add(shown.most)), 0) + min(f.At.Sub(due.Add(shown.least)), 0)
}

// provenBy reports whether a departure that fits that poll was an eviction. A process that is
// started again also comes back from the same place, so with that alone the fit must be exact.
func (f *Facts) provenBy(poll time.Time) bool {
	exact := f.offBy(poll).Abs() <= f.Limit/exactWithin
	return f.Resolution == 0 && (f.SameID() || f.LateCommit || f.SamePlace && exact)
}

// provenByAnother reports whether a member came back, and was evicted before or after that too.
func provenByAnother(cases []*Case, alone []view.Verdict, i int) bool {
	c := cases[i]
	if !alone[i].Evicted || alone[i].Committing || !c.SamePlace || c.Resolution > 0 || c.Supposed {
		return false
	}
	for j, other := range cases {
		if j != i && alone[j].Evicted && (c.follows(other) || other.follows(c)) {
			return true
		}
	}
	return false
}

// follows reports whether its member is the one that came back after an earlier departure.
func (c *Case) follows(earlier *Case) bool {
	return earlier.SamePlace && earlier.Successor == c.Member.ID && earlier.Back.Equal(c.Joined)
}

// brokeOff reports whether a loop's member went out of step, and for good. One that is given
// the records of its last eviction polls them at once, and is evicted one limit later.
func brokeOff(cases []*Case, alone []view.Verdict, i int) bool {
	c := cases[i]
	if alone[i].Reason != view.AfterAssignment || c.SamePlace || c.LateCommit || c.Progressed || !c.leftLate() {
		return false
	}
	j := slices.IndexFunc(cases[:i], c.follows)
	if j < 0 || !aboutPollLimit(&alone[j]) {
		return false
	}
	// Quick batches may come before the slow one each time.
	return alone[j].Reason != view.AfterAssignment || !cases[j].leftLate()
}

// leftLate reports whether it stayed for longer than one limit after its last assignment.
func (c *Case) leftLate() bool {
	return c.Resolution == 0 && c.offBy(series.Last(c.Assignments)) > lateJitter+c.Limit/100
}
