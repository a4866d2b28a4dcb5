package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/foghorn/foghorn/internal/text/words"
)

// misfits finds all that a node has and a type cannot take. The library's own errors
// have their lines only as text, and quote values, which may be secrets.
func misfits(n *yaml.Node, t reflect.Type) (faults []fault) {
	at := n.Line
	belongs := func(what string) []fault { return []fault{{at, what + " here"}} }
	n = cmp.Or(n.Alias, n)
	switch refused := func() error { return n.Decode(reflect.New(t).Interface()) }; {
	case n.Tag == "!!null":
	case t.Kind() == reflect.Pointer:
		return misfits(n, t.Elem())
	case reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()):
		if own, ok := errors.AsType[*yaml.TypeError](refused()); ok {
			return []fault{{at, own.Errors[0]}}
		}
	case t.Kind() == reflect.Slice && n.Kind != yaml.SequenceNode:
		return []fault{{at, "a list belongs here, with `- ` before each item"}}
	case t.Kind() == reflect.Slice:
		for _, item := range n.Content {
			faults = append(faults, misfits(item, t.Elem())...)
		}
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		if n.Kind != yaml.MappingNode {
			return belongs("`key: value` pairs belong")
		}
		return misfitPairs(n, t)
	case refused() == nil:
	case t.Kind() == reflect.Bool:
		return belongs("`true` or `false` belongs")
	default:
		return belongs("one value belongs")
	}
	return faults
}

func misfitPairs(mapping *yaml.Node, t reflect.Type) (faults []fault) {
	var known []string
	var fields []reflect.StructField
	if t.Kind() == reflect.Struct {
		fields = slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Anonymous })
	}
	for _, field := range fields {
		known = append(known, field.Tag.Get("yaml"))
	}
	lines := make(map[string]int)
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		switch field := slices.Index(known, key.Value); {
		case lines[key.Value] > 0:
			faults = append(faults, fault{key.Line, fmt.Sprintf("this key is already defined at line %d", lines[key.Value])})
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			faults = append(faults, misfits(value, reflect.SliceOf(t))...)
		case key.Tag == "!!merge":
			faults = append(faults, misfits(value, t)...)
		case t.Kind() == reflect.Map:
			faults = append(faults, misfits(value, t.Elem())...)
		case field >= 0:
			faults = append(faults, misfits(value, fields[field].Type)...)
		default:
			faults = append(faults, fault{key.Line, unknownKey(key.Value, known)})
		}
		lines[key.Value] = key.Line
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
