package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/cluster"
	"github.com/foghorn/foghorn/internal/diagnose"
	"github.com/foghorn/foghorn/internal/finding"
	"github.com/foghorn/foghorn/internal/offsetlog"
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

	Snapshot *cluster.Snapshot // nil until a refresh has succeeded
	Topics   []Topic           // like Snapshot.Topics
	Groups   []Group           // like Snapshot.Groups
	Disks    []diagnose.Disk
	Log      offsetlog.Coverage

	Findings []finding.Finding // worst first
	Checks   []finding.Check
}

// A Topic is a topic with its totals.
type Topic struct {
	*cluster.Topic
	In      cluster.Maybe[float64] // records a second
	Records cluster.Maybe[int64]   // offsets retained
	Bytes   cluster.Maybe[int64]   // of one replica
	Readers []string               // groups, by name
}

// A Group is a group with its findings.
type Group struct {
	*diagnose.Group
	Findings []finding.Finding // worst first
}

// Fresh reports whether the view's figures are those of the present.
func (v *View) Fresh() bool { return v.Snapshot != nil && v.Problem == "" }

// Blind reports whether the login may see nothing at all. A broker then lists
// no topics and no groups, without an error, and that must not pass for health.
func (v *View) Blind() bool {
	return v.Snapshot != nil && len(v.Snapshot.Denials) > 0 &&
		!slices.ContainsFunc(v.Groups, func(g Group) bool { return g.Problem == "" }) &&
		!slices.ContainsFunc(v.Topics, func(t Topic) bool { return !t.Internal })
}

// Group returns the group of that name, or nil.
func (v *View) Group(name string) *Group {
	if i, ok := slices.BinarySearchFunc(v.Groups, name, func(g Group, name string) int { return cmp.Compare(g.Name, name) }); ok {
		return &v.Groups[i]
	}
	return nil
}

// Topic returns the topic of that name, or nil.
func (v *View) Topic(name string) *Topic {
	if i, ok := slices.BinarySearchFunc(v.Topics, name, func(t Topic, name string) int { return cmp.Compare(t.Name, name) }); ok {
		return &v.Topics[i]
	}
	return nil
}

func topicView(t *cluster.Topic, in cluster.Maybe[float64]) Topic {
	view := Topic{Topic: t, In: in}
	var records, bytes int64
	counted, sized := len(t.Partitions) > 0, len(t.Partitions) > 0
	for i := range t.Partitions {
		p := &t.Partitions[i]
		records, counted = records+max(p.End-p.Start, 0), counted && p.Start >= 0 && p.End >= 0
		bytes, sized = bytes+p.Bytes, sized && p.Bytes >= 0
	}
	if counted {
		view.Records = cluster.Some(records)
	}
	if sized {
		view.Bytes = cluster.Some(bytes)
	}
	return view
}
