// Package consumer reads Kafka topics into a callback that may take any time.
//
// Handlers run apart from the poll loop, so a slow one never costs the group
// membership. Records with one key run one at a time and in order, while other
// keys run concurrently, also within a partition. Only a handler's success or a
// written dead letter finishes a record. Work finished beyond the first
// unfinished record is stored with the commit (see package progress), so the
// partition's next owner does not repeat it.
//
// The guide, docs/consumer.md, has the promises and their limits.
package consumer

// The package has two halves. The engine (engine, partition, lane, lanetable, budget,
// shed, dispatch, clock, attempt, checkpoint) holds records and runs handlers; one mutex
// guards it, and is never held across I/O or the user's code. A session (session,
// options, poll, record, sprint, refetch, rebalance, refusal, commit, topics, deadletter)
// is one Kafka client, which feeds the engine and commits what it has finished.

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Handler handles one record. Returning nil finishes the record; an error or a
// panic has it tried again. It may keep the record but must not change it.
//
// The context has the values of Run's. It ends at Config.HandlerTimeout, when a
// drain runs out of time, or when the partition is lost.
type Handler func(context.Context, *kgo.Record) error

// BatchHandler handles records of one partition, given in offset order. Returning
// nil finishes them all. After an error they come again in batches of half the
// size, until the record at fault is alone.
type BatchHandler func(context.Context, []*kgo.Record) error

// Consumer is one member of a consumer group.
type Consumer struct {
	engine  *engine
	options []kgo.Opt
	started atomic.Bool
}

// New checks the configuration and returns a consumer, which connects in Run.
func New(cfg Config, h Handler) (*Consumer, error) {
	if h == nil {
		return nil, errNoHandler
	}
	return build(cfg, handler{one: h, size: 1})
}

// NewBatch is New for a handler that takes up to size records at once. A batch
// that is not full waits up to linger for more.
func NewBatch(cfg Config, size int, linger time.Duration, h BatchHandler) (*Consumer, error) {
	if h == nil {
		return nil, errNoHandler
	}
	if size < 1 || linger < 0 {
		return nil, errors.New("consumer: a batch needs a size of 1 or more and a linger of 0 or more")
	}
	return build(cfg, handler{many: h, size: size, linger: linger})
}

var errNoHandler = errors.New("consumer: the handler is nil: pass the function that handles records")

// handler is the user's callback, of either kind.
type handler struct {
	one    Handler
	many   BatchHandler
	size   int
	linger time.Duration
}

func build(cfg Config, h handler) (*Consumer, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	cfg = cfg.withDefaults(h.size)
	options, err := clientOptions(cfg)
	if err != nil {
		return nil, err
	}
	return &Consumer{engine: newEngine(cfg, h), options: options}, nil
}

// Run consumes until ctx ends. Then it starts no more records, waits up to
// Config.DrainTimeout for running handlers, commits and leaves the group.
//
// It returns nil after a clean stop, and an error if handlers outlasted the drain
// (ErrDrainTimeout) or the last commit failed; the records concerned will be
// handled again. It returns early only if the group refuses this member for good.
// It outlasts other faults, which it logs and shows in Stats. Call it once.
func (c *Consumer) Run(ctx context.Context) error {
	if c.started.Swap(true) {
		return errors.New("consumer: Run was already called: make a new Consumer")
	}
	for ctx.Err() == nil {
		again, err := runSession(ctx, c.engine, c.options)
		if !again {
			return err
		}
		c.engine.report("joining the group afresh", err)
		sleep(ctx, retryPause)
	}
	return nil
}

// retryPause separates the tries of a request to Kafka.
const retryPause = 100 * time.Millisecond

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
