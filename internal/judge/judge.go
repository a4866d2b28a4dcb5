// Package judge turns observations into views. It does no I/O and reads no
// clock, so a capture drives it as a live cluster does.
//
// For each group, package roster follows the members, package eviction says why
// they left, package pace learns how they work, package lag how far behind they
// are, and package capacity how many they need to be. Package delivery follows a
// share group's records, and package traffic a topic's producers.
// Package rules then makes findings of it, and package
// change notes what is different from one view to the next.
package judge

import (
	"cmp"
	"maps"
	"time"

	"github.com/foghorn/foghorn/internal/judge/change"
	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A Judge holds everything that changes as one cluster is watched. It is not safe for concurrent use.
type Judge struct {
	setup   cluster.Setup
	stated  map[string]cluster.GroupSettings // by a capture, in place of its rules
	book    *lag.Book
	groups  map[string]*group
	topics  map[string]*topic
	asking  []*group // those whose ledgers have questions
	brokers brokers
	moves   moves
	sight   sight         // of the whole cluster, which a group that is first seen starts from
	tracker rules.Tracker // of the findings that concern no single group
	changes change.Tracker
	earlier earlier

	hindsight      hindsight
	transactionsAt time.Time // when the last list of them was read

	snapshot *cluster.Snapshot
	metrics  *measure.Metrics
	connect  *cluster.Connect
	skew     time.Duration // how far our clock is ahead of the brokers'
	started  time.Time
	newDates bool // the book has some that the groups' lags lack
	view     *view.View
}

const (
	// mostGroups, the limit of a snapshot, also bounds those that only events have named. History can name any
	// number that have gone, and a snapshot brings in those that matter.
	mostGroups = 50_000

	// unlistedFor is how long a group is kept that no snapshot has. The offsets
	// topic may speak of it first, and it drops out while its coordinator restarts.
	unlistedFor = 2 * time.Minute
)

// New returns the judge of a cluster that has not been seen yet.
func New(setup cluster.Setup) *Judge {
	return &Judge{
		setup:  setup,
		stated: make(map[string]cluster.GroupSettings),
		book:   lag.NewBook(),
		groups: make(map[string]*group),
		topics: make(map[string]*topic),
		view:   view.Unseen(setup),

		hindsight: hindsight{busy: make(map[int32][]series.Span)},
	}
}

// Take takes the next observation. If that ends a refresh, it returns the view, and otherwise nil.
func (j *Judge) Take(o cluster.Observation) *view.View {
	switch {
	case o.Event != nil:
		j.apply(o.Event)
	case o.Older != nil:
		if g := j.groups[o.Older.Group]; g != nil {
			g.roster.Recall(o.Older)
		}
	case o.Share != nil && j.snapshot != nil:
		j.applyShare(o.Share)
	case o.Reread != nil:
		j.reread(*o.Reread)
	case o.Snapshot != nil && j.setup.Brokers:
		j.observe(o.Snapshot)
	case o.Look != nil:
		j.book.Look(o.Look.Ends)
	case o.Stated != nil && len(j.stated) < mostGroups:
		j.stated[o.Stated.Group] = o.Stated.GroupSettings
	case o.Dates != nil && j.snapshot != nil:
		j.date(o.Dates)
	case o.Coverage != nil && j.snapshot != nil:
		return j.judge(o.Coverage)
	case o.Outage != nil && j.setup.Brokers:
		return j.judgeOutage(o.Outage)
	case o.Connect != nil:
		j.connect = o.Connect // for the next refresh
	case o.Metrics != nil && j.setup.Brokers:
		j.metrics = o.Metrics // for the next refresh
	case o.Metrics != nil:
		return j.judgeScraped(o.Metrics)
	}
	return nil
}

// named returns the group that one of Kafka's own topics speaks of, or nil if it is past the limits.
func (j *Judge) named(name string) *group {
	if g := j.groups[name]; g != nil {
		return g
	}
	if len(j.groups) >= mostGroups || j.snapshot != nil && j.snapshot.ShedGroups.Has(name) {
		return nil
	}
	return j.group(name)
}

func (j *Judge) apply(e *cluster.Event) {
	j.hindsight.note(e)
	g := j.named(e.Group)
	if g == nil {
		return
	}
	g.logPartition = e.LogPartition
	g.roster.Apply(e)
	if g.ledger.Overfull() && j.snapshot != nil {
		g.review(true)
	}
}

// ruled returns what patterns state of a group.
func (j *Judge) ruled(group string) cluster.GroupSettings {
	return j.setup.GroupRules.Of(group).Or(j.stated[group])
}

func (j *Judge) reread(partition int32) {
	j.hindsight.reread(partition)
	read := j.view.Log.Partitions
	brief := 0 <= partition && int(partition) < len(read) && read[partition].Brief
	for _, g := range j.groups {
		switch {
		case g.logPartition != partition:
		case brief:
			g.startOver()
		default:
			g.roster.Reread()
		}
	}
}

func (j *Judge) observe(s *cluster.Snapshot) {
	j.measureNewDates() // the book keeps them for one snapshot
	j.snapshot, j.started = s, cmp.Or(j.started, s.Time)
	if replaced := j.book.Observe(s); len(replaced) > 0 {
		for _, g := range j.groups {
			g.roster.ForgetTopics(replaced)
		}
	}
	for i := range s.Groups {
		g := j.group(s.Groups[i].Name)
		g.listed, g.logPartition = s.Time, s.Groups[i].LogPartition
	}
	maps.DeleteFunc(j.groups, func(_ string, g *group) bool { return s.Time.Sub(g.listed) > unlistedFor })
	j.brokers.observe(s, j.earlier.ended)
	j.observeTopics(s)
	j.measure()
}

// measure works out each group's lag.
func (j *Judge) measure() {
	j.newDates = false
	for i := range j.snapshot.Groups {
		seen := &j.snapshot.Groups[i]
		g := j.groups[seen.Name]
		g.lag = j.book.Measure(seen, g.every.Value)
	}
}

func (j *Judge) measureNewDates() {
	if j.newDates {
		j.measure()
	}
}

func (j *Judge) date(d *cluster.Dates) {
	j.book.Answer(d)
	j.newDates = true
	for _, g := range j.asking {
		g.review(g.final())
	}
}

// Questions returns what the brokers could say next of when records were
// written: for each partition, a time after which to find the first record.
func (j *Judge) Questions() map[cluster.TopicPartition]time.Time {
	for _, g := range j.asking {
		for _, q := range g.ledger.Questions() {
			j.book.Ask(q.TopicPartition, q.At)
		}
	}
	return j.book.Questions()
}

// WantsOlder reports whether a group in that partition of the offsets topic
// has something to learn from its older records.
func (j *Judge) WantsOlder(partition int32) bool {
	for _, g := range j.groups {
		if g.logPartition == partition && g.roster.WantsOlder() {
			return true
		}
	}
	return false
}

func (j *Judge) brokerTime(local time.Time) time.Time {
	if local.IsZero() {
		return local
	}
	return local.Add(-j.skew)
}
