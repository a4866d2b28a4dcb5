package cluster

import (
	"slices"
	"time"
)

// Coverage says how much of OffsetsTopic has been read.
type Coverage struct {
	// Problem says why the topic cannot be read at all. Denied is set if the
	// reason is a missing right.
	Problem string `json:"problem,omitzero"`
	Denied  bool   `json:"denied,omitzero"`

	Partitions []PartitionCoverage `json:"partitions,omitempty"` // by number; empty while the topic is unknown
	Records    int64               `json:"records,omitzero"`     // offsets read so far
	Total      int64               `json:"total,omitzero"`       // offsets read and still to read
	Behind     int64               `json:"behind,omitzero"`      // recent offsets still to read
	Bytes      int64               `json:"bytes,omitzero"`
	Damaged    int                 `json:"damaged,omitzero"`

	// Since is the time from which every partition's history has been read. It
	// is zero where that is all that the topic holds.
	Since time.Time `json:"since,omitzero"`

	// DeepSince is likewise, of those that are not Brief. It is set only while some are.
	DeepSince time.Time `json:"deep_since,omitzero"`

	// Skew is how far this machine's clock runs ahead of the brokers'.
	Skew time.Duration `json:"skew,omitzero"`

	// Shares says the same of ShareTopic.
	Shares ShareCoverage `json:"shares,omitzero"`
}

// PartitionCoverage is the part of Coverage that concerns one partition.
type PartitionCoverage struct {
	Needed   bool `json:"needed,omitzero"`   // a watched group is, or may be, kept here
	Replayed bool `json:"replayed,omitzero"` // recent history has been read to its end once
	Brief    bool `json:"brief,omitzero"`    // but only its latest minutes, and it will be read again from further back
	Recalled bool `json:"recalled,omitzero"` // all of it has, and whatever was needed of the older records
	Current  bool `json:"current,omitzero"`  // new records are being read as they come
	Shed     bool `json:"shed,omitzero"`     // it is written faster than it can be read, and has been set aside
	Stalled  bool `json:"stalled,omitzero"`  // fetches have failed for minutes
}

// GivenUp reports whether samples must stand in for the partition.
func (p PartitionCoverage) GivenUp() bool { return p.Shed || p.Stalled }

// Lagging reports whether what has been read of the partition is older than a sample.
func (p PartitionCoverage) Lagging() bool { return p.Replayed && !p.Current }

// Of returns the coverage of the partition that holds a group.
func (c *Coverage) Of(g *Group) PartitionCoverage {
	if int(g.LogPartition) >= len(c.Partitions) {
		return PartitionCoverage{}
	}
	return c.Partitions[g.LogPartition]
}

// SinceOf returns the time from which a group's history has been read, or zero if that is all of it.
func (c *Coverage) SinceOf(g *Group) time.Time {
	if c.Of(g).Brief || !slices.ContainsFunc(c.Partitions, func(p PartitionCoverage) bool { return p.Brief }) {
		return c.Since
	}
	return c.DeepSince
}

// Count returns how many partitions are needed, and how many of those pass the test.
func (c *Coverage) Count(test func(PartitionCoverage) bool) (passed, needed int) {
	for _, p := range c.Partitions {
		if p.Needed {
			needed++
			if test(p) {
				passed++
			}
		}
	}
	return passed, needed
}

// Followed reports whether every partition that is needed is being read.
func (c *Coverage) Followed() bool {
	return c.Problem == "" && len(c.Partitions) > 0 && !slices.ContainsFunc(c.Partitions, PartitionCoverage.GivenUp)
}

// Complete reports whether there is nothing left to wait for.
func (c *Coverage) Complete() bool {
	done, needed := c.Count(func(p PartitionCoverage) bool { return p.Recalled || p.GivenUp() })
	return c.Problem != "" || len(c.Partitions) > 0 && done == needed
}
