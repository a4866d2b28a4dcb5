package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// These rules are for members whose last commit came after the poll that their
// limit ran from.

// lastPolls are a member's last commit and the two polls before it, newest first.
type lastPolls [3]time.Time

// note takes a commit. Some members send several for one batch.
func (p *lastPolls) note(commit, assigned time.Time) {
	if commit.Sub(p[0]) < 100*time.Millisecond {
		return
	}
	if assigned.After(p[0]) {
		*p = lastPolls{assigned}
	}
	*p = lastPolls{commit, p[0], p[1]}
}

// latePolls lists the earlier polls that a member's limit may have run from.
// Under the new protocol, Java may reset its timer one poll late.
func (t *Tracker) latePolls(d *Departure) []time.Time {
	// One that subscribes again after a commit leaves and returns in the same way.
	if !d.sameID || t.clientOf(&d.Member) == client.Librdkafka || d.leftAtCommit() && !d.hadBacklog {
		return nil
	}
	polls := []time.Time{d.previousAt.time(), d.polls[1]}
	if d.leftAtCommit() { // it noticed only then, so there is one more to count back from
		polls = append(polls, d.polls[2])
	}
	return slices.DeleteFunc(polls, time.Time.IsZero)
}

func (d *Departure) leftAtCommit() bool {
	return d.At.Sub(d.commitAt.time()) < time.Second && d.blur == 0
}

// findBacklog sets d.hadBacklog. History shows that records were waiting only for
// as long as they still are, so it is never unset.
func (t *Tracker) findBacklog(d *Departure) {
	d.hadBacklog = d.hadBacklog || d.deepBacklog || t.backlog != nil && slices.ContainsFunc(d.Member.Assigned, func(tp cluster.TopicPartition) bool {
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
	d.Poll, d.Saved = at, d.leftAtCommit()
	d.TwoBatches = !d.Saved || d.polls[1].After(at)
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
	case d.hadBacklog:
		return fits
	}
	return likely // a steady producer would give a quick handler the same rhythm
}
