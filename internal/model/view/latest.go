package view

import (
	"sync/atomic"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Unseen returns the view of a cluster before its first refresh.
func Unseen(setup cluster.Setup) *View {
	return &View{Name: setup.Name, Brokers: setup.Brokers, HasConnect: setup.Connect, Interval: setup.Interval}
}

// Latest hands views to any number of readers. It is safe for concurrent use.
type Latest struct{ published atomic.Pointer[published] }

type published struct {
	view     *View
	replaced chan struct{}
}

// NewLatest returns one that has a first view.
func NewLatest(first *View) *Latest {
	l := &Latest{}
	l.published.Store(&published{first, make(chan struct{})})
	return l
}

// View returns the latest view, and a channel that closes when there is a newer one.
func (l *Latest) View() (*View, <-chan struct{}) {
	p := l.published.Load()
	return p.view, p.replaced
}

// Publish replaces the view, and returns the one before.
func (l *Latest) Publish(v *View) *View {
	old := l.published.Swap(&published{v, make(chan struct{})})
	close(old.replaced)
	return old.view
}
