package pace

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Logs say what sampled end offsets show of when records were written.
type Logs interface {
	Arrivals(cluster.TopicPartition) lag.Arrivals
}

// A Tracker learns one group's pace. It is not safe for concurrent use.
type Tracker struct {
	logs     Logs
	settings cluster.GroupSettings
	client   client.Kind
	markers  bool

	evidence evidence
	release  Release
	size     Size
}

// NewTracker returns a tracker that knows nothing yet.
func NewTracker(logs Logs) *Tracker { return &Tracker{logs: logs} }

// A Present is the state of a group that conclusions are drawn in.
type Present struct {
	Time     time.Time
	Client   client.Kind // as its members look
	LikeJava bool        // nothing in their subscriptions says that they are not
	Settings cluster.GroupSettings
	Newcomer time.Time // when a new process last joined
	Backlog  func(cluster.TopicPartition) roster.Backlog
	// Stalled is since when a backlog has stood still, or zero. Its owner may be
	// retrying a record, and then makes its other partitions wait too.
	Stalled time.Time
	// Sparse says that some offsets hold no record, as on a compacted topic.
	Sparse bool
	// Markers says that its topics are written in transactions, each of which ends with an offset of its own.
	Markers bool
}

// Conclude brings the style, the time per record and the batch size up to date. It returns the style.
func (t *Tracker) Conclude(p *Present) view.Style {
	ev := &t.evidence
	t.settings, t.markers = p.Settings, p.Markers
	t.expire(p.Time)
	t.client = t.recognise(p)
	if !p.Stalled.IsZero() {
		ev.drop(func(g Gap) bool { return g.end().After(p.Stalled) && !g.is(backlogged) })
	}
	ev.markBacklogged(p.Backlog)
	if p.Sparse {
		ev.markSparse()
	}
	if ev.conclude(t.client.Profile(), p, t.release.Began) {
		if !p.Sparse {
			t.measureSize()
		}
		t.checkOutlasted()
	}
	return ev.style
}

// Client returns the client that the members look like, and that their commits bear out.
func (t *Tracker) Client() client.Kind { return t.client }

// Report returns the pace of members with that limit. It shares nothing that the tracker will change.
func (t *Tracker) Report(now time.Time, limit view.Limit) view.Pace {
	ev := &t.evidence
	report := view.Pace{
		Client:    t.client,
		Limit:     limit,
		Style:     ev.style,
		Record:    ev.record,
		Batch:     t.batch(now),
		Release:   t.release.Began,
		Outlasted: !t.release.Outlasted.IsZero(),
		CommitGap: ev.style.Period,

		TakesBatches: ev.takesBatches,
		BatchCost:    ev.batchCost,
		UsualStep:    ev.usualStep,
	}
	// Up to every second offset may be no work. A measured size is in offsets too, and so allows for that.
	if t.markers && report.Batch.Source != view.BatchMeasured {
		report.Record.High *= 2
	}
	// Where handlers overlap or records are held back, gaps do not show how long one takes.
	switch profile := t.client.Profile(); {
	case profile.Concurrent:
		report.Style.Kind, report.Record = view.OnTimer, view.Range{}
	case profile.Delays:
		report.Record = view.Range{}
	}
	for _, g := range series.Tail(ev.gaps, recentGaps) {
		if g.is(backlogged) {
			report.CommitGap = max(report.CommitGap, g.length())
		}
	}
	if limit.Value > 0 && !t.client.Profile().Delays {
		t.reportLongPolls(&report)
	}
	report.Handler, report.MayBeDetached = t.handler(), t.release.mayBeDetached(now)
	return report
}
