package offsetlog

import (
	"math"
	"time"
)

const (
	// loseFor is how long a partition may go without gaining on its backlog.
	loseFor = 2 * time.Minute

	firstRest, longestRest = 5 * time.Minute, 2 * time.Hour
)

// shedding gives up on a partition that cannot be followed. Ever older events
// would only mislead, and samples can stand in for them.
type shedding struct {
	since   time.Time // the start of a span in which it has been behind
	backlog int64     // at that start

	until time.Time // it is written too fast, and rests until then; zero while it is being read
	rest  time.Duration

	stalled bool // no fetch succeeds, though its broker answers otherwise
}

func (s *shedding) shed() bool { return !s.until.IsZero() }

// review sheds a partition that is losing, and starts one afresh that has rested or stalled.
func (r *Reader) review(p *partition, now time.Time, leaderAnswers bool) *partition {
	s, backlog := &p.shedding, p.end-p.recent.next
	if !p.placed {
		backlog = math.MaxInt64 // so that learning it counts as a gain
	}
	gained := backlog < s.backlog
	if p.replayed { // its groups are not judged meanwhile, so it must not take long
		gained = backlog < s.backlog/2
	}
	switch {
	case s.shed() && now.After(s.until):
		return r.afresh(p, shedding{rest: s.rest})
	case s.shed() || s.stalled:
	case r.denied && p.replayed: // samples stand in meanwhile, and leave nothing to go on from
		return r.afresh(p, shedding{})
	case !p.needed || !leaderAnswers || r.problem != "":
		s.since = time.Time{}
	case p.current(now, r.skew.value()):
		s.since, s.rest = time.Time{}, 0
	case !s.since.IsZero() && now.Sub(s.since) < loseFor:
	case s.since.IsZero() || gained:
		s.since, s.backlog = now, backlog
	case p.fetched.Before(s.since):
		return r.afresh(p, shedding{stalled: true})
	default:
		s.rest = min(max(2*s.rest, firstRest), longestRest)
		s.until = now.Add(s.rest)
	}
	return p
}

func (r *Reader) afresh(p *partition, s shedding) *partition {
	p.until = time.Now() // a fetch may be on its way to the old one
	r.opts.Sink.Reread(p.number)
	fresh := r.newPartition(p.number, true)
	fresh.shedding = s
	return fresh
}
