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
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/foghorn/foghorn/internal/textfile"
	"github.com/foghorn/foghorn/internal/words"
)

// A fault is one thing wrong with the file.
type fault struct {
	line int
	text string
}

// read takes the settings from a file, and reports all of its faults at once.
func (c *Config) read(path string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	var root yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	if err := documents.Decode(&root); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s is not YAML: %s. Check the indentation, which must be spaces, and the quotes", path, words.Plain(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	var faults []fault
	var second yaml.Node
	if err := documents.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		faults = append(faults, fault{second.Line, "a second document starts here, and would be ignored. Join the two"})
	}

	// Decoding comes first, since it refuses aliases that multiply without end.
	var typeErr *yaml.TypeError
	if err := root.Decode(c); errors.As(err, &typeErr) {
		for _, message := range typeErr.Errors {
			faults = append(faults, reword(message))
		}
	} else if err != nil {
		return fmt.Errorf("%s: %s", path, words.Plain(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	faults = append(faults, unknownKeys(root.Content[0], reflect.TypeFor[Config]())...)
	faults = append(faults, c.nameClusters(root.Content[0])...)
	if len(faults) > 0 {
		slices.SortStableFunc(faults, func(a, b fault) int { return a.line - b.line })
		lines := []string{fmt.Sprintf("%s has %s:", path, words.Count(len(faults), "fault"))}
		for _, f := range faults {
			lines = append(lines, fmt.Sprintf("  line %d: %s.", f.line, f.text))
		}
		return errors.New(strings.Join(lines, "\n"))
	}

	beside(path, &c.DataDir)
	for i := range c.Clusters {
		beside(path, &c.Clusters[i].CommandConfig)
		beside(path, &c.Clusters[i].Prometheus.CAFile)
	}
	return nil
}

// beside makes a relative path relative to the configuration file.
func beside(file string, path *string) {
	if *path != "" && !filepath.IsAbs(*path) {
		*path = filepath.Join(filepath.Dir(file), *path)
	}
}

func (c *Config) nameClusters(root *yaml.Node) (faults []fault) {
	lineOf := func(i int) int {
		if at := slices.IndexFunc(root.Content, func(n *yaml.Node) bool { return n.Value == "clusters" }); at >= 0 && at+1 < len(root.Content) {
			if list := root.Content[at+1].Content; i < len(list) {
				return list[i].Line
			}
		}
		return root.Line
	}
	for i := range c.Clusters {
		cluster := &c.Clusters[i]
		switch {
		case cluster.Name == "" && len(c.Clusters) == 1:
			cluster.Name = DefaultCluster
		case cluster.Name == "":
			faults = append(faults, fault{lineOf(i), "this cluster needs a `name`"})
		case slices.ContainsFunc(c.Clusters[:i], func(other Cluster) bool { return other.Name == cluster.Name }):
			faults = append(faults, fault{lineOf(i), "an earlier cluster is also named " + words.Code(cluster.Name)})
		}
	}
	return faults
}

var (
	yamlFault = regexp.MustCompile(`(?s)^line (\d+): (.*)`)
	wrongKind = regexp.MustCompile(`(?s)^cannot unmarshal .* into (\S+)$`)
)

// reword keeps Go's types, and the value, which may be a secret, out of the library's message.
func reword(message string) fault {
	parts := yamlFault.FindStringSubmatch(message)
	if parts == nil {
		return fault{1, words.Plain(message)}
	}
	line, _ := strconv.Atoi(parts[1])
	kind := wrongKind.FindStringSubmatch(parts[2])
	switch {
	case kind == nil:
		return fault{line, words.Plain(parts[2])}
	case strings.HasPrefix(kind[1], "[]"):
		return fault{line, "a list belongs here, with `- ` before each item"}
	case kind[1] == "bool":
		return fault{line, "`true` or `false` belongs here"}
	case kind[1] == "string":
		return fault{line, "one value belongs here"}
	}
	return fault{line, "`key: value` pairs belong here"}
}

// unknownKeys finds the keys that the type has no field for.
func unknownKeys(n *yaml.Node, t reflect.Type) (faults []fault) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()):
	case n.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for _, item := range n.Content {
			faults = append(faults, unknownKeys(item, t.Elem())...)
		}
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Map:
		for i := 1; i < len(n.Content); i += 2 {
			faults = append(faults, unknownKeys(n.Content[i], t.Elem())...)
		}
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		var known []string
		for field := range t.Fields() {
			known = append(known, field.Tag.Get("yaml"))
		}
		for i := 0; i+1 < len(n.Content); i += 2 {
			key := n.Content[i]
			if at := slices.Index(known, key.Value); at >= 0 {
				faults = append(faults, unknownKeys(n.Content[i+1], t.Field(at).Type)...)
			} else if key.Tag != "!!merge" {
				faults = append(faults, fault{key.Line, unknownKey(key.Value, known)})
			}
		}
	}
	return faults
}

func unknownKey(key string, known []string) string {
	// A missing space after the colon makes the value, which may be a secret, part of the key.
	if end := strings.IndexAny(key, ":="); end >= 0 {
		return words.Code(key[:end]) + " needs a colon and a space before its value"
	}
	bare := strings.NewReplacer(".", "", "-", "", "_", "")
	for _, name := range known {
		if strings.EqualFold(bare.Replace(key), bare.Replace(name)) {
			return fmt.Sprintf("write %s as %s", words.Code(key), words.Code(name))
		}
	}
	return fmt.Sprintf("%s is not a setting. Those that belong here are %s", words.Code(key), words.Names(known, len(known)))
}
