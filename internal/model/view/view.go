// Package view holds all that is known of a cluster at one instant: what the
// judge concludes, and every output reads. It does no I/O.
package view

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/team"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A View is all that is known of a cluster at one instant. Nobody changes it
// once it has been published, so any number of readers need no lock.
type View struct {
	Name     string
	Time     time.Time // when it was made
	Interval time.Duration
	Took     time.Duration // the refresh that made it

	// Problem says why the last refresh failed. The rest of the view is then as
	// old as Snapshot.Time.
	Problem string

	// Replayed says that it is from a capture, so its Time stands still. Cut says that the capture lacks its end.
	Replayed, Cut bool
	// OutOfTime says that it is from a check whose deadline passed while history was read. Stopped says that its user ended it.
	OutOfTime, Stopped bool

	// Brokers says that brokers are named. Without them, Snapshot stays nil, and
	// topics and groups are only what Prometheus shows: names, rates and lag.
	Brokers bool
	// HasConnect says that a Kafka Connect is named.
	HasConnect bool

	Snapshot *cluster.Snapshot // nil until a refresh has succeeded
	Metrics  *measure.Metrics  // nil unless a Prometheus is named and has been asked
	Connect  *cluster.Connect  // nil unless a Kafka Connect is named and has been asked
	Topics   []Topic           // by name
	Groups   []Group           // by name
	Disks    []Disk
	Log      cluster.Coverage
	Moving   Moving

	Findings []finding.Finding // worst first
	Checks   []finding.Check
	Changes  []Change // by number

	Teams team.Teams
	muted []finding.Finding // which Findings lacks
	parts *parts            // nil until it is marked
	team  string            // that it is narrowed to
}

// A Topic is a topic with its totals.
type Topic struct {
	*cluster.Topic
	In      cluster.Maybe[float64] // records a second
	Records cluster.Maybe[int64]   // offsets retained
	Bytes   cluster.Maybe[int64]   // on disk, counting every replica
	Count   cluster.Maybe[int]     // partitions
	Readers []string               // groups, by name

	Transactions Transactions
	Traffic      Traffic

	BytesIn, BytesOut cluster.Maybe[float64] // a second
	// Estimated says that those are from the size of its records on disk, and not from Prometheus.
	Estimated   bool
	Writers     []Writer     // only Prometheus shows them
	Transactors []Transactor // the latest first
}

// A Disk is one log directory and its forecast.
type Disk struct {
	Broker int32
	cluster.Disk
	Filling
}

// Filling says how a disk's free space is changing.
type Filling struct {
	PerSecond cluster.Maybe[float64] // bytes
	FullIn    cluster.Maybe[time.Duration]
	Watched   time.Duration
}

// Moving is a reassignment, and how it is getting on. It is zero if none is known of.
type Moving struct {
	cluster.Reassignment
	Watched time.Duration
	// Still is for how long no partition has arrived, and what is left to copy has not been less than before.
	Still time.Duration
}

// Progress says in a sentence how far it has got.
func (m Moving) Progress() string {
	text := words.Count(m.Partitions, "partition") + " " + words.Verb(m.Partitions, "is", "are") + " being reassigned"
	if m.Left < 0 || m.Total == 0 {
		return text + "."
	}
	return text + ", with " + words.Bytes(m.Total-m.Left) + " of " + words.Bytes(m.Total) + " copied."
}

// A Writer is a producer that exports its own rate.
type Writer struct {
	ClientID string
	Rate     float64 // records a second
}

// A Transactor is a producer that has been seen with a transaction open. No other has a name that brokers tell.
type Transactor struct {
	ID      string // its transactional.id
	Timeout time.Duration
	Seen    time.Time
}

// Fresh reports whether the brokers' figures are those of the present.
func (v *View) Fresh() bool { return v.Snapshot != nil && v.Problem == "" }

// Now returns the present, as far as this view is concerned.
func (v *View) Now(clock time.Time) time.Time {
	if v.Replayed {
		return v.Time
	}
	return clock
}

// Ready reports whether the first refresh has ended, well or badly.
func (v *View) Ready() bool { return !v.Time.IsZero() }

// DataTime returns when the figures were read, or zero if there are none.
func (v *View) DataTime() time.Time {
	switch {
	case v.Snapshot != nil:
		return v.Snapshot.Time
	case v.Metrics != nil && !v.Brokers:
		return v.Metrics.Time
	}
	return time.Time{}
}

// Blind reports whether the login may see no topic, and so no lag. A broker then
// lists none, without an error, and that must not pass for health.
func (v *View) Blind() bool {
	if v.Snapshot == nil || len(v.Snapshot.Denials) == 0 || slices.ContainsFunc(v.Topics, func(t Topic) bool { return !t.Internal }) {
		return false
	}
	return v.Snapshot.TopicsHidden || !slices.ContainsFunc(v.Groups, func(g Group) bool { return g.Problem == "" })
}

// Group returns the group of that name, or nil.
func (v *View) Group(name string) *Group {
	return cluster.Find(v.Groups, name, func(g *Group) string { return g.Name })
}

// GroupByHandle returns the group with that name or handle, or nil.
func (v *View) GroupByHandle(handle string) *Group {
	if g := v.Group(handle); g != nil {
		return g
	}
	if i := slices.IndexFunc(v.Groups, func(g Group) bool { return words.Handle(g.Name) == handle }); i >= 0 {
		return &v.Groups[i]
	}
	return nil
}

// Topic returns the topic of that name, or nil.
func (v *View) Topic(name string) *Topic {
	return cluster.Find(v.Topics, name, func(t *Topic) string { return t.Name })
}

// Incidents returns the findings, with those that opened together as one.
func (v *View) Incidents() []finding.Incident {
	findings := make([]*finding.Finding, len(v.Findings))
	for i := range findings {
		findings[i] = &v.Findings[i]
	}
	return finding.Incidents(findings)
}
