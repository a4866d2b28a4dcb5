// Package client says, as data, what Foghorn knows of each Kafka client and
// framework. The monitor and explain both ask a profile, and never a client's
// name, so a new client needs only its entry in profiles.go.
package client

import (
	"slices"
	"time"
)

// DefaultPollLimit is max.poll.interval.ms in every client that has it.
const DefaultPollLimit = 5 * time.Minute

// Kind names a client, as the configuration and every output spell it.
type Kind string

// A Profile is all that is known of one client.
type Profile struct {
	Kind  Kind
	Title string // its name in a sentence

	// How it is recognised. A client that has none of these can only be stated.
	IDs       []string         // its default client ids, with * at either end for any text
	Assignors []string         // those that no other client has
	Habits    func(Signs) bool // what gives it away once its client id has been changed

	Limit LimitScope
	// HidesLimit says that the rebalance timeout which it publishes is not its poll limit.
	HidesLimit bool
	// DefaultBatch is the most records that one poll returns by default, or 0 if that has no bound.
	DefaultBatch int

	Timer Timer
	// DefaultTimer is the period of a framework's own commits, until it has been seen.
	DefaultTimer time.Duration
	// Concurrent says that its handlers overlap, and may each run for long.
	Concurrent bool
	// StarvedHeartbeats is the advice for a client whose handler can hold up its heartbeats.
	StarvedHeartbeats string

	Spelling Spelling
}

// LimitScope is the work that has to fit within a client's poll limit.
type LimitScope uint8

// The scopes.
const (
	WholeBatch LimitScope = iota // the handler blocks the poll loop until the batch is done
	OneRecord                    // each poll returns one record
	BreaksOff                    // it has a limit, but breaks off a batch to poll
	NoLimit
)

// Timer is how a client's timed commits relate to its polls.
type Timer uint8

// The timers.
const (
	TimerUnknown      Timer = iota
	TimerInPoll             // a commit that falls due waits for the batch to end
	TimerInBackground       // it commits while a batch runs
	TimerAlways             // the framework commits on its own timer, and in no other way
)

// Profile returns the client's profile. That of an unknown kind assumes a poll
// limit, and nothing else.
func (k Kind) Profile() *Profile {
	if i := slices.IndexFunc(profiles, func(p Profile) bool { return p.Kind == k }); i >= 0 {
		return &profiles[i]
	}
	return &unknown
}

// Title is the client's name in a sentence.
func (k Kind) Title() string { return k.Profile().Title }

// HasPollLimit reports whether a slow handler can make the client leave its group.
func (k Kind) HasPollLimit() bool { return k.Profile().Limit != NoLimit }

// Kinds lists every known client, in alphabetical order.
func Kinds() []Kind {
	var kinds []Kind
	for _, p := range profiles {
		kinds = append(kinds, p.Kind)
	}
	slices.Sort(kinds)
	return kinds
}
