package offsetlog

import "time"

// A worker pauses between fetches, so that each brings many commits. A snapshot cuts any pause short.
const (
	gatherPause = time.Second
	// busyPause outlasts the usual refresh. Commits cost far less in one go, while their groups are in the processor's cache.
	busyPause = 6 * time.Second
)

// A gatherer follows one worker's fetches.
type gatherer struct{ last time.Time }

// busy takes a fetch that has just ended, and reports whether the next can wait for busyPause.
func (g *gatherer) busy(began, ended time.Time, bytes int) bool {
	const (
		// Some hundred commits a second. The newest is then milliseconds old, and so still tells the broker's clock.
		leastBytesPerSecond = 64 << 10
		// So that a snapshot will not wait for long, as it would far from the broker.
		mostFetching = 0.02
	)
	gathered := ended.Sub(g.last).Seconds()
	g.last = ended
	return float64(bytes) >= leastBytesPerSecond*gathered && ended.Sub(began).Seconds() <= mostFetching*gathered
}
