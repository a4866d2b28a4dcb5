package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/foghorn/foghorn/internal/store/board"
)

// How far the heap may grow between collections, in per cent. Most of it lives long, so Go's 100 would waste memory.
const (
	usualGrowth = 30
	// refreshGrowth leaves room for a whole refresh, which is about 35.
	refreshGrowth = 55
)

// ourGrowth reports whether the user has left it to us.
func ourGrowth() bool { return os.Getenv("GOGC") == "" }

func setGrowth(percent int) {
	if ourGrowth() {
		debug.SetGCPercent(percent)
	}
}

// collectBetweenRefreshes moves the collection of garbage to when a cluster's work is done. Left to itself it
// begins within a refresh, where it finds two views alive, slows that refresh, and sets its next goal by both.
func collectBetweenRefreshes(ctx context.Context, c *board.Cluster) {
	const afterView = time.Second // by which it has been stored, and the last one let go
	for ourGrowth() {
		_, newer := c.View()
		select {
		case <-ctx.Done():
			return
		case <-newer:
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(afterView):
		}
		if v, _ := c.View(); v.Log.Complete() { // history is garbage throughout, and has no such pauses
			setGrowth(refreshGrowth)
		}
		if heapGrowth() >= usualGrowth/2 {
			runtime.GC()
		}
	}
}

// heapGrowth returns how far the heap has grown since the last collection, in per cent.
func heapGrowth() uint64 {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	live, now := heap[0].Value.Uint64(), heap[1].Value.Uint64()
	return 100 * (max(now, live) - live) / max(live, 1)
}
