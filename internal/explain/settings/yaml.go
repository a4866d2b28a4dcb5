package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Bounds on a YAML file with its aliases expanded.
const maxNodes, maxDepth = 500_000, 100

var (
	errTooLarge   = errors.New("is nested too deeply, or has aliases that expand to more than 500,000 values. Write them out")
	errorLine     = regexp.MustCompile(`line (\d+)`)
	surrogatePair = regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}`)
	helmAction    = regexp.MustCompile(`\{\{-? *(\.|include|if|range|toYaml|with)`)
)

// addYAML reads each document of a YAML or JSON file as what it turns out to be.
func (f *Files) addYAML(base *unit, text string, skipped int) error {
	if helmAction.MatchString(text) && strings.Contains(text, ".Values") {
		return errors.New("is a Helm template. Pipe `helm template` into `foghorn explain -`")
	}
	r := &yamlReader{files: f, base: *base, skipped: skipped}
	r.base.style = "%s: %s"
	if base.syntax == jsonSyntax {
		r.base.style = `"%s": "%s"`
		// JSON is read as YAML, for its line numbers. YAML lacks only this escape.
		text = surrogatePair.ReplaceAllStringFunc(text, func(pair string) string {
			_ = json.Unmarshal([]byte(`"`+pair+`"`), &pair)
			return pair
		})
	}
	for documents, budget := yaml.NewDecoder(strings.NewReader(text)), maxNodes; ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil { // its text may quote a password
			return fmt.Errorf("is not valid YAML or JSON%s. Check the quotes, that it is indented with plain spaces, and that nothing was pasted with it, such as a Markdown fence or a // comment", strings.TrimSuffix(" near "+errorLine.FindString(err.Error()), " near "))
		}
		if !fits(&document, 0, &budget) {
			return errTooLarge
		}
		if err := r.document(document.Content[0]); err != nil {
			return err
		}
	}
}

func fits(n *yaml.Node, depth int, budget *int) bool {
	if *budget--; *budget < 0 || depth > maxDepth {
		return false
	}
	if n.Alias != nil {
		return fits(n.Alias, depth+1, budget)
	}
	return !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !fits(child, depth+1, budget) })
}

func resolved(n *yaml.Node) *yaml.Node {
	if n == nil {
		return &yaml.Node{}
	}
	return cmp.Or(n.Alias, n)
}

// pairs returns a mapping's keys and values. Those that it merges in give way to its own.
func pairs(n *yaml.Node) (own [][2]*yaml.Node) {
	if n = resolved(n); n.Kind != yaml.MappingNode {
		return nil
	}
	var merged [][2]*yaml.Node
	seen := make(map[string]bool)
	for pair := range slices.Chunk(n.Content, 2) {
		switch value := resolved(pair[1]); {
		case pair[0].Tag != "!!merge":
			own, seen[pair[0].Value] = append(own, [2]*yaml.Node{pair[0], value}), true
		case value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, pairs(item)...)
			}
		default:
			merged = append(merged, pairs(value)...)
		}
	}
	for _, pair := range merged {
		if !seen[pair[0].Value] {
			own, seen[pair[0].Value] = append(own, pair), true
		}
	}
	return own
}

// at follows a path of keys. It returns an empty node where there is none.
func at(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		var next *yaml.Node
		for _, pair := range pairs(n) {
			if pair[0].Value == key {
				next = pair[1]
			}
		}
		n = next
	}
	return resolved(n)
}

type yamlReader struct {
	files   *Files
	base    unit
	skipped int
}

func (r *yamlReader) unit(part string, s syntax, style string) *unit {
	u := r.base
	u.part, u.syntax, u.style = cmp.Or(part, u.part), s, style
	r.files.units = append(r.files.units, &u)
	return &u
}

func (r *yamlReader) put(u *unit, key string, keyNode, value *yaml.Node) {
	if value.Tag == "!!null" {
		value = &yaml.Node{Kind: yaml.ScalarNode}
	}
	u.entries = append(u.entries, entry{key: key, value: value.Value, file: u.file, line: r.skipped + keyNode.Line, env: u.syntax == envSyntax, hidden: value.Kind == 0})
}

// flatten adds each value under its keys joined with dots.
func (r *yamlReader) flatten(u *unit, prefix string, n *yaml.Node) {
	for _, pair := range pairs(n) {
		switch key := prefix + pair[0].Value; {
		case len(key) > 1000:
		case pair[1].Kind == yaml.MappingNode:
			r.flatten(u, key+".", pair[1])
		case pair[1].Kind == yaml.SequenceNode: // such as a list of profiles
			var items []string
			for _, item := range pair[1].Content {
				items = append(items, item.Value)
			}
			r.put(u, key, pair[0], &yaml.Node{Kind: yaml.ScalarNode, Value: strings.Join(items, ",")})
		default:
			r.put(u, key, pair[0], pair[1])
		}
	}
}

func (r *yamlReader) document(n *yaml.Node) error {
	switch kind := at(n, "kind").Value; {
	case kind != "" && at(n, "metadata").Kind+at(n, "apiVersion").Kind != 0:
		return r.kubernetes(kind, n)
	case len(pairs(at(n, "services"))) > 0 && at(n, "spring").Kind == 0:
		for _, service := range pairs(at(n, "services")) {
			r.composeService(service[0].Value, service[1])
		}
	case at(n, "config", "connector.class").Value != "":
		u := r.unit("", r.base.syntax, r.base.style)
		r.put(u, "name", n, at(n, "name"))
		r.flatten(u, "", at(n, "config"))
	default:
		r.flatten(r.unit("", r.base.syntax, r.base.style), "", n)
	}
	return nil
}

func (r *yamlReader) composeService(name string, service *yaml.Node) {
	environment := at(service, "environment")
	u := r.unit(name, envSyntax, "%s: %s")
	if files := at(service, "env_file"); files.Kind != 0 {
		for _, file := range append([]*yaml.Node{files}, files.Content...) {
			if path := cmp.Or(file.Value, at(file, "path").Value); path != "" {
				u.imports = append(u.imports, filepath.Join(filepath.Dir(u.file), path))
			}
		}
	}
	r.command(u, service, "entrypoint", "command")
	r.flatten(u, "", environment)
	if environment.Kind == yaml.SequenceNode {
		u.style = "- %s=%s"
		for _, item := range environment.Content {
			key, value, set := strings.Cut(resolved(item).Value, "=")
			r.put(u, key, item, &yaml.Node{Kind: yaml.ScalarNode, Value: value})
			u.entries[len(u.entries)-1].hidden = !set // passed on from the shell
		}
	}
}

// command keeps a command line, which may be one string or a list.
func (r *yamlReader) command(u *unit, n *yaml.Node, keys ...string) {
	for _, key := range keys {
		for _, word := range append([]*yaml.Node{at(n, key)}, at(n, key).Content...) {
			if word.Kind == yaml.ScalarNode {
				r.put(u, commandKey, word, word)
			}
		}
	}
}

func (r *yamlReader) kubernetes(kind string, n *yaml.Node) error {
	name := at(n, "metadata", "name").Value
	switch kind {
	case "List":
		for _, item := range at(n, "items").Content {
			if err := r.document(item); err != nil {
				return err
			}
		}
	case "ConfigMap":
		variables := r.unit(name, envSyntax, `%s: "%s"`)
		for _, pair := range pairs(at(n, "data")) {
			if key, text := pair[0].Value, pair[1].Value; syntaxByName(key) == unknownSyntax && !strings.Contains(text, "\n") {
				r.put(variables, key, pair[0], pair[1])
			} else if consumerKey.MatchString(text) && r.skipped == 0 {
				if err := r.files.add(r.base.file, name+"/"+key, syntaxOf(key, text), text, pair[1].Line); err != nil {
					return fmt.Errorf("holds %q, which %w", key, err)
				}
			}
		}
	case "KafkaConnector", "KafkaConnect": // Strimzi's
		u := r.unit(name, yamlSyntax, r.base.style)
		u.hint = map[string]*framework{"KafkaConnector": connector, "KafkaConnect": worker}[kind]
		r.put(u, "name", n, at(n, "metadata", "name"))
		r.flatten(u, "", at(n, "spec", "config"))
	default:
		for _, pod := range []*yaml.Node{at(n, "spec"), at(n, "spec", "template", "spec"), at(n, "spec", "jobTemplate", "spec", "template", "spec")} {
			for _, container := range at(pod, "containers").Content {
				r.container(name, container)
			}
		}
	}
	return nil
}

func (r *yamlReader) container(owner string, container *yaml.Node) {
	u := r.unit(owner+"/"+at(container, "name").Value, envSyntax, "- name: %s\n  value: \"%s\"")
	for _, source := range at(container, "envFrom").Content {
		u.imports = append(u.imports, cmp.Or(at(source, "configMapRef", "name").Value, at(source, "secretRef", "name").Value))
	}
	r.command(u, container, "command", "args")
	for _, variable := range at(container, "env").Content {
		r.put(u, at(variable, "name").Value, variable, at(variable, "value"))
	}
}
