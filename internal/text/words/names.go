package words

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kafka lets the name of a group or client be any 32,767 bytes.
const (
	longestName  = 255  // a topic's is 249 at most, and so is always whole
	longestLabel = 1024 // Mimir refuses a label of over 2,048 bytes by default

	// What is kept of a longer one. Names often differ only at the end.
	head = 60
	tail = 20
)

// Code marks a name or setting within a sentence. Pages show it as code.
func Code(name string) string { return "`" + strings.ReplaceAll(Name(name), "`", `\x60`) + "`" }

// Plain spells out the characters that a terminal would obey or hide.
func Plain(s string) string {
	unsafe := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}

// Name writes a name for people: plain, or as its [Handle] if that would be long.
func Name(name string) string {
	if len(name) <= longestName {
		if plain := Plain(name); len(plain) <= longestName {
			return plain
		}
	}
	return Handle(name)
}

// Handle stands for a name in an address. It is short and plain, and tells
// names apart. An ordinary name is its own handle, and so is a handle.
func Handle(name string) string {
	if len(name) <= longestName && Plain(name) == name {
		return name
	}
	shown := name
	if len(name) > head+tail {
		shown = strings.ToValidUTF8(name[:head], "") + "…" + strings.ToValidUTF8(name[len(name)-tail:], "")
	}
	shown = Plain(shown)
	if len(shown) > 2*(head+tail) { // much of it is spelt out
		shown = strings.ToValidUTF8(shown[:head], "") + "…"
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s~%x", shown, sum[:8])
}

// Label is a name as the value of a metric's or an alert's label: itself, as
// other exporters give it, unless it is huge or would harm what reads it.
func Label(name string) string {
	unsafe := func(r rune) bool { return unicode.IsControl(r) && r != '\n' } // the format has an escape for that
	if len(name) > longestLabel || !utf8.ValidString(name) || strings.ContainsFunc(name, unsafe) {
		return Handle(name)
	}
	return name
}

// OutsideCode changes the parts of a sentence that are not between backticks.
func OutsideCode(sentence string, change func(string) string) string {
	parts := strings.Split(sentence, "`")
	for i := range parts {
		if i%2 == 0 || i == len(parts)-1 {
			parts[i] = change(parts[i])
		}
	}
	return strings.Join(parts, "`")
}
