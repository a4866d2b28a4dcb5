package settings

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A claim is an entry that sets a setting.
type claim struct {
	*entry
	layer layer
	level int    // the layer's place in the program
	key   string // the framework's name for it
}

// claims returns the entries that set a setting, the winner last. A framework
// settles each of its keys across the layers, and then prefers one key to another.
func (p *program) claims(keys func(*framework) []string) (claims []claim) {
	var order []*framework
	for _, l := range p.layers {
		if !slices.Contains(order, l.rules) {
			order = append(order, l.rules)
		}
	}
	for _, rules := range order {
		for _, key := range slices.Backward(keys(rules)) {
			for level, l := range p.layers {
				for i := range l.entries {
					if e := &l.entries[i]; l.rules == rules && rules.sets(e, key) {
						claims = append(claims, claim{e, l, level, key})
					}
				}
			}
		}
	}
	return claims
}

func (p *program) top() layer { return p.layers[len(p.layers)-1] }

// text returns an entry's value, with its placeholders filled where the framework has them.
func (p *program) text(e *entry) (string, bool) {
	p.assumed, p.steps = nil, 0
	if e.hidden {
		return "", false
	} else if p.rules != spring && !e.env {
		return e.value, !strings.Contains(e.value, "${") // one of Kafka's config providers
	}
	return p.expand(e)
}

// plain returns the value of a key that needs no checks, or "".
func (p *program) plain(keys ...string) string {
	claims := p.claims(func(*framework) []string { return keys })
	if len(claims) == 0 {
		return ""
	}
	if text, known := p.text(claims[len(claims)-1].entry); known {
		return strings.TrimSpace(text)
	}
	return ""
}

// resolve adds the program's consumer, and what is wrong with its keys.
func (p *program) resolve(r *Resolved) {
	c := Consumer{
		Group: p.plain(p.rules.group...), Profile: p.profile, Source: p.top().name(), Framework: p.rules.title, Client: p.rules.client,
	}
	if p.rules == connector {
		if p.plain("topics", "topics.regex") == "" {
			return // a source has no consumer
		}
		if name := p.plain("name"); name != "" {
			c.Group = cmp.Or(c.Group, "connect-"+name)
		}
	}
	c.Name = cmp.Or(c.Group, p.top().part, p.top().file)
	records := p.claims(func(f *framework) []string { return f.records })
	interval := p.claims(func(f *framework) []string { return f.interval })
	claimed := make(map[*entry]bool)
	for _, claim := range slices.Concat(records, interval) {
		claimed[claim.entry] = true
	}
	for _, l := range p.layers {
		for i := range l.entries {
			if e := &l.entries[i]; !claimed[e] {
				p.checkStray(r, &c, l, e)
			}
		}
	}
	if p.rules == broker {
		return
	}

	c.Spelling = client.Written(p.advised(recordsKey, records), p.advised(intervalKey, interval))
	if p.rules != librdkafka {
		c.Records = p.value(r, &c, records, c.Client.Profile().DefaultBatch)
	}
	c.Interval = p.value(r, &c, interval, int(client.DefaultPollLimit.Milliseconds()))
	p.checkFramework(r, &c, records, interval)
	r.Consumers = append(r.Consumers, c)
}

// line returns how to write a setting in a layer, with %d for its value.
func (l layer) line(key string) string {
	switch l.syntax {
	case envSyntax:
		key = l.rules.variable(key)
	case yamlSyntax:
		key = brackets.Replace(key)
	}
	return fmt.Sprintf(l.style, key, "%d")
}

// rewritten returns the claim's own line, with %d for its value.
func (c claim) rewritten() string {
	if c.style != "" {
		return fmt.Sprintf(c.style, c.key, "%d")
	}
	return c.layer.line(c.key)
}

// advised returns the line that would take effect: the one in force, or else the usual one.
func (p *program) advised(setting string, claims []claim) string {
	if n := len(claims); n > 0 && claims[n-1].layer.rules == p.rules && claims[n-1].key != springTypedInterval {
		return claims[n-1].rewritten()
	}
	return p.top().usual(setting)
}

func (l layer) usual(setting string) string {
	keys, advised := l.rules.interval, ""
	if setting == recordsKey {
		keys, advised = l.rules.records, l.rules.advisedRecords
	}
	if len(keys) == 0 {
		return layer{l.unit, java}.line(setting)
	}
	return l.line(cmp.Or(advised, keys[0]))
}

// value returns the winner's number, and reports the entries that it hides.
func (p *program) value(r *Resolved, c *Consumer, claims []claim, usual int) Value {
	if len(claims) == 0 {
		return Value{usual, "the default"}
	}
	winner := claims[len(claims)-1]
	for _, loser := range claims[:len(claims)-1] {
		// A profile or a connector is meant to override what lies beneath it.
		overridden := loser.layer.unit != winner.layer.unit && (loser.key == winner.key || loser.layer.rules != winner.layer.rules || loser.level < winner.level)
		if !overridden && strings.TrimSpace(loser.value) != strings.TrimSpace(winner.value) {
			r.report(c, loser.entry, rules.SettingIgnored.Code, "shadowed", fmt.Sprintf("loses to %s at %s", words.Code(winner.entry.key), winner.where()),
				finding.Step{Text: "Keep one of the two."})
		}
	}

	text, known := p.text(winner.entry)
	if !known {
		return Value{Origin: winner.where() + " takes it from elsewhere"}
	}
	origin := winner.where()
	if len(p.assumed) > 0 && len(p.unread) > 0 {
		return Value{Origin: fmt.Sprintf("%s takes it from %s, which %s may set", origin, words.Names(p.assumed, 3), words.Names(p.unread, 3))}
	} else if len(p.assumed) > 0 {
		origin += fmt.Sprintf(", if %s %s not set", words.Names(p.assumed, 3), words.Verb(len(p.assumed), "is", "are"))
	}
	text = strings.TrimSpace(text)
	number, err := strconv.ParseInt(text, 10, 32)
	meant, isTime := duration(text)
	if winner.key == springTypedInterval {
		r.unchecked("The version of Spring Boot. %s at %s works from 3.5, and does nothing before.", words.Code(winner.entry.key), winner.where())
		if isTime {
			number, err = meant, nil
		}
	}
	if err == nil && number > 0 {
		return Value{int(number), origin}
	}

	why, step := "is not a whole number above zero", finding.Step{Text: "Write digits alone."}
	switch digits := leadingNumber.FindStringSubmatch(text); {
	case isTime && aim(winner.key) == intervalKey:
		why, step = "has a unit, but takes only milliseconds", finding.Step{Text: "Write it as:", Paste: fmt.Sprintf(winner.rewritten(), meant)}
	case digits != nil:
		n, _ := strconv.Atoi(digits[1] + digits[2])
		why, step = "has quotes or a comment, which count as part of the value here", finding.Step{Text: "Write digits alone, and give a comment its own line:", Paste: fmt.Sprintf(winner.rewritten(), n)}
	}
	c.Rejected = true
	r.report(c, winner.entry, rules.SettingInvalid.Code, "rejected", why, step)
	return Value{Origin: winner.where() + " is invalid"}
}

var leadingNumber = regexp.MustCompile(`^(?:["']([1-9]\d{0,8})["']|([1-9]\d{0,8})\s*(?:[#;]|//))`)

// duration reads Spring's 5m and PT5M, as milliseconds.
func duration(text string) (int64, bool) {
	d, err := model.ParseDuration(strings.TrimPrefix(strings.ToLower(text), "pt"))
	millis := time.Duration(d).Milliseconds()
	return millis, err == nil && millis > 0 && millis <= math.MaxInt32
}
