package eviction

import (
	"slices"

	"github.com/foghorn/foghorn/internal/judge/roster"
)

// Memory is the whole of a ledger. It is stored, so its JSON names never change.
type Memory struct {
	Count Count  `json:"count"`
	Cases []Case `json:"cases,omitempty"` // oldest first
}

// Revision returns a number that changes whenever Memory does.
func (l *Ledger) Revision() int { return l.revision }

// Memory returns a copy of the ledger.
func (l *Ledger) Memory() *Memory {
	memory := &Memory{Count: l.count}
	for _, c := range l.cases {
		memory.Cases = append(memory.Cases, c.clone())
	}
	return memory
}

// Restore gives a new ledger an earlier one's memory. It returns the departures, for the roster.
func (l *Ledger) Restore(memory *Memory) (departures []*roster.Departure) {
	l.count, l.stale = memory.Count, true
	for i := range memory.Cases {
		if memory.Cases[i].Departure == nil {
			continue
		}
		c := new(memory.Cases[i].clone())
		l.cases, departures = append(l.cases, c), append(departures, c.Departure)
		l.awaitRetry(c)
	}
	return departures
}

func (c *Case) clone() Case {
	copied := *c
	copied.Departure, copied.Held = new(*c.Departure), slices.Clone(c.Held)
	return copied
}
