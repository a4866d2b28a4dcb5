package consumer

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
)

// A commitment is what is committed for a partition.
type commitment struct {
	offset   int64
	epoch    int32
	metadata string
}

var noCommitment = commitment{offset: -1, epoch: -1}

// stuckAfter is how long a handler runs before its record is named in the commit.
const stuckAfter = time.Minute

// A checkpoint is a partition's progress at one instant. The offset and the
// metadata of a commit both come from it, so they cannot disagree.
type checkpoint struct {
	header progress.Progress // without Done and Keys
	epoch  int32             // to commit with the offset
	holes  []hole            // the unfinished offsets below next, ascending
	next   int64
	// What the previous owner finished from next on.
	laterDone []progress.Range
	laterKeys []progress.Key
}

type hole struct {
	offset int64
	hash   uint64
	keyed  bool // all later records of its key are unfinished too
}

// checkpoint returns nil if the partition has nothing new to commit.
func (e *engine) checkpoint(p *partition) *checkpoint {
	e.mu.Lock()
	defer e.mu.Unlock()
	// A running handler can turn its record into a stuck one just by taking long.
	if p.dropped || p.highWatermark < 0 || !p.changed && p.running == 0 {
		return nil
	}
	p.changed = false
	c := &checkpoint{
		header: progress.Progress{TopicID: p.topicID, Offset: p.next, Epoch: p.epoch},
		epoch:  p.epoch, next: p.next, holes: make([]hole, 0, p.records),
	}
	if p.first != nil {
		c.header.Offset, c.epoch = p.first.offset, p.first.epoch
	}
	now := e.clock()
	for en := p.first; en != nil; en = en.next {
		l, t := en.lane, en.trouble
		c.holes = append(c.holes, hole{en.offset, l.hash, l.shared && e.cfg.Order == ByKey})
		switch {
		case t != nil && (t.failures > 0 || time.Since(t.since) >= stuckAfter):
			c.noteStuck(progress.Stuck{Offset: en.offset, Attempts: min(t.failures, math.MaxInt32), Since: t.since})
		case l.head == en && l.state == laneRunning && now-l.started >= stuckAfter:
			c.noteStuck(progress.Stuck{Offset: en.offset, Since: e.born.Add(l.started)})
		}
	}
	if was := p.inherited; was != nil {
		c.carry(was)
	}
	return c
}

func (c *checkpoint) noteStuck(s progress.Stuck) {
	if c.header.Stuck == nil || s.Since.Before(c.header.Stuck.Since) {
		c.header.Stuck = &s
	}
}

// carry keeps the part of the previous owner's progress that is not fetched yet.
func (c *checkpoint) carry(was *progress.Progress) {
	c.header.Epoch = was.Epoch
	if was.Stuck != nil && was.Stuck.Offset >= c.next {
		c.noteStuck(*was.Stuck)
	}
	for _, r := range was.Done {
		if r.To > c.next {
			c.laterDone = append(c.laterDone, progress.Range{From: max(r.From, c.next), To: r.To})
		}
	}
	if len(c.laterDone) > 0 {
		for _, k := range was.Keys {
			k.From = max(k.From, c.next)
			c.laterKeys = append(c.laterKeys, k)
		}
	}
}

// encode fits the checkpoint into limit bytes, and reports whether all of it did.
// Plain ranges come first. If they are too many, the keys with the most holes are
// named in place of their holes, and the form that reaches furthest wins.
func (c *checkpoint) encode(limit int) (best commitment, whole bool) {
	best = commitment{offset: c.header.Offset, epoch: c.epoch}
	holes, end := c.holes, c.next
	// Holes with nothing finished after them need no mention.
	for len(c.laterDone) == 0 && len(holes) > 0 && holes[len(holes)-1].offset == end-1 {
		holes, end = holes[:len(holes)-1], end-1
	}
	var deepest []progress.Key
	furthest := int64(-1)
	for i, keys := range []int{0, 4, 16, 64, 128, 224} {
		if i == 1 {
			deepest = deepestKeys(holes)
		}
		p := c.describe(holes, end, deepest[:min(keys, len(deepest))])
		metadata, reach := p.Encode(limit)
		if reach == p.End() {
			best.metadata = metadata
			return best, true
		}
		if reach > furthest {
			best.metadata, furthest = metadata, reach
		}
		if i > 0 && keys >= len(deepest) {
			break
		}
	}
	return best, false
}

// deepestKeys returns the keys of the holes, those with the most first.
func deepestKeys(holes []hole) []progress.Key {
	byHash := map[uint64]progress.Key{}
	for _, h := range holes {
		if h.keyed {
			addHoles(byHash, progress.Key{Hash: h.hash, From: h.offset, Count: 1})
		}
	}
	return slices.SortedFunc(maps.Values(byHash), func(a, b progress.Key) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.From, b.From))
	})
}

func addHoles(byHash map[uint64]progress.Key, k progress.Key) {
	if old, ok := byHash[k.Hash]; ok {
		k.From, k.Count = min(k.From, old.From), k.Count+old.Count
	}
	byHash[k.Hash] = k
}

// describe returns the progress up to end, with the named keys as exceptions.
func (c *checkpoint) describe(holes []hole, end int64, named []progress.Key) progress.Progress {
	p := c.header
	done := func(from, to int64) {
		switch n := len(p.Done); {
		case from == to:
		case n > 0 && p.Done[n-1].To == from:
			p.Done[n-1].To = to
		default:
			p.Done = append(p.Done, progress.Range{From: from, To: to})
		}
	}
	keys := map[uint64]progress.Key{}
	for _, k := range slices.Concat(named, c.laterKeys) {
		addHoles(keys, k)
	}
	from := p.Offset
	for _, h := range holes {
		if k, ok := keys[h.hash]; !ok || !h.keyed || h.offset < k.From {
			done(from, h.offset)
			from = h.offset + 1
		}
	}
	done(from, end)
	for _, r := range c.laterDone {
		done(r.From, r.To)
	}
	p.Keys = slices.SortedFunc(maps.Values(keys), func(a, b progress.Key) int { return cmp.Compare(a.Hash, b.Hash) })
	return p
}
