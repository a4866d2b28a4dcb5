package roster

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
)

const (
	// ShortestAbsence is longer than a restart takes. A shorter one does not end a run.
	ShortestAbsence = 90 * time.Second

	maxCycles = 8                   // a week of nights, and its weekend
	cycleLife = 35 * 24 * time.Hour // long enough for a monthly job
)

// attendance learns whether a group runs on a schedule. A run is a time with
// members or commits. An outage is an absence too, so one proves nothing: a
// schedule needs runs that are brief beside their absence, or a cycle that repeats.
// It is stored, so its JSON names never change.
type attendance struct {
	LastActive time.Time `json:"last_active,omitzero"`
	RunStart   time.Time `json:"run_start,omitzero"`
	RunSeen    bool      `json:"run_seen,omitzero"` // RunStart is its true start, and not just when it was first seen
	Worked     bool      `json:"worked,omitzero"`   // this run has made progress
	// AwaySince is the start of the absence before its first run, if Foghorn first saw it away.
	AwaySince time.Time `json:"away_since,omitzero"`
	// Pending is the cycle that this run ends. It counts once the run makes progress.
	Pending *Cycle  `json:"pending,omitempty"`
	Cycles  []Cycle `json:"cycles,omitempty"` // oldest first

	isNew bool // the group was made while Foghorn watched
	empty bool // its last member has been seen to leave
}

// A Cycle is one run, and the absence after it. It is stored, so its JSON names never change.
type Cycle struct {
	Run    time.Duration `json:"run"`
	Worked bool          `json:"worked,omitzero"` // the run was seen whole, and made progress
	Away   time.Duration `json:"away"`
	Back   time.Time     `json:"back"`
}

// told reports whether an event is from before what is known, as when history is read again.
func (a *attendance) told(at time.Time) bool { return at.Before(a.LastActive) }

// arrive takes a sign of life from a group without members. The first that is
// seen may be from the middle of a run, unless it is surelyFirst.
func (a *attendance) arrive(now time.Time, surelyFirst bool) {
	a.empty = false
	if a.told(now) {
		return
	}
	switch away := now.Sub(a.LastActive); {
	case a.LastActive.IsZero():
		a.RunStart, a.RunSeen = now, a.isNew || surelyFirst || !a.AwaySince.IsZero()
	case away >= ShortestAbsence:
		a.Pending = &Cycle{Run: a.run(), Worked: a.RunSeen && a.Worked, Away: away, Back: now}
		a.RunStart, a.RunSeen, a.Worked, a.AwaySince = now, true, false, time.Time{}
	}
	a.LastActive = now
}

// observe takes a snapshot, and the age of the oldest record that the group has not read.
func (a *attendance) observe(now time.Time, hasMembers bool, oldest time.Duration) {
	switch {
	case !a.RunStart.IsZero():
	case hasMembers:
		a.RunStart = now
	default:
		a.AwaySince = series.Earliest(a.AwaySince, now.Add(-oldest))
	}
}

// service reports whether some run has been too long for a job's: longer than a
// restart, and not brief beside the absence that it was first seen in.
func (a *attendance) service() bool {
	long := func(c Cycle) bool { return c.Run >= ShortestAbsence }
	first := Cycle{Run: a.run()}
	if !a.AwaySince.IsZero() {
		first.Away = a.RunStart.Sub(a.AwaySince)
	}
	return long(first) && !first.brief(first.Run) || slices.ContainsFunc(a.Cycles, long) || a.Pending != nil && long(*a.Pending)
}

func (a *attendance) leave(now time.Time) {
	a.empty = true
	a.stay(now)
}

// stay extends the present run.
func (a *attendance) stay(now time.Time) {
	a.LastActive = series.Latest(a.LastActive, now)
	if a.RunStart.IsZero() {
		a.RunStart, a.RunSeen = now, a.isNew
	}
}

func (a *attendance) commit(now time.Time, hasMembers, progressed bool) {
	if a.told(now) {
		return
	}
	// A group that assigns its own partitions shows only its commits, and any one is its work.
	if !hasMembers {
		a.arrive(now, true)
	}
	a.stay(now)
	if progressed || !hasMembers {
		a.noteWork()
	}
}

func (a *attendance) noteWork() {
	a.Worked = true
	if a.Pending == nil {
		return
	}
	cycle := *a.Pending
	a.Pending = nil
	// A job that ran for twice its whole period has become a service.
	if !slices.ContainsFunc(a.Cycles, func(c Cycle) bool { return cycle.Run < 2*(c.Run+c.Away) }) {
		a.Cycles = nil
	}
	a.Cycles = series.KeepLast(a.Cycles, cycle, maxCycles)
}

func (a *attendance) run() time.Duration { return a.LastActive.Sub(a.RunStart) }

// scheduledAway returns the longest absence that has followed a run like the last, or 0.
func (a *attendance) scheduledAway(now time.Time) (longest time.Duration) {
	run := a.run()
	for i, c := range a.Cycles {
		like := func(other time.Duration) bool { return c.brief(c.Run) && c.brief(other) || similar(c.Run, other) }
		repeats := slices.ContainsFunc(a.Cycles[:i], func(earlier Cycle) bool { return similar(earlier.Away, c.Away) && like(earlier.Run) })
		job := c.Worked && c.brief(c.Run) && c.brief(run)
		if now.Sub(c.Back) < cycleLife && (job || repeats && like(run)) {
			longest = max(longest, c.Away)
		}
	}
	return longest
}

// brief reports whether a run would fill no more than a quarter of this cycle.
func (c Cycle) brief(run time.Duration) bool { return run <= c.Away/3 }

// similar reports whether two times are within a quarter of each other.
func similar(a, b time.Duration) bool { return (a - b).Abs() <= max(a, b)/4 }
