package kafka

import (
	"testing"

	"pgregory.net/rapid"
)

func TestTheBudgetHoldsAndNoChoreStarves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b budget
		var refused [stamps + 1]int
		for range 30 {
			b.begin()
			b.needed = rapid.IntRange(4, mostRequests-1).Draw(t, "needed")
			sent := b.needed
			for c := range stamps + 1 {
				switch wanted := c == starts || rapid.IntRange(0, 9).Draw(t, "wanted") > 0; {
				case !wanted:
					refused[c] = 0
				case b.allows(c):
					sent, refused[c] = sent+1, 0
				default:
					refused[c]++
				}
				if sent > mostRequests || refused[c] > len(refused) {
					t.Fatalf("%d requests, and extra %d has been refused %d times", sent, c, refused[c])
				}
			}
		}
	})
}
