// Package history is Prometheus's TSDB, embedded in this process. It keeps the
// series behind the charts, and answers PromQL queries over them.
package history

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	engine "github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/tsdb"

	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/damage"
)

// StoreOptions bound a [Store]. A zero field takes its default.
type StoreOptions struct {
	// MaxAge (15 days) says when the oldest data goes. To stay within MaxBytes (1 GiB)
	// it is thinned, and goes sooner only if that is not enough. Both apply to whole
	// blocks; the newest 30 minutes always stay as they are.
	MaxAge   time.Duration
	MaxBytes int64

	QueryTimeout time.Duration // 10 s, including the wait for a turn
	MaxSamples   int           // 2 million in memory for one query
	MaxQueries   int           // 4 at once
}

// Status is the state of a [Store], for a page to show.
type Status struct {
	// Err says why history is not being recorded or tidied. It is nil when all
	// is well, and clears by itself once its cause has gone.
	Err error
	// Oldest and Newest bound the data. They are zero when there is none.
	Oldest, Newest time.Time
	// Bytes is the size on disk, at most 30 seconds ago.
	Bytes int64
	// Eras are the stretches that have been thinned, as [Store.Eras] gave them then.
	Eras []Era
	// Reach is how far back history will go once it is full, at its present growth.
	// It is at most MaxAge, and zero until there have been two refreshes.
	Reach    time.Duration
	MaxAge   time.Duration
	MaxBytes int64
}

// Store is the embedded history. It is safe for concurrent use.
type Store struct {
	dir     string
	opts    StoreOptions
	lock    *flock.Flock
	engine  *engine.Engine
	queries chan struct{} // one token for each running query

	stop    context.CancelFunc
	stopped chan struct{}

	losses   damage.Losses
	suspect  atomic.Bool // the blocks are due to be read whole
	upkeepMu sync.Mutex  // held while blocks are checked, made or removed

	// dbMu is held for reading while db is in use, and for writing to replace it.
	dbMu   sync.RWMutex
	db     *tsdb.DB // nil while the directory cannot be opened
	budget *budget  // db's

	appendMu sync.Mutex // taken after dbMu
	batch    Batch

	mu       sync.Mutex // guards what follows; never held over I/O
	broken   error      // why db takes no writes until it is opened again
	untidy   error      // why the last compaction failed
	behind   clockStep
	extent   Status        // all but Err and the limits
	spacing  time.Duration // between the last two refreshes
	series   int           // in the last
	isClosed bool
}

// upkeepInterval is how often the store compacts, or tries a failed disk again.
const upkeepInterval = 30 * time.Second

// Open opens the history in dir, which it creates and has to itself.
//
// It fails only for bad options, or with [Locked] if another process has dir.
// Damaged files are set aside: see [Store.Losses].
// On a full or unwritable directory it returns a store that says so
// in its [Status] and keeps trying, because monitoring goes on without history.
func Open(dir string, opts StoreOptions) (*Store, error) {
	if dir == "" {
		return nil, promql.Errorf(promql.Invalid, "history has no directory; set --data-dir")
	}
	if opts.MaxAge < 0 || opts.MaxBytes < 0 || opts.QueryTimeout < 0 || opts.MaxSamples < 0 || opts.MaxQueries < 0 {
		return nil, promql.Errorf(promql.Invalid, "a limit of history is negative; give a positive value, or leave it out for the default")
	}
	opts.MaxAge = cmp.Or(opts.MaxAge, 15*24*time.Hour)
	opts.MaxBytes = cmp.Or(opts.MaxBytes, 1<<30)
	opts.QueryTimeout = cmp.Or(opts.QueryTimeout, 10*time.Second)
	opts.MaxSamples = cmp.Or(opts.MaxSamples, 2_000_000)
	opts.MaxQueries = cmp.Or(opts.MaxQueries, 4)

	ctx, stop := context.WithCancel(context.Background())
	s := &Store{
		dir:     dir,
		opts:    opts,
		lock:    newLock(dir),
		engine:  newEngine(opts),
		queries: make(chan struct{}, opts.MaxQueries),
		stop:    stop,
		stopped: make(chan struct{}),
	}
	if err := s.reopen(nil); promql.KindOf(err) == promql.Locked {
		stop()
		return nil, err
	}
	s.suspect.Store(true)
	go s.run(ctx)
	return s, nil
}

// Status reports the store's state without touching the disk.
func (s *Store) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.extent
	status.MaxAge, status.MaxBytes = s.opts.MaxAge, s.opts.MaxBytes
	status.Err = cmp.Or(s.broken, s.behind.err, s.untidy)
	return status
}

// Losses returns the damage that has been found since Open, oldest first.
func (s *Store) Losses() []damage.Loss { return s.losses.All() }

// Close waits for running queries and releases the directory.
func (s *Store) Close() error {
	s.mu.Lock()
	wasClosed := s.isClosed
	s.isClosed = true
	s.mu.Unlock()
	if wasClosed {
		return nil
	}
	s.stop()
	<-s.stopped

	s.dbMu.Lock()
	defer s.dbMu.Unlock()
	_ = s.fail(promql.Errorf(promql.Closed, "history is closed"))
	if err := errors.Join(s.closeDB(), s.lock.Unlock()); err != nil {
		return s.diskError(err)
	}
	return nil
}

func (s *Store) run(ctx context.Context) {
	defer close(s.stopped)
	s.scrubIfSuspect(ctx)
	tick := time.NewTicker(upkeepInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			s.upkeep(ctx)
		}
	}
}

func (s *Store) scrubIfSuspect(ctx context.Context) {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	if s.failure() == nil && s.suspect.Swap(false) {
		s.scrub(ctx)
	}
}

// upkeep does all the slow work, so that Append never waits for it.
func (s *Store) upkeep(ctx context.Context) {
	s.scrubIfSuspect(ctx)
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	s.mu.Lock()
	broken, rewindTo := s.broken, s.behind.rewindTo
	s.mu.Unlock()
	switch {
	case broken != nil:
		_ = s.reopen(nil) // the status has the error
	case !rewindTo.IsZero():
		_ = s.reopen(func() error { return s.rewind(ctx, rewindTo) })
	default:
		s.compact(ctx)
	}
}

// fail stops writes until upkeep has opened the database again. It returns err
// as the status shows it.
func (s *Store) fail(err error) error {
	if promql.KindOf(err) == "" {
		err = s.diskError(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken = err
	return err
}

func (s *Store) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.broken
}
