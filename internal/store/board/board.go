// Package board gathers all that pages, GraphQL and alerts read of each
// cluster: its latest view, its charts and its past findings. It also writes
// each view to the data directory.
package board

import (
	"slices"
	"sync"

	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/store/state"
)

// A Source publishes views. A monitor is one.
type Source interface {
	// View returns the latest view, and a channel that closes when there is a newer one.
	View() (*monitor.View, <-chan struct{})
}

// A Board is every watched cluster, in the order of the configuration. It has at least one.
type Board []*Cluster

// A Cluster is safe for concurrent use.
type Cluster struct {
	Name string
	Source
	Charts *charts.Charts

	mu      sync.Mutex
	past    []state.Past // oldest first; replaced, never changed
	problem string
}

// Cluster returns the cluster of that name, or nil. The empty name means the first.
func (b Board) Cluster(name string) *Cluster {
	if i := slices.IndexFunc(b, func(c *Cluster) bool { return name == "" || c.Name == name }); i >= 0 {
		return b[i]
	}
	return nil
}

// Views returns each cluster's latest view.
func (b Board) Views() []*monitor.View {
	views := make([]*monitor.View, len(b))
	for i, c := range b {
		views[i], _ = c.View()
	}
	return views
}

// Past returns the findings that have cleared, oldest first. The caller must not change them.
func (c *Cluster) Past() []state.Past {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.past
}

// Remember adds findings that have cleared.
func (c *Cluster) Remember(cleared ...state.Past) {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := slices.Concat(c.past, cleared)
	c.past = all[max(len(all)-state.MaxPast, 0):]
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
