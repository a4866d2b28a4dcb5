package consumer

import (
	"errors"
	"fmt"
)

// ErrDrainTimeout is in Run's error when handlers were still running at the end
// of the drain.
var ErrDrainTimeout = errors.New("handlers outlasted DrainTimeout, so their records may be handled again")

// Permanent marks an error that no retry will cure. The record becomes a dead
// letter at once. Where there is no place for those, it holds up its key until
// the partition is next assigned. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

func isPermanent(err error) bool { return errors.As(err, new(permanentError)) }

// PanicError is the error of an attempt that panicked.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }
