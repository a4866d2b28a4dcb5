// Package pattern finds the slips that leave a regular expression valid, and matching none of the names that were meant.
package pattern

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/foghorn/foghorn/internal/text/words"
)

var (
	// In an escape, a class or a count, a comma or a letter is no part of a name.
	notName  = regexp.MustCompile(`\\[^.]|\[[^\]]*\]|\{[\d,]+\}`)
	wildcard = regexp.MustCompile(`([\w-]|\\\.)\*`)
)

// Slip says so if a pattern is written as for a shell, or as a list with commas.
func Slip(pattern string) error {
	switch bare := notName.ReplaceAllString(pattern, "()"); {
	case wildcard.MatchString(bare):
		return fmt.Errorf("in %s, `*` only repeats the character before it. For any text, write `.*`", words.Code(pattern))
	case strings.Contains(bare, ","):
		return fmt.Errorf("%s matches only a name with a comma in it. Join several with `|`, or write `\\,` for a comma", words.Code(pattern))
	}
	return nil
}

// Exactly returns the pattern of one name, which has no slip.
func Exactly(name string) string { return strings.ReplaceAll(regexp.QuoteMeta(name), ",", `\,`) }
