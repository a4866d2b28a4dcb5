// Package logs reads the logs of Kafka's clients and brokers, in bounded
// memory, and tells an eviction from what only looks like one.
package logs

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// MaxLine is how much of a line is read. It is also the size of buffer that Read wants.
const MaxLine = 1 << 20

// Resembles reports whether the start of a file looks like a log.
func Resembles(head []byte) bool {
	var lines, stamped int
	for line := range bytes.Lines(head) {
		if slices.ContainsFunc(sift(line, nil), func(i int) bool { return messages[i].meaning != setting }) {
			return true
		}
		lines++
		if lines <= 200 && !bytes.HasPrefix(line, []byte("#")) && !timeOf(string(line[:min(len(line), 200)])).IsZero() {
			stamped++
		}
	}
	return stamped*3 >= min(lines, 200)
}

// Read adds one log to the story.
func (s *Story) Read(name string, r *bufio.Reader) error {
	f := &file{name: name}
	var found []int
	var recent recentLines
	defer func() { f.end = f.dated(recent.time()) }()
	for {
		line, err := r.ReadSlice('\n')
		f.line++
		recent.add(line)
		found = sift(line, found[:0])
		if len(found) > 0 {
			s.take(f, string(line), found, &recent)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			s.longLines.add(place{file: f, line: f.line, order: s.lines})
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = r.ReadSlice('\n')
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// A line is one that has been recognised.
type line struct {
	*message
	place
	text   string
	stream string // which container wrote it, where several share a file
	fields map[string]string
}

// take reads a line that holds some fragments.
func (s *Story) take(f *file, text string, found []int, recent *recentLines) {
	if strings.Contains(text, "\x1b") {
		text = colourCode.ReplaceAllString(text, "")
	}
	l := line{}
	if prefix := streamPrefix.FindStringSubmatch(text); prefix != nil {
		l.stream, text = prefix[1]+prefix[2], text[len(prefix[0]):]
	}
	at := timeOf(text)
	if at.IsZero() { // a line of a stack trace, or of a dump
		at = recent.time()
	}
	s.lines++
	l.text, l.place = unwrap(text), place{f, f.line, s.lines, f.dated(at)}

	slices.Sort(found)
	for _, i := range found {
		l.message = &messages[i]
		if l.message.fields == nil {
			s.apply(&l)
			return
		}
		if match := l.message.fields.FindStringSubmatch(l.text); match != nil {
			l.fields = make(map[string]string)
			for i, name := range l.message.fields.SubexpNames() {
				if name != "" && match[i] != "" {
					l.fields[name] = strings.Clone(match[i]) // or it would keep the whole line alive
				}
			}
			s.apply(&l)
			return
		}
	}
}

// unwrap turns a JSON line into one "name=value" line for each string in it, at
// any depth. Docker wraps an application's JSON in its own.
func unwrap(text string) string {
	start := strings.Index(text, `{"`)
	var object any
	if start < 0 || json.Unmarshal([]byte(text[start:]), &object) != nil {
		return text
	}
	var out strings.Builder
	out.WriteString(text[:start])
	var walk func(name string, v any)
	walk = func(name string, v any) {
		switch v := v.(type) {
		case string:
			if name == "log" {
				v = unwrap(v)
			}
			out.WriteString("\n" + name + "=" + colourCode.ReplaceAllString(v, ""))
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(key, v[key])
			}
		}
	}
	walk("", object)
	return out.String() + "\n"
}
