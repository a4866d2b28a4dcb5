package secret

import (
	"regexp"
	"strings"
)

// What follows one of these may be a secret, or a user's record.
var private = regexp.MustCompile(`(?i)passw|pwd|secret|token|jaas|credential|bearer|basic |authorization\W*[:=]|api.?key|access.?key|-----BEGIN|://[^/\s]*@|\b(?:key|value|payload|data|body|headers)\\?["']? ?[:=\[]|\{\\?["']` +
	`|\b(?:pass|sig|assertion|user\.info)=|signature=` +
	// Parsers and databases repeat what they refuse, and Kafka a JAAS line that lacks its quotes.
	`|\b(?:key|string|entry|value|input):? \\?["'(]|\[Source: |invalid value .*(?:passw|secret|token|jaas|key|user\.info)`)

// Within reports whether text that another program wrote may hold a secret or a record.
func Within(text string) bool { return private.MatchString(text) }

// Quote returns such a text on one line, up to the first word that may be private, and at most so many bytes.
func Quote(text string, most int) string {
	text = strings.Join(strings.Fields(text), " ")
	end := min(len(text), most)
	if at := private.FindStringIndex(text); at != nil {
		end = min(end, at[0])
	}
	if end < len(text) {
		return strings.ToValidUTF8(text[:end], "") + "…"
	}
	return strings.Clone(text)
}
