package settings

import (
	"regexp"
	"slices"
	"strings"
)

// find returns the entry that gives a name its value, or nil. Only the files
// count: Foghorn's own environment is not the application's.
func (p *program) find(name string) *entry {
	units := slices.Clone(p.variables)
	for _, l := range p.layers {
		units = append(units, l.unit)
	}
	for _, u := range slices.Backward(units) {
		for i := len(u.entries) - 1; i >= 0; i-- {
			// Compose often passes a variable on under its own name.
			if e := &u.entries[i]; names(e, name) && !strings.HasPrefix(e.value, "${"+name) {
				return e
			}
		}
	}
	return nil
}

func names(e *entry, name string) bool {
	return e.key == name || len(e.key) < 2*len(name)+8 && squashed(e.key) == squashed(name)
}

// innermost matches a placeholder with no other inside it: Spring's ${a:1}, and the shell's ${A:-1} and ${A-1}.
var innermost = regexp.MustCompile(`\$\{([A-Z_][A-Z0-9_]*)-([^${}]*)\}|\$\{([^${}:]+)(?::-?([^${}]*))?\}|\$\(([A-Z_][A-Z0-9_]*)\)|\$([A-Z_][A-Z0-9_]*)`)

const unset = "\x00"

// expand fills in a value's placeholders. known is false if one has neither a value nor a default.
func (p *program) expand(value string, depth int) (expanded string, known bool) {
	const maxDepth, maxLength, maxSteps = 8, 4096, 200
	for at := innermost.FindStringSubmatchIndex(value); at != nil; at = innermost.FindStringSubmatchIndex(value) {
		if p.steps++; depth > maxDepth || len(value) > maxLength || p.steps > maxSteps {
			return "", false
		}
		var name string
		filling := unset
		for group := 1; group <= 6; group++ {
			switch from, to := at[2*group], at[2*group+1]; {
			case from < 0:
			case group == 2 || group == 4:
				filling = value[from:to]
			default:
				name = value[from:to]
			}
		}
		if e := p.find(name); e != nil {
			inner, ok := p.expand(e.value, depth+1)
			if filling = inner; !ok || e.hidden {
				filling = unset
			}
		} else if filling != unset && !slices.Contains(p.assumed, name) {
			p.assumed = append(p.assumed, name)
		}
		value = value[:at[0]] + filling + value[at[1]:]
	}
	return value, !strings.Contains(value, unset)
}

var placeholderName = regexp.MustCompile(`\$[{(]?([\w.-]*\w)`)

// refersTo reports whether a poll setting of the program draws on one of a unit's keys.
func (p *program) refersTo(u *unit) bool {
	return slices.ContainsFunc(u.entries, func(e entry) bool { return p.uses(&e) })
}

// uses reports whether a poll setting of the program has a placeholder for an entry.
func (p *program) uses(e *entry) bool {
	if p.referred == nil {
		p.referred = make(map[string]bool)
		for _, l := range p.layers {
			for _, other := range l.entries {
				if strings.Contains(other.value, "$") && aim(other.key) != "" {
					for _, m := range placeholderName.FindAllStringSubmatch(other.value, 20) {
						p.referred[squashed(m[1])] = true
					}
				}
			}
		}
	}
	return p.referred[squashed(e.key)]
}
