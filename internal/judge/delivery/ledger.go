package delivery

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// forgetAfter is how long a partition is kept that the topic no longer speaks of. It is the longest lock that Kafka allows.
const forgetAfter = time.Hour

// A Ledger follows one share group. The zero value knows nothing yet. It is not safe for concurrent use.
type Ledger struct {
	state   Memory
	changed bool
}

// Memory is what a restart would lose, since brokers trim the topic every few
// minutes. It is stored, so its JSON names never change.
type Memory struct {
	Partitions  []partition `json:"partitions,omitempty"`  // in order
	MostReturns int         `json:"most_returns,omitzero"` // of any one record
	Looping     bool        `json:"looping,omitzero"`      // at the last report
	LoopSeen    time.Time   `json:"loop_seen,omitzero"`    // the last report that had a loop
}

// Apply takes the group's next record of the topic, and its settings as last read.
func (l *Ledger) Apply(s *cluster.ShareState, settings cluster.ShareSettings) {
	p := l.partition(s.TopicPartition)
	// Offsets start again if the topic is made anew, and clocks differ between its leaders.
	if s.LogOffset <= p.ReadOffset && !s.Time.After(p.ReadAt) {
		return
	}
	p.ReadOffset, p.ReadAt = s.LogOffset, s.Time
	l.changed = l.changed || p.eventful()
	if !l.state.Looping && p.Loop.over(s.Time, false) {
		p.Loop = loop{}
	}
	p.apply(s, l.terms(settings))
	l.changed = l.changed || p.eventful()
	for _, r := range s.Ranges {
		if r.State == cluster.Available {
			l.state.MostReturns = max(l.state.MostReturns, r.Deliveries)
		}
	}
}

func (l *Ledger) partition(tp cluster.TopicPartition) *partition {
	all := &l.state.Partitions
	i, found := slices.BinarySearchFunc(*all, tp, func(p partition, tp cluster.TopicPartition) int { return p.Compare(tp) })
	if !found {
		*all = slices.Insert(*all, i, partition{TopicPartition: tp})
	}
	return &(*all)[i]
}

// Changed reports whether the memory has changed since the last call.
func (l *Ledger) Changed() bool {
	changed := l.changed
	l.changed = false
	return changed
}

// Memory returns what is worth keeping. It shares nothing that the ledger will change.
func (l *Ledger) Memory() Memory { return l.state.clone() }

// Restore gives a new ledger what an earlier run knew.
func (l *Ledger) Restore(m Memory) { l.state = m.clone() }

func (m Memory) clone() Memory {
	all := m.Partitions
	m.Partitions = nil
	for _, p := range all {
		if p.eventful() {
			p.Held = slices.Clone(p.Held)
			p.Loop.Setbacks = slices.Clone(p.Loop.Setbacks)
			p.GivenUp.Ranges = slices.Clone(p.GivenUp.Ranges)
			m.Partitions = append(m.Partitions, p)
		}
	}
	return m
}
