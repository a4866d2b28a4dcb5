// Package login reads the client properties file that Kafka's own tools take.
package login

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"regexp"
	"strings"

	"github.com/magiconair/properties"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/foghorn/foghorn/internal/kafka"
	"github.com/foghorn/foghorn/internal/textfile"
)

// Settings are what a properties file says about reaching a cluster.
type Settings struct {
	Brokers string // bootstrap.servers, if it has them
	Login   kafka.Login
}

var jaasOption = regexp.MustCompile(`(\w+)\s*=\s*"([^"]*)"`)

// Load reads a properties file.
func Load(path string) (Settings, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Settings{}, err
	}
	p, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes(text)
	if err != nil {
		return Settings{}, fmt.Errorf("%s is not a properties file", path)
	}
	get := func(key string) string { return strings.TrimSpace(p.GetString(key, "")) }
	s := Settings{Brokers: get("bootstrap.servers")}
	protocol := strings.ToUpper(get("security.protocol"))

	if strings.HasSuffix(protocol, "SSL") {
		s.Login.TLS = &tls.Config{}
		if file := get("ssl.ca.location") + get("ssl.truststore.location"); file != "" {
			pem, err := textfile.Read(file)
			if err != nil {
				return s, err
			}
			if s.Login.TLS.RootCAs = x509.NewCertPool(); !s.Login.TLS.RootCAs.AppendCertsFromPEM(pem) {
				return s, fmt.Errorf("%s holds no PEM certificate", file)
			}
		}
	}
	if !strings.HasPrefix(protocol, "SASL") {
		return s, nil
	}
	options := map[string]string{"username": get("sasl.username"), "password": get("sasl.password")}
	for _, option := range jaasOption.FindAllStringSubmatch(get("sasl.jaas.config"), -1) {
		options[option[1]] = option[2]
	}
	user, pass := options["username"], options["password"]
	switch strings.ToUpper(get("sasl.mechanism")) {
	case "PLAIN":
		s.Login.SASL = plain.Auth{User: user, Pass: pass}.AsMechanism()
	case "SCRAM-SHA-256":
		s.Login.SASL = scram.Auth{User: user, Pass: pass}.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		s.Login.SASL = scram.Auth{User: user, Pass: pass}.AsSha512Mechanism()
	default:
		return s, fmt.Errorf("%s: sasl.mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", path)
	}
	return s, nil
}
