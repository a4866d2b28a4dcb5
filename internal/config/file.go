package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/foghorn/foghorn/internal/text/secret"
	"github.com/foghorn/foghorn/internal/text/textfile"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A fault is one thing wrong with the file.
type fault struct {
	line int
	text string
}

// Read returns the settings in a file, with no defaults.
func Read(path string) (*Config, error) {
	c := &Config{}
	return c, c.read(path)
}

// read takes the settings from a file, and reports all of its faults at once.
func (c *Config) read(path string, unneeded ...string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	// These mislead the parser, whose own complaints would then miss the cause.
	if pasted := textfile.Pasted(string(text)); len(pasted) > 0 {
		return fmt.Errorf("%s has %s at line %d. %s", path, pasted[0].What, pasted[0].Line, pasted[0].Remedy)
	}
	var root yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	if err := documents.Decode(&root); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s is not YAML: %s. Check the indentation, which must be spaces, and the quotes", path, tidy(err))
	}
	var faults []fault
	var second yaml.Node
	if err := documents.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		faults = append(faults, fault{second.Line, "a second document starts here, and would be ignored. Join the two"})
	}

	drop(root.Content[0], unneeded...)
	unfetched := expand(&root, filepath.Dir(path))
	faults = append(faults, unfetched...)

	// Decoding comes before the other checks, since it refuses aliases that multiply without end.
	err = root.Decode(c)
	if err != nil && !errors.As(err, new(*yaml.TypeError)) {
		return fmt.Errorf("%s: %s", path, tidy(err))
	}
	// A reference that could not be fetched is no valid value either, but that is the same fault.
	faults = append(faults, slices.DeleteFunc(misfits(root.Content[0], reflect.TypeFor[Config]()), func(f fault) bool {
		return slices.ContainsFunc(unfetched, func(u fault) bool { return u.line == f.line })
	})...)
	if err != nil && len(faults) == 0 {
		return fmt.Errorf("%s: %s", path, tidy(err))
	}
	faults = append(faults, c.checkClusters(root.Content[0])...)
	faults = append(faults, c.checkTeams(root.Content[0])...)
	faults = append(faults, c.checkAlerts(root.Content[0])...)
	faults = append(faults, c.Access.check(root.Content[0])...)
	if len(faults) > 0 {
		slices.SortStableFunc(faults, func(a, b fault) int { return a.line - b.line })
		lines := []string{fmt.Sprintf("%s has %s:", path, words.Count(len(faults), "fault"))}
		for _, f := range faults {
			lines = append(lines, fmt.Sprintf("  line %d: %s.", f.line, f.text))
		}
		return errors.New(strings.Join(lines, "\n"))
	}

	beside(path, &c.DataDir)
	beside(path, &c.WebConfig)
	for i := range c.Clusters {
		beside(path, &c.Clusters[i].CommandConfig)
		beside(path, &c.Clusters[i].Prometheus.CAFile)
	}
	return nil
}

// drop takes keys out of a mapping, so that nothing under them is expanded or checked.
func drop(mapping *yaml.Node, keys ...string) {
	for i := len(mapping.Content) - 2; i >= 0 && mapping.Kind == yaml.MappingNode; i -= 2 {
		if slices.Contains(keys, mapping.Content[i].Value) {
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
		}
	}
}

// beside makes a relative path relative to the configuration file.
func beside(file string, path *string) {
	if *path != "" && !filepath.IsAbs(*path) {
		*path = filepath.Join(filepath.Dir(file), *path)
	}
}

// expand fetches what the file's values refer to, such as ${env:NAME}. Each is
// replaced within its own value, so no secret can change the file's structure.
func expand(n *yaml.Node, dir string) (faults []fault) {
	if n.Kind == yaml.ScalarNode {
		value, err := secret.Expand(n.Value, dir)
		if err != nil {
			return []fault{{n.Line, err.Error()}}
		}
		// Its type was settled while it was still a reference. A text field takes a !!bool as written.
		if value != n.Value && (value == "true" || value == "false") {
			n.Tag = "!!bool"
		}
		n.Value = value
	}
	for _, inner := range n.Content {
		faults = append(faults, expand(inner, dir)...)
	}
	return faults
}

// child returns what a mapping has under a key, or else the mapping.
func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return mapping
}

// lineOf returns the line of one item of the list that a mapping has under a key.
func lineOf(mapping *yaml.Node, key string, item int) int {
	if list := child(mapping, key); list != mapping && item < len(list.Content) {
		return list.Content[item].Line
	}
	return mapping.Line
}

// checkClusters also names a cluster that is alone.
func (c *Config) checkClusters(root *yaml.Node) (faults []fault) {
	for i := range c.Clusters {
		cluster, line := &c.Clusters[i], lineOf(root, "clusters", i)
		if slices.ContainsFunc(cluster.Mute, func(m Mute) bool { return m.Groups.re == nil && len(m.Codes) == 0 }) {
			faults = append(faults, fault{line, "each item of this cluster's `mute` needs `groups`, `codes` or both"})
		}
		for n, rule := range cluster.GroupRules {
			if rule.Match.re == nil || rule.Group == (Group{}) {
				faults = append(faults, fault{line, fmt.Sprintf("item %d of this cluster's `group_rules` needs `match`, and a setting such as `handler`", n+1)})
			}
		}
		for n, rule := range cluster.TopicRules {
			if rule.Match.re == nil || rule.MaxSilence <= 0 {
				faults = append(faults, fault{line, fmt.Sprintf("item %d of this cluster's `topic_rules` needs `match`, and a `max_silence` such as 5m", n+1)})
			}
		}
		switch {
		case cluster.Name == "" && len(c.Clusters) == 1:
			cluster.Name = DefaultCluster
		case cluster.Name == "":
			faults = append(faults, fault{line, "this cluster needs a `name`"})
		case slices.ContainsFunc(c.Clusters[:i], func(other Cluster) bool { return other.Name == cluster.Name }):
			faults = append(faults, fault{line, "an earlier cluster is also named " + words.Code(cluster.Name)})
		}
	}
	return faults
}

var quoted = regexp.MustCompile("`[^`]*`|'[^']{2,}'")

// tidy drops what the library quotes: a password that starts with * reads as an alias.
func tidy(err error) string {
	return words.Plain(quoted.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "…"))
}
