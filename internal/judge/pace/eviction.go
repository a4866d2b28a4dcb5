package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Defaults that a broker does not reveal.
const (
	classicHeartbeat = 3 * time.Second
	newHeartbeat     = 5 * time.Second
	defaultSession   = 45 * time.Second
	autoCommit       = 5 * time.Second
)

// A verdict says how well a departure's timing fits an eviction.
type verdict uint8

const (
	unfit    verdict = iota
	overdue          // silent for longer than the limit, with no telling when it last polled
	possible         // fits, but so does a kill or a restart
	likely           // fits, and so does only a rare coincidence that history cannot rule out
	fits
)

// A span is a stretch of time in which something happened.
type span struct{ from, to time.Time }

// judge gives each departure its verdict.
func (t *Tracker) judge() {
	if len(t.departures) == 0 {
		return
	}
	observed := t.observedLimit()
	verdicts := make([]verdict, len(t.departures))
	for i, d := range t.departures {
		d.Limit = t.limitOf(&d.Member, observed).Value
		t.findBacklog(d)
		waiting := t.findStuck(d)
		verdicts[i] = t.fit(d, waiting)
		if verdicts[i] == possible && (d.sameID || d.LateCommit) {
			verdicts[i] = fits // the process lived on
		}
	}
	for i, d := range t.departures {
		d.Evicted = verdicts[i] >= likely || t.corroborated(i, verdicts)
		d.Certain = verdicts[i] == fits && d.blur == 0
		d.Batch = 0
		if d.Evicted && d.samePlace && !d.Saved && !d.TwoBatches && !d.Poll.IsZero() {
			if took := d.Back.Sub(d.Poll) - d.joinDelay; took > d.Limit {
				d.Batch = took
			}
		}
	}
}

// corroborated reports whether other departures settle a doubtful one.
func (t *Tracker) corroborated(i int, verdicts []verdict) bool {
	d := t.departures[i]
	if verdicts[i] == unfit {
		return false
	}
	found := false
	for j, other := range t.departures {
		if j == i {
			continue
		}
		// A rebalance waits for its slowest member, so those that overran before
		// that one are shown with it.
		if other.At.Equal(d.At) && verdicts[j] >= likely && len(d.Stuck) > 0 {
			return true
		}
		if !d.SharesStuck(other) {
			continue
		}
		// Only the first of a run can have been idle before its batch.
		if verdicts[i] == overdue && j < i && d.blur == 0 {
			return false
		}
		found = found || verdicts[j] >= possible
	}
	return found
}

// SharesStuck reports whether both members left the same partition stuck.
func (d *Departure) SharesStuck(other *Departure) bool {
	return slices.ContainsFunc(d.Stuck, func(tp cluster.TopicPartition) bool {
		_, found := slices.BinarySearchFunc(other.Stuck, tp, cluster.TopicPartition.Compare)
		return found
	})
}

// findStuck sets d.Stuck, and returns when the oldest record there was written.
func (t *Tracker) findStuck(d *Departure) (since time.Time) {
	d.Stuck = nil
	for _, tp := range d.Member.Assigned {
		if m := t.marks[tp]; t.backlog == nil || m != nil && m.movedAt.time().After(d.At) {
			continue
		}
		if b := t.backlog(tp); b.Records > 0 && b.Since.Before(d.At) {
			d.Stuck = append(d.Stuck, tp)
			since = earliest(since, b.Since)
		}
	}
	return since
}

// fit tests whether the member left one poll limit after a poll. It sets d.Poll.
func (t *Tracker) fit(d *Departure, waiting time.Time) verdict {
	d.Poll, d.Saved, d.Committing, d.TwoBatches = time.Time{}, false, false, false
	static := d.Member.InstanceID != "" && !d.heartbeats
	if d.Limit == 0 || len(d.Member.Assigned) == 0 || d.overlapped && !static {
		return unfit
	}
	session := d.Member.SessionTimeout
	if session == 0 {
		session = defaultSession
	}

	// The broker shows the departure between least and most after the limit.
	var least, usual, most time.Duration
	switch {
	case d.replaced:
		usual, most = session, session
	case static && d.Member.SessionTimeout == 0:
		most = session
	case static: // it only stops its heartbeats
		least, usual, most = session-max(classicHeartbeat, session/3), session-classicHeartbeat/2, session
	case d.heartbeats:
		usual, most = newHeartbeat, newHeartbeat
	}
	slack := 1500*time.Millisecond + d.Limit/100
	polled := span{
		from: latest(d.earliest, d.At.Add(-d.Limit)).Add(-d.Limit - most - slack),
		to:   d.At.Add(-d.Limit - least + 500*time.Millisecond),
	}
	if d.workAfter.After(polled.to) {
		return unfit // it had nothing to be slow about
	}
	polled.from = latest(polled.from, d.workAfter)

	if v := t.leftWhileCommitting(d, polled); v != unfit {
		d.Saved, d.Committing, d.Poll = true, true, d.At.Add(-d.Limit-usual)
		return v
	}
	for _, poll := range t.polls(d, waiting) {
		if poll.from.After(polled.to) || poll.to.Before(polled.from) {
			continue
		}
		d.Poll = earliest(latest(d.At.Add(-d.Limit-usual), poll.from), poll.to)
		if d.replaced && d.Poll.After(poll.likely) {
			d.Poll = poll.likely
		}
		if poll.late {
			d.timeFromLatePoll(poll.likely)
		}
		if t.couldBeInnocent(d, poll, session) {
			return possible
		}
		return fits
	}
	if d.Silence >= d.Limit {
		return overdue
	}
	return unfit
}

// A poll is a time at which a member may have begun its last batch.
type poll struct {
	span
	likely  time.Time
	arrival bool // inferred from when its records were written
	late    bool // it has committed since
}

// polls lists when the member's last batch may have begun, best evidence first.
func (t *Tracker) polls(d *Departure, waiting time.Time) []poll {
	// A timer lets polls pass without a commit. One that runs in the
	// background also commits after the poll.
	timer := max(t.evidence.style.Period, autoCommit)
	var background time.Duration
	if c := t.clientOf(&d.Member); c == client.Librdkafka || c == client.Aiokafka {
		background = timer
	}

	var polls []poll
	for _, at := range d.assignedAt {
		if !at.Before(d.commitAt.time().Add(-background)) {
			polls = append(polls, poll{span: span{at.Add(-d.blur), at.Add(timer)}, likely: at})
		}
	}
	if at := d.commitAt.time(); !at.IsZero() {
		polls = append(polls, poll{span: span{at.Add(-d.blur - background), at.Add(timer)}, likely: at})
	}
	for _, at := range t.latePolls(d) {
		polls = append(polls, poll{span: span{at.Add(-d.blur), at.Add(timer)}, likely: at, late: true})
	}
	// An idle member is silent until records come, unless it repeats its commits.
	if last := d.At.Add(-d.Silence); !t.evidence.repeats() {
		if d.workAfter.After(last) && !d.workBy.IsZero() {
			polls = append(polls, poll{span: span{d.workAfter, d.workBy}, likely: d.workAfter, arrival: true})
		} else if waiting.After(last) {
			polls = append(polls, poll{span: span{waiting, waiting.Add(time.Second)}, likely: waiting, arrival: true})
		}
	}
	return polls
}

// couldBeInnocent reports whether a kill, a restart or a shutdown would have
// shown the same timing.
func (t *Tracker) couldBeInnocent(d *Departure, p poll, session time.Duration) bool {
	const restartTime = 30 * time.Second
	sawWork := len(d.Stuck) > 0 || !d.workBy.IsZero() && d.workBy.Before(d.At)
	switch {
	case d.Limit < 12*d.blur:
		return true // samples are too coarse for so short a limit
	case d.replaced:
		return d.Limit < session+restartTime
	case p.arrival:
		return d.Limit <= session
	case !sawWork && (d.rhythm.gaps == 0 || d.rhythm.mean > d.Limit.Seconds()/4):
		return true // it is often silent for this long
	}
	// A killed member goes a session after its last heartbeat, which can be
	// up to a timer's period after its last commit.
	return d.Silence > session-newHeartbeat && d.Silence <= session+autoCommit-1500*time.Millisecond
}
