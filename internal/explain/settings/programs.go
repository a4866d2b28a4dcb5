package settings

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/finding"
	"github.com/foghorn/foghorn/internal/words"
)

// Resolved is what the files say, taken together.
type Resolved struct {
	Consumers []Consumer
	Findings  []finding.Finding
	Checks    []finding.Check
	Problems  []string
}

// A layer is a unit that is read by a framework's rules. A later one overrides an earlier.
type layer struct {
	*unit
	rules *framework
}

// A program is one consumer, and everything that configures it.
type program struct {
	rules     *framework
	layers    []layer
	variables []*unit // for placeholders only
	profile   string

	referred map[string]bool // the names in its poll settings' placeholders
	assumed  []string        // names taken to be unset, in the value being expanded
	steps    int             // of that expansion
}

// Resolve works out each consumer's settings.
func (f *Files) Resolve() *Resolved {
	r := &Resolved{}
	units := f.withImports(r)
	by := make(map[*framework][]*unit)
	var variables, dotEnvs []*unit
	for _, u := range units {
		rules := frameworkOf(u)
		if rules == nil && u.syntax != envSyntax && springProfileFile.MatchString(filepath.Base(cmp.Or(u.part, u.file))) {
			rules = spring
		}
		by[rules] = append(by[rules], u)
		if u.syntax == envSyntax && (rules == nil || rules == ownCode || rules == spring) {
			if variables = append(variables, u); u.part == "" {
				dotEnvs = append(dotEnvs, u)
			}
		}
	}

	programs, used := springPrograms(by, variables)
	for _, u := range by[connector] {
		p := program{rules: connector, layers: []layer{{u, connector}}}
		if len(by[worker]) == 1 {
			p.layers = slices.Insert(p.layers, 0, layer{by[worker][0], worker})
		}
		programs = append(programs, p)
	}
	for _, rules := range []*framework{worker, streams, librdkafka, java, broker} {
		for _, u := range by[rules] {
			programs = append(programs, program{rules: rules, layers: []layer{{u, rules}}})
		}
	}
	for i := range programs {
		p := &programs[i]
		if p.layers[len(p.layers)-1].syntax == envSyntax { // Compose fills its placeholders from .env
			p.variables = append(p.variables, dotEnvs...)
		}
		p.resolve(r)
		for _, u := range p.variables {
			used[u] = used[u] || p.refersTo(u)
		}
	}

	for _, u := range units {
		if rules := frameworkOf(u); rules != nil && rules.unknown && !used[u] {
			r.Problems = append(r.Problems, fmt.Sprintf("%s is not understood: it is for %s, so the values in force are unknown. "+
				"A Java consumer logs them as it starts; give Foghorn that log.", words.Plain(u.name()), rules.title))
		}
	}
	r.Problems = slices.Compact(r.Problems)
	return r
}

// withImports copies the variables that a container or a service imports into it.
func (f *Files) withImports(r *Resolved) []*unit {
	imported := make(map[*unit]bool)
	for _, u := range f.units {
		for _, name := range u.imports {
			i := slices.IndexFunc(f.units, func(source *unit) bool {
				return source.syntax == envSyntax && source != u && (source.part == name || source.part == "" && filepath.Clean(source.file) == name)
			})
			if i < 0 {
				u.missing = append(u.missing, name)
				continue
			}
			own := func(e entry) bool {
				return slices.ContainsFunc(u.entries, func(mine entry) bool { return mine.key == e.key })
			}
			u.entries, imported[f.units[i]] = append(slices.DeleteFunc(slices.Clone(f.units[i].entries), own), u.entries...), true
		}
		if len(u.missing) > 0 && frameworkOf(u) != nil {
			r.unchecked("The variables that %s takes from %s. Pass that file too.", words.Plain(u.name()), words.Names(u.missing, 3))
		}
	}
	return slices.DeleteFunc(slices.Clone(f.units), func(u *unit) bool { return imported[u] })
}

func (r *Resolved) unchecked(format string, args ...any) {
	if check := (finding.Check{Status: finding.Unchecked, Text: fmt.Sprintf(format, args...)}); !slices.Contains(r.Checks, check) {
		r.Checks = append(r.Checks, check)
	}
}

var springProfileFile = regexp.MustCompile(`^application(?:-(.+))?\.(?:properties|ya?ml)$`)

// profilesOf returns the profiles in which a unit applies, or none for all.
func profilesOf(u *unit) []string {
	for i := range u.entries {
		if e := &u.entries[i]; spring.sets(e, "spring.config.activate.on-profile") || spring.sets(e, "spring.profiles") {
			return strings.FieldsFunc(e.value, func(r rune) bool { return r == ',' || r == '|' || r == ' ' })
		}
	}
	if m := springProfileFile.FindStringSubmatch(filepath.Base(cmp.Or(u.part, u.file))); m != nil && m[1] != "" {
		return m[1:]
	}
	return nil
}

// springPrograms returns a program for each application, set of variables and
// profile, and the variables that they draw on. Files in one directory are one application's.
func springPrograms(by map[*framework][]*unit, variables []*unit) (programs []program, used map[*unit]bool) {
	used = make(map[*unit]bool)
	home := func(u *unit) string { return filepath.Dir(filepath.Join(u.file, u.part)) }
	// Where one document is of a framework that is not understood, so is the application.
	foreign := make(map[string]bool)
	for rules, units := range by {
		for _, u := range units {
			foreign[home(u)] = foreign[home(u)] || rules != nil && rules.unknown && strings.Contains(rules.title, "Spring")
		}
	}
	var homes []string
	apps := make(map[string][]*unit)
	for _, u := range by[spring] {
		if u.syntax != envSyntax && !foreign[home(u)] {
			if apps[home(u)] == nil {
				homes = append(homes, home(u))
			}
			apps[home(u)] = append(apps[home(u)], u)
		}
	}
	for _, dir := range homes {
		files, before := apps[dir], len(programs)
		for _, env := range variables {
			probe := program{layers: layersOf(files, nil)}
			if slices.Contains(by[spring], env) || probe.refersTo(env) {
				programs, used[env] = append(programs, springProfiles(files, env)...), true
			}
		}
		if len(programs) == before {
			programs = append(programs, springProfiles(files, nil)...)
		}
	}
	for _, env := range by[spring] {
		if env.syntax == envSyntax && !used[env] {
			programs = append(programs, springProfiles(nil, env)...)
		}
	}
	return programs, used
}

func layersOf(files []*unit, env *unit) (layers []layer) {
	for _, u := range files {
		layers = append(layers, layer{u, spring})
	}
	if env != nil {
		layers = append(layers, layer{env, spring})
	}
	return layers
}

// springProfiles returns one application as it runs by default, and under each profile that bears on its consumer.
func springProfiles(files []*unit, env *unit) (programs []program) {
	under := func(profiles []string) program {
		// A profile's own file beats the common one, and a .properties file beats YAML.
		active := slices.DeleteFunc(slices.Clone(files), func(u *unit) bool {
			wanted := profilesOf(u)
			return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(p string) bool {
				negated, ok := strings.CutPrefix(p, "!")
				return ok != slices.Contains(profiles, negated) || p == "default" && len(profiles) == 0
			})
		})
		rank := func(u *unit) (rank int) {
			if m := springProfileFile.FindStringSubmatch(filepath.Base(cmp.Or(u.part, u.file))); m != nil && m[1] != "" {
				rank = 2 + 2*slices.Index(profiles, m[1])
			}
			if u.syntax == propertiesSyntax {
				rank++
			}
			return rank
		}
		slices.SortStableFunc(active, func(a, b *unit) int { return rank(a) - rank(b) })
		return program{rules: spring, layers: layersOf(active, env), profile: strings.Join(profiles, ",")}
	}

	usual := under(nil)
	if e := usual.find("spring.profiles.active"); e != nil {
		if value, known := usual.expand(e.value, 0); known && value != "" {
			usual = under(strings.Split(strings.ReplaceAll(value, " ", ""), ","))
			if e.env {
				return []program{usual} // a deployment has made its choice
			}
		}
	}
	if slices.ContainsFunc(usual.layers, func(l layer) bool { return mentionsKafka(l.unit) }) {
		programs = append(programs, usual)
	}
	seen := []string{usual.profile, "default"}
	for _, u := range files {
		for _, profile := range profilesOf(u) {
			if profile = strings.TrimPrefix(profile, "!"); !slices.Contains(seen, profile) && len(seen) < 50 && (mentionsKafka(u) || usual.refersTo(u)) {
				programs, seen = append(programs, under([]string{profile})), append(seen, profile)
			}
		}
	}
	return programs
}

func mentionsKafka(u *unit) bool {
	return slices.ContainsFunc(u.entries, func(e entry) bool { return strings.HasPrefix(dotted(e.key), "spring.kafka.") })
}
