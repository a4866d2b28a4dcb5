// Package secret fetches the values that a settings file only refers to, in the
// syntax of Kafka's own config providers.
package secret

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/foghorn/foghorn/internal/text/textfile"
	"github.com/foghorn/foghorn/internal/text/words"
)

var (
	reference = regexp.MustCompile(`\$\{(env|file|dir|directory):([^}]+)\}`)
	withKey   = regexp.MustCompile(`^(.{2,}):([^:/\\]+)$`) // a lone letter before the colon is a drive
)

// Expand replaces each of these in text, and leaves all else as it is:
//
//	${env:NAME}        a variable
//	${file:PATH}       a file's text, without its last line break
//	${file:PATH:KEY}   one key of a properties file
//	${dir:PATH:NAME}   a file in a directory
//
// A relative path starts from dir.
func Expand(text, dir string) (string, error) {
	var failed error
	expanded := reference.ReplaceAllStringFunc(text, func(ref string) string {
		parts := reference.FindStringSubmatch(ref)
		value, err := fetch(parts[1], parts[2], dir)
		failed = cmp.Or(failed, err)
		return value
	})
	return expanded, failed
}

// Files returns the paths of those that a text refers to.
func Files(text, dir string) (paths []string) {
	for _, parts := range reference.FindAllStringSubmatch(text, -1) {
		if parts[1] != "env" {
			path, _ := locate(parts[1], parts[2], dir)
			paths = append(paths, path)
		}
	}
	return paths
}

// locate returns a reference's file, and its key if that is a properties file.
func locate(provider, path, dir string) (file, key string) {
	if parts := withKey.FindStringSubmatch(path); parts != nil {
		path, key = parts[1], parts[2]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if provider != "file" {
		return filepath.Join(path, key), ""
	}
	return path, key
}

func fetch(provider, path, dir string) (string, error) {
	if provider == "env" {
		name := strings.TrimPrefix(path, ":")
		if value := os.Getenv(name); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the variable %s is not set", words.Plain(name))
	}
	path, key := locate(provider, path, dir)
	if key == "" {
		text, err := textfile.Read(path)
		return strings.TrimRight(string(text), "\r\n"), err
	}
	properties, err := textfile.ReadProperties(path)
	value, ok := properties[key]
	if err == nil && !ok {
		err = fmt.Errorf("%s has no key %s", words.Plain(path), words.Plain(key))
	}
	return value, err
}
