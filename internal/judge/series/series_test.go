package series

import (
	"slices"
	"testing"
)

func TestSlideKeepsTheLastAndLeavesEarlierListsAlone(t *testing.T) {
	const n = 10
	var list, want []int
	var shared, copies [][]int
	for i := range 100 {
		list, want = Slide(list, i, n), KeepLast(want, i, n)
		shared, copies = append(shared, list), append(copies, slices.Clone(want))
	}
	if !slices.EqualFunc(shared, copies, slices.Equal) {
		t.Errorf("the lists are %v, want %v", shared, copies)
	}
}
