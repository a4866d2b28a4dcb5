package graph

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// These turn each of Foghorn's ways of saying "unknown" into null.

func when[T any](v T, known bool) *T {
	if !known {
		return nil
	}
	return &v
}

func unlessZero[T comparable](v T) *T {
	var zero T
	return when(v, v != zero)
}

func maybe[T any](m cluster.Maybe[T]) *T { return when(m.Value, m.Known) }

func unlessUnknown(n int64) *int64 { return when(n, n >= 0) }

func seconds(d time.Duration) *float64 { return unlessZero(d.Seconds()) }

func maybeSeconds(m cluster.Maybe[time.Duration]) *float64 { return when(m.Value.Seconds(), m.Known) }

// value returns an optional argument, or its zero.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
