package offsetlog

import "time"

const (
	// loseFor is how long a partition may go without gaining on its backlog.
	loseFor = 2 * time.Minute

	firstRest, longestRest = 5 * time.Minute, 2 * time.Hour
)

// shedding sets a partition aside when it is written faster than it can be read.
// Ever older events would only mislead, and samples can stand in for them.
type shedding struct {
	since   time.Time // the start of a span in which it has been behind
	backlog int64     // at that start
	until   time.Time // when it is tried again; zero while it is being read
	rest    time.Duration
}

func (s *shedding) shed() bool { return !s.until.IsZero() }

// review sheds a partition that is losing, and starts one afresh that has rested.
func (r *Reader) review(p *partition, now time.Time) *partition {
	s, backlog := &p.shedding, p.end-p.recent.next
	switch {
	case s.shed() && now.After(s.until):
		fresh := r.newPartition(p.number, true)
		fresh.rest = s.rest
		return fresh
	case s.shed():
	case !p.needed || r.problem != "" || p.current(now, r.skew.value()):
		s.since = time.Time{}
	case s.since.IsZero() || now.Sub(s.since) >= loseFor && backlog < s.backlog:
		s.since, s.backlog = now, backlog
	case now.Sub(s.since) >= loseFor:
		s.rest = min(max(2*s.rest, firstRest), longestRest)
		s.until = now.Add(s.rest)
	}
	return p
}
