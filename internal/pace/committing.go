package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/cluster"
)

// These rules are for members whose last commit came after the poll that their
// limit ran from. One that unsubscribes and subscribes again can look the same,
// so each asks for a sign that it had work.

// latePolls lists the earlier polls that a member's limit may have run from.
// Under the new protocol, Java may reset its timer one poll late.
func (t *Tracker) latePolls(d *Departure) (polls []time.Time) {
	switch {
	case !d.sameID:
	case !d.leftAtCommit():
		polls = append(polls, d.previousAt.time())
	case t.hadBacklog(d):
		polls = append(polls, d.previousAt.time())
		// It noticed only as it committed, so that commit is one more to count back from.
		if t.clientOf(&d.Member) != cluster.Librdkafka {
			polls = append(polls, d.pollBefore)
		}
	}
	return slices.DeleteFunc(polls, time.Time.IsZero)
}

func (d *Departure) leftAtCommit() bool { return d.Silence < time.Second && d.blur == 0 }

// hadBacklog reports whether records were waiting when the member left. History
// shows that only if they still are.
func (t *Tracker) hadBacklog(d *Departure) bool {
	return d.deepBacklog || t.backlog != nil && slices.ContainsFunc(d.Member.Assigned, func(tp cluster.TopicPartition) bool {
		b := t.backlog(tp)
		return !b.Sure.IsZero() && b.Sure.Before(d.At.Add(-time.Second))
	})
}

// timeFromLatePoll settles which batch overran, given the poll that the limit ran from.
func (d *Departure) timeFromLatePoll(at time.Time) {
	if last := d.commitAt.time(); d.Back.Sub(last) > d.Limit {
		d.Poll = last // its last batch was too long by itself
		return
	}
	d.Poll, d.Saved = at, true
	d.TwoBatches = !d.leftAtCommit() || d.previousAt.time().After(at)
}

// leftWhileCommitting recognises a member that commits each record. Its commits
// go on to the last moment, and say nothing of its polls.
func (t *Tracker) leftWhileCommitting(d *Departure, polled span) verdict {
	r := d.rhythm
	if d.blur > 0 || r.singles < 8 || d.Joined.After(polled.to) {
		return unfit
	}
	record := time.Duration(r.mean * float64(time.Second))
	noticed := d.At.Sub(d.earliest) + 3*record + time.Second
	if d.heartbeats {
		noticed += newHeartbeat
	}
	if d.Silence > noticed || !d.deepBacklog && (!r.steady() || d.watched) {
		return unfit
	}
	// Its first batch after an assignment began at that assignment.
	for _, at := range d.assignedAt {
		if !at.Before(polled.from) && !at.After(polled.to) {
			return fits
		}
	}
	// Otherwise the sign is that it was back faster than a process can start.
	livedOn := d.sameID || d.samePlace && !d.overlapped && d.Back.After(d.At) && d.Back.Sub(d.At)-d.joinDelay < record+500*time.Millisecond
	switch {
	case !livedOn:
		return unfit
	case t.hadBacklog(d):
		return fits
	}
	return likely // a steady producer would give a quick handler the same rhythm
}
