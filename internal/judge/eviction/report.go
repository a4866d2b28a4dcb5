package eviction

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/view"
)

// Total returns how many evictions there have ever been.
func (l *Ledger) Total() int { return l.count.Total }

// Report returns the cases, each with the partitions that are still as its member
// left them. progressed is when the group last moved any commit.
func (l *Ledger) Report(logs Logs, progressed time.Time) view.Evictions {
	report := view.Evictions{Episode: l.count.Episode, Total: l.count.Total, Undated: len(l.questions) > 0}
	// Old cases seldom change, so views share the last report until one does.
	current := l.reportedAt == l.revision && len(l.reported) == len(l.cases)
	shared := current
	if !current {
		l.reported, l.reportedAt = slices.Grow([]view.Departure(nil), len(l.cases))[:len(l.cases)], l.revision
	}
	var stuck []view.Stuck
	for i, c := range l.cases {
		report.Episode = extend(report.Episode, c)
		stuck = c.appendStuck(stuck[:0], logs, progressed)
		fetchedOn := c.Verdict.Removal != "" && !c.Back.IsZero()
		if current && !fetchedOn && slices.Equal(stuck, l.reported[i].Stuck) {
			continue
		}
		d := c.summary()
		d.Stuck = append(d.Stuck, stuck...)
		// A member that was dropped does not know it, and may fetch on until it rejoins.
		for n := 0; fetchedOn && n < len(d.Held); n++ {
			h := &d.Held[n]
			h.Records = max(h.Records, logs.EndAt(h.TopicPartition, d.Back.Add(vaguestArrival))-h.From)
		}
		if shared {
			l.reported, shared = slices.Clone(l.reported), false
		}
		l.reported[i] = d
	}
	report.Departures = slices.Clip(l.reported)
	return report
}

// appendStuck adds the partitions that are still as the member left them.
func (c *Case) appendStuck(stuck []view.Stuck, logs Logs, progressed time.Time) []view.Stuck {
	for _, h := range c.waiting() {
		commit, _, backlog := logs.Position(h.TopicPartition)
		// A group that works on other partitions is not meant to read the old records on this one.
		if commit == h.Commit && backlog > 0 && (!h.OnlyOld || progressed.Before(c.At)) {
			stuck = append(stuck, view.Stuck{TopicPartition: h.TopicPartition, OnlyOld: h.OnlyOld})
		}
	}
	return stuck
}

// summary returns all of a case that does not depend on the present.
func (c *Case) summary() view.Departure {
	d := view.Departure{
		Tenure:     c.Tenure,
		Verdict:    c.Verdict,
		At:         c.At,
		Back:       c.Back,
		SamePlace:  c.SamePlace,
		Overlapped: c.Overlapped,
		Partitions: c.Partitions,
		Away:       c.Away(),
		Silence:    c.Silence(),
		Progressed: c.Progressed,
		LateCommit: c.LateCommit,
		Limit:      c.Limit,
		Batch:      c.Batch,
	}
	var fullest int64
	for _, h := range c.waiting() {
		d.Waiting += h.Waiting
		d.InHand += cmp.Or(h.InHand, h.Waiting)
		held := view.Held{TopicPartition: h.TopicPartition, From: max(h.Commit, 0), Records: h.Waiting}
		if c.Verdict.Evicted { // it took no more after its last poll
			held.Records = cmp.Or(h.InHand, h.Waiting)
		}
		d.Held = append(d.Held, held)
		if h.Waiting <= fullest {
			continue
		}
		fullest, d.Retry = h.Waiting, view.Retry{}
		if h.Retry != nil {
			d.Retry = *h.Retry
		}
	}
	return d
}
