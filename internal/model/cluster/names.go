package cluster

import (
	"slices"
	"sort"
	"unique"
)

// Names are in order.
type Names []string

// Has reports whether name is among them.
func (n Names) Has(name string) bool {
	_, found := slices.BinarySearch(n, name)
	return found
}

// Find returns the item with that name in a list that is in order of name, or nil.
// Unlike a search of package slices, it copies no item, and ours are large.
func Find[T any](list []T, name string, nameOf func(*T) string) *T {
	i := sort.Search(len(list), func(i int) bool { return nameOf(&list[i]) >= name })
	if i == len(list) || nameOf(&list[i]) != name {
		return nil
	}
	return &list[i]
}

// Shared returns the copy of a name that others have. Thousands of members
// name one topic, and two names are compared at once if they are one copy.
func Shared(name string) string { return unique.Make(name).Value() }
