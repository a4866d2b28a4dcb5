package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/text/pattern"
	"github.com/foghorn/foghorn/internal/text/words"
)

// invalid returns the kind of error that lets decoding go on to find more.
func invalid(format string, args ...any) error {
	return &yaml.TypeError{Errors: []string{fmt.Sprintf(format, args...)}}
}

// A Duration is written with a unit: 90s, 5m, 2h, 7d.
type Duration time.Duration

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(n *yaml.Node) error {
	parsed, err := model.ParseDuration(strings.TrimSpace(n.Value))
	if err != nil || parsed <= 0 {
		return invalid("%s is not a length of time above zero. Write it as 90s, 5m, 2h or 7d", words.Code(n.Value))
	}
	*d = Duration(parsed)
	return nil
}

// A Count is a whole number above zero.
type Count int64

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Count) UnmarshalYAML(n *yaml.Node) error {
	parsed, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimSpace(n.Value), "_", ""), 10, 32)
	if err != nil || parsed <= 0 {
		return invalid("%s is not a whole number from 1 to %d. Write digits alone", words.Code(n.Value), math.MaxInt32)
	}
	*c = Count(parsed)
	return nil
}

// Bytes is a size such as 512MiB.
type Bytes int64

// UnmarshalYAML implements yaml.Unmarshaler.
func (b *Bytes) UnmarshalYAML(n *yaml.Node) error {
	parsed, err := humanize.ParseBytes(n.Value)
	if err != nil || parsed < 1024 || parsed > 1<<50 {
		return invalid("%s is not a size of 1KiB or more. Write it as 16MiB or 2GB", words.Code(n.Value))
	}
	*b = Bytes(parsed)
	return nil
}

// A Client is the name of a client library.
type Client client.Kind

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Client) UnmarshalYAML(n *yaml.Node) error {
	name := client.Kind(strings.ToLower(strings.TrimSpace(n.Value)))
	if !slices.Contains(client.Kinds(), name) {
		return invalid("%s is not a known client. Use one of %v", words.Code(n.Value), client.Kinds())
	}
	*c = Client(name)
	return nil
}

// A Handler says whether a group's polls wait for its handler.
type Handler client.Handler

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Handler) UnmarshalYAML(n *yaml.Node) error {
	name := client.Handler(strings.ToLower(strings.TrimSpace(n.Value)))
	if name != client.Blocking && name != client.Detached {
		return invalid("%s is not a kind of handler. Write `blocking` if polls wait for it, or `detached` if they go on while it works", words.Code(n.Value))
	}
	*h = Handler(name)
	return nil
}

// A Pattern is a regular expression that must match a whole name.
type Pattern struct{ re *regexp.Regexp }

// UnmarshalYAML implements yaml.Unmarshaler. A list matches any of its items.
func (p *Pattern) UnmarshalYAML(n *yaml.Node) error {
	items, err := scalars(n)
	if err != nil {
		return err
	}
	for _, item := range items {
		if _, err := regexp.Compile(item); err != nil {
			return invalid("%s is not a regular expression. For any text, write `.*`", words.Code(item))
		}
	}
	if joined := strings.Join(items, "|"); joined != "" {
		if p.re, err = regexp.Compile("^(?s:" + joined + ")$"); err != nil {
			return invalid("these patterns cannot be joined into one")
		}
	}
	return nil
}

// A StrictPattern is a Pattern that refuses what looks like a slip, where matching nothing would lose alerts without a word.
type StrictPattern Pattern

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *StrictPattern) UnmarshalYAML(n *yaml.Node) error {
	if err := (*Pattern)(p).UnmarshalYAML(n); err != nil {
		return err
	}
	items, _ := scalars(n) // they have just been read
	for _, item := range items {
		if err := pattern.Slip(item); err != nil {
			return invalid("%s", err)
		}
	}
	return nil
}

// Exactly returns the pattern of one name.
func Exactly(name string) Pattern {
	return Pattern{regexp.MustCompile("^" + regexp.QuoteMeta(name) + "$")}
}

// Filter returns the test that a name must pass, or nil if all do.
func Filter(include, exclude Pattern) func(string) bool {
	if include.re == nil && exclude.re == nil {
		return nil
	}
	return func(name string) bool {
		return (include.re == nil || include.re.MatchString(name)) && (exclude.re == nil || !exclude.re.MatchString(name))
	}
}

// scalars reads one value, or a list of them.
func scalars(n *yaml.Node) ([]string, error) {
	if n.Kind == yaml.ScalarNode {
		return []string{n.Value}, nil
	}
	var items []string
	if n.Decode(&items) != nil {
		return nil, invalid("one value, or a list of them, belongs here")
	}
	return items, nil
}

// Addresses are brokers, each as host:port.
type Addresses []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (a *Addresses) UnmarshalYAML(n *yaml.Node) error {
	items, err := scalars(n)
	if err != nil {
		return err
	}
	if *a, err = ParseAddresses(strings.Join(items, ",")); err != nil {
		return invalid("%s", err)
	}
	return nil
}

// ParseAddresses reads a list as bootstrap.servers takes it.
func ParseAddresses(list string) (Addresses, error) {
	var addresses Addresses
	for _, item := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }) {
		if strings.Contains(item, "@") {
			return nil, errors.New("a broker's address takes no login. Put that in the file named by --command-config")
		}
		address := strings.TrimSuffix(item, "/")
		if _, rest, ok := strings.Cut(address, "://"); ok { // a listener's name
			address = rest
		}
		if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
			address += ":9092"
		}
		host, port, err := net.SplitHostPort(address)
		if number, _ := strconv.ParseUint(port, 10, 32); err != nil || host == "" || number == 0 || number > math.MaxUint16 {
			return nil, fmt.Errorf("%s is not a broker's address. Write it as host:port", words.Code(item))
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 0 {
		return nil, errors.New("the list of brokers is empty. Write it as host:port,host:port")
	}
	return addresses, nil
}

// Names are one name, or a list of them.
type Names []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (all *Names) UnmarshalYAML(n *yaml.Node) (err error) {
	if *all, err = scalars(n); n.Kind == yaml.ScalarNode && strings.Contains(n.Value, ",") {
		return invalid("write several names as a list, such as `[a, b]`, and one that has a comma as `[\"a, b\"]`")
	}
	return err
}
