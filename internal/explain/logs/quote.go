package logs

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/text/secret"
	"github.com/foghorn/foghorn/internal/text/words"
)

var (
	preamble   = re(`^.*?(?:\[(?:\w*Consumer|Producer|AdminClient|Worker) [^\]]*clientId=[^\]]*\]|\[(?:\w*Consumer|Producer|AdminClient|Worker) clientId=[^\]]*\]|WorkerSinkTask\{[^}]*\}|\] \S+ +: |\b(?:WARN|WARNING|ERROR|FATAL)\b[\]:]?)`)
	bracketed  = re(`\[[^\]]*\]|\{id=[^}]*\}|\S+\.\w+ +: $`) // names, which may have any word in them
	errorField = re(`\n(?:error|err|exception|stack_trace)=([^\n]*)`)
)

// longestQuote is in bytes.
const longestQuote = 260

// excerptOf keeps what a quote may need of an entry: its first line, and on a second its error field.
// Few lines are ever quoted, and making a quote costs more than all the rest.
func excerptOf(text string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(text[:min(len(text), 4*longestQuote)]), "\n")
	return first + "\n" + capture(errorField, text)
}

// quoteOf returns an excerpt's own words, up to the first that may be private.
func quoteOf(excerpt string) string {
	quote, reason, _ := strings.Cut(excerpt, "\n")
	for range 3 { // its level, its logger and its client
		at := preamble.FindStringIndex(quote)
		if at != nil && at[1] < len(quote) && !secret.Within(bracketed.ReplaceAllString(quote[:at[1]], "")) {
			quote = quote[at[1]:]
		}
	}
	if !strings.Contains(quote, reason) {
		quote += ": " + reason
	}
	return secret.Quote(strings.TrimLeft(quote, " -:"), longestQuote)
}

// A quotation is one line, and the last cause in its stack trace.
type quotation struct {
	place
	text, cause string
	shape       uint64 // of its excerpt
}

func (q *quotation) String() string {
	text := fmt.Sprintf("%s: %s", q.place, words.Code(strings.TrimSuffix(q.text, ".")))
	if q.cause != "" {
		text += ", and then " + words.Code(strings.TrimSuffix(q.cause, "."))
	}
	return text
}

// quotations count some lines, and keep the first of a few kinds.
type quotations struct {
	tally
	kinds []*quotation
}

// add returns the line's quotation, if it is kept.
func (qs *quotations) add(l *line) *quotation {
	const most = 4
	qs.tally.add(l.place)
	shape := shapeOf(l.excerpt)
	if len(qs.kinds) == most || slices.ContainsFunc(qs.kinds, func(q *quotation) bool { return q.shape == shape }) {
		return nil
	}
	q := &quotation{place: l.place, text: quoteOf(l.excerpt), shape: shape}
	if slices.ContainsFunc(qs.kinds, func(old *quotation) bool { return shapeOf(old.text) == shapeOf(q.text) }) {
		return nil
	}
	qs.kinds = append(qs.kinds, q)
	return q
}

// shapeOf is the same for texts that differ only in their figures and ids.
func shapeOf(text string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(slices.DeleteFunc([]byte(text), func(c byte) bool { return !isLetter(c) || c|0x20 <= 'f' }))
	return hash.Sum64()
}

func (qs *quotations) merge(other quotations) {
	if other.count == 0 {
		return
	}
	count := qs.count + other.count
	qs.tally.add(other.first)
	qs.tally.add(other.last)
	qs.count, qs.kinds = count, slices.Concat(qs.kinds, other.kinds)
}

func (qs *quotations) lines() (lines []string) {
	const most = 6
	for _, q := range qs.kinds[:min(len(qs.kinds), most)] {
		lines = append(lines, q.String()+".")
	}
	return lines
}
