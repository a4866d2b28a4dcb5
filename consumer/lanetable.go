package consumer

import (
	"iter"
	"math/bits"
	"math/rand/v2"
)

// A laneTable finds a partition's shared lanes by hash. Most records open and close
// a lane, and a Go map would take a tenth of the time that each one costs. This one
// chains the lanes themselves. Its zero value is empty.
type laneTable struct {
	buckets []*lane // a power of two, and at least as many as there are lanes
	count   int
}

// scatter is random, so that no choice of keys can crowd one bucket.
var scatter = rand.Uint64() | 1

func (t *laneTable) bucket(hash uint64) **lane {
	i, _ := bits.Mul64(hash*scatter, uint64(len(t.buckets)))
	return &t.buckets[i]
}

func (t *laneTable) get(hash uint64) *lane {
	if t.count == 0 {
		return nil
	}
	l := *t.bucket(hash)
	for l != nil && l.hash != hash {
		l = l.sibling
	}
	return l
}

// add takes a lane whose hash is not in the table.
func (t *laneTable) add(l *lane) {
	if t.count == len(t.buckets) {
		larger := laneTable{buckets: make([]*lane, max(4, 4*t.count))}
		for old := range t.all() {
			larger.add(old)
		}
		*t = larger
	}
	first := t.bucket(l.hash)
	l.sibling, *first = *first, l
	t.count++
}

func (t *laneTable) remove(l *lane) {
	link := t.bucket(l.hash)
	for *link != l {
		link = &(*link).sibling
	}
	*link, l.sibling = l.sibling, nil
	t.count--
}

// all lets the caller move each lane to another table.
func (t *laneTable) all() iter.Seq[*lane] {
	return func(yield func(*lane) bool) {
		for _, l := range t.buckets {
			for l != nil {
				next := l.sibling
				if !yield(l) {
					return
				}
				l = next
			}
		}
	}
}
