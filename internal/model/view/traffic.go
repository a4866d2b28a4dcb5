package view

import "time"

// Traffic is what a topic's offsets and sizes show of its producers.
type Traffic struct {
	// LastWrite is zero if unknown. Stamped says that it is by a record's own timestamp, from before Foghorn looked.
	LastWrite time.Time
	Stamped   bool
	// Idle is the least time for which nothing has been written, while something could have been.
	Idle time.Duration
	// Unseen says that some of its partitions' ends are unknown, or cannot move.
	Unseen  bool
	Silence Silence
	Surge   Rise

	MaxSilence time.Duration // as stated, or 0
}

// A Silence is a steady topic's stop, or near stop. It is zero if there is none.
type Silence struct {
	Since time.Time
	Usual int64 // the fewest records that it took in a Stretch, in the half hour before
	// Unusual says that the past week shows it to be busy at such a time.
	Unusual bool
}

// Stretch is the span over which a topic's records are counted. Any steady producer flushes in that time.
const Stretch = 3 * time.Minute

// A Rise is a surge in a topic's rate. It is zero if there is none.
type Rise struct {
	Since time.Time
	Usual float64 // records a second, before it
	// Unusual says that the topic had been steady, and had not lately been so busy, nor at this time of day.
	Unusual bool
}
