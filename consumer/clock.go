package consumer

import "time"

func (e *engine) clock() time.Duration { return time.Since(e.born) }

const (
	// Once manyStarts jobs have started within one tick, the next tick's jobs share a
	// reading of the clock, which costs as much as the rest of starting one.
	manyStarts = 256
	tick       = time.Millisecond
)

// startClock is the state of startTime.
type startClock struct {
	since time.Duration // when the tick began
	jobs  int           // started in it, up to manyStarts
}

// startTime is the time at which a job starts. It may be a tick early, unless there
// is a rate limit.
func (e *engine) startTime() time.Duration {
	c := &e.starts
	if c.jobs == manyStarts {
		return c.since
	}
	now := e.clock()
	if now-c.since >= tick || e.cfg.RateLimit > 0 {
		*c = startClock{since: now}
	}
	if c.jobs++; c.jobs == manyStarts {
		c.since = now
		time.AfterFunc(tick, func() { e.locked(func() { c.jobs = 0 }) })
	}
	return now
}
