package lag

import "slices"

// Memory is what took minutes of watching to learn of a group's lag. It is
// stored, so its JSON names never change.
type Memory struct {
	Trend   trend   `json:"trend,omitzero"`
	Gaining gaining `json:"gaining,omitzero"`
}

// Memory returns a copy of what is worth keeping of a group.
func (b *Book) Memory(name string) Memory {
	g := b.groups[name]
	if g == nil {
		return Memory{}
	}
	m := Memory{g.trend, g.gaining}
	for i, scale := range m.Trend.Scales {
		m.Trend.Scales[i] = slices.Clone(scale)
	}
	return m
}

// Restore gives a group that has not been measured yet an earlier run's memory.
func (b *Book) Restore(name string, m Memory) {
	b.groups[name] = &group{trend: m.Trend, gaining: m.Gaining}
}
