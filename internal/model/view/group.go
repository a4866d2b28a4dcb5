package view

import (
	"iter"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// A Group is all that is known of one group. The times in its Roster, Evictions
// and Pace are by the broker's clock.
type Group struct {
	*cluster.Group
	Cluster  string
	Settings cluster.GroupSettings

	// ThrowAway says that it is empty, and that its name was made up for one run.
	ThrowAway bool

	Source Source
	Late   bool // the reading of its events has fallen behind
	// Interruptions are when it could not be seen or served. They are by the broker's clock.
	Interruptions Interruptions

	Lag       Lag
	Roster    Roster
	Evictions Evictions
	Pace      Pace
	Capacity  Capacity
	PollGap   PollGap

	Deliveries *Deliveries // nil unless it is a share group

	Findings []finding.Finding // worst first
	Muted    []finding.Code    // of the findings that the configuration leaves out of those
	// Doubt says what could not be checked, of all that would show a stop or a loop. It is empty if nothing.
	Doubt string
}

// Source says where a group's events come from, and how far they have been read.
type Source uint8

// The sources.
const (
	Replaying Source = iota // the offsets topic is being read, and has not reached the present
	Following               // its recent history is read
	Recalled                // and so are its older records
	Sampling                // the topic is of no use, and snapshots stand in for it
)

// AwaitsHistory reports whether its events have yet to be read up to the snapshot. It
// is not judged till then: old events beside a new snapshot would look like a stall or a hang.
func (g *Group) AwaitsHistory() bool {
	return g.Consumes() && (g.Source == Replaying || g.Late)
}

// Working counts the members that have partitions.
func (g *Group) Working() (n int) {
	for i := range g.Roster.Members {
		if len(g.Roster.Members[i].Member.Assigned) > 0 {
			n++
		}
	}
	return n
}

// CommitsEvery returns how long its records may wait for a commit when all is well.
func (g *Group) CommitsEvery() cluster.Maybe[time.Duration] {
	if stated := g.Settings.CommitsEvery; stated > 0 {
		return cluster.Some(stated)
	}
	const usualTimer = 5 * time.Second // auto.commit.interval.ms, which the age of an up-to-date group allows for
	every := g.Roster.CommitsEvery
	if period := g.Pace.Style.Period; period > usualTimer {
		every.Value = max(every.Value, period)
	}
	every.Value = max(every.Value, g.Roster.ScheduledAway)
	// A member that lost its place with records in hand was holding nothing back.
	forcedOut := slices.ContainsFunc(g.Evictions.Departures, func(d Departure) bool { return d.Forced() })
	every.Known = every.Known || forcedOut || g.Type == cluster.Share
	return every
}

// A PollGap is the longest time between polls that a client itself has reported to Prometheus.
type PollGap struct {
	ClientID string
	Longest  time.Duration
}

// Stopped reports whether a wait is longer than its owner's batches or its group's explain. now is by the broker's clock.
func (g *Group) Stopped(w *Wait, now time.Time) bool {
	return now.Sub(w.Since) > 2*max(g.Pace.CommitGap, w.Gap)
}

// Reads gives the topics that it has not left, in order.
func (g *Group) Reads() iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range g.Lag.Topics {
			if t := &g.Lag.Topics[i]; !t.Left && !yield(t.Name) {
				return
			}
		}
	}
}
