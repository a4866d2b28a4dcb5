package judgetest

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Read is the coverage of an offsets topic that has been read to its end.
var Read = cluster.Coverage{Partitions: []cluster.PartitionCoverage{{Needed: true, Replayed: true, Recalled: true, Current: true}}}

// A Feed hands a judge one kind of observation at a time.
type Feed struct{ *judge.Judge }

// NewFeed returns a feed to a new judge of a cluster with brokers. The test may change the settings at any time.
func NewFeed(name string, settings map[string]cluster.GroupSettings) Feed {
	return Feed{judge.New(cluster.Setup{Name: name, Brokers: true, Groups: settings})}
}

// Apply takes an event from the offsets topic.
func (f Feed) Apply(e *cluster.Event) { f.Take(cluster.Observation{Event: e}) }

// Refresh takes a snapshot, and returns its view.
func (f Feed) Refresh(s *cluster.Snapshot, log cluster.Coverage) *view.View {
	f.Take(cluster.Observation{Snapshot: s})
	return f.Take(cluster.Observation{Coverage: &log})
}

// Fail takes a refresh that reached no broker, and returns its view.
func (f Feed) Fail(problem string, now time.Time) *view.View {
	return f.Take(cluster.Observation{Outage: &cluster.Outage{Time: now, Problem: problem}})
}
