package pace

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// shortestLimit stands in for a limit that is not published. Hardly anyone sets less.
const shortestLimit = 10 * time.Second

// A Gap runs from one commit of a member to its next. Durations are in seconds,
// counted back from its end.
type Gap struct {
	End        int64 // Unix milliseconds
	Length     float32
	Records    float32 // the growth of the offsets, which compaction and markers inflate
	Resolution float32 // how far off Length may be, where snapshots stand in for commits

	// What sampled end offsets add.
	FirstBy  float32 // the first record had been written by this; 0 if unknown
	AllBy    float32 // so had all of them; 0 if unknown
	AllAfter float32 // at this, some had not; 0 if unknown
	Flags    GapFlags

	origin origin
}

// GapFlags say more about a gap. They are stored, so their values never change.
type GapFlags uint8

const (
	backlogged GapFlags = 1 << iota // when it began, more were waiting than it took
	saturated                       // and so many, for so long, that any prefetch was full too
	spanning                        // it took records written while others waited: more than one poll
	first                           // it began at an assignment or spans one, and includes starting up
	presumed                        // it may have been another member's
	unsampled                       // no sample was near it
	untimed                         // its offsets are no measure of the work that was done in it
)

func (g *Gap) is(f GapFlags) bool    { return g.Flags&f != 0 }
func (g Gap) end() time.Time         { return time.UnixMilli(g.End) }
func (g *Gap) length() time.Duration { return series.Seconds(float64(g.Length)) }
func (g *Gap) start() time.Time      { return g.end().Add(-g.length()) }

// Committed takes a commit, which ends its member's gap.
func (t *Tracker) Committed(c *roster.Commit) {
	ev := &t.evidence
	ev.transactional = c.Transactional
	switch {
	case c.From.IsZero():
		t.noteInterrupted(c)
	case c.Records == 0:
		ev.addIdle(c)
	default:
		t.closeGap(c)
	}
	c.Member.Timed = ev.admits(c.Time)
}

func (t *Tracker) closeGap(c *roster.Commit) {
	ev, m := &t.evidence, c.Member
	limit := cmp.Or(m.RebalanceTimeout, max(t.settings.PollLimit, shortestLimit))
	long := c.Time.Sub(c.From) >= limit/2
	kept := (m.Timed || c.First) && t.informative(c, limit)
	if !kept && !long {
		return
	}
	g := t.measure(c)
	ev.busy = g.is(backlogged)
	if kept {
		ev.add(g)
	}
	if long && !g.end().Before(t.release.Began) {
		ev.addLong(g)
	}
	// A batch holds everything that is waiting, up to its size. A member whose
	// records have waited for two limits, and which is still here, has small ones.
	waited := min(series.Seconds(float64(g.AllBy)), c.Time.Sub(series.Latest(m.LastAssigned(), c.Resumed)))
	if m.RebalanceTimeout > 0 && waited > 2*limit && g.is(backlogged) {
		t.release.noteOutlasted(c.Time)
	}
}

// informative reports whether a gap is worth a place. Between commits for each poll,
// a sample says most about a gap that ends soon after it. The choice must not
// depend on the gap's own length, or the estimate would.
func (t *Tracker) informative(c *roster.Commit, limit time.Duration) bool {
	const (
		usualReach, shortReach = 8, 4 // times the work that the gap may have held; tuned
		mostRecords            = 1000
	)
	ev := &t.evidence
	if ev.style.Kind == "" || ev.style.Kind == view.OnTimer || len(ev.gaps) < maxGaps/2 && !ev.scarce() || ev.busy {
		return true
	}
	allowed := limit / time.Duration(max(t.batch(c.Time).Records, 1))
	reachInWork := time.Duration(usualReach)
	if ev.scarce() {
		reachInWork = shortReach
	}
	reach := reachInWork * max(allowed, ev.record.Best) * time.Duration(min(c.Records, mostRecords))
	return c.Time.Sub(t.sampledBefore(c)) <= reach
}

// sampledBefore returns the time of the last sample before a commit. Commits are read a moment
// late, so there may be a later one. If an earlier one found its records waiting, it returns the commit's own time.
func (t *Tracker) sampledBefore(c *roster.Commit) time.Time {
	s := c.Steps[max(slices.IndexFunc(c.Steps, func(s roster.Step) bool { return s.To > s.From }), 0)]
	arrivals := t.logs.Arrivals(*s.Partition)
	if last, _ := arrivals.Of(math.MaxInt64); !last.Time().After(c.Time) {
		return last.Time()
	}
	after, by := arrivals.Of(s.To - 1)
	if by.Time().After(c.Time) {
		return after.Time()
	}
	return c.Time
}

// measure sets a gap against the times at which its records were written.
func (t *Tracker) measure(c *roster.Commit) Gap {
	g := Gap{
		End:        c.Time.UnixMilli(),
		Length:     float32(c.Time.Sub(c.From).Seconds()),
		Records:    float32(c.Records),
		Resolution: float32(c.Resolution.Seconds()),
		AllBy:      math.MaxFloat32,
		Flags:      unsampled,
	}
	if c.First || c.Disturbed {
		g.Flags |= first
	}
	if c.Carried {
		g.Flags |= untimed
	}
	if c.Presumed {
		g.Flags |= presumed
	}
	from, to := cluster.InstantOf(c.From), cluster.InstantOf(c.Time)
	var moved *cluster.TopicPartition
	for _, s := range c.Steps {
		if s.To > s.From {
			moved = s.Partition
			log := t.logs.Arrivals(*s.Partition)
			g.boundWork(log, s, from, to)
			g.flagBacklog(log, s, from, to, c.Records)
		}
	}
	if moved != nil && g.is(unsampled) {
		g.origin = t.evidence.originOf(moved)
	}
	return g
}

// boundWork narrows the time in which a gap's work was done, by one partition's samples.
func (g *Gap) boundWork(log lag.Arrivals, s roster.Step, from, to cluster.Instant) {
	const leastKnown = 0.001 // since 0 means unknown
	ago := func(at cluster.Instant) float32 { return float32(to.Sub(at).Seconds()) }

	// The first of several offsets may be a marker that had long been there.
	if _, by := log.Of(min(s.From+1, s.To-1)); by != 0 {
		g.FirstBy = max(g.FirstBy, ago(by))
	}
	lastAfter, lastBy := log.Of(s.To - 1)
	if lastAfter != 0 && (g.AllAfter == 0 || ago(lastAfter) < g.AllAfter) {
		g.AllAfter = max(ago(lastAfter), leastKnown)
	}
	seenWaiting := lastBy != 0 && lastBy < to
	if seenWaiting {
		g.AllBy = min(g.AllBy, ago(lastBy))
	} else {
		g.AllBy = 0
	}
	if seenWaiting || lastAfter != 0 {
		g.Flags &^= unsampled
	}

	// A single waiting offset may be a marker, so this asks for the second.
	_, second := log.Of(s.From + 1)
	if s.To > s.From+2 && second != 0 && lastAfter >= max(second, from) {
		g.Flags |= spanning
	}
}

// flagBacklog notes whether more records were waiting on a partition than the gap took.
func (g *Gap) flagBacklog(log lag.Arrivals, s roster.Step, from, to cluster.Instant, records int64) {
	waitingAt := func(offset int64, at cluster.Instant) bool {
		_, by := log.Of(offset)
		return by != 0 && by <= at
	}
	if !waitingAt(s.To+1, from) { // one more may be a marker
		return
	}
	g.Flags |= backlogged
	// Half a batch more had been there for a whole gap before this one began.
	if waitingAt(s.To+max(records/2, leastSize), from-(to-from)) {
		g.Flags |= saturated
	}
}
