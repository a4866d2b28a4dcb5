// Package series holds the small arithmetic of times and bounded lists that the
// judge's packages share. The zero time always means unknown.
package series

import "time"

// A Span is a stretch of time. It is stored, so its JSON names never change.
type Span struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// Overlaps reports whether two spans share an instant.
func (s Span) Overlaps(other Span) bool { return !s.From.After(other.To) && !s.To.Before(other.From) }

// Latest returns the latest of some times.
func Latest(times ...time.Time) (latest time.Time) {
	for _, t := range times {
		if t.After(latest) {
			latest = t
		}
	}
	return latest
}

// Earliest returns the earlier time, not counting one that is unknown.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Seconds returns so many seconds as a duration.
func Seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// KeepLast appends v, and drops the oldest element once there are n.
func KeepLast[T any](list []T, v T, n int) []T {
	if len(list) < n {
		return append(list, v)
	}
	copy(list, list[1:])
	list[len(list)-1] = v
	return list
}

// Last returns a list's last element, or the zero value.
func Last[T any](list []T) (last T) {
	if len(list) > 0 {
		last = list[len(list)-1]
	}
	return last
}

// Tail returns a list's last n elements, or all if it has fewer.
func Tail[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

// Slide is KeepLast for a list that is long, or that is shared: it moves and overwrites no element.
func Slide[T any](list []T, v T, n int) []T {
	list = Tail(list, n-1)
	if len(list) == cap(list) {
		list = append(make([]T, 0, len(list)+len(list)/8+4), list...)
	}
	return append(list, v)
}
