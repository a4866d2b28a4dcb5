package judge

import (
	"slices"
	"sort"
	"time"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A coordinator that was frozen or down leaves a mark in history: as it resumes, it drops the
// silent members of all its groups in one instant, and they soon ask for their places back.

const (
	// sameInstant allows for the spread of those drops in the lab, of up to 65 ms.
	sameInstant = 100 * time.Millisecond
	// atOnce is how soon a member is back that has kept its connection.
	atOnce = 2 * time.Second
	// returnsShowWithin allows for those who were dropped just as Foghorn started.
	returnsShowWithin = 30 * time.Second

	shortestPause = 2 * time.Second // between commits, for it to be noted
	mostBusySpans = 4096            // of one partition: all of recent history
)

// hindsight finds the interruptions from before Foghorn started.
type hindsight struct {
	done bool                    // history has no more to say
	busy map[int32][]series.Span // when commits came, by partition of the offsets topic
}

// A lapse is a departure by which a live member lost its session.
type lapse struct {
	*roster.Departure
	group string
}

// A coordinator is what history holds of one broker's groups.
type coordinator struct {
	lapses []lapse
	busy   map[int32][]series.Span
	since  time.Time // from when all of that has been read; zero if from the start
}

func (h *hindsight) note(e *cluster.Event) {
	if h.done || e.Kind != cluster.Committed {
		return
	}
	spans := h.busy[e.LogPartition]
	if n := len(spans); n > 0 && e.Time.Sub(spans[n-1].To) < shortestPause {
		spans[n-1].To = series.Latest(spans[n-1].To, e.Time)
		return
	}
	h.busy[e.LogPartition] = series.KeepLast(spans, series.Span{From: e.Time, To: e.Time}, mostBusySpans)
}

// reread drops what a partition will tell again.
func (h *hindsight) reread(partition int32) { delete(h.busy, partition) }

// recallInterruptions gives each group those of its coordinator.
func (j *Judge) recallInterruptions(log *cluster.Coverage) {
	h, s := &j.hindsight, j.snapshot
	if h.done {
		return
	}
	coordinators := make(map[int32]*coordinator)
	for i := range s.Groups {
		seen := &s.Groups[i]
		c := coordinators[seen.Coordinator]
		if c == nil {
			c = &coordinator{busy: make(map[int32][]series.Span), since: log.Since}
			coordinators[seen.Coordinator] = c
		}
		c.busy[seen.LogPartition] = h.busy[seen.LogPartition]
		for d := range j.groups[seen.Name].roster.Lapses() {
			c.lapses = append(c.lapses, lapse{d, seen.Name})
		}
	}
	found := make(map[int32]view.Interruptions, len(coordinators))
	for id, c := range coordinators {
		found[id] = c.interruptions()
	}
	for i := range s.Groups {
		j.groups[s.Groups[i].Name].sight.add(found[s.Groups[i].Coordinator])
	}
	if log.Complete() && s.Time.Sub(j.started) >= returnsShowWithin {
		*h = hindsight{done: true}
	}
}

func (c *coordinator) interruptions() (found view.Interruptions) {
	lapses := slices.DeleteFunc(c.lapses, func(l lapse) bool { return !l.likeThaw() && !c.wasSilentWith(l) })
	slices.SortFunc(lapses, func(a, b lapse) int { return a.At.Compare(b.At) })
	for len(lapses) > 0 {
		var began time.Time
		groups, atWork, n := make(map[string]bool), false, 0
		for ; n < len(lapses) && lapses[n].At.Sub(lapses[0].At) <= sameInstant; n++ {
			l := lapses[n]
			groups[l.group], atWork = true, atWork || l.Progressed
			began = series.Latest(began, l.LastSign())
		}
		// One process that crashes and is back at once may be stuck in one group, and idle in another.
		if len(groups) > 2 || len(groups) == 2 && atWork {
			found = found.With(view.Interruption{From: began, To: lapses[n-1].At})
		}
		lapses = lapses[n:]
	}
	return found
}

// likeThaw rules out an eviction, which one burst may bring to several groups in the same instant.
func (l lapse) likeThaw() bool {
	return l.Silence() < l.Member.RebalanceTimeout && l.Away() < atOnce
}

// wasSilentWith reports whether no group committed for a whole session, before the one that the member lost.
func (c *coordinator) wasSilentWith(l lapse) bool {
	to := l.At.Add(-l.Session())
	from := to.Add(-l.Session())
	if from.Before(series.Latest(l.LastSign(), c.since)) {
		return false
	}
	for _, spans := range c.busy {
		i := sort.Search(len(spans), func(i int) bool { return spans[i].To.After(from) })
		if i < len(spans) && spans[i].From.Before(to) {
			return false
		}
	}
	return true
}
