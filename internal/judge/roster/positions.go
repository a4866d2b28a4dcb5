package roster

import (
	"cmp"
	"iter"
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// positions are a group's, by partition. Each commit and each refresh looks all of
// them up, mostly in order, so this is a sorted list for each topic and not one map.
type positions struct {
	topics []topicPositions // by name
	recent int              // the topic that was last looked up
}

type topicPositions struct {
	name string
	list []*position // by number
}

func (ps *positions) findTopic(name string) (int, bool) {
	if ps.recent < len(ps.topics) && ps.topics[ps.recent].name == name {
		return ps.recent, true
	}
	i, found := slices.BinarySearchFunc(ps.topics, name, func(t topicPositions, name string) int { return cmp.Compare(t.name, name) })
	ps.recent = i
	return i, found
}

func (t *topicPositions) find(number int32) (int, bool) {
	if n := int(number); 0 <= n && n < len(t.list) && t.list[n].Partition == number {
		return n, true
	}
	return slices.BinarySearchFunc(t.list, number, func(p *position, number int32) int { return cmp.Compare(p.Partition, number) })
}

// get returns a position, or nil.
func (ps *positions) get(tp cluster.TopicPartition) *position {
	if i, found := ps.findTopic(tp.Topic); found {
		if n, found := ps.topics[i].find(tp.Partition); found {
			return ps.topics[i].list[n]
		}
	}
	return nil
}

// add takes a position that is not there yet.
func (ps *positions) add(p *position) {
	i, found := ps.findTopic(p.Topic)
	if !found {
		ps.topics = slices.Insert(ps.topics, i, topicPositions{name: p.Topic})
	}
	t := &ps.topics[i]
	n, _ := t.find(p.Partition)
	p.Topic, t.list = t.name, slices.Insert(t.list, n, p)
}

// remove takes a position that is there.
func (ps *positions) remove(p *position) {
	i, _ := ps.findTopic(p.Topic)
	t := &ps.topics[i]
	n, _ := t.find(p.Partition)
	if t.list = slices.Delete(t.list, n, n+1); len(t.list) == 0 {
		ps.topics = slices.Delete(ps.topics, i, i+1)
	}
}

func (ps *positions) all() iter.Seq[*position] {
	return func(yield func(*position) bool) {
		for _, t := range ps.topics {
			for _, p := range t.list {
				if !yield(p) {
					return
				}
			}
		}
	}
}
