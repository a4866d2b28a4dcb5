// Package roster follows who is in a group, which partitions each member owns,
// and where the commits stand. It says what happened, and never why: it tells
// a [Listener] of each commit and each departure.
//
// Its events come from the offsets topic or, where that cannot be read, from
// the difference between snapshots. All times are by the broker's clock, and
// memory is bounded whatever the history.
package roster

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Defaults of Kafka's clients that a broker does not reveal.
const (
	ClassicHeartbeat = 3 * time.Second  // heartbeat.interval.ms
	NewHeartbeat     = 5 * time.Second  // group.consumer.heartbeat.interval.ms
	DefaultSession   = 45 * time.Second // session.timeout.ms
	AutoCommit       = 5 * time.Second  // auto.commit.interval.ms
)

// A Listener is told what a roster makes of its events.
type Listener interface {
	// Committed takes one member's part of a commit request. It must keep nothing of it but Step.Partition.
	Committed(*Commit)
	// Departed takes a new departure, and the commits on the partitions that its
	// member held. The roster adds to the departure when the member returns.
	Departed(d *Departure, held []cluster.Offset)
	// Misattributed says that the commits marked Presumed may have been other members'.
	Misattributed()
	// Retold says that the offsets topic will tell again what has been told.
	Retold()
	// Resumed returns the end of the last interruption between two times, or zero if there was none.
	Resumed(from, to time.Time) time.Time
	// Arrival returns the last time at which a log was seen without that offset,
	// and the first at which it was seen with it. Either may be zero.
	Arrival(tp cluster.TopicPartition, offset int64) (after, by time.Time)
}

// A Roster follows one group. It is not safe for concurrent use.
type Roster struct {
	// OldCoordinator is the latest snapshot's.
	OldCoordinator bool

	listener Listener
	present
	departures departures
	attendance attendance
	habits     habits
	rebalances rebalances
	rewind     view.Rewind
	remembered remembered
	watched    time.Time // since the first snapshot
	newcomer   time.Time // when a new process last joined
	progressed time.Time // when a commit last moved on
	trust      trust
}

// present is what the roster starts afresh when its events do.
type present struct {
	members   []*Member
	positions positions
	older     older

	heard         bool  // the offsets topic has spoken of this group
	caughtUp      bool  // recent history has been set against a snapshot
	generation    int32 // a classic group's latest
	rostered      bool  // a generation has been seen
	transactional bool  // the last commit was
	changedAt     time.Time
	presumedAt    time.Time        // when members were last taken from a snapshot
	agreed        []cluster.Member // a snapshot's list that had nothing to add, while no member has changed since
	retell        bool             // the offsets topic's next event starts from further back
	sampledAt     time.Time        // the last snapshot that stood in for it
}

// New returns a roster that knows nothing yet. isNew says that Foghorn saw the cluster without the group.
func New(l Listener, isNew bool) *Roster {
	return &Roster{listener: l, attendance: attendance{isNew: isNew}}
}

// A change is an event, with what a snapshot must add to stand in for the offsets topic.
type change struct {
	*cluster.Event
	resolution time.Duration // it happened no more than this before its Time; 0 if exact
	classic    bool          // a member's own event, but in a classic group
	replaced   bool          // a static member has taken its own place
}

// Apply takes the group's next event from the offsets topic.
func (r *Roster) Apply(e *cluster.Event) {
	if !r.trust.admits(e) {
		return
	}
	if r.retell {
		r.present = present{}
		r.listener.Retold()
	}
	r.heard = true
	r.apply(change{Event: e})
}

func (r *Roster) apply(c change) {
	switch c.Kind {
	case cluster.Committed:
		r.commit(c)
	case cluster.OffsetsDeleted:
		for _, o := range c.Offsets {
			r.forget(o.TopicPartition)
		}
	default:
		r.changeMembers(c)
	}
}

// Heard reports whether the offsets topic has said anything of the group.
func (r *Roster) Heard() bool { return r.heard }

// Reread says that the offsets topic will start again from further back.
func (r *Roster) Reread() { r.retell, r.heard, r.trust = true, false, trust{} }

// Members returns the present members, the newest last. The caller must not change them.
func (r *Roster) Members() []*Member { return r.members }

// Newcomer returns when a new process last joined.
func (r *Roster) Newcomer() time.Time { return r.newcomer }

// A Sample is the group as a snapshot showed it.
type Sample struct {
	Time   time.Time
	Group  *cluster.Group
	Source view.Source
	Late   bool // the reading of its events has fallen behind
	// Horizon is where the history that has been read begins, if the offsets topic holds more.
	Horizon time.Time
	Oldest  time.Duration // the age of the group's oldest unread record; 0 if unknown
	Prompt  bool          // no record of it has waited for as long as [ShortestWait]
	Backlog func(cluster.TopicPartition) Backlog
	// EndAt returns the most that a log's end can have been at a time, or Unknown.
	EndAt func(cluster.TopicPartition, time.Time) int64
}

// A Backlog is what a group has yet to read on one partition.
type Backlog struct {
	Records int64
	Since   time.Time // when the oldest of them was written; zero if unknown
	// RecordSince is likewise, not counting those that may be a transaction's markers.
	RecordSince time.Time
}

// Observe takes a snapshot's account of the group.
func (r *Roster) Observe(s *Sample) {
	if r.watched.IsZero() {
		r.watched = s.Time
	}
	if r.trust.broken && r.trust.lost.IsZero() {
		r.trust.lost = s.Time
	}
	if s.Source == view.Recalled && !r.older.joined {
		r.joinOlder()
	}
	switch {
	case s.Group.Problem != "":
	case s.Source == view.Sampling:
		r.sample(s)
	case r.stillAgrees(s.Group):
	default:
		r.presume(s)
		r.compare(s)
	}
	if s.Group.Problem == "" && s.Source != view.Replaying {
		r.attendance.observe(s.Time, len(s.Group.Members) > 0, s.Oldest)
	}
}

// Report returns the roster as of a sample. It shares nothing that the roster will change.
func (r *Roster) Report(s *Sample) view.Roster {
	report := view.Roster{
		Watched:       r.watched,
		Distrusted:    r.trust.lost,
		LastActive:    r.attendance.LastActive,
		ScheduledAway: r.attendance.scheduledAway(s.Time),
		Service:       r.attendance.service(),
		CommitsEvery:  r.habits.every(s.Time),
		Progressed:    r.progressed,
		Rebalancing:   r.rebalancing(s),
		Rewind:        r.rewind,
	}
	report.Members = slices.Grow(report.Members, len(r.members))
	for _, m := range r.members {
		if !m.Away {
			tenure := m.tenure()
			tenure.Rate, tenure.Gap = m.flow.rate(s.Time.Sub(m.advancedAt)), series.Seconds(m.flow.last)
			report.Members = append(report.Members, tenure)
			report.Waits = r.appendWaits(report.Waits, m, s, report.CommitsEvery.Value)
		}
	}
	return report
}
