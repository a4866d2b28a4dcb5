package promql

import (
	"errors"
	"fmt"
)

// Error is a failure worded for the user: its cause, then the next step. It
// holds no secret.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Kind is the cause of an [Error].
type Kind string

// Causes that any querier can report.
const (
	Invalid  Kind = "invalid"   // a bad query, range, sample or setting
	TooLarge Kind = "too-large" // past a limit on steps, samples or bytes
	Slow     Kind = "slow"      // no answer within the time limit
	Busy     Kind = "busy"      // too many queries at once
)

// Causes that the embedded history can report.
const (
	Locked Kind = "locked" // another process has the directory
	Disk   Kind = "disk"   // the directory is full, unwritable or damaged
	Clock  Kind = "clock"  // the clock is behind the newest sample
	Closed Kind = "closed"
)

// Causes that a [Remote] can report.
const (
	Down          Kind = "down"
	Untrusted     Kind = "untrusted"    // the server's certificate
	WrongScheme   Kind = "wrong-scheme" // http for https, or the reverse
	Unauthorised  Kind = "unauthorised"
	NoTenant      Kind = "no-tenant"
	WrongPath     Kind = "wrong-path"
	Redirected    Kind = "redirected" // in a loop, or to a host that cannot answer
	HTML          Kind = "html"
	EmptyReply    Kind = "empty-reply"
	NotPrometheus Kind = "not-prometheus"
)

// KindOf returns the kind of the [Error] in err's chain, or "" if there is none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

// Errorf returns an [Error] of that kind.
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
