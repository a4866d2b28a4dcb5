package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"
)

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
		return invalid("%s", err)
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
		return invalid("%s", err)
	}
	return nil
}

// Headers are sent with each request.
type Headers map[string]string

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Headers) UnmarshalYAML(n *yaml.Node) error {
	if n.Decode((*map[string]string)(h)) != nil {
		return invalid("`Name: value` pairs belong here, each name once")
	}
	for name, value := range *h {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return invalid("a header's name or value has a character that HTTP forbids. Write each as `Name: value`")
		}
	}
	return nil
}

// A Secret is text that is never printed.
type Secret string

// Format implements fmt.Formatter.
func (Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, "(secret)") }
