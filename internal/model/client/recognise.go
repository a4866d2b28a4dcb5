package client

import (
	"slices"
	"strings"
	"time"
)

// Field says how a client filled an optional field that it had no use for.
type Field uint8

// The ways to fill a field. Absent means that its version of the format lacks it.
// They are stored, so their values never change.
const (
	Absent Field = iota
	Null
	Empty
	Filled
)

// Traits are what a member's subscription gives away of its client.
type Traits struct {
	Assignor     string `json:"assignor,omitzero"`
	UserData     Field  `json:"user_data,omitzero"`
	UserDataSize int    `json:"user_data_size,omitzero"`
	Blank        bool   `json:"blank,omitzero"` // its user data is all zeros
	Short        bool   `json:"short,omitzero"` // it lacks fields that its version has
	Rack         Field  `json:"rack,omitzero"`
	Marked       bool   `json:"marked,omitzero"` // its user data says that it is Foghorn's library
}

// Signs are all that a broker shows of a member's client. Zero values are unknown.
type Signs struct {
	ID     string   // the client id
	Topics []string // its subscription
	Traits
	RebalanceTimeout time.Duration
	SessionTimeout   time.Duration
}

// Recognise returns the client that names itself, or else the one whose habits match.
func Recognise(s Signs) Kind {
	if s.Marked {
		return Foghorn
	}
	matchesID := func(pattern string) bool { return matches(pattern, s.ID) }
	for i := range profiles {
		if p := &profiles[i]; slices.ContainsFunc(p.IDs, matchesID) || slices.Contains(p.Assignors, s.Assignor) {
			return p.Kind
		}
	}
	for i := range profiles {
		if p := &profiles[i]; p.Habits != nil && p.Habits(s) {
			return frameworkOf(p.Kind, s.Topics)
		}
	}
	return Unknown
}

// frameworkOf returns the framework whose topics a Java client reads, or else the client.
func frameworkOf(k Kind, topics []string) Kind {
	if k != Java || len(topics) == 0 {
		return k
	}
	for i := range jvmClients {
		p := &jvmClients[i]
		if p.Topics != nil && !slices.ContainsFunc(topics, func(topic string) bool { return !p.Topics.MatchString(topic) }) {
			return p.Kind
		}
	}
	return k
}

// Signer returns the client that wrote a commit's metadata, if that shows.
func Signer(metadata string) Kind {
	if metadata == "" {
		return Unknown
	}
	for i := range profiles {
		if p := &profiles[i]; p.Metadata != nil && p.Metadata(metadata) {
			return p.Kind
		}
	}
	return Unknown
}

func matches(pattern, id string) bool {
	text, anyStart := strings.CutPrefix(pattern, "*")
	text, anyEnd := strings.CutSuffix(text, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(id, text)
	case anyStart:
		return strings.HasSuffix(id, text)
	case anyEnd:
		return strings.HasPrefix(id, text)
	}
	return id == text
}

// Vocabulary returns the names that Kafka and its clients generate. They tell
// nothing of a user, and recognition needs them.
func Vocabulary() []string {
	names := []string{"consumer", "connect", "range", "roundrobin", "cooperative-sticky", "uniform"}
	for _, p := range profiles {
		for _, pattern := range p.IDs {
			names = append(names, strings.Trim(pattern, "*"))
		}
		names = slices.Concat(names, p.Assignors, p.OwnTopics)
		if p.Topics != nil {
			prefix, _ := p.Topics.LiteralPrefix()
			names = append(names, prefix)
		}
	}
	return names
}
