package board

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/store/damage"
)

// downAfterLoss is how long storage counts as down after damage, though it is
// mended at once. It is long enough for a scrape, and an alert's wait, to see it.
const downAfterLoss = 15 * time.Minute

// SetStorage notes the outcome of the last write to the state file, and the damage found in it so far.
func (c *Cluster) SetStorage(err error, losses []damage.Loss) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.problem, c.losses = "", losses
	if err != nil {
		c.problem = err.Error()
	}
}

// StorageProblem says why history or findings are not being kept on disk, if they are not.
func (c *Cluster) StorageProblem() string {
	c.mu.Lock()
	problem := c.problem
	c.mu.Unlock()
	if store := c.Charts.Store; problem == "" && store != nil {
		if err := store.Status().Err; err != nil {
			return err.Error()
		}
	}
	return problem
}

// Losses returns the damage that has been found in either store since Foghorn started.
func (c *Cluster) Losses() []damage.Loss {
	c.mu.Lock()
	losses := c.losses
	c.mu.Unlock()
	if store := c.Charts.Store; store != nil {
		return slices.Concat(losses, store.Losses())
	}
	return losses
}

// LostWithin reports whether damage was found as recently as that.
func (c *Cluster) LostWithin(d time.Duration) bool {
	return slices.ContainsFunc(c.Losses(), func(l damage.Loss) bool { return time.Since(l.At) < d })
}

// StorageUp reports whether all is being kept, and nothing has just been lost.
func (c *Cluster) StorageUp() bool {
	return c.StorageProblem() == "" && !c.LostWithin(downAfterLoss)
}
