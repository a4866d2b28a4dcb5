package roster

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

func TestPositionsActAsAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ps positions
		want := make(map[cluster.TopicPartition]*position)
		for range 60 {
			tp := cluster.TopicPartition{Topic: rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "topic"), Partition: rapid.Int32Range(-1, 4).Draw(t, "partition")}
			switch p := ps.get(tp); {
			case p != want[tp]:
				t.Fatalf("%v is %v, want %v", tp, p, want[tp])
			case p == nil:
				want[tp] = &position{TopicPartition: tp}
				ps.add(want[tp])
			case rapid.Bool().Draw(t, "remove"):
				ps.remove(p)
				delete(want, tp)
			}
		}
		inOrder := slices.SortedFunc(maps.Values(want), func(a, b *position) int { return a.Compare(b.TopicPartition) })
		if got := slices.Collect(ps.all()); !slices.Equal(got, inOrder) {
			t.Fatalf("all are %v, want %v", got, inOrder)
		}
	})
}
