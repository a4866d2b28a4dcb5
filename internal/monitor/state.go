package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/kafka"
)

// State is everything that changes as a cluster is watched. It does no I/O and
// reads no clock, so a recording can drive it. It is not safe for concurrent use.
type State struct {
	cluster Cluster
	book    *lag.Book
	groups  map[string]*groupState
	skew    time.Duration

	snapshot   *cluster.Snapshot
	started    time.Time
	silent     map[int32]silence
	answered   map[int32]bool
	shortSince time.Time
	short      bool
	newDates   bool // the book has some that the groups' lags lack

	metrics *measure.Metrics
	view    *View

	// What an earlier run knew of groups that have not been seen since.
	memory   map[string]pace.Memory
	reopened map[string][]finding.Finding
}

type groupState struct {
	tracker      *pace.Tracker
	logPartition int32
	lag          lag.Group
	findings     []finding.Finding
	saved        int64             // the tracker's Learned when its memory was last taken
	restored     []finding.Finding // open before a restart
	listed       time.Time         // when a snapshot last had it, or the topic first spoke of it
}

// A silence is a broker's run of failures.
type silence struct {
	since   time.Time
	samples int
}

// NewState returns the state of a cluster that has not been seen yet.
func NewState(c Cluster) *State {
	return &State{
		cluster: c, book: lag.NewBook(), groups: make(map[string]*groupState),
		answered: make(map[int32]bool), view: &View{Name: c.Name, Brokers: c.hasBrokers()},
	}
}

func (s *State) group(name string) *groupState {
	g := s.groups[name]
	if g == nil && s.cluster.watches(name) {
		g = &groupState{tracker: pace.NewTracker(s)}
		if s.snapshot != nil {
			g.listed = s.snapshot.Time
		}
		s.groups[name] = g
		s.restore(name, g)
	}
	return g
}

// Apply takes a recent event from the offsets topic.
func (s *State) Apply(e *cluster.Event) {
	g := s.groups[e.Group]
	// History can name any number of groups that have gone. A snapshot brings in those that matter.
	if g == nil && len(s.groups) < kafka.DefaultLimits.Groups && (s.snapshot == nil || !s.snapshot.ShedGroups.Has(e.Group)) {
		g = s.group(e.Group)
	}
	if g != nil {
		g.logPartition = e.LogPartition
		g.tracker.Apply(e)
	}
}

// Recall takes an older one.
func (s *State) Recall(e *cluster.Event) {
	if g := s.groups[e.Group]; g != nil {
		g.tracker.Recall(e)
	}
}

// WantsOlder reports whether a group in that partition of the offsets topic
// has something to learn from its older records.
func (s *State) WantsOlder(partition int32) bool {
	for _, g := range s.groups {
		if g.tracker.WantsOlder() && g.logPartition == partition {
			return true
		}
	}
	return false
}

// Reread takes word that a partition of the offsets topic will be read again.
func (s *State) Reread(partition int32) {
	for _, g := range s.groups {
		if g.logPartition == partition {
			g.tracker.Interrupt()
		}
	}
}

// Arrival gives trackers the book's answer, by the broker's clock.
func (s *State) Arrival(tp cluster.TopicPartition, offset int64) (after, by time.Time) {
	after, by = s.book.Arrival(tp, offset)
	return s.brokerTime(after), s.brokerTime(by)
}

func (s *State) brokerTime(local time.Time) time.Time {
	if local.IsZero() {
		return local
	}
	return local.Add(-s.skew)
}

// Observe takes the next snapshot.
func (s *State) Observe(snapshot *cluster.Snapshot) {
	if s.newDates {
		s.measure() // the book keeps them for one snapshot
	}
	first := s.snapshot == nil
	if s.snapshot = snapshot; first {
		s.started = snapshot.Time
	}
	if replaced := s.book.Observe(snapshot); len(replaced) > 0 {
		for _, g := range s.groups {
			g.tracker.ForgetTopics(replaced)
		}
	}
	for i := range snapshot.Groups {
		if g := s.group(snapshot.Groups[i].Name); g != nil {
			g.listed, g.logPartition = snapshot.Time, snapshot.Groups[i].LogPartition
		}
	}
	// The topic may speak of a new group before a snapshot has it, and a group
	// whose coordinator is restarting drops out for a while.
	maps.DeleteFunc(s.groups, func(_ string, g *groupState) bool { return snapshot.Time.Sub(g.listed) > 2*time.Minute })

	silent := make(map[int32]silence)
	for _, b := range snapshot.Brokers {
		run := s.silent[b.ID]
		if b.Problem == "" {
			s.answered[b.ID] = true
			continue
		}
		if run.samples++; run.since.IsZero() {
			run.since = snapshot.Time
		}
		silent[b.ID] = run
	}
	s.silent = silent

	short := slices.ContainsFunc(snapshot.Topics, func(t cluster.Topic) bool {
		return slices.ContainsFunc(t.Partitions, func(p cluster.Partition) bool { return p.UnderReplicated() })
	})
	if short && !s.short && !first {
		s.shortSince = snapshot.Time
	}
	s.short = short
	s.measure()
}

// Answer takes the brokers' answers to the book's questions about the age of records.
func (s *State) Answer(d *cluster.Dates) {
	s.book.Answer(d)
	s.newDates = true
}

// measure works out each group's lag.
func (s *State) measure() {
	s.newDates = false
	for i := range s.snapshot.Groups {
		seen := &s.snapshot.Groups[i]
		if g := s.groups[seen.Name]; g != nil {
			g.lag = s.book.Measure(seen)
		}
	}
}

// Take takes the next observation. It returns a view if that ends a refresh.
func (s *State) Take(o cluster.Observation) *View {
	switch {
	case o.Event != nil:
		s.Apply(o.Event)
	case o.Older != nil:
		s.Recall(o.Older)
	case o.Reread != nil:
		s.Reread(*o.Reread)
	case o.Snapshot != nil:
		s.Observe(o.Snapshot)
	case o.Dates != nil:
		s.Answer(o.Dates)
	case o.Coverage != nil:
		return s.Judge(*o.Coverage)
	case o.Outage != nil:
		return s.Fail(o.Outage.Problem, o.Outage.Time)
	}
	return nil
}
