package pace

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/foghorn/foghorn/internal/judge/series"
)

func TestTheLatestGapsAreKeptInOrderWhateverIsDropped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var ev evidence
	var want []Gap
	for end := range int64(20 * maxGaps) {
		ev.push(Gap{End: end})
		want = series.KeepLast(want, Gap{End: end}, maxGaps)
		if random.IntN(2*maxGaps) == 0 {
			unwanted := func(g Gap) bool { return g.End%3 == 0 }
			ev.drop(unwanted)
			want = slices.DeleteFunc(want, unwanted)
		}
		if !slices.Equal(ev.gaps, want) {
			t.Fatalf("after %d it has %v", end, ev.gaps)
		}
	}
}
