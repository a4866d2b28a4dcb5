package words

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var shellSafe = regexp.MustCompile(`^[\w.:/@,+-]+$`)

// Shell writes a name as one argument of a command, so that a shell takes it as text.
func Shell(name string) string {
	switch {
	case shellSafe.MatchString(name):
		return name
	case Plain(name) == name:
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	// What a terminal would obey or hide is spelt out, byte by byte.
	var spelt strings.Builder
	for _, b := range []byte(name) {
		fmt.Fprintf(&spelt, `\x%02x`, b)
	}
	return "$'" + spelt.String() + "'"
}

// PathSegment writes a name as one segment of a web address.
func PathSegment(name string) string { return url.PathEscape(name) }
