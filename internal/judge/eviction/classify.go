package eviction

import (
	"cmp"
	"time"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	// A departure shows up to lateJitter, and a hundredth of the limit, after it
	// is due, and up to earlyJitter before. Both are measured in the lab.
	lateJitter  = 1500 * time.Millisecond
	earlyJitter = 500 * time.Millisecond

	// processStart is how long a killed process may take to be back. It is tuned.
	processStart = 30 * time.Second
	// samplesPerLimit is how many samples a limit must span for their timing to prove anything.
	samplesPerLimit = 12
)

// Facts are what was true when a member left. They are stored, so their JSON names never change.
type Facts struct {
	*roster.Departure
	Limit time.Duration `json:"limit,omitzero"` // 0 if its client has none
	// Supposed says that the limit is only what its client would have, if it is one that has any.
	Supposed bool `json:"supposed,omitzero"`
	Work     Work `json:"work,omitzero"`

	TimerPeriod  time.Duration `json:"timer_period,omitzero"`  // of the group's commits, if they are timed
	TimerRepeats bool          `json:"timer_repeats,omitzero"` // it commits when idle too
}

// Work is what is known of the records that the member had not committed.
type Work struct {
	// Written is when the oldest was written. With From alone, there was none till then.
	Written series.Span `json:"written,omitzero"`
	Backlog bool        `json:"backlog,omitzero"` // more than a marker had been waiting for a second
	Deep    bool        `json:"deep,omitzero"`    // more than calm traffic leaves
	Known   bool        `json:"known,omitzero"`   // if neither is set, neither was so
}

// Classify judges one departure by itself.
func Classify(f *Facts, p *client.Profile) view.Verdict {
	v := atPollLimit(f, p)
	if !ordinary(v.Reason) {
		return v
	}
	for _, hypothesis := range []func(*Facts, *client.Profile) (view.Verdict, bool){missedRebalance, starved, fenced} {
		if removal, fits := hypothesis(f, p); fits {
			return removal
		}
	}
	return v
}

// atPollLimit tests the hypotheses of an eviction.
func atPollLimit(f *Facts, p *client.Profile) view.Verdict {
	if reason := cannotBeEvicted(f); reason != "" {
		return view.Verdict{Reason: reason}
	}
	shown := delayOf(f)
	// For an eviction, its last poll must lie in this span.
	polled := series.Span{
		From: series.Latest(f.Earliest, f.At.Add(-f.Limit)).Add(-f.Limit - shown.most - lateJitter - f.Limit/100),
		To:   f.At.Add(-f.Limit - shown.least + earlyJitter),
	}
	if f.Work.Written.From.After(polled.To) {
		return view.Verdict{Reason: view.NoWork}
	}
	polled.From = series.Latest(polled.From, f.Work.Written.From)
	usualPoll := f.At.Add(-f.Limit - shown.usual)

	if v, ok := evictedWhileCommitting(f, polled, usualPoll); ok && (!f.Supposed || f.Back.After(f.At)) {
		return v
	}
	if v, ok := evictedAfterPoll(f, p, polled, usualPoll); ok {
		return v
	}
	if f.Silence() >= f.Limit {
		return view.Verdict{Reason: view.Overdue}
	}
	return view.Verdict{Reason: view.OtherTiming}
}

func cannotBeEvicted(f *Facts) view.Reason {
	switch {
	case f.Limit == 0:
		return view.NoPollLimit
	case f.Partitions == 0:
		return view.NoPartitions
	case f.Overlapped && !f.classicStatic():
		return view.Overlapped
	}
	return ""
}

func (f *Facts) classicStatic() bool { return f.Member.InstanceID != "" && !f.NewProtocol }

// timer returns the longest that the member may have polled without a commit.
func (f *Facts) timer(p *client.Profile) time.Duration {
	return max(cmp.Or(f.TimerPeriod, p.DefaultTimer), roster.AutoCommit)
}

// A delay is how long after the limit the broker shows an eviction.
type delay struct{ least, usual, most time.Duration }

func delayOf(f *Facts) delay {
	session := f.Session()
	switch {
	case f.Replaced:
		return delay{usual: session, most: session}
	case f.classicStatic() && f.Member.SessionTimeout == 0:
		return delay{most: session}
	case f.classicStatic(): // it sends no leave, and only stops its heartbeats
		return delay{
			least: session - max(roster.ClassicHeartbeat, session/3),
			usual: session - roster.ClassicHeartbeat/2,
			most:  session,
		}
	case f.NewProtocol: // it checks its limit at each heartbeat
		return delay{usual: roster.NewHeartbeat, most: roster.NewHeartbeat}
	}
	return delay{}
}

// evictedAfterPoll is the hypothesis that the member left one limit after a sign of a poll.
func evictedAfterPoll(f *Facts, p *client.Profile, polled series.Span, usualPoll time.Time) (view.Verdict, bool) {
	for _, poll := range pollsOf(f, p) {
		if !poll.Overlaps(polled) {
			continue
		}
		v := view.Verdict{Reason: poll.reason, Poll: series.Earliest(series.Latest(usualPoll, poll.From), poll.To)}
		if f.Replaced && v.Poll.After(poll.likely) {
			v.Poll = poll.likely
		}
		if poll.reason == view.AfterEarlier {
			settleWhichBatch(&v, f, poll.likely)
		}
		switch doubt := innocentExplanation(f, p, poll, polled); {
		case doubt == "":
		case f.SameID() || f.LateCommit:
			v.Reason = view.LivedOn
		// Java and librdkafka, which speak the new protocol by far the most, both publish their limit.
		case doubt == view.UnknownClient && (f.SamePlace || f.NewProtocol):
			v.Evicted = true
			return v, true
		default:
			v.Reason = doubt
			return v, true
		}
		v.Evicted, v.Certain = true, f.provenBy(poll.likely)
		return v, true
	}
	return view.Verdict{}, false
}

// innocentExplanation returns what else would have shown the same timing, if anything.
func innocentExplanation(f *Facts, profile *client.Profile, p poll, polled series.Span) view.Reason {
	switch {
	case f.Limit < samplesPerLimit*f.Resolution:
		return view.CoarseSamples
	case f.Replaced:
		return when(f.Limit < f.Session()+processStart || f.Supposed, view.LikeRestart)
	case p.reason == view.AfterArrival && f.Limit <= f.Session():
		return view.LikeKill
	case p.reason == view.AfterArrival:
		return cmp.Or(when(p.To.Sub(p.From) > f.Limit/4, view.CoarseSamples), when(f.Supposed, view.UnknownClient))
	case oftenAsSilent(f):
		return view.OftenSilent
	}
	// A slow timer leaves long silences, and a deploy or a kill can fall anywhere in
	// one. That cannot explain a member that goes just one limit after its assignment.
	timer := f.timer(profile)
	if p.reason == view.AfterAssignment && !polled.From.After(p.likely) {
		timer = roster.AutoCommit
	}
	if f.Silence() <= timer+lateJitter && timer > roster.AutoCommit {
		return view.OftenSilent
	}
	return cmp.Or(when(timedLikeAKill(f, timer), view.LikeKill), when(f.Supposed, view.UnknownClient))
}

// oftenAsSilent reports whether the member may just have been idle until it was shut down.
func oftenAsSilent(f *Facts) bool {
	written := f.Work.Written.To
	hadWork := !written.IsZero() && written.Before(f.At)
	return !hadWork && (f.Rhythm.Gaps == 0 || f.Rhythm.Mean > f.Limit.Seconds()/4)
}

// timedLikeAKill reports whether it may have gone a session after its last
// heartbeat, which can be up to a timer's period after its last commit.
func timedLikeAKill(f *Facts, timer time.Duration) bool {
	longest := f.Silence()
	shortest := longest - f.At.Sub(f.Earliest)
	return longest > f.Session()-roster.NewHeartbeat && shortest <= f.Session()+timer-lateJitter
}

func when(holds bool, reason view.Reason) view.Reason {
	if holds {
		return reason
	}
	return ""
}

// batchTime returns how long an evicted member was away with its batch, or 0 if that did not show.
func batchTime(f *Facts, v *view.Verdict) time.Duration {
	if !f.SamePlace || v.CommitLanded || v.TwoBatches || v.Poll.IsZero() {
		return 0
	}
	if took := f.Back.Sub(v.Poll) - f.JoinDelay; took > f.Limit {
		return took
	}
	return 0
}
