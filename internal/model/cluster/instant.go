package cluster

import "time"

// An Instant is a time in a third of the room, and without a pointer for the garbage
// collector to follow. It is for what a large cluster has a million of. It counts
// Unix nanoseconds, and 0 is the zero time.
type Instant int64

// InstantOf returns a time as an Instant.
func InstantOf(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(t.UnixNano())
}

// Time is the reverse of InstantOf.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(i))
}

// Sub returns the time from an earlier instant. Both must be known.
func (i Instant) Sub(earlier Instant) time.Duration { return time.Duration(i - earlier) }

// MarshalText writes it as a time is written.
func (i Instant) MarshalText() ([]byte, error) { return i.Time().MarshalText() }

// UnmarshalText reads a time.
func (i *Instant) UnmarshalText(text []byte) error {
	var t time.Time
	err := t.UnmarshalText(text)
	*i = InstantOf(t)
	return err
}
