package pace

import (
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/eviction"
	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// How much evidence is kept. More would narrow the estimate little, in the simulation.
const (
	maxGaps     = 192
	maxIdleGaps = 24
	maxLongGaps = 8
	recentGaps  = 32 // those that speak for the present

	// A busy group commits more often than is worth keeping.
	keptPerSecond = 0.5
	keptAtOnce    = 24
)

// evidence is a group's recent gaps, and what has been concluded from them.
type evidence struct {
	gaps          []Gap     // those that took records, oldest first
	room          []Gap     // the array that gaps slides along
	long          []Gap     // this release's, of half a limit or more
	idle          []float32 // the lengths of those that took none
	origins       origins
	lastIdle      time.Time
	transactional bool
	busy          bool      // the last gap that was measured left records waiting
	told          time.Time // gaps up to here are known, and are not taken again

	tokens  float64
	tokenAt time.Time

	fresh        int  // gaps since the last conclusion
	telling      bool // some of those were no timer's commit on time
	caught       bool // in some, a sample found the records in hand
	concludedAt  time.Time
	concludedOn  int // gaps
	style        view.Style
	record       view.Range
	holdsTimer   bool
	takesBatches bool
	batchCost    bool
	usualStep    int
}

// admits limits the rate at which gaps are kept. It is asked as a gap begins:
// the first to end after a wait would more often be a long one.
func (ev *evidence) admits(now time.Time) bool {
	if now.After(ev.tokenAt) {
		ev.tokens = min(ev.tokens+keptPerSecond*now.Sub(ev.tokenAt).Seconds(), keptAtOnce)
		ev.tokenAt = now
	}
	return ev.tokens >= 1
}

// scarce reports whether a gap that says little would soon keep out one that says more.
func (ev *evidence) scarce() bool { return ev.tokens < keptAtOnce/2 }

func (ev *evidence) add(g Gap) {
	ev.tokens--
	// History that is read after a restart must not displace what was watched.
	displaces := g.is(unsampled) && len(ev.gaps) == maxGaps && !ev.gaps[0].is(unsampled)
	if g.end().After(ev.told) && !displaces {
		ev.push(g)
		ev.fresh++
		ev.caught = ev.caught || g.AllBy > 0
		ev.telling = ev.telling || !ev.onTime(&g)
	}
}

// push appends a gap, and drops the oldest once there are maxGaps. It makes
// no garbage from then on, and moves the others only now and then.
func (ev *evidence) push(g Gap) {
	const slack = 12
	ev.gaps = series.Tail(ev.gaps, maxGaps-1)
	if n := len(ev.gaps); n == cap(ev.gaps) {
		if wanted := min(2*n, maxGaps) + slack; cap(ev.room) < wanted {
			ev.room = make([]Gap, 0, wanted)
		}
		ev.gaps = append(ev.room, ev.gaps...)
	}
	ev.gaps = append(ev.gaps, g)
}

// onTime reports whether a gap is a timer's period, with nothing left waiting.
func (ev *evidence) onTime(g *Gap) bool {
	return !g.is(backlogged|first) && math.Abs(float64(g.Length)-ev.style.Period.Seconds()) <= timerNoise
}

func (ev *evidence) addLong(g Gap) {
	if g.end().After(ev.told) {
		ev.long = series.KeepLast(ev.long, g, maxLongGaps)
	}
}

func (ev *evidence) addIdle(c *roster.Commit) {
	if !c.First {
		ev.idle = series.KeepLast(ev.idle, float32(c.Time.Sub(c.From).Seconds()), maxIdleGaps)
	}
	ev.lastIdle = c.Time
}

func (ev *evidence) drop(unwanted func(Gap) bool) {
	before := len(ev.gaps)
	ev.gaps, ev.long = slices.DeleteFunc(ev.gaps, unwanted), slices.DeleteFunc(ev.long, unwanted)
	if len(ev.gaps) < before {
		ev.revised()
	}
}

// revised makes a conclusion due.
func (ev *evidence) revised() { ev.fresh, ev.telling = maxGaps, true }

func (ev *evidence) expire(now time.Time) {
	ev.long = slices.DeleteFunc(ev.long, func(g Gap) bool { return now.Sub(g.end()) > proofLife })
	if len(ev.gaps) > 0 && now.Sub(ev.gaps[0].end()) > evidenceLife {
		ev.drop(func(g Gap) bool { return now.Sub(g.end()) > evidenceLife })
	}
}

// Misattributed drops the gaps that may have been credited to the wrong member.
func (t *Tracker) Misattributed() {
	t.evidence.drop(func(g Gap) bool { return g.is(presumed) })
}

// Retold drops what snapshots alone have given, since the offsets topic will now tell it exactly.
func (t *Tracker) Retold() {
	t.evidence.drop(func(g Gap) bool { return g.Resolution > 0 })
	t.evidence.markTold()
}

func (ev *evidence) markTold() {
	ev.told = series.Latest(series.Last(ev.gaps).end(), series.Last(ev.long).end())
}

// markBacklogged flags the gaps of history that today's backlog proves to have
// been busy: its oldest record was already waiting when they began.
func (ev *evidence) markBacklogged(backlogOn func(cluster.TopicPartition) roster.Backlog) {
	if !slices.ContainsFunc(ev.origins, func(tp *cluster.TopicPartition) bool { return backlogOn(*tp).Records >= eviction.DeepBacklog }) {
		return
	}
	for _, gaps := range [][]Gap{ev.gaps, ev.long} {
		for i := range gaps {
			g := &gaps[i]
			if !g.is(unsampled) || g.origin == 0 {
				continue
			}
			backlog := backlogOn(*ev.origins[g.origin-1])
			if backlog.Since.IsZero() || backlog.Since.After(g.start()) || backlog.Records < max(eviction.DeepBacklog, 2*int64(g.Records)) {
				continue
			}
			g.Flags = g.Flags&^unsampled | backlogged
			g.origin = 0
			if backlog.Since.Before(g.start().Add(-g.length())) {
				g.Flags |= saturated
			}
			ev.revised()
		}
	}
}

// markSparse flags the gaps that may have crossed offsets which compaction has emptied.
func (ev *evidence) markSparse() {
	for i := range ev.gaps {
		if ev.gaps[i].is(backlogged) {
			ev.gaps[i].Flags |= untimed
		}
	}
}

// conclude brings the style and the time per record up to date, and reports whether it estimated anew.
func (ev *evidence) conclude(profile *client.Profile, p *Present, release time.Time) bool {
	if !ev.due(p.Time) {
		return false
	}
	ev.fresh, ev.telling, ev.caught, ev.concludedAt = 0, false, false, p.Time
	ev.concludedOn = len(ev.gaps)
	ev.pruneOrigins()
	if len(ev.gaps) >= recentGaps && ev.lastIdle.Before(ev.gaps[0].end()) {
		ev.idle = nil // a release has changed the way that it commits
	}
	ev.style, ev.usualStep = ev.findStyle(profile), int(medianSize(ev.gaps))
	lingered, lingers := ev.findBatching(profile)
	if ev.style.Kind == "" && !slices.ContainsFunc(ev.gaps, func(g Gap) bool { return g.is(backlogged) }) {
		ev.record = view.Range{}
		return false
	}
	m := ev.model(profile)
	ev.record, ev.holdsTimer = ev.estimate(m, release, p.Newcomer), m.holdsTimer(ev.gaps, release)
	if lingers {
		ev.record = lingered
	}
	return true
}

// due reports whether there is enough news for a conclusion. The estimate is
// the dearest thing that Foghorn does for a group.
func (ev *evidence) due(now time.Time) bool {
	const leastWait, waitPerGap = 10 * time.Second, 500 * time.Millisecond
	// A timer that is always on time only lowers the bound, and ever more slowly.
	const calmWait = 10 * time.Minute
	if !ev.telling && ev.record.Low == 0 && len(ev.gaps) >= 2*recentGaps && ev.style.Kind == view.OnTimer {
		doubled := len(ev.gaps) >= 2*ev.concludedOn
		return doubled || ev.fresh > 0 && now.Sub(ev.concludedAt) > calmWait
	}
	waited := now.Sub(ev.concludedAt) > max(leastWait, time.Duration(len(ev.gaps))*waitPerGap)
	// While so few gaps have shown work that all may be outliers, one more can settle it.
	vague := ev.record.Floor < ev.record.Low/2
	if vague && ev.caught && ev.style.Kind != view.OnTimer {
		waited = now.Sub(ev.concludedAt) > leastWait
	}
	styleMayShow := ev.style.Kind == "" && len(ev.idle) > 0
	return ev.fresh > len(ev.gaps)/4 || ev.fresh > 0 && waited || styleMayShow
}
