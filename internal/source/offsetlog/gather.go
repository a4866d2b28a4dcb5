package offsetlog

import "time"

// A worker pauses between fetches, so that each brings many commits. A snapshot cuts any pause short.
const (
	gatherPause = time.Second
	// busyPause outlasts the usual refresh. Commits cost far less in one go, while their groups are in the processor's cache.
	busyPause = 6 * time.Second
)

// A gatherer follows one worker's fetches.
type gatherer struct{ last, timed time.Time }

// busy takes a fetch that has just ended, and reports whether the next can wait for busyPause.
func (g *gatherer) busy(began, ended time.Time, bytes int) bool {
	const (
		// Some hundred commits a second.
		leastBytesPerSecond = 64 << 10
		// So that a snapshot will not wait for long, as it would far from the broker.
		mostFetching = 0.02
	)
	gathered := ended.Sub(g.last).Seconds()
	g.last = ended
	return float64(bytes) >= leastBytesPerSecond*gathered && ended.Sub(began).Seconds() <= mostFetching*gathered
}

// pause returns how long a busy worker rests. Now and then it does not, so that a fetch waits for the next
// commit, and tells the broker's clock. A large group's members commit together, and may do so seconds before each snapshot.
func (g *gatherer) pause() time.Duration {
	const timeEvery = time.Minute
	if g.last.Sub(g.timed) < timeEvery {
		return busyPause
	}
	g.timed = g.last
	return 0
}
