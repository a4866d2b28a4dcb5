package eviction

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A poll is a span in which a member may have begun its last batch.
type poll struct {
	series.Span
	likely time.Time
	reason view.Reason
}

// pollsOf lists them, best evidence first.
func pollsOf(f *Facts, p *client.Profile) (polls []poll) {
	// A timer lets polls pass without a commit. One that runs in the
	// background also commits after the poll.
	timer := f.timer(p)
	var background time.Duration
	if p.Timer == client.TimerInBackground {
		background = timer
	}
	after := func(sign time.Time, before time.Duration, reason view.Reason) {
		span := series.Span{From: sign.Add(-f.Resolution - before), To: sign.Add(timer)}
		polls = append(polls, poll{span, sign, reason})
	}

	for _, assigned := range f.Assignments {
		if !assigned.Before(f.LastCommit.Add(-background)) {
			after(assigned, 0, view.AfterAssignment)
		}
	}
	if !f.LastCommit.IsZero() {
		after(f.LastCommit, background, view.AfterCommit)
	}
	for _, earlier := range earlierPolls(f, p) {
		after(earlier, 0, view.AfterEarlier)
	}
	// An idle member is silent until records come, unless it repeats its commits.
	written := f.Work.Written
	if !f.TimerRepeats && !written.To.IsZero() && written.From.After(f.At.Add(-f.Silence())) {
		polls = append(polls, poll{written, written.From, view.AfterArrival})
	}
	return polls
}

// earlierPolls lists the polls before its last commit that a member's limit may
// have run from. Under the new protocol, Java may reset its timer one poll late.
func earlierPolls(f *Facts, p *client.Profile) (polls []time.Time) {
	// One that subscribes again after a commit leaves and returns in the same way.
	if !f.SameID() || p.Limit == client.OneRecord || f.leftAtCommit() && !f.Work.Backlog {
		return nil
	}
	if !f.PreviousCommit.IsZero() {
		polls = append(polls, f.PreviousCommit)
	}
	if f.leftAtCommit() { // it noticed only then, so there is one more to count back from
		return append(polls, f.EarlierPolls...)
	}
	return append(polls, f.EarlierPolls[:min(len(f.EarlierPolls), 1)]...)
}

func (f *Facts) leftAtCommit() bool {
	return f.At.Sub(f.LastCommit) < time.Second && f.Resolution == 0
}

// settleWhichBatch says which batch overran, given the earlier poll that the limit ran from.
func settleWhichBatch(v *view.Verdict, f *Facts, from time.Time) {
	if f.Back.Sub(f.LastCommit) > f.Limit {
		v.Poll = f.LastCommit // its last batch was too long by itself
		return
	}
	v.Poll, v.CommitLanded = from, f.leftAtCommit()
	pollBetween := len(f.EarlierPolls) > 0 && f.EarlierPolls[0].After(from)
	v.TwoBatches = !v.CommitLanded || pollBetween
}
