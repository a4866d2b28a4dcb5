package graph

import (
	"fmt"
	"strings"
)

// window returns one page of items.
func window[T any](items []T, first, offset int) ([]T, error) {
	if first < 0 || first > maxPage || offset < 0 {
		return nil, fmt.Errorf("`first` must be from 0 to %d, and `offset` 0 or more", maxPage)
	}
	items = items[min(offset, len(items)):]
	return items[:min(first, len(items))], nil
}

// after returns the page that follows a name, of items in order of name, and the name to go on from.
func after[T any](items []T, name func(T) string, first int, last *string) (page []T, next *string, err error) {
	skip := 0
	for last != nil && skip < len(items) && name(items[skip]) <= *last {
		skip++
	}
	if page, err = window(items, first, skip); len(page) > 0 && skip+len(page) < len(items) {
		next = new(name(page[len(page)-1]))
	}
	return page, next, err
}

func matches(name string, search *string) bool {
	return search == nil || strings.Contains(strings.ToLower(name), strings.ToLower(*search))
}
