package eviction

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	// DeepBacklog is more records than calm traffic leaves waiting. It is tuned.
	DeepBacklog = 20

	maxHeld = 256 // partitions of one departure, once its facts are settled
)

// Logs says what is known of a group's partitions. Times are by the broker's clock.
type Logs interface {
	// Written bounds the time at which a record was written. Either end may be unknown.
	Written(tp cluster.TopicPartition, offset int64) series.Span
	// EndAt returns the most that a log's end can have been at a time, or Unknown.
	EndAt(tp cluster.TopicPartition, at time.Time) int64
	// Dated reports whether a question about that time would add nothing.
	Dated(tp cluster.TopicPartition, at time.Time) bool
	// Position returns the group's commit or Unknown, when that last moved, and the records beyond it.
	Position(tp cluster.TopicPartition) (commit int64, moved time.Time, backlog int64)
}

// A Question asks which record of a partition is the first after a time.
type Question struct {
	cluster.TopicPartition
	At time.Time
}

// Held is a partition that a member held when it left. It is stored, so its JSON names never change.
type Held struct {
	cluster.TopicPartition
	Commit int64 `json:"commit"` // Unknown if the group had none
	// From is the first offset that the member was surely to read, or Unknown.
	// Without a commit, it is the log's end while the group held the partition.
	From    int64       `json:"from"`
	Waiting int64       `json:"waiting,omitzero"`  // the most records that waited; 0 unless some are known to have
	InHand  int64       `json:"in_hand,omitzero"`  // likewise, one poll limit earlier
	OnlyOld bool        `json:"only_old,omitzero"` // those were all before From
	Dated   bool        `json:"dated,omitzero"`    // there is nothing more to ask
	Retry   *view.Retry `json:"retry,omitempty"`
}

// weigh adds to a case what the logs now show of the moment of its departure.
// It returns the questions that would show more. If exact is set, the first
// answer that proves a backlog is not enough. If the case opens a run, the
// backlog at its last poll says whether a burst began it.
func (l *Ledger) weigh(c *Case, logs Logs, exact, opens bool) (questions []Question) {
	mayBeForced := c.mayBeForced()
	var written series.Span
	known := true
	for i := range c.Held {
		h := &c.Held[i]
		l.locate(c, h, logs)
		first := c.weighPartition(h, logs)
		if i == 0 || first.From.Before(written.From) {
			written.From = first.From
		}
		written.To = series.Earliest(written.To, first.To)
		known = known && logs.Dated(h.TopicPartition, c.At)

		if h.Dated {
			continue
		}
		at := c.question(h, first, logs, mayBeForced, exact)
		if at.IsZero() && mayBeForced && opens && h.Waiting > 1 && !logs.Dated(h.TopicPartition, c.polledBy()) {
			at = c.polledBy()
		}
		if !at.IsZero() {
			questions = append(questions, Question{h.TopicPartition, at})
		}
		h.Dated = at.IsZero() && mayBeForced
	}
	// Old samples are thinned and old answers dropped, so earlier bounds may be tighter.
	c.Work.Written.From = series.Latest(c.Work.Written.From, written.From)
	c.Work.Written.To = series.Earliest(c.Work.Written.To, written.To)
	c.Work.Known = c.Work.Known || known
	return questions
}

// locate fills in where the member was to read from, if its own events did not say.
func (l *Ledger) locate(c *Case, h *Held, logs Logs) {
	if commit, moved, _ := logs.Position(h.TopicPartition); h.Commit < 0 && !moved.After(c.At) {
		h.Commit = commit // it was made before the history that is read
	}
	switch {
	case h.Commit >= 0:
		h.From = h.Commit
	case h.From >= 0:
	case l.earlierFrom(c, h.TopicPartition) >= 0:
		h.From = l.earlierFrom(c, h.TopicPartition)
	case logs.Dated(h.TopicPartition, c.lastSignOrAt()):
		h.From = logs.EndAt(h.TopicPartition, c.lastSignOrAt())
	}
}

// earlierFrom returns where the member before was to read an uncommitted partition from, or Unknown.
func (l *Ledger) earlierFrom(c *Case, tp cluster.TopicPartition) int64 {
	for _, earlier := range slices.Backward(l.cases[:slices.Index(l.cases, c)]) {
		if h := earlier.held(tp); h != nil && h.Commit < 0 {
			return h.From
		}
	}
	return cluster.Unknown
}

// weighPartition notes whether records waited on one partition. It returns when the first was written.
func (c *Case) weighPartition(h *Held, logs Logs) series.Span {
	tp := h.TopicPartition
	writtenBy := func(offset int64, at time.Time) bool {
		by := logs.Written(tp, offset).To
		return offset >= 0 && !by.IsZero() && !by.After(at)
	}
	// A record that came between the samples on either side of the departure counts.
	waited := func(offset int64) bool {
		w := logs.Written(tp, offset)
		return writtenBy(offset, c.At) || offset >= 0 && !w.To.IsZero() && w.From.Before(c.At) && logs.Dated(tp, c.At)
	}

	// Without a commit, it began at either end of the log. If it never made
	// progress, it may have been at work on the old records.
	from := h.From
	if h.Commit < 0 && !c.Progressed {
		from = 0
	}
	if waited(from) {
		most := max(logs.EndAt(tp, c.At)-from, 1)
		if !logs.Dated(tp, c.At) { // an answer that has since been dropped may have said less
			most = min(most, cmp.Or(h.Waiting, most))
		}
		h.OnlyOld = (h.Waiting == 0 || h.OnlyOld) && !waited(h.From)
		h.Waiting = most
		h.InHand = min(cmp.Or(h.InHand, most), most, max(logs.EndAt(tp, c.polledBy())-from, 1))
		c.Work.Deep = c.Work.Deep || writtenBy(from+DeepBacklog, c.At)
		c.Work.Backlog = c.Work.Backlog || c.Work.Deep || writtenBy(from+1, c.At.Add(-time.Second))
	}
	if from < 0 || h.Commit < 0 && from > 0 {
		return series.Span{} // nothing rules out that it was
	}
	return logs.Written(tp, from)
}

// question returns the time to ask about on one partition, or zero.
func (c *Case) question(h *Held, first series.Span, logs Logs, mayBeForced, exact bool) time.Time {
	tp, sign := h.TopicPartition, c.lastSignOrAt()
	commit, _, backlog := logs.Position(tp)
	waitedAtSign := !first.To.IsZero() && !first.To.After(sign)
	var ask []time.Time
	switch {
	case !first.From.Before(c.At): // no record had come
	case mayBeForced && waitedAtSign && c.Work.Deep && h.From >= 0 && !exact:
	case mayBeForced && waitedAtSign && h.From >= 0:
		ask = []time.Time{c.At}
	case mayBeForced:
		ask = []time.Time{c.At, sign}
	// For any other departure, it matters only whether the records that still wait did so then.
	case commit != h.Commit || backlog == 0:
	case h.From < 0:
		ask = []time.Time{c.At, sign}
	case h.Waiting == 0:
		ask = []time.Time{c.At}
	}
	for _, at := range ask {
		if !logs.Dated(tp, at) {
			return at
		}
	}
	return time.Time{}
}

// setLimit drops what was counted back from another limit.
func (c *Case) setLimit(limit time.Duration) {
	if limit == c.Limit {
		return
	}
	c.Limit = limit
	for i := range c.Held {
		c.Held[i].InHand = 0
	}
}

// polledBy returns the latest that an evicted member can have taken its batch.
func (c *Case) polledBy() time.Time { return c.At.Add(-c.Limit + earlyJitter) }

// mayBeForced reports whether any backlog could make the departure's timing fit some limit.
func (c *Case) mayBeForced() bool {
	hopeful := c.Facts
	hopeful.Work = Work{Backlog: true, Deep: true}
	if c.Client.Profile().Starves() || c.Transactional {
		hopeful.Work.Written.To = c.lastSignOrAt()
	}
	return !ordinary(Classify(&hopeful, c.Client.Profile()).Reason)
}

func (c *Case) lastSignOrAt() time.Time { return cmp.Or(c.LastSign(), c.At) }

// settle keeps only the partitions on which records waited, the fullest first if they are many.
func (c *Case) settle() {
	c.Settled = true
	c.Held = slices.DeleteFunc(c.Held, func(h Held) bool { return h.Waiting == 0 && h.Commit >= 0 })
	if len(c.Held) > maxHeld {
		slices.SortStableFunc(c.Held, func(a, b Held) int { return cmp.Compare(b.Waiting, a.Waiting) })
		c.Held = c.Held[:maxHeld]
		slices.SortFunc(c.Held, func(a, b Held) int { return a.Compare(b.TopicPartition) })
	}
	c.Held = slices.Clone(c.Held) // and free the rest
}

func (c *Case) held(tp cluster.TopicPartition) *Held {
	if i, ok := slices.BinarySearchFunc(c.Held, tp, func(h Held, tp cluster.TopicPartition) int { return h.Compare(tp) }); ok {
		return &c.Held[i]
	}
	return nil
}

// waiting returns the partitions on which the member left records. Old ones that
// nobody may be meant to read count only if it had no others.
func (c *Case) waiting() (held []*Held) {
	onlyOld := !slices.ContainsFunc(c.Held, func(h Held) bool { return h.Waiting > 0 && !h.OnlyOld })
	for i := range c.Held {
		if h := &c.Held[i]; h.Waiting > 0 && h.OnlyOld == onlyOld {
			held = append(held, h)
		}
	}
	return held
}
