package ui

import (
	"strings"

	"github.com/a-h/templ"
)

// Prose shows a sentence, with the names between its backticks as code. It is
// not a template because those add spaces between elements.
func Prose(sentence string) templ.Component {
	var html strings.Builder
	parts := strings.Split(sentence, "`")
	for i, part := range parts {
		switch part = templ.EscapeString(part); {
		case i%2 == 0:
			html.WriteString(part)
		case i == len(parts)-1: // never closed
			html.WriteString("`" + part)
		default:
			html.WriteString("<code>" + part + "</code>")
		}
	}
	return templ.Raw(html.String())
}
