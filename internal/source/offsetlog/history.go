package offsetlog

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/source/rawlog"
)

// Two hours of a large cluster's commits take minutes to read. So the first pass
// is brief: it takes only the latest records of each long partition. Deepen then has
// those partitions read again, a few at a time. Helpers do both, on connections of
// their own, since from far away one fetch at a time spends its life waiting.

const (
	// briefRecords is what the first pass takes of a cluster, which is about 70 MB.
	briefRecords = 1_000_000
	// briefAbove is how many times its share a partition must hold, for reading it twice to pay.
	briefAbove = 3

	helpers = 6 // for all brokers
	// oneFetch is about as many commits as a fetch brings.
	oneFetch = 25_000
)

// place decides where to cut each partition that has not been read yet.
func (r *Reader) place(ctx context.Context, broker int32, led []*partition) error {
	var unplaced []*partition
	var numbers []int32
	r.mu.Lock()
	for _, p := range led {
		if !p.placed {
			unplaced, numbers = append(unplaced, p), append(numbers, p.number)
		}
	}
	r.mu.Unlock()
	if len(unplaced) == 0 {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	window := time.Now().Add(-RecentWindow)
	var offsets [3]map[int32]int64
	var errs [3]error
	var asking sync.WaitGroup
	for i, timestamp := range []int64{rawlog.Earliest, window.UnixMilli(), rawlog.Latest} {
		asking.Go(func() { offsets[i], errs[i] = r.log.Offsets(ctx, broker, numbers, timestamp) })
	}
	asking.Wait()

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range unplaced {
		start, ok1 := offsets[0][p.number]
		recent, ok2 := offsets[1][p.number]
		end, ok3 := offsets[2][p.number]
		if !p.placed && ok1 && ok2 && ok3 {
			r.cut(p, min(start, end), min(recent, end), end, window)
		}
	}
	return cmp.Or(errs[:]...)
}

// cut takes a partition's offsets. recent is the first after window, or below zero if there is none.
func (r *Reader) cut(p *partition, start, recent, end int64, window time.Time) {
	p.placed, p.end = true, end
	if p.replayed { // the log was truncated under us: what was read must not be read twice
		p.recent.next = min(max(p.recent.next, start), end)
		return
	}
	if recent < 0 {
		recent = end
	}
	p.start, p.cut, p.since = start, max(recent, start), window
	if end-start <= r.opts.WholeBelow {
		p.cut = start
	} else if end-p.cut > r.opts.MaxRecent {
		p.cut, p.since = end-r.opts.MaxRecent, time.Time{}
	}
	if share := r.opts.Brief / int64(r.needed()); p.mayBeBrief && end-p.cut > briefAbove*share {
		p.deep = &depth{p.cut, p.since}
		p.cut, p.since = end-share, time.Time{}
	}
	p.begin()
}

// A depth is where a partition's recent records begin, and the time there. That is zero if unknown.
type depth struct {
	cut   int64
	since time.Time
}

func (p *partition) begin() { p.old.next, p.recent.next, p.recalled = p.start, p.cut, p.cut == p.start }

func (r *Reader) needed() (n int) {
	for _, p := range r.partitions {
		if p.needed {
			n++
		}
	}
	return n
}

// Prefer gives the order in which to read history: a number for each partition, with the highest first.
func (r *Reader) Prefer(urgency map[int32]int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.urgency = urgency
}

// Deepen lets the partitions that were read briefly be read again, if they are at least so urgent.
func (r *Reader) Deepen(urgency int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deepenFrom = urgency
	for broker := range r.workers {
		r.wake(broker)
	}
}

// Unread returns how many recent records of history are still to be read, in the partitions that are at least so urgent.
func (r *Reader) Unread(urgency int) (records int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.partitions {
		switch {
		case r.urgency[p.number] < urgency || p.shed():
		case p.deep != nil:
			records += p.end - p.deep.cut
		case !p.replayed:
			records += max(p.end-p.recent.next, 0)
		}
	}
	return records
}

func (r *Reader) mayDeepen(p *partition) bool {
	return p.deep != nil && p.replayed && r.urgency[p.number] >= r.deepenFrom
}

// callHelpers starts a worker's helpers, if it has more history than a fetch or two bring. It reports whether any are at work.
func (r *Reader) callHelpers(ctx context.Context, broker int32, led []*partition) (helped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var backlog int64
	for _, p := range led {
		if !p.replayed {
			backlog += p.end - p.recent.next
		}
	}
	needed := !r.denied && (backlog > 2*oneFetch || slices.ContainsFunc(led, r.mayDeepen))
	for lane := range helpers {
		h := helper{broker, lane}
		if needed && lane*len(r.workers) < helpers && !r.helping[h] {
			r.helping[h] = true
			r.work.Go(func() { r.help(ctx, h) })
		}
		helped = helped || r.helping[h]
	}
	return helped
}

type helper struct {
	broker int32
	lane   int
}

// help reads history until none is left, or a fetch fails. The worker then calls again.
func (r *Reader) help(ctx context.Context, h helper) {
	broker, log := h.broker, rawlog.Topic{Name: r.log.Name, Request: r.opts.Lane(h.lane)}
	for ctx.Err() == nil {
		claimed := r.claim(broker)
		if len(claimed) == 0 {
			break
		}
		log.Hurry = r.urgent(claimed[0])
		_, _, err := r.readRecent(ctx, broker, claimed, 0, log)
		r.mu.Lock()
		for _, p := range claimed {
			p.claimed = false
		}
		r.mu.Unlock()
		r.noteDenial(err)
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(retryPause):
			}
			break
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.helping, h)
	r.wake(broker) // older records may be next
}

func (r *Reader) urgent(p *partition) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.urgency[p.number] > 0
}

// claim returns the most urgent partitions that fill a fetch. It deepens one only when no other waits.
func (r *Reader) claim(broker int32) (claimed []*partition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	free := slices.DeleteFunc(slices.Clone(r.partitions), func(p *partition) bool { return p.leader != broker || !p.placed || p.claimed || p.shed() })
	// Of equals, the one that has waited longest, so that all gain on their backlogs.
	slices.SortStableFunc(free, func(a, b *partition) int {
		return cmp.Or(r.urgency[b.number]-r.urgency[a.number], a.fetched.Compare(b.fetched))
	})
	var records int64
	for _, p := range free {
		if !p.replayed && records < oneFetch {
			p.claimed, claimed = true, append(claimed, p)
			records += p.end - p.recent.next
		}
	}
	if i := slices.IndexFunc(free, r.mayDeepen); len(claimed) == 0 && i >= 0 {
		return []*partition{r.claimDeep(free[i])}
	}
	return claimed
}

func (r *Reader) claimDeep(brief *partition) *partition {
	p := r.afresh(brief, shedding{})
	p.leader, p.placed, p.claimed = brief.leader, true, true
	p.start, p.cut, p.end, p.since = brief.start, brief.deep.cut, brief.end, brief.deep.since
	p.begin()
	r.partitions[p.number] = p
	return p
}
