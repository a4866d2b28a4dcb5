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
			// Compose often passes a variable on under its own name, so none is its own source.
			if e := &u.entries[i]; e.answersTo(name) && !slices.Contains(p.expanding, e) {
				return e
			}
		}
	}
	return nil
}

// answersTo follows Spring, which relaxes a name unless it is in capitals and the key is no variable.
func (e *entry) answersTo(name string) bool {
	relaxed := e.env || name != strings.ToUpper(name)
	return e.key == name || relaxed && len(e.key) < 2*len(name)+8 && squashed(e.key) == squashed(name)
}

// innermost matches a placeholder with no other inside it: Spring's ${a:1}, and the shell's ${A:-1} and ${A-1}.
var innermost = regexp.MustCompile(`\$\{([A-Z_][A-Z0-9_]*)-([^${}]*)\}|\$\{([^${}:]+)(?::-?([^${}]*))?\}|\$\(([A-Z_][A-Z0-9_]*)\)|\$([A-Z_][A-Z0-9_]*)`)

const unset = "\x00"

// expand fills in an entry's placeholders. known is false if one has neither a value nor a default.
func (p *program) expand(e *entry) (value string, known bool) {
	const maxDepth, maxLength, maxSteps = 8, 4096, 200
	p.expanding = append(p.expanding, e)
	defer func() { p.expanding = p.expanding[:len(p.expanding)-1] }()
	value = e.value
	for at := innermost.FindStringSubmatchIndex(value); at != nil; at = innermost.FindStringSubmatchIndex(value) {
		if p.steps++; len(p.expanding) > maxDepth || len(value) > maxLength || p.steps > maxSteps {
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
		if source := p.find(name); source != nil {
			inner, ok := p.expand(source)
			filling = inner
			if !ok || source.hidden {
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
