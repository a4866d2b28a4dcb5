package login

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// jaas holds the options of sasl.jaas.config.
type jaas map[string]string

var (
	jaasOption = regexp.MustCompile(`([\w.$-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))`)
	jaasEscape = regexp.MustCompile(`\\(.)`)
)

const jaasKey = "sasl.jaas.config"

func (p *properties) jaasText() string {
	text := p.values[jaasKey]
	// A reference within an option is fetched after parsing, so its value needs no escapes.
	if strings.HasPrefix(text, "${") {
		return p.secret(jaasKey)
	}
	return text
}

func (p *properties) jaas() jaas {
	options := make(jaas)
	for _, m := range jaasOption.FindAllStringSubmatch(p.jaasText(), -1) {
		options[m[1]] = p.expand(jaasKey, jaasEscape.ReplaceAllString(m[2]+m[3], "$1")+m[4])
	}
	return options
}

func (p *properties) sasl() (sasl.Mechanism, error) {
	options := p.jaas()
	user, password := cmp.Or(options["username"], p.get("sasl.username")), cmp.Or(options["password"], p.secret("sasl.password"))
	var mechanism sasl.Mechanism
	switch strings.ToUpper(p.get("sasl.mechanism", "sasl.mechanisms")) {
	case "PLAIN":
		mechanism = plain.Auth{User: user, Pass: password}.AsMechanism()
	case "SCRAM-SHA-256":
		mechanism = scram.Auth{User: user, Pass: password, IsToken: options["tokenauth"] == "true"}.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		mechanism = scram.Auth{User: user, Pass: password, IsToken: options["tokenauth"] == "true"}.AsSha512Mechanism()
	case "OAUTHBEARER":
		// MSK takes the same identity either way, on the same listener.
		if p.hasHandler("msk.auth.iam") {
			return mskIAM(options)
		}
		return p.oauth(options)
	case "AWS_MSK_IAM":
		return mskIAM(options)
	case "":
		if user != "" {
			return nil, errors.New("it has a user name, but no sasl.mechanism. Add PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
		}
		fallthrough // Kafka's default
	case "GSSAPI":
		return p.kerberos(options)
	default:
		return nil, p.blameHandler(errors.New("sasl.mechanism must be PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, AWS_MSK_IAM or GSSAPI"))
	}
	if user == "" || password == "" {
		return nil, p.blameHandler(errors.New("the user name or password is missing. Give them in sasl.jaas.config, which needs a backslash to go on over lines, or as sasl.username and sasl.password"))
	}
	return mechanism, nil
}
