package history

import (
	"fmt"
	"testing"
	"time"
)

// Groups come and go for three hours, with restarts. Those that have gone
// must leave memory, and nothing that was stored may be lost.
func TestEndedSeriesLeaveMemoryButNotHistory(t *testing.T) {
	const rounds, each = 36, 200
	dir := t.TempDir()
	s := openStore(t, dir, StoreOptions{})
	at := func(round int) time.Time { return t0.Add(time.Minute + time.Duration(round)*5*time.Minute) }
	alive := func(round int) []string {
		groups := []string{"always", fmt.Sprint("returns-", round%7)}
		for i := range each {
			groups = append(groups, fmt.Sprint(round, "-", i))
		}
		return groups
	}
	for round := range rounds {
		mustPut(t, s, at(round), float64(round), alive(round)...)
		s.compact(t.Context())
		if status := s.Status(); status.Err != nil || !status.Oldest.Equal(at(0)) || !status.Newest.Equal(at(round)) {
			t.Fatalf("round %d: %+v", round, status)
		}
		if held := s.db.Head().NumSeries(); held > leastEnded+2*each {
			t.Fatalf("round %d: %d series are in memory", round, held)
		}
		if round%8 == 7 {
			if err := s.Close(); err != nil {
				t.Fatal(err)
			}
			s = openStore(t, dir, StoreOptions{})
		}
	}
	for round := range rounds {
		want := make(map[string]float64)
		for _, group := range alive(round) {
			want[group] = float64(round)
		}
		wantByGroup(t, s, "lag", at(round), want)
	}
}
