package monitor

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// historyPatience is how long past its end a recording waits for history to be read.
const historyPatience = time.Minute

// Record watches the cluster, and hands each observation to write. It goes on
// until ctx ends or, if length is not zero, for that long and until history has
// been read. It fails if the first refresh does, or if write does.
func (m *Monitor) Record(ctx context.Context, length time.Duration, write func(cluster.Observation) error) error {
	// The monitor outlives an interruption, so that the capture can end on a whole refresh.
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var failure error
	m.record = func(o cluster.Observation) {
		if failure == nil {
			failure = write(o)
		}
		if failure != nil {
			giveUp()
		}
	}
	var running sync.WaitGroup
	running.Go(func() { m.Run(watching) })
	unreached := m.awaitEnd(ctx, length)
	stop()
	running.Wait()
	return cmp.Or(failure, unreached)
}

func (m *Monitor) awaitEnd(ctx context.Context, length time.Duration) error {
	var due <-chan time.Time
	if length > 0 {
		due = time.After(length)
	}
	var dueAt time.Time
	for reached := false; ; {
		v, newer := m.View()
		switch {
		case !v.Ready():
		case v.Problem != "" && !reached:
			return errors.New(v.Problem)
		case !dueAt.IsZero() && (!readsHistory(v) || time.Since(dueAt) > historyPatience):
			return nil
		default:
			reached = true
		}
		select {
		case <-newer:
		case dueAt = <-due:
		case <-ctx.Done():
			if !reached {
				return errors.New("it was stopped before the cluster answered")
			}
			// A departure that has just happened is dated at the next refresh.
			if v.Log.Complete() && readsHistory(v) {
				select {
				case <-newer:
				case <-time.After(2 * m.interval):
				}
			}
			return nil
		}
	}
}

func readsHistory(v *view.View) bool {
	return v.Fresh() && (!v.Log.Complete() || v.Log.Shares.Replaying || undated(v))
}
