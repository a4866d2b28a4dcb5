// Package login reads the client properties file that Kafka's own tools take,
// in Java's spelling or librdkafka's. No error of its quotes a value that could
// be a secret.
package login

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/foghorn/foghorn/internal/source/kafka"
	"github.com/foghorn/foghorn/internal/text/secret"
	"github.com/foghorn/foghorn/internal/text/textfile"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Settings are what a properties file says about reaching a cluster.
type Settings struct {
	Brokers string // bootstrap.servers, if it has them
	Login   kafka.Login
}

// Load reads a properties file.
func Load(path string) (Settings, error) {
	raw, err := textfile.ReadProperties(path)
	if err != nil {
		return Settings{}, err
	}
	p := &properties{values: make(map[string]string), dir: filepath.Dir(path)}
	for key, value := range raw {
		p.values[strings.ToLower(key)] = strings.TrimSpace(value)
	}
	s, err := p.settings()
	if err = cmp.Or(p.failed, err); err != nil {
		return Settings{}, fmt.Errorf("%s: %w", words.Plain(path), err)
	}
	return s, nil
}

type properties struct {
	values map[string]string
	dir    string
	failed error // the first reference that could not be fetched
}

// secret returns the value of the first of the keys that is set, as it is written.
func (p *properties) secret(keys ...string) string {
	for _, key := range keys {
		if value := p.values[key]; value != "" {
			return p.expand(key, value)
		}
	}
	return ""
}

func (p *properties) expand(key, value string) string {
	value, err := secret.Expand(value, p.dir)
	if err != nil && p.failed == nil {
		p.failed = fmt.Errorf("%s: %w", key, err)
	}
	return value
}

// get is secret for values that never have quotes of their own.
func (p *properties) get(keys ...string) string { return strings.Trim(p.secret(keys...), `"'`) }

// path finds a file as Kafka's tools do, from the working directory, or else beside the properties.
func (p *properties) path(name string) string {
	if _, err := os.Stat(name); err != nil && name != "" && !filepath.IsAbs(name) {
		return filepath.Join(p.dir, name)
	}
	return name
}

func (p *properties) settings() (s Settings, err error) {
	s.Brokers = p.get("bootstrap.servers", "metadata.broker.list")
	protocol := strings.ToUpper(p.get("security.protocol"))
	switch protocol {
	case "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL":
	case "":
		// Going on in plain text would fail in a way that points elsewhere.
		for key := range p.values {
			if strings.Contains(key, "sasl.") || strings.Contains(key, "ssl.") || strings.HasSuffix(key, ".security.protocol") {
				return s, errors.New("it has SASL or TLS settings, but no security.protocol. Add that key, with no prefix: SASL_SSL, SSL, SASL_PLAINTEXT or PLAINTEXT")
			}
		}
	default:
		return s, errors.New("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL. A comment needs a line of its own")
	}
	if strings.HasSuffix(protocol, "SSL") {
		if s.Login.TLS, err = p.tls(); err != nil {
			return s, err
		}
	}
	if strings.HasPrefix(protocol, "SASL") {
		s.Login.SASL, err = p.sasl()
	}
	return s, err
}
