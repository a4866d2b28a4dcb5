package logs

import (
	"slices"
	"strings"
	"testing"
)

// The sieve must find what a plain search finds, wherever in a line it lies.
func FuzzSieve(f *testing.F) {
	for i, m := range messages {
		for pad := range stride {
			f.Add(strings.Repeat("x", pad)+strings.ToUpper(m.fragment), i)
		}
	}
	f.Fuzz(func(t *testing.T, line string, i int) {
		if i < 0 || i >= len(messages) || strings.ContainsFunc(line, func(r rune) bool { return r > 127 }) {
			t.Skip()
		}
		fragment := messages[i].fragment
		if want := strings.Contains(strings.ToLower(line), strings.ToLower(fragment)); slices.Contains(sift([]byte(line), nil), i) != want || len(fragment) < minFragment {
			t.Errorf("%q in %q: want %t", fragment, line, want)
		}
	})
}
