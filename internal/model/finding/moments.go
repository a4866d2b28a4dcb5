package finding

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/text/words"
)

// Moments give the instant behind each phrase such as "16 s ago" in a finding's sentences.
type Moments map[string]time.Time

// Dated returns a copy of the finding that says when things happened, and not how long ago.
func (f Finding) Dated(clock func(time.Time) string) *Finding {
	var pairs []string
	// The longest go first, since "16 s ago" ends "1 min 16 s ago".
	for _, phrase := range slices.SortedFunc(maps.Keys(f.Moments), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, phrase, "at "+clock(f.Moments[phrase]))
	}
	replacer := strings.NewReplacer(pairs...)
	date := func(sentence string) string { return words.OutsideCode(sentence, replacer.Replace) }
	f.Summary, f.Evidence = date(f.Summary), slices.Clone(f.Evidence)
	for i, sentence := range f.Evidence {
		f.Evidence[i] = date(sentence)
	}
	return &f
}
