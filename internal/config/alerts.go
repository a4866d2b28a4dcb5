package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A Receiver is somewhere to send alerts. It has one of the three addresses.
type Receiver struct {
	Name         string   `yaml:"name"`
	Alertmanager URL      `yaml:"alertmanager"`
	Slack        URL      `yaml:"slack"`
	Webhook      URL      `yaml:"webhook"`
	Headers      Headers  `yaml:"headers"`
	MinSeverity  Severity `yaml:"min_severity"`
}

// Addresses returns those that are set, by kind.
func (r *Receiver) Addresses() map[string]URL {
	addresses := map[string]URL{"alertmanager": r.Alertmanager, "slack": r.Slack, "webhook": r.Webhook}
	maps.DeleteFunc(addresses, func(_ string, u URL) bool { return !u.stated })
	return addresses
}

func (c *Config) checkAlerts(root *yaml.Node) (faults []fault) {
	for i := range c.Alerts {
		r, line := &c.Alerts[i], lineOf(root, "alerts", i)
		if len(r.Addresses()) != 1 {
			faults = append(faults, fault{line, "a receiver needs exactly one of `alertmanager`, `slack` and `webhook`"})
			continue
		}
		for kind := range r.Addresses() {
			r.Name = cmp.Or(r.Name, kind)
		}
		if slices.ContainsFunc(c.Alerts[:i], func(other Receiver) bool { return other.Name == r.Name }) {
			faults = append(faults, fault{line, "an earlier receiver is also named " + words.Code(r.Name) + ". Give each its own `name`"})
		}
	}
	return faults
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
		code := finding.Code(strings.ToLower(strings.TrimSpace(item)))
		if !slices.Contains(rules.Codes(), code) {
			return invalid(n, "%s is not a finding's code. Use one of %v", words.Code(item), rules.Codes())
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
		return invalid(n, "%s must be `warning` or `critical`", words.Code(n.Value))
	}
	return nil
}

// A URL is a web address. It may be a secret, so no error quotes it.
type URL struct {
	Parsed *url.URL // nil if it is not set
	stated bool
}

func (u *URL) parse(text string) error {
	u.stated = true
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("an address that starts with http:// or https:// belongs here")
	}
	u.Parsed = parsed
	return nil
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (u *URL) UnmarshalYAML(n *yaml.Node) error {
	if err := u.parse(n.Value); err != nil {
		return invalid(n, "%s", err)
	}
	return nil
}

// URLs are one web address, or a list of them.
type URLs []*url.URL

func (all *URLs) parse(texts []string) error {
	*all = nil
	for _, text := range texts {
		var u URL
		if err := u.parse(text); err != nil {
			return err
		}
		*all = append(*all, u.Parsed)
	}
	return nil
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (all *URLs) UnmarshalYAML(n *yaml.Node) error {
	texts, err := scalars(n)
	if err != nil {
		return err
	}
	if err := all.parse(texts); err != nil {
		return invalid(n, "%s", err)
	}
	return nil
}

// Headers are sent with each request.
type Headers map[string]string

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Headers) UnmarshalYAML(n *yaml.Node) error {
	if err := n.Decode((*map[string]string)(h)); err != nil {
		return err
	}
	for name, value := range *h {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return invalid(n, "a header's name or value has a character that HTTP forbids. Write each as `Name: value`")
		}
	}
	return nil
}

// A Secret is text that is never printed.
type Secret string

// Format implements fmt.Formatter.
func (Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, "(secret)") }
