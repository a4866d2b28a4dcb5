package page

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	mostNear  = 4
	mostSlips = 2 // letters that are wrong, missing or extra
)

// absent is the page of a group or topic that is not among all. It stays live, in case that appears.
func absent[T any](r *Request, noun string, all []T, nameOf func(T) string, shed func(*cluster.Snapshot) cluster.Names) frame {
	name := r.Query.Get("name")
	if why := r.unseen(); why != "" {
		return frame{title: name, section: noun + "s", body: refusal(r, why, nil)}
	}
	if s := r.View.Snapshot; s != nil && shed(s).Has(name) {
		why := fmt.Sprintf("Foghorn does not watch this %s, since the cluster is past the limits of one instance. The overloaded finding says what to do.", noun)
		return frame{title: name, section: noun + "s", body: refusal(r, why, nil)}
	}
	why := fmt.Sprintf("Foghorn sees no %s named %s. It may have been deleted, or be hidden by a filter or a missing right.", noun, words.Code(name))
	return frame{title: "No such " + noun, section: noun + "s", status: http.StatusNotFound, body: refusal(r, why, near(name, all, nameOf))}
}

// near returns the names that contain what was typed or differ by a slip, in any letter case, nearest first.
func near[T any](typed string, all []T, nameOf func(T) string) (names []string) {
	typed = strings.ToLower(strings.TrimSpace(typed))
	if typed == "" {
		return nil
	}
	type match struct {
		name     string
		distance int
	}
	var matches []match
	slips := min(mostSlips, len(typed)/3) // or any short name would be near any other
	for _, item := range all {
		name := nameOf(item)
		lower, extra := strings.ToLower(name), len(name)-len(typed)
		if strings.Contains(lower, typed) {
			matches = append(matches, match{name, extra})
		} else if max(extra, -extra) <= slips && fewNewBytes(typed, lower, slips) {
			if distance := levenshtein.ComputeDistance(typed, lower); distance <= slips {
				matches = append(matches, match{name, distance})
			}
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.name, b.name)) })
	for _, m := range matches[:min(len(matches), mostNear)] {
		names = append(names, m.name)
	}
	return names
}

// fewNewBytes reports whether b needs at most n bytes that a cannot supply. It
// spares most names the full comparison, whose cost is the square of their length.
func fewNewBytes(a, b string, n int) bool {
	var spare [256]int
	for i := range len(a) {
		spare[a[i]]++
	}
	for i := range len(b) {
		if spare[b[i]]--; spare[b[i]] < 0 {
			n--
		}
	}
	return n >= 0
}
