package server

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/prometheus/exporter-toolkit/web"
	"go.yaml.in/yaml/v3"
)

// A webConfig is what the toolkit's file asks of clients.
type webConfig struct {
	users       map[string]string // to bcrypt hashes
	headers     map[string]string
	tls         bool
	certificate bool // a client must show one that verifies
}

func (c webConfig) hasLogin() bool { return len(c.users) > 0 || c.certificate }

// readWebConfig reads and checks the file. The empty path asks for nothing.
func readWebConfig(path string) (webConfig, error) {
	if path == "" {
		return webConfig{}, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return webConfig{}, fmt.Errorf("cannot read the web configuration: %w. Check the path and its rights", err)
	}
	// The toolkit's errors quote the start of a value, which may be a password.
	const hint = "It takes tls_server_config, and basic_auth_users with a bcrypt hash for each"
	if err := web.Validate(path); err != nil && strings.HasPrefix(err.Error(), "crypto/bcrypt") {
		return webConfig{}, fmt.Errorf("%s has a password that is not a bcrypt hash. Make one with htpasswd -nBC 10 NAME, and give what follows the colon", path)
	} else if err != nil {
		return webConfig{}, fmt.Errorf("%s cannot be used: %s. %s", path, quoted.ReplaceAllString(err.Error(), "…"), hint)
	}
	var c struct {
		Users map[string]string                   `yaml:"basic_auth_users"`
		TLS   map[string]any                      `yaml:"tls_server_config"`
		HTTP  struct{ Headers map[string]string } `yaml:"http_server_config"`
	}
	if yaml.Unmarshal(text, &c) != nil {
		return webConfig{}, fmt.Errorf("%s cannot be used. %s", path, hint)
	}
	return webConfig{users: c.Users, headers: c.HTTP.Headers, tls: len(c.TLS) > 0, certificate: c.TLS["client_auth_type"] == "RequireAndVerifyClientCert"}, nil
}

var quoted = regexp.MustCompile("`[^`]*`|'[^']*'")

// CheckWebConfig says what is wrong with the file, if anything.
func CheckWebConfig(path string) error {
	_, err := readWebConfig(path)
	return err
}
