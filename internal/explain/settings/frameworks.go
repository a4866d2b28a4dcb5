package settings

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/foghorn/foghorn/internal/model/client"
)

// The two settings, as Kafka spells them.
const (
	recordsKey  = "max.poll.records"
	intervalKey = "max.poll.interval.ms"
)

// A framework is one program's rules for its consumer's settings.
type framework struct {
	title  string
	client client.Kind
	// signs matches a key that only this framework has, in dotted lower case.
	signs *regexp.Regexp

	// Each list is in order of precedence, the highest first.
	records, interval, group []string
	// advisedRecords is the key to write, where that is not the highest.
	advisedRecords string
	// envPrefix turns a key into a variable's name, in Confluent's images.
	envPrefix string

	unknown bool // Foghorn does not know its rules
}

func prefixed(key string, prefixes ...string) (keys []string) {
	for _, prefix := range prefixes {
		keys = append(keys, prefix+key)
	}
	return keys
}

const (
	springTypedInterval = "spring.kafka.consumer.max-poll-interval" // from Spring Boot 3.5
	overridePolicy      = "connector.client.config.override.policy"
)

var (
	spring = &framework{
		title: "Spring Boot", client: client.Spring, signs: regexp.MustCompile(`^spring\.`),
		records:        []string{"spring.kafka.consumer.properties[" + recordsKey + "]", "spring.kafka.consumer.max-poll-records", "spring.kafka.properties[" + recordsKey + "]"},
		interval:       []string{"spring.kafka.consumer.properties[" + intervalKey + "]", springTypedInterval, "spring.kafka.properties[" + intervalKey + "]"},
		group:          []string{"spring.kafka.consumer.properties[group.id]", "spring.kafka.consumer.group-id"},
		advisedRecords: "spring.kafka.consumer.max-poll-records",
	}
	connector = &framework{
		title: "a Kafka Connect sink", client: client.Connect, signs: regexp.MustCompile(`^connector\.class$`),
		records: prefixed(recordsKey, "consumer.override."), interval: prefixed(intervalKey, "consumer.override."), group: []string{"consumer.override.group.id"},
	}
	worker = &framework{
		title: "a Kafka Connect worker", client: client.Connect, envPrefix: "CONNECT_",
		signs:   regexp.MustCompile(`^(connect\.)?((offset|config|status)\.storage\.|key\.converter$|plugin\.path$)|^connect\.(bootstrap\.servers|group\.id|consumer\.)`),
		records: prefixed(recordsKey, "consumer."), interval: prefixed(intervalKey, "consumer."),
	}
	broker = &framework{
		title: "a broker", signs: regexp.MustCompile(`^(kafka\.(cfg\.)?)?(node\.id|broker\.id|process\.roles|log\.dirs|advertised\.listeners)$`),
	}
	streams = &framework{
		title: "Kafka Streams", client: client.Streams, signs: regexp.MustCompile(`^application\.id$`),
		records: prefixed(recordsKey, "main.consumer.", "consumer.", ""), interval: prefixed(intervalKey, "main.consumer.", "consumer.", ""), group: []string{"application.id"},
	}
	librdkafka = &framework{
		title: "librdkafka", client: client.Librdkafka,
		signs:    regexp.MustCompile(`^(enable\.auto\.offset\.store|enable\.partition\.eof|metadata\.broker\.list|broker\.address\.family|queued\.m|sasl\.(mechanisms|username)|ssl\.ca\.location)`),
		interval: []string{intervalKey}, group: []string{"group.id"},
	}
	java = &framework{
		title: "the Java client", client: client.Java, signs: regexp.MustCompile(`^(group\.id|(key|value)\.deserializer|auto\.offset\.reset|enable\.auto\.commit|max\.pol\w*\..*)$`),
		records: []string{recordsKey}, interval: []string{intervalKey}, group: []string{"group.id"},
	}

	notUnderstood = func(title, signs string) *framework {
		return &framework{title: title, signs: regexp.MustCompile(signs), unknown: true}
	}
	// frameworks is in order: a unit is the first whose signs it shows.
	frameworks = []*framework{
		notUnderstood("Spring Cloud Stream", `^spring\.cloud\.stream\.`),
		notUnderstood("Kafka Streams under Spring Boot", `^spring\.kafka\.streams\.`),
		notUnderstood("Quarkus or MicroProfile", `^(%[\w,]+\.)?(quarkus|mp\.messaging)\.`),
		notUnderstood("Micronaut", `^micronaut\.`),
		notUnderstood("Akka or Pekko", `^(akka|pekko)\.`),
		notUnderstood("Apache Camel", `^camel\.`),
		notUnderstood(".NET", `(^|\.)maxpollintervalms$|^logging\.loglevel\.`),
		spring, connector, broker, worker, streams, librdkafka, java,
	}
	// ownCode stands for poll settings under keys that only the application knows.
	ownCode = &framework{title: "an application with keys of its own", unknown: true}
)

var (
	separators  = strings.NewReplacer("_", ".", "-", ".", "[", ".", "]", "")
	brackets    = strings.NewReplacer(".[", ".", "[", ".", "]", "")
	dashes      = strings.NewReplacer("-", "", "_", "")
	punctuation = strings.NewReplacer("_", "", "-", "", ".", "", "[", "", "]", "", " ", "")
)

func dotted(key string) string   { return strings.ToLower(separators.Replace(key)) }
func squashed(key string) string { return strings.ToLower(punctuation.Replace(key)) }

// frameworkOf returns what a unit configures, or nil if that is no consumer.
func frameworkOf(u *unit) *framework {
	if u.hint != nil {
		return u.hint
	}
	aimsAtPoll := slices.ContainsFunc(u.entries, func(e entry) bool { return aim(e.key) != "" })
	for _, f := range frameworks {
		shows := slices.ContainsFunc(u.entries, func(e entry) bool { return f.signs.MatchString(dotted(e.key)) })
		// Kafka's clients read neither variables nor YAML. Some code passes those on, in a way of its own.
		if direct := f == java || f == librdkafka || f == streams; direct && u.syntax != propertiesSyntax && u.syntax != iniSyntax {
			continue
		}
		if f == librdkafka && u.syntax == iniSyntax {
			shows = shows || slices.ContainsFunc(u.entries, func(e entry) bool { return e.key == "group.id" || e.key == intervalKey })
		}
		if shows && (f != java || u.syntax != iniSyntax) {
			return f
		}
	}
	if aimsAtPoll {
		return ownCode
	}
	return nil
}

// aim returns the setting that a key was meant for, however it is misspelt, or "".
func aim(key string) string {
	s := squashed(key)
	for _, setting := range []string{recordsKey, intervalKey} {
		want := squashed(setting)
		for size := len(want) - 2; size <= min(len(want)+1, len(s)); size++ {
			if tail := s[len(s)-size:]; strings.Contains(tail, "p") && levenshtein.ComputeDistance(tail, want) <= 2 {
				return setting
			}
		}
	}
	_, rest, ok := strings.Cut(s, "maxpoll")
	switch {
	case ok && (strings.HasPrefix(rest, "int") || strings.HasPrefix(rest, "time") || rest == "ms"):
		return intervalKey
	case ok && (strings.HasPrefix(rest, "rec") || rest == "size"):
		return recordsKey
	}
	return ""
}

// variable returns the name of the variable that sets a key.
func (f *framework) variable(key string) string {
	if f == spring {
		key = strings.ReplaceAll(key, "-", "")
	}
	return f.envPrefix + strings.ToUpper(strings.ReplaceAll(dotted(key), ".", "_"))
}

// sets reports whether an entry is the given key of the framework.
func (f *framework) sets(e *entry, key string) bool {
	if e.env {
		return e.key == f.variable(key) || f == spring && (strings.EqualFold(e.key, f.variable(key)) || strings.EqualFold(e.key, f.variable(dotted(key))))
	}
	if f != spring {
		return e.key == key
	}
	// Spring relaxes its own names, but passes those in a map to Kafka as they are.
	relaxed := func(key string) string {
		own, passed, _ := strings.Cut(brackets.Replace(key), ".properties.")
		return strings.ToLower(dashes.Replace(own)) + " " + passed
	}
	return len(e.key) < 100 && strings.EqualFold(e.key[:min(len(e.key), 6)], key[:6]) && relaxed(e.key) == relaxed(key)
}
