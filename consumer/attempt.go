package consumer

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// An outcome is how a job ended, and what follows.
type outcome struct {
	verdict verdict
	err     error
	wait    time.Duration // before its lanes run again
}

type verdict uint8

const (
	handled      verdict = iota
	deadLettered         // its dead letter is written
	interrupted          // we ended its context, which is no failure
	retried
	split   // a batch failed, and comes again in smaller ones
	givenUp // its dead letter comes next
	parked  // it is given up on, but there is no place for dead letters
	letterFailed
)

// history is the trouble of the job's first entry. An entry that has failed alone
// runs alone. Only its job changes it, so the job reads it without the lock.
func (j *job) history() trouble {
	if t := j.entries[0].trouble; t != nil {
		return *t
	}
	return trouble{}
}

type attemptKey struct{}

// Attempt is the number of the attempt that a handler's context belongs to,
// counted from 1. A batch's failure counts only when it held a single record.
func Attempt(ctx context.Context) int {
	if n, ok := ctx.Value(attemptKey{}).(int); ok {
		return n
	}
	return 1
}

// attempt calls the user's code.
func (e *engine) attempt(j *job) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	ctx, first := j.p.ctx, j.entries[0]
	if t := first.trouble; t != nil {
		if t.givenUp {
			return j.p.deadLetter(ctx, first.record, t.err)
		}
		ctx = context.WithValue(ctx, attemptKey{}, t.failures+1)
	}
	if e.cfg.HandlerTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, e.cfg.HandlerTimeout)
		defer cancel()
	}
	if e.handler.one != nil {
		return e.handler.one(ctx, first.record)
	}
	records := make([]*kgo.Record, len(j.entries))
	for i, en := range j.entries {
		records[i] = en.record
	}
	return e.handler.many(ctx, records)
}

// judge decides what follows an attempt. It runs without the lock.
func (e *engine) judge(j *job, err error) outcome {
	if err == nil {
		if t := j.entries[0].trouble; t != nil && t.givenUp {
			return outcome{verdict: deadLettered}
		}
		return outcome{verdict: handled}
	}
	if j.p.ctx.Err() != nil {
		return outcome{verdict: interrupted}
	}
	o, past, permanent := outcome{err: err}, j.history(), isPermanent(err)
	var message string
	switch {
	case past.givenUp:
		o.verdict, o.wait = letterFailed, e.cfg.Backoff(past.letterFailures+1)
		message = "a dead letter could not be written; it holds up its key and will be tried again"
	case len(j.entries) > 1:
		o.verdict, message = split, "a batch failed and will be tried again in halves"
		if !permanent {
			o.wait = e.cfg.Backoff(past.splits + 1)
		}
	case j.p.deadLetter != nil && (permanent || past.failures+1 >= e.cfg.MaxAttempts):
		o.verdict, message = givenUp, "a record failed for good and becomes a dead letter"
	case permanent:
		o.verdict = parked
		message = "a record failed for good and holds up its key: fix the handler and restart, or set DeadLetterTopic"
	default:
		o.verdict, o.wait = retried, e.cfg.Backoff(past.failures+1)
		message = "a record failed and will be tried again"
	}
	details := []any{"topic", j.p.topic, "partition", j.p.number, "offset", j.entries[0].offset, "error", err}
	if p, ok := errors.AsType[*PanicError](err); ok {
		details = append(details, "stack", string(p.Stack))
	}
	e.warn(message, details...)
	return o
}

// noteFailure writes a failed job into the history of its entries.
func (e *engine) noteFailure(j *job) {
	e.totals.Failures++
	for _, en := range j.entries {
		if en.trouble == nil {
			en.trouble = &trouble{since: e.born.Add(j.started)}
		}
		t := en.trouble
		t.refetched = false
		t.maxBatch = (len(j.entries) + 1) / 2
		switch j.verdict {
		case letterFailed:
			t.letterErr = j.err
			t.letterFailures++
		case split:
			t.err = j.err
			t.splits++
		default:
			t.err, t.givenUp = j.err, j.verdict == givenUp
			t.failures++
		}
	}
}
