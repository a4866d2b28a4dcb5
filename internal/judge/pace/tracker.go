package pace

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Arrivals says what sampled end offsets show of when a record was written.
type Arrivals interface {
	// Arrival returns the last time at which the log was seen without that
	// offset, and the first at which it was seen with it. Either may be zero.
	Arrival(tp cluster.TopicPartition, offset int64) (after, by time.Time)
}

// A Tracker learns one group's pace. It is not safe for concurrent use.
type Tracker struct {
	arrivals Arrivals
	settings cluster.GroupSettings
	client   client.Kind

	evidence evidence
	release  Release
	size     Size
}

// NewTracker returns a tracker that knows nothing yet.
func NewTracker(arrivals Arrivals) *Tracker { return &Tracker{arrivals: arrivals} }

// A Present is the state of a group that conclusions are drawn in.
type Present struct {
	Time     time.Time
	Client   client.Kind // as its members look
	Type     cluster.GroupType
	Settings cluster.GroupSettings
	Newcomer time.Time // when a new process last joined
	Backlog  func(cluster.TopicPartition) roster.Backlog
}

// Conclude brings the style, the time per record and the batch size up to date. It returns the style.
func (t *Tracker) Conclude(p *Present) view.Style {
	ev := &t.evidence
	t.client, t.settings = p.Client, p.Settings
	// Of the clients on the new protocol, only Java repeats a commit on a timer.
	if t.client == client.Unknown && p.Type == cluster.Consumer && ev.style.Repeats {
		t.client = client.Java
	}
	t.expire(p.Time)
	ev.markBacklogged(p.Backlog)
	if ev.conclude(t.client.Profile(), p, t.release.Began) {
		t.measureSize()
		t.checkOutlasted()
	}
	return ev.style
}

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
	}
	// Where handlers overlap, gaps show neither how it commits nor how long one takes.
	if t.client.Profile().Concurrent {
		report.Style.Kind, report.Record = view.OnTimer, view.Range{}
	}
	for _, g := range series.Tail(ev.gaps, recentGaps) {
		if g.is(backlogged) {
			report.CommitGap = max(report.CommitGap, g.length())
		}
	}
	if limit.Value > 0 {
		t.reportLongPolls(&report)
	}
	return report
}
