package pace

import (
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// origins name a partition that each unsampled gap moved, for today's backlog to be set against.
// A gap holds only a number, since one with a pointer would make work for the garbage collector.
type origins []*cluster.TopicPartition

// An origin is a place in origins, counted from 1. It is 0 for none.
type origin uint16

// originOf numbers a partition.
func (ev *evidence) originOf(tp *cluster.TopicPartition) origin {
	if len(ev.origins) >= 2*maxGaps {
		ev.pruneOrigins()
	}
	return ev.origins.number(tp)
}

func (os *origins) number(tp *cluster.TopicPartition) origin {
	if i := slices.Index(*os, tp); i >= 0 {
		return origin(i + 1)
	}
	*os = append(*os, tp)
	return origin(len(*os))
}

// pruneOrigins drops those that no unsampled gap has.
func (ev *evidence) pruneOrigins() {
	was := ev.origins
	ev.origins = nil
	for _, gaps := range [][]Gap{ev.gaps, ev.long} {
		for i := range gaps {
			if g := &gaps[i]; g.origin > 0 && g.is(unsampled) {
				g.origin = ev.origins.number(was[g.origin-1])
			} else {
				g.origin = 0
			}
		}
	}
}
