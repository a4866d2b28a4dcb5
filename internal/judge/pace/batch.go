package pace

import (
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
)

// BatchSource says where a batch size was learned. A broker never sees it.
type BatchSource string

// The sources of a batch size, most trusted first.
const (
	BatchStated   BatchSource = "stated"   // by the user
	BatchMeasured BatchSource = "measured" // a ceiling that repeats under backlog
	BatchEarlier  BatchSource = "earlier"  // measured, but before the present members started
	BatchDefault  BatchSource = "default"  // of the client that the members look like
)

// A Batch is the most records that one poll returns. It is zero if unknown.
type Batch struct {
	Records int
	Source  BatchSource
}

// Assumed reports whether the group may well have another size.
func (b Batch) Assumed() bool { return b.Source == BatchDefault || b.Source == BatchEarlier }

// A ceiling is the most records that a gap takes however many wait.
type ceiling struct {
	records int
	seen    time.Time
}

func (c *ceiling) update(gaps []Gap, style Style) {
	var full []Gap
	for _, g := range gaps {
		switch {
		case g.Blur > 0 && g.Length < 3*g.Blur: // several commits may lie between two samples
		case g.is(saturated):
			full = keepLast(full, g, 8)
		case style.Kind != OnTimer && g.end().After(c.seen) && int(g.Records) > c.records && g.Blur == 0:
			*c = ceiling{} // a larger batch than was thought possible
		}
	}
	if len(full) < 3 {
		return
	}
	var most float32
	for _, g := range full {
		most = max(most, g.Records)
	}
	// Markers, compaction and a timer's extra poll make the ceiling a little uneven.
	reached := slices.DeleteFunc(full, func(g Gap) bool { return g.Records < most*0.8 })
	// Commits of one record, or one and a marker, hide the batch.
	if len(reached) >= 3 && most > 2 {
		*c = ceiling{int(most), reached[len(reached)-1].end()}
	}
}

func (t *Tracker) batch() Batch {
	ev, usual := &t.evidence, t.client.Profile().DefaultBatch
	switch {
	case t.settings.MaxPollRecords > 0:
		return Batch{t.settings.MaxPollRecords, BatchStated}
	case t.client == client.Librdkafka:
		return Batch{1, BatchDefault}
	// A timer's gap can hold many polls, so its ceiling only lowers the size.
	case ev.ceiling.records == 0, ev.style.Kind == OnTimer && (usual == 0 || ev.ceiling.records > usual):
	case t.oldestJoin().After(ev.ceiling.seen) && !t.evictedSince(ev.ceiling.seen):
		return Batch{ev.ceiling.records, BatchEarlier}
	default:
		return Batch{ev.ceiling.records, BatchMeasured}
	}
	if usual == 0 {
		return Batch{}
	}
	return Batch{usual, BatchDefault}
}

// oldestJoin returns when the longest-standing member joined; zero if unknown.
func (t *Tracker) oldestJoin() time.Time {
	var oldest time.Time
	for i, m := range t.members {
		if i == 0 || m.joined.Before(oldest) {
			oldest = m.joined
		}
	}
	return oldest
}

func (t *Tracker) evictedSince(at time.Time) bool {
	n := len(t.departures)
	return n > 0 && t.departures[n-1].Evicted && t.departures[n-1].At.After(at)
}

// A Poll is one batch that is known to have taken at least some time.
type Poll struct {
	End     time.Time
	Took    time.Duration
	Records int
}

// pollIn returns the least time that the longest poll within a gap took.
func (t *Tracker) pollIn(g *Gap, m model, batch Batch) Poll {
	least, _ := m.work(g)
	records := float64(g.Records)
	switch late, timed := m.lateness(g); {
	case t.client == client.Librdkafka:
		least, records = least/records, 1
	case timed:
		least = late
	case m.timer || g.Blur > 0:
		if g.is(leftover) && g.Blur == 0 && !g.is(opens) {
			least = float64(g.Length)
		}
		polls := math.Ceil(records / float64(max(batch.Records, 1)) * 0.98)
		if batch.Records == 0 {
			polls = 1
		}
		// Unless the step is a known batch, two polls may have fitted in one period.
		period := max(t.evidence.style.Period, autoCommit).Seconds()
		if whole := batch.Source == BatchStated || int(records) == t.client.Profile().DefaultBatch; polls == 1 && !whole {
			least = max(least-period, least/2)
		}
		least, records = least/polls, records/polls
	}
	return Poll{End: g.end(), Took: seconds(least), Records: int(records)}
}
