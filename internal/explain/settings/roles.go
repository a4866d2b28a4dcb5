package settings

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// maxRoles bounds the consumers of one program.
const maxRoles = 200

// A role is one consumer of a program, and the keys that set it up.
type role struct {
	title  string
	name   string // the binding, channel or section, where there may be several
	client client.Kind
	// keys returns those that give one of Kafka's settings, the highest in precedence first.
	keys func(setting string) []string
	// group has the keys that name its group, where those are not the ones for group.id.
	group        []string
	defaultGroup string

	assigns bool // it joins no group, so it has no poll limit
	// spare says that the framework offers it whether or not the code uses it.
	spare bool
}

func under(prefixes ...string) func(string) []string {
	return func(setting string) (keys []string) {
		for _, prefix := range prefixes {
			keys = append(keys, prefix+setting)
		}
		return keys
	}
}

// streamsRole is a Streams application. Its host merges the maps under the prefixes, and Streams then prefers its own.
func streamsRole(title string, ids []string, prefixes ...string) role {
	merged := under(prefixes...)
	return role{
		title: title, client: client.Streams, group: append(ids, merged("application.id")...),
		keys: func(setting string) []string {
			if setting != recordsKey && setting != intervalKey {
				return merged(setting)
			}
			return slices.Concat(merged("main.consumer."+setting), merged("consumer."+setting), merged(setting))
		},
	}
}

// roles returns the program's consumers, but for those under keys of the application's own.
func (p *program) roles() (roles []role) {
	switch p.rules {
	case spring:
		roles = p.springRoles()
	case quarkus:
		roles = p.quarkusRoles()
	case micronaut:
		roles = p.micronautRoles()
	case dotNet, ownCode, broker:
	case mirrorMaker:
		return p.mirrorRoles()
	case connector, managedConnector:
		return p.sinkRoles()
	default:
		return []role{p.rules.role}
	}
	if p.rules.host {
		roles = slices.Concat(p.alpakkaRoles(), p.camelRoles(), roles)
	}
	return roles
}

// names returns what a pattern's first group matches in the program's keys, once each.
// A variable is matched in dotted lower case.
func (p *program) names(pattern *regexp.Regexp) (names []string) {
	seen := make(map[string]bool)
	for _, l := range p.layers {
		for i := range l.entries {
			key := brackets.Replace(l.entries[i].key)
			if l.entries[i].env {
				key = dotted(key)
			}
			if m := pattern.FindStringSubmatch(key); m != nil && !seen[squashed(m[1])] {
				if len(names) == maxRoles {
					p.tooMany = true
					return names
				}
				names, seen[squashed(m[1])] = append(names, m[1]), true
			}
		}
	}
	return names
}

func (p *program) mentions(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(p.layers, func(l layer) bool { return l.count(pattern.MatchString) > 0 })
}

var (
	springKafka   = re(`^spring\.kafka\.`)
	springStreams = re(`^spring\.kafka\.streams\.`)
)

func (p *program) springRoles() []role {
	roles := p.cloudStreamRoles()
	bound := slices.ContainsFunc(roles, func(r role) bool { return r.client == client.Streams })
	if p.mentions(springStreams) && !bound {
		r := streamsRole("Kafka Streams under Spring Boot", nil, "spring.kafka.streams.properties.", "spring.kafka.properties.")
		r.group = []string{"spring.kafka.streams.properties.application.id", "spring.kafka.streams.application-id", "spring.application.name"}
		roles = append(roles, r)
	}
	if p.mentions(springKafka) {
		usual := spring.role
		usual.spare = true
		roles = append(roles, usual)
	}
	return roles
}

var (
	// In a variable, only the attribute shows where a channel's name ends.
	channelKey     = re(`^mp\.messaging\.incoming\.("[^"]+"|[^.]+|.+?)\.(connector|topics?|group\.id|max.?poll.*|(key|value)\.deserializer|auto\.offset\.reset)$`)
	quarkusStreams = re(`^(quarkus\.)?kafka\.streams\.`)
)

func (p *program) quarkusRoles() (roles []role) {
	application := p.plain("quarkus.application.name")
	names := p.names(channelKey)
	for _, name := range names {
		channel := "mp.messaging.incoming." + name + "."
		// In a.dead-letter-queue.topic, only a is a channel.
		nested := slices.ContainsFunc(names, func(outer string) bool {
			return strings.HasPrefix(name, dotted(outer)+".") || strings.HasPrefix(name, outer+".")
		})
		if nested && p.plain(channel+"connector") == "" {
			continue
		}
		// Quarkus picks the connector itself where there is only one.
		connector := cmp.Or(p.plain(channel+"connector"), "smallrye-kafka")
		if !strings.Contains(connector, "kafka") || p.plain(channel+"enabled") == "false" {
			continue
		}
		r := role{title: quarkus.title, name: name, client: client.SmallRye, defaultGroup: application}
		r.keys = under(channel, "mp.messaging.connector."+connector+".", "kafka.")
		if connector != "smallrye-kafka" { // Open Liberty's or Helidon's
			r.client, r.keys = client.Java, under(channel, "mp.messaging.connector."+connector+".")
		}
		roles = append(roles, r)
	}
	if p.mentions(quarkusStreams) {
		r := streamsRole("Kafka Streams under Quarkus", []string{"quarkus.kafka-streams.application-id"}, "kafka-streams.", "quarkus.kafka-streams.")
		r.defaultGroup = application
		roles = append(roles, r)
	}
	return roles
}

var (
	micronautGroup   = re(`^kafka\.consumers\.([^.]+)\.`)
	micronautStreams = re(`^kafka\.streams\.([^.]+)\.`)
	micronautKafka   = re(`^kafka\.`)
)

// micronautRoles follows Micronaut, where a group's own section replaces the default one, and inherits nothing from it.
func (p *program) micronautRoles() (roles []role) {
	for _, name := range p.names(micronautStreams) {
		r := streamsRole("Kafka Streams under Micronaut", nil, "kafka.streams."+name+".", "kafka.")
		r.name = name
		roles = append(roles, r)
	}
	groups := p.names(micronautGroup)
	for _, name := range groups {
		r := role{title: micronaut.title, name: name, client: client.Java, keys: under("kafka.consumers."+name+".", "kafka.")}
		if name != "default" {
			r.defaultGroup = name
		}
		roles = append(roles, r)
	}
	if !slices.Contains(groups, "default") && p.mentions(micronautKafka) {
		roles = append(roles, role{title: micronaut.title, client: client.Java, keys: under("kafka.consumers.default.", "kafka."), spare: true})
	}
	return roles
}

var alpakkaSection = re(`^((?:akka|pekko)\.kafka\.consumer|.+?\.kafka-clients)(?:\.|$)`)

// alpakkaRoles returns one for each section that has kafka-clients, with the sections that it inherits from.
func (p *program) alpakkaRoles() (roles []role) {
	for _, name := range p.names(alpakkaSection) {
		name = strings.TrimSuffix(name, ".kafka-clients")
		if strings.Contains(strings.ToLower(name), "producer") {
			continue
		}
		var prefixes []string
		for section := name; section != "" && len(prefixes) < 20; section = p.inherited(section) {
			prefixes = append(prefixes, section+".kafka-clients.")
			if shared := p.inherited(section + ".kafka-clients"); shared != "" {
				prefixes = append(prefixes, shared+".")
			}
		}
		roles = append(roles, role{title: "Alpakka or Pekko", name: name, client: client.Alpakka, keys: under(prefixes...)})
	}
	return roles
}

var wholeReference = re(`^\$\{([\w.-]+)\}$`)

// inherited returns the b of HOCON's `a = ${b} { … }`, or "".
func (p *program) inherited(section string) string {
	if e := p.find(section); e != nil {
		if m := wholeReference.FindStringSubmatch(e.value); m != nil {
			return m[1]
		}
	}
	return ""
}

const (
	camelPrefix = "camel.component.kafka."
	camelExtras = camelPrefix + "additional-properties."
)

var (
	camelKafka = re(`^camel\.component\.kafka\.`)
	camelURI   = re(`kafka:\S*[?&](?:additionalProperties\.)?max\.?[pP]oll`)
)

// camelRoles follows Camel, which applies its additional properties last. Older versions have every option under configuration.
func (p *program) camelRoles() []role {
	if !p.mentions(camelKafka) {
		return nil
	}
	return []role{{title: "Apache Camel", client: client.Java, keys: func(setting string) []string {
		option := strings.ReplaceAll(setting, ".", "-")
		return []string{camelExtras + setting, camelPrefix + option, camelPrefix + "configuration." + option}
	}}}
}

var mirrorFlow = re(`^(.+->.+?)\.enabled$`)

func (p *program) mirrorRoles() (roles []role) {
	for _, flow := range p.names(mirrorFlow) {
		if source, _, _ := strings.Cut(flow, "->"); strings.EqualFold(p.plain(flow+".enabled"), "true") {
			r := mirrorMaker.role
			r.name, r.keys = flow, under(flow+".source.consumer.", source+".consumer.", flow+".consumer.")
			roles = append(roles, r)
		}
	}
	return roles
}

var sinkKey = re(`^(topics|topics\.regex|consumer\.override\..*)$`)

// sinkRoles returns none for a source connector, which has no consumer that Connect sets up.
func (p *program) sinkRoles() []role {
	class := p.plain("connector.class")
	if strings.Contains(class, "Source") || !strings.Contains(class, "Sink") && p.top().count(sinkKey.MatchString) == 0 {
		return nil
	}
	r := p.rules.role
	if name := p.plain("name"); p.rules == managedConnector { // its group is named after an id that the file lacks
		r.name = name
	} else if name != "" {
		r.defaultGroup = cluster.ConnectGroup(name)
	}
	return []role{r}
}
