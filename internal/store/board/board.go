// Package board gathers all that pages, GraphQL and alerts read of each
// cluster: its latest view, its charts and its past findings.
package board

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/store/damage"
	"github.com/foghorn/foghorn/internal/store/state"
)

// A Source publishes views. A monitor is one.
type Source interface {
	// View returns the latest view, and a channel that closes when there is a newer one.
	View() (*view.View, <-chan struct{})
}

// A Board is every watched cluster, in the order of the configuration. It has at least one.
type Board []*Cluster

// A Cluster is safe for concurrent use.
type Cluster struct {
	Name string
	Source
	Charts *charts.Charts
	Marks  *Marks // nil where no alerts are sent

	mu      sync.Mutex
	past    []state.Past // oldest first; replaced, never changed
	problem string
	losses  []damage.Loss // replaced, never changed
}

// Cluster returns the cluster of that name, or nil. The empty name means the first.
func (b Board) Cluster(name string) *Cluster {
	if i := slices.IndexFunc(b, func(c *Cluster) bool { return name == "" || c.Name == name }); i >= 0 {
		return b[i]
	}
	return nil
}

// Marks returns those that its clusters share, or nil.
func (b Board) Marks() *Marks { return b[0].Marks }

// Holding returns the cluster that has the finding with an id, or nil, and its account.
func (b Board) Holding(id string) (*Cluster, view.Account) {
	for _, c := range b {
		v, _ := c.View()
		if account, found := c.Account(v, id); found {
			return c, account
		}
	}
	return nil, view.Account{}
}

// Views returns each cluster's latest view.
func (b Board) Views() []*view.View {
	views := make([]*view.View, len(b))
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
	c.past = state.Kept(slices.Concat(c.past, cleared))
}

// RememberEarlier adds findings that cleared before all those that it has.
func (c *Cluster) RememberEarlier(cleared []state.Past) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.past = state.Kept(slices.Concat(cleared, c.past))
}

// Compare remembers the findings that have cleared between two views. It returns those, and the ones that opened.
func (c *Cluster) Compare(before, after *view.View, now time.Time) (opened []finding.Finding, past []state.Past) {
	opened, cleared := finding.Changes(before.Findings, after.Findings)
	for i, f := range slices.Backward(cleared) {
		account := state.Past{Finding: f}
		if i < 2*state.MaxPast { // no more are kept
			last := after
			if f.Group != "" && after.Group(f.Group) == nil { // its timeline has gone with it
				last = before
			}
			account = last.AccountOf(&f)
			account.Ending = rules.Ending(&f, after)
		}
		account.Until, account.Seen = now, cmp.Or(f.Seen, before.Time)
		past = append(past, account)
	}
	if len(past) > 0 {
		c.Remember(past...)
	}
	return opened, past
}

// Account returns that of the finding with an id, whether the view has it or it has cleared.
func (c *Cluster) Account(v *view.View, id string) (account view.Account, found bool) {
	if i := slices.IndexFunc(v.Findings, func(f finding.Finding) bool { return f.ID == id }); i >= 0 {
		return v.AccountOf(&v.Findings[i]), true
	}
	for _, p := range slices.Backward(c.Past()) {
		if p.ID == id {
			return p, true
		}
	}
	return account, false
}
