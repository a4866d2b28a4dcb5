package consumer

import (
	"maps"
	"testing"

	"pgregory.net/rapid"
)

func TestLaneTableIsAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table laneTable
		want := map[uint64]*lane{}
		for _, hash := range rapid.SliceOfN(rapid.Uint64Range(0, 80), 0, 400).Draw(t, "hashes") {
			switch l := table.get(hash); {
			case l != want[hash]:
				t.Fatalf("hash %d has lane %p, want %p", hash, l, want[hash])
			case l == nil:
				want[hash] = &lane{hash: hash}
				table.add(want[hash])
			default:
				delete(want, hash)
				table.remove(l)
			}
		}
		got := map[uint64]*lane{}
		for l := range table.all() {
			got[l.hash] = l
		}
		if !maps.Equal(got, want) {
			t.Fatalf("it lists %v, want %v", got, want)
		}
	})
}
