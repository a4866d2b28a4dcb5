package judge_test

import (
	"testing"
	"time"
)

const refresh = 5 * time.Second

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func near(t *testing.T, what string, got, want time.Duration, share float64) {
	t.Helper()
	if float64((got - want).Abs()) > share*float64(want) {
		t.Errorf("%s: got %s, want %s within %.0f%%", what, got, want, share*100)
	}
}
