package config

import (
	"cmp"
	"maps"
	"net"
	"net/mail"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A Receiver is somewhere to send alerts. It is of one kind.
type Receiver struct {
	Name         string  `yaml:"name"`
	Alertmanager URL     `yaml:"alertmanager"`
	Slack        URL     `yaml:"slack"`
	Webhook      URL     `yaml:"webhook"`
	MSTeams      URL     `yaml:"msteams"`
	PagerDuty    Secret  `yaml:"pagerduty"` // a routing key
	PagerDutyURL URL     `yaml:"pagerduty_url"`
	Email        Email   `yaml:"email"`
	Headers      Headers `yaml:"headers"`

	MinSeverity Severity `yaml:"min_severity"`
	Teams       Names    `yaml:"teams"`
	Clusters    Names    `yaml:"clusters"`
	Codes       Codes    `yaml:"codes"`
}

// Email says how to send mail, and to whom.
type Email struct {
	Server   string `yaml:"server"`
	From     string `yaml:"from"`
	To       Names  `yaml:"to"`
	Username Secret `yaml:"username"`
	Password Secret `yaml:"password"`
	Insecure bool   `yaml:"insecure"`
}

// HostPort splits the server's address. The port is 0 if it is not one.
func (e *Email) HostPort() (string, int) {
	host, port, _ := net.SplitHostPort(e.Server)
	number, _ := strconv.ParseUint(port, 10, 16)
	return host, int(number)
}

// Addresses returns the kinds that are set, each with its web address if it has one.
func (r *Receiver) Addresses() map[string]URL {
	addresses := map[string]URL{"alertmanager": r.Alertmanager, "slack": r.Slack, "webhook": r.Webhook, "msteams": r.MSTeams}
	maps.DeleteFunc(addresses, func(_ string, u URL) bool { return !u.stated })
	if r.PagerDuty != "" {
		addresses["pagerduty"] = r.PagerDutyURL
	}
	if !reflect.ValueOf(r.Email).IsZero() {
		addresses["email"] = URL{}
	}
	return addresses
}

func (c *Config) checkAlerts(root *yaml.Node) (faults []fault) {
	for i := range c.Alerts {
		r, line := &c.Alerts[i], lineOf(root, "alerts", i)
		if len(r.Addresses()) != 1 {
			faults = append(faults, fault{line, "a receiver needs exactly one of `alertmanager`, `slack`, `webhook`, `msteams`, `pagerduty` and `email`"})
			continue
		}
		for kind := range r.Addresses() {
			r.Name = cmp.Or(r.Name, strings.Join(append([]string{kind}, r.Teams...), "-"))
		}
		for _, problem := range slices.Concat(r.problems(), c.routeProblems(r)) {
			faults = append(faults, fault{line, problem})
		}
		if slices.ContainsFunc(c.Alerts[:i], func(other Receiver) bool { return other.Name == r.Name }) {
			faults = append(faults, fault{line, "an earlier receiver is also named " + words.Code(r.Name) + ". Give each its own `name`"})
		}
	}
	return faults
}

var routingKey = regexp.MustCompile(`^\w{32}$`)

func (r *Receiver) problems() (problems []string) {
	r.PagerDuty = Secret(strings.TrimSpace(string(r.PagerDuty)))
	if r.PagerDuty != "" && !routingKey.MatchString(string(r.PagerDuty)) {
		problems = append(problems, "`pagerduty` takes the 32 characters of an Events API v2 integration key")
	}
	if _, isEmail := r.Addresses()["email"]; !isEmail {
		return problems
	}
	e := &r.Email
	if host, port := e.HostPort(); host == "" || port == 0 {
		problems = append(problems, "`email` needs a `server`, as host:port")
	}
	notAddress := func(text string) bool { _, err := mail.ParseAddress(text); return err != nil }
	if notAddress(e.From) || len(e.To) == 0 || slices.ContainsFunc(e.To, notAddress) {
		problems = append(problems, "`email` needs an address in `from`, and one or a list of them in `to`")
	}
	if (e.Username == "") != (e.Password == "") || e.Insecure && e.Password != "" {
		problems = append(problems, "a login to a mail server needs `username`, `password` and TLS")
	}
	return problems
}

// routeProblems finds names that would match nothing, and so lose alerts without a word.
func (c *Config) routeProblems(r *Receiver) (problems []string) {
	for _, name := range r.Teams {
		if !c.Owners().Has(name) {
			problems = append(problems, "there is no team named "+words.Code(name)+". Add it under `teams`")
		}
	}
	for _, name := range r.Clusters {
		if !slices.ContainsFunc(c.Clusters, func(k Cluster) bool { return k.Name == name }) && (len(c.Clusters) > 0 || name != DefaultCluster) {
			problems = append(problems, "there is no cluster named "+words.Code(name)+". Check its `name` under `clusters`")
		}
	}
	return problems
}

// A Mute hides the findings that match both of its fields. One that is left out matches all.
type Mute struct {
	Groups Pattern `yaml:"groups"`
	Codes  Codes   `yaml:"codes"`
}

// Muted reports whether a finding is to be hidden.
func (c *Cluster) Muted(code finding.Code, group string) bool {
	return slices.ContainsFunc(c.Mute, func(m Mute) bool {
		if m.Groups.re == nil {
			return slices.Contains(m.Codes, code)
		}
		return group != "" && m.Groups.re.MatchString(group) && (len(m.Codes) == 0 || slices.Contains(m.Codes, code))
	})
}

// Codes are findings' codes.
type Codes []finding.Code

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Codes) UnmarshalYAML(n *yaml.Node) error {
	items, err := scalars(n)
	for _, item := range items {
		code, err := rules.ParseCode(item)
		if err != nil {
			return invalid("%v", err)
		}
		*c = append(*c, code)
	}
	return err
}

// A Severity is one that can alert.
type Severity finding.Severity

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Severity) UnmarshalYAML(n *yaml.Node) error {
	*s = Severity(strings.ToLower(strings.TrimSpace(n.Value)))
	if finding.Severity(*s).Rank() < finding.Warning.Rank() {
		return invalid("%s must be `warning` or `critical`", words.Code(n.Value))
	}
	return nil
}
