package finding

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/text/words"
)

// A Range is offsets of one partition, with both ends included.
type Range struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	From      int64  `json:"from"`
	To        int64  `json:"to"`
	// Times is how often the first of them is handled, counting the attempt after the last that failed.
	Times int `json:"times,omitempty"`
	// Bound says that it holds all the records concerned, and perhaps others.
	Bound bool `json:"bound,omitempty"`
}

const (
	// MostRanges keeps a finding small. Past it, each partition has one.
	MostRanges = 100
	// FewRanges is how many are named where a finding is shown among others.
	FewRanges = 3
)

// Merge puts ranges in order, and joins those that touch. Attempts that began at one offset add up.
func Merge(ranges []Range) []Range {
	slices.SortStableFunc(ranges, func(a, b Range) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.From, b.From))
	})
	ranges = join(ranges, func(a, b *Range) bool {
		if a.From == b.From && a.Times > 0 {
			b.Times += a.Times - 1
		}
		return a.From == b.From
	})
	ranges = join(ranges, func(a, b *Range) bool { return b.From <= a.To+1 })
	if len(ranges) > MostRanges {
		ranges = join(ranges, func(a, _ *Range) bool {
			a.Bound = true
			return true
		})
	}
	return ranges
}

func join(ranges []Range, joins func(a, b *Range) bool) (joined []Range) {
	for i := range ranges {
		next, n := &ranges[i], len(joined)-1
		if n < 0 || joined[n].Topic != next.Topic || joined[n].Partition != next.Partition || !joins(&joined[n], next) {
			joined = append(joined, *next)
			continue
		}
		last := &joined[n]
		last.To, last.Times, last.Bound = max(last.To, next.To), max(last.Times, next.Times), last.Bound || next.Bound
	}
	return joined
}

func (r Range) String() string {
	offsets := "offset " + words.Number(r.From)
	if r.To > r.From {
		offsets = "offsets " + words.Number(r.From) + " to " + words.Number(r.To)
	}
	return fmt.Sprintf("%s of %s partition %d", offsets, words.Code(r.Topic), r.Partition)
}

// Damage says in sentences what has become of records. It names so many ranges of each kind.
func (f *Finding) Damage(most int) (sentences []string) {
	facts := &f.Facts
	add := func(ranges []Range, exactly, atMost string) {
		if len(ranges) == 0 {
			return
		}
		var names []string
		var records int64
		for _, r := range ranges {
			name := r.String()
			if r.Times > 2 {
				name += " (up to " + words.Times(r.Times) + ")"
			}
			names, records = append(names, name), records+r.To-r.From+1
			if r.Bound {
				exactly = atMost
			}
		}
		sentences = append(sentences, fmt.Sprintf(exactly, words.Count(records, "record"))+": "+words.List(names, most)+".")
	}
	add(facts.Repeated, "Handled again, %s", "Handled again, at most %s, since a broker does not see how far a batch got")
	add(facts.Lost, "Deleted unread, %s", "Deleted before they were committed, at most %s")
	add(facts.GivenUp, "Given up on most lately, %s", "Given up on, at most %s")
	if facts.WaitedMs > 0 {
		sentences = append(sentences, "The oldest record had waited for "+words.Duration(time.Duration(facts.WaitedMs)*time.Millisecond)+".")
	}
	return sentences
}
