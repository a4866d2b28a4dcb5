package eviction

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/view"
)

// leastSingles is how many commits of one record in a row show that a member commits each.
const leastSingles = 8

// evictedWhileCommitting is the hypothesis for a member that commits each record.
// Its commits go on to the last moment, and say nothing of its polls.
func evictedWhileCommitting(f *Facts, polled series.Span, usualPoll time.Time) (view.Verdict, bool) {
	if f.Resolution > 0 || f.Rhythm.Singles < leastSingles || f.Joined.After(polled.To) {
		return view.Verdict{}, false
	}
	record := series.Seconds(f.Rhythm.Mean)
	// It may be silent for a few slow records, and until the broker shows that it has gone.
	noticed := 3*record + time.Second + f.At.Sub(f.Earliest)
	if f.NewProtocol {
		noticed += roster.NewHeartbeat
	}
	// Where the backlog is unknown, an even rhythm stands in for it.
	busy := f.Work.Deep || !f.Work.Known && f.Rhythm.Steady()
	if f.Silence() > noticed || !busy {
		return view.Verdict{}, false
	}

	v := view.Verdict{Reason: view.MidBatch, Evicted: true, Certain: f.SamePlace, Poll: usualPoll, CommitLanded: true, Committing: true}
	// Its first batch after an assignment began at that assignment.
	if slices.ContainsFunc(f.Assignments, func(at time.Time) bool { return polled.Overlaps(series.Span{From: at, To: at}) }) {
		return v, true
	}
	// A steady producer would give a quick handler the same rhythm.
	v.Certain = f.Work.Backlog
	return v, backSoonerThanAProcessStarts(f, record)
}

func backSoonerThanAProcessStarts(f *Facts, record time.Duration) bool {
	away := f.Back.Sub(f.At) - f.JoinDelay
	return f.SameID() || f.SamePlace && !f.Overlapped && f.Back.After(f.At) && away < record+earlyJitter
}
