package pace

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	// sameSize is the least share of a size that counts as that size. Markers,
	// compaction and a timer's extra poll make full batches a little uneven.
	sameSize = 0.8
	// A size is measured by so many alike, among the latest gaps that were full.
	leastFull, latestFull = 3, 8
	// leastSize is above a record and its marker. Commits that small hide the batch.
	leastSize = 3
)

// A Size is the most records that a gap takes, however many wait. It is stored,
// so its JSON names never change.
type Size struct {
	Records int       `json:"records,omitzero"`
	Since   time.Time `json:"since,omitzero"` // when it was first seen
	Seen    time.Time `json:"seen,omitzero"`  // and last
	// Lowered is the larger size of the release before, which a rollback would bring back.
	Lowered int `json:"lowered,omitzero"`
}

// batch returns the size that members had at a time.
func (t *Tracker) batch(at time.Time) view.Batch {
	profile, size := t.client.Profile(), t.size
	usual := view.Batch{Records: profile.DefaultBatch, Source: view.BatchDefault}
	// A timer's gap can hold many polls, so it shows only that the size is lower than usual.
	manyPolls := t.onTimer() && (usual.Records == 0 || size.Records > usual.Records)
	switch {
	case t.settings.MaxPollRecords > 0:
		return view.Batch{Records: t.settings.MaxPollRecords, Source: view.BatchStated}
	case profile.BatchOnRequest && t.evidence.style.Kind == view.EachRecord:
		return view.Batch{Records: 1, Source: view.BatchMeasured}
	case profile.Limit == client.OneRecord && !profile.BatchOnRequest, size.Records == 0, manyPolls:
	case at.Before(size.Since) && (size.Lowered == 0 || size.Lowered == usual.Records):
	case at.Before(size.Since):
		return view.Batch{Records: size.Lowered, Source: view.BatchEarlier}
	case !size.Seen.Before(t.release.Began):
		return view.Batch{Records: size.Records, Source: view.BatchMeasured}
	case size.Lowered > 0:
		return view.Batch{Records: size.Lowered, Source: view.BatchEarlier, LoweredTo: size.Records}
	default:
		return view.Batch{Records: size.Records, Source: view.BatchEarlier}
	}
	if usual.Records == 0 || profile.BatchOnRequest {
		return view.Batch{}
	}
	return usual
}

func (t *Tracker) onTimer() bool {
	return t.evidence.style.Kind == view.OnTimer || t.client.Profile().Timer == client.TimerAlways
}

// measureSize looks for a size that repeats under backlog, or a batch that disproves the last.
func (t *Tracker) measureSize() {
	// A commit that does not wait for a poll can fall anywhere in a batch.
	if profile := t.client.Profile(); profile.Limit == client.BreaksOff || t.onTimer() && t.handler() == client.Detached {
		return
	}
	var full []Gap
	for _, g := range t.evidence.gaps {
		switch {
		case g.Resolution > 0 && g.Length < 3*g.Resolution: // several commits may lie between two samples
		case g.end().Before(t.release.Began) && t.size.Records > 0:
		case g.is(saturated):
			full = series.KeepLast(full, g, latestFull)
		case t.disproves(&g):
			t.size = Size{Records: t.size.Lowered, Since: t.size.Since, Seen: t.size.Since.Add(-time.Millisecond)}
			t.beginRelease(g.start())
		}
	}
	if len(full) < leastFull {
		return
	}
	most := slices.MaxFunc(full, func(a, b Gap) int { return cmp.Compare(a.Records, b.Records) }).Records
	full = slices.DeleteFunc(full, func(g Gap) bool { return g.Records < most*sameSize })
	if len(full) >= leastFull && most >= leastSize {
		t.noteSize(int(most), full[0].start(), series.Last(full).end())
	}
}

// disproves reports whether a gap held a larger batch than was thought possible.
func (t *Tracker) disproves(g *Gap) bool {
	onePoll := t.evidence.style.Kind != view.OnTimer && g.Resolution == 0
	return onePoll && t.size.Records > 0 && g.end().After(t.size.Seen) && float32(t.size.Records) < g.Records*sameSize
}

func (t *Tracker) noteSize(records int, since, seen time.Time) {
	was := t.size
	if seen.Before(was.Seen) {
		return
	}
	// What the release before this one was believed to have.
	var before int
	switch {
	case was.Records > 0 && !was.Seen.Before(t.release.Began):
		before, since = was.Lowered, was.Since
	case was.Records > 0:
		before = was.Records
	case t.release.Follows:
		before = t.client.Profile().DefaultBatch
	}
	t.size = Size{Records: records, Since: since, Seen: seen}
	if smaller(records, before) {
		t.size.Lowered = before
	}
}

func smaller(size, than int) bool { return float64(size) < sameSize*float64(than) }

// Retried takes the first commit past an evicted member's records. If that is of
// fewer records at the same pace, the batch has been made smaller.
func (t *Tracker) Retried(evicted *view.Departure) {
	retry, was := evicted.Retry, evicted.Batch.Records
	if evicted.CommitLanded || retry.Records < leastSize || !retry.At.After(t.size.Since) {
		return
	}
	full := smaller(retry.Records, int(evicted.Waiting))
	fits := finding.FitOf(float64(retry.Took)/float64(evicted.Limit)) == finding.Fits
	samePace := view.Explains(retry.Took/time.Duration(retry.Records), was, evicted.Limit)
	if !full || !fits || !samePace || !smaller(retry.Records, was) {
		return
	}
	began := retry.At.Add(-retry.Took)
	t.beginRelease(began)
	if t.size.Seen.Before(began) {
		t.size = Size{Records: retry.Records, Seen: retry.At}
	}
	t.size.Since, t.size.Lowered = retry.At, was
}
