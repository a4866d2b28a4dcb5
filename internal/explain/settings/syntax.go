// Package settings works out which poll settings are in force in a
// configuration file, and which of its keys do nothing. These files hold
// passwords, so it shows the values of those settings and the group id only.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"github.com/magiconair/properties"
	"gopkg.in/ini.v1"
)

// A syntax is a way to write keys and values.
type syntax uint8

const (
	unknownSyntax syntax = iota
	propertiesSyntax
	yamlSyntax
	jsonSyntax
	iniSyntax
	envSyntax
	otherSyntax // one that Foghorn does not read
)

var extensions = map[string]syntax{
	".properties": propertiesSyntax, ".props": propertiesSyntax, ".yaml": yamlSyntax, ".yml": yamlSyntax, ".json": jsonSyntax,
	".ini": iniSyntax, ".env": envSyntax, ".toml": otherSyntax, ".xml": otherSyntax,
}

func syntaxByName(name string) syntax {
	base := strings.ToLower(filepath.Base(name))
	if strings.HasPrefix(base, ".env") {
		return envSyntax
	}
	return extensions[filepath.Ext(base)]
}

var (
	sectionLine = regexp.MustCompile(`(?m)^\s*\[[\w .-]+\]\s*$`)
	nestingLine = regexp.MustCompile(`(?m)^[\w."-]+:[ \t]*\r?\n\s*[ -]`)
	envLine     = regexp.MustCompile(`(?m)^(export +)?[A-Z][A-Z0-9]*_[A-Z0-9_]+=`)
	otherBlock  = regexp.MustCompile(`(?m)^\s*[\w.-]+\s*\{\s*$| => `)
	consumerKey = regexp.MustCompile(`(?i)max.?poll|group.?id|bootstrap.?servers|application.id|connector.class`)
	jsonLines   = regexp.MustCompile(`^\s*\{.*\}\s*\n\s*\{`)
)

// syntaxOf goes by a file's name, and by its text where the name says nothing.
func syntaxOf(name, text string) syntax {
	switch byName := syntaxByName(name); {
	case byName != unknownSyntax:
		return byName
	case strings.HasPrefix(strings.TrimSpace(text), "{"):
		return jsonSyntax
	case otherBlock.MatchString(text):
		return otherSyntax
	case nestingLine.MatchString(text):
		return yamlSyntax
	case sectionLine.MatchString(text):
		return iniSyntax
	case envLine.MatchString(text):
		return envSyntax
	}
	return propertiesSyntax
}

// Claims reports whether a file holds settings, given its start and whether that looks like a log.
func Claims(name string, head []byte, likeALog bool) bool {
	switch syntaxByName(name) {
	case jsonSyntax:
		return !jsonLines.Match(head)
	case unknownSyntax:
		return !likeALog && !strings.Contains(filepath.Base(name), ".log") && consumerKey.Match(head)
	}
	return true
}

// An entry is one key and its value.
type entry struct {
	key, value string
	file       string
	line       int
	env        bool   // the key is a variable's name
	style      string // how it is written, if that is not as its neighbours are
	hidden     bool   // its value is kept elsewhere, as in a Secret
}

func (e *entry) where() string { return fmt.Sprintf("%s:%d", e.file, e.line) }

// A unit is the entries that configure one program, or one profile of it.
type unit struct {
	file    string
	part    string // the service, container or resource within the file
	syntax  syntax
	style   string // how a line is written there, with %s for the key and the value
	entries []entry
	imports []string   // other sources of variables, by name, which its own override
	missing []string   // those of them that were not given
	hint    *framework // what the file's structure says that it is
}

func (u *unit) name() string {
	if u.part != "" {
		return u.file + " (" + u.part + ")"
	}
	return u.file
}

// baseName is the name of the unit's file, which may be one within a ConfigMap.
func (u *unit) baseName() string { return filepath.Base(cmp.Or(u.part, u.file)) }

// Files gathers settings files, which may complete one another.
type Files struct{ units []*unit }

// Add reads one file. Its error is the rest of a sentence about that file.
func (f *Files) Add(name, text string) error {
	return f.add(name, "", syntaxOf(name, text), strings.ReplaceAll(text, "\r\n", "\n"), 0)
}

// add reads text that begins after so many lines of the file.
func (f *Files) add(file, part string, s syntax, text string, skipped int) error {
	u := &unit{file: file, part: part, syntax: s, style: "%s=%s"}
	switch s {
	case yamlSyntax, jsonSyntax:
		return f.addYAML(u, text, skipped)
	case otherSyntax:
		u.hint = &framework{title: "a kind of file that Foghorn does not read", unknown: true}
		if strings.Contains(text, " => ") {
			u.hint.title = "a Logstash pipeline"
		}
		f.units = append(f.units, u)
		return nil
	}

	// The libraries keep neither lines nor repeated keys, so each is given one entry at a time.
	lines := strings.Split(text, "\n")
	f.units = append(f.units, u)
	for i := 0; i < len(lines); i++ {
		number, logical := skipped+i+1, lines[i]
		if s == propertiesSyntax && (logical == "#---" || logical == "!---") { // Spring's next document
			u = &unit{file: file, part: part, syntax: s, style: u.style}
			f.units = append(f.units, u)
		}
		for start := i; i+1 < len(lines) && continues(s, lines[start], lines[i]); {
			i++
			logical += "\n" + lines[i]
			if i-start > 1000 {
				return fmt.Errorf("has an entry at line %d that goes on for over 1,000 lines", number)
			}
		}
		pairs, err := parseLine(s, logical)
		if err != nil && consumerKey.MatchString(logical) {
			return fmt.Errorf("cannot be parsed at line %d. Check its quotes and backslashes", number)
		}
		for key, value := range pairs {
			u.entries = append(u.entries, entry{key: key, value: value, file: file, line: number, env: s == envSyntax})
		}
	}
	return nil
}

func continues(s syntax, first, line string) bool {
	comment := slices.ContainsFunc([]string{"#", "!"}, func(mark string) bool { return strings.HasPrefix(strings.TrimSpace(first), mark) })
	return s == propertiesSyntax && !comment && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

func parseLine(s syntax, line string) (map[string]string, error) {
	if strings.TrimSpace(line) == "" {
		return nil, nil
	}
	switch s {
	case envSyntax:
		// The library would replace a reference with nothing, and it has to be resolved against other files.
		const dollar = "\uE000"
		pairs, err := godotenv.Unmarshal(strings.ReplaceAll(line, "$", dollar))
		for key, value := range pairs {
			pairs[key] = strings.ReplaceAll(value, dollar, "$")
		}
		if _, nameless := pairs[""]; nameless {
			return nil, errors.New("no name")
		}
		return pairs, err
	case iniSyntax:
		// As Python's configparser reads it.
		parsed, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, IgnoreInlineComment: true, PreserveSurroundedQuote: true, IgnoreContinuation: true}, []byte(line))
		if err != nil {
			return nil, err
		}
		return parsed.Section("").KeysHash(), nil
	}
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(line))
	if err != nil {
		return nil, err
	}
	return parsed.Map(), nil
}
