package ui

import (
	"regexp"
	"strings"

	"github.com/a-h/templ"
)

// quantity is a figure and its unit, which a line must not break between.
var quantity = regexp.MustCompile(`(\d) (ms|s|min|h)\b`)

// Prose shows a sentence, with the names between its backticks as code. It is
// not a template because those add spaces between elements.
func Prose(sentence string) templ.Component {
	var html strings.Builder
	parts := strings.Split(sentence, "`")
	for i, part := range parts {
		switch part = templ.EscapeString(part); {
		case i%2 == 0:
			html.WriteString(quantity.ReplaceAllString(part, "$1\u00a0$2"))
		case i == len(parts)-1: // never closed
			html.WriteString("`" + part)
		default:
			html.WriteString("<code>" + part + "</code>")
		}
	}
	return templ.Raw(html.String())
}
