package board

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/silence"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A Lens is a Source that shows another's views with their marks. It outlives that source,
// so that readers notice nothing when a cluster's monitor is replaced.
type Lens struct {
	marks *Marks
	shown *view.Latest

	mu     sync.Mutex
	raw    *view.View
	muted  func(code finding.Code, group string) bool
	expiry *time.Timer // at the end of the next silence
}

// NewLens returns a lens that shows one view until it is told to follow a source.
func NewLens(marks *Marks, first *view.View) *Lens {
	l := &Lens{marks: marks, shown: view.NewLatest(first), raw: first}
	l.expiry = time.AfterFunc(silence.Longest, func() { l.show(nil) })
	marks.mu.Lock()
	marks.lenses[l] = true
	marks.mu.Unlock()
	l.show(nil)
	return l
}

// View implements Source.
func (l *Lens) View() (*view.View, <-chan struct{}) { return l.shown.View() }

// Mute replaces the test of which findings are left out, in the present view too.
func (l *Lens) Mute(muted func(code finding.Code, group string) bool) {
	l.mu.Lock()
	l.muted = muted
	l.mu.Unlock()
	l.show(nil)
}

// Follow shows a source's views until ctx ends. Until it has one that is ready, the last stays.
func (l *Lens) Follow(ctx context.Context, source Source) {
	for {
		v, newer := source.View()
		if v.Ready() {
			l.show(v)
		}
		select {
		case <-newer:
		case <-ctx.Done():
			return
		}
	}
}

// show publishes a view, or with nil the last one again.
func (l *Lens) show(v *view.View) {
	l.mu.Lock()
	defer l.mu.Unlock()
	active, _ := l.marks.Silences(time.Now())
	l.raw = cmp.Or(v, l.raw)
	l.shown.Publish(l.raw.Marked(view.Marks{Muted: l.muted, Teams: l.marks.Teams(), Silences: active}))
	if len(active) > 0 {
		l.expiry.Reset(time.Until(active[len(active)-1].Until))
	}
}

// Close tells those who still follow the lens that its cluster has gone. Follow must have returned.
func (l *Lens) Close() {
	l.marks.mu.Lock()
	delete(l.marks.lenses, l)
	l.marks.mu.Unlock()
	l.mu.Lock()
	last := *l.raw
	l.mu.Unlock()
	last.Problem = "it is no longer watched"
	l.show(&last)
	l.expiry.Stop()
}
