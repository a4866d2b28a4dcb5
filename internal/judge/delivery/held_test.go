package delivery

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// However ranges overlap, the spans agree with a count kept for each offset.
func TestSpansAgreeWithSingleOffsets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h held
		want, got := make(map[int64]int), make(map[int64]int)
		for range rapid.IntRange(1, 20).Draw(t, "changes") {
			first := rapid.Int64Range(0, 30).Draw(t, "first")
			r := cluster.ShareRange{First: first, Last: rapid.Int64Range(first, 30).Draw(t, "last")}
			h = h.change(r, func(s *span) { s.Deliveries++ })
			for offset := r.First; offset <= r.Last; offset++ {
				want[offset]++
			}
		}
		for i, s := range h {
			if i > 0 && s.First <= h[i-1].Last {
				t.Fatalf("spans overlap: %v", h)
			}
			for offset := s.First; offset <= s.Last; offset++ {
				got[offset] = s.Deliveries
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAStartThatNeverMovesHoldsABoundedNumberOfSpans(t *testing.T) {
	var l Ledger
	for offset := range int64(3 * mostHeld) {
		returned := cluster.ShareRange{First: offset, Last: offset, State: cluster.Available, Deliveries: 1}
		l.Apply(&cluster.ShareState{Kind: cluster.ShareUpdate, LogOffset: offset + 1, Ranges: []cluster.ShareRange{returned}}, cluster.ShareSettings{})
	}
	if n := len(l.Memory().Partitions[0].Held); n != mostHeld {
		t.Errorf("it holds %d spans", n)
	}
}
