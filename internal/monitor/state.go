package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/cluster"
	"github.com/foghorn/foghorn/internal/diagnose"
	"github.com/foghorn/foghorn/internal/finding"
	"github.com/foghorn/foghorn/internal/kafka"
	"github.com/foghorn/foghorn/internal/lag"
	"github.com/foghorn/foghorn/internal/offsetlog"
	"github.com/foghorn/foghorn/internal/pace"
	"github.com/foghorn/foghorn/internal/scraped"
)

// logPatience is how long a group waits for the offsets topic to speak of it,
// before samples stand in.
const logPatience = 30 * time.Second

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

	metrics *scraped.Metrics
	memory  map[string]pace.Memory // of groups that have not been seen since a restart
	view    *View
}

type groupState struct {
	tracker  *pace.Tracker
	lag      lag.Group
	findings []finding.Finding
	saved    int64             // the tracker's Learned when its memory was last taken
	restored []finding.Finding // open before a restart
	listed   time.Time         // when a snapshot last had it, or the topic first spoke of it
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
	if g == nil && len(s.groups) < kafka.DefaultLimits.Groups {
		g = s.group(e.Group)
	}
	if g != nil {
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
func (s *State) WantsOlder(partition int32, partitions int) bool {
	for name, g := range s.groups {
		if g.tracker.WantsOlder() && cluster.LogPartition(name, partitions) == partition {
			return true
		}
	}
	return false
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
	first := s.snapshot == nil
	if s.snapshot = snapshot; first {
		s.started = snapshot.Time
	}
	for _, topic := range s.book.Observe(snapshot) {
		for _, g := range s.groups {
			g.tracker.ForgetTopic(topic)
		}
	}
	for i := range snapshot.Groups {
		if g := s.group(snapshot.Groups[i].Name); g != nil {
			g.listed = snapshot.Time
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
	s.Measure()
}

// Measure works out each group's lag. It is called again when the book has
// learned more about the same snapshot.
func (s *State) Measure() {
	for i := range s.snapshot.Groups {
		seen := &s.snapshot.Groups[i]
		if g := s.groups[seen.Name]; g != nil {
			g.lag = s.book.Measure(seen)
		}
	}
}

// backlog returns what a group has yet to read on a partition.
func (s *State) backlog(g *groupState, tp cluster.TopicPartition) pace.Backlog {
	if p := g.lag.Partition(tp); p != nil {
		b := pace.Backlog{Records: p.Records, Since: p.Since, Sure: p.Sure}
		if p.Since.After(s.started) { // dated by our own samples
			b.Since, b.Sure = s.brokerTime(b.Since), s.brokerTime(b.Sure)
		}
		return b
	}
	// A group that is between members, and has never committed, shows no topics.
	if p := s.snapshot.Topic(tp.Topic).Partition(tp.Partition); p != nil && p.End > 0 {
		return pace.Backlog{Records: p.End - max(p.Start, 0)}
	}
	return pace.Backlog{}
}

// source says what a group's tracker has to go on.
func (s *State) source(name string, g *groupState, log *offsetlog.Coverage) pace.Source {
	read, heard := log.Of(name), g.tracker.Heard()
	waited := s.snapshot.Time.Sub(s.started) >= logPatience
	switch {
	case log.Problem != "", read.Shed, !heard && !read.Replayed && waited:
		return pace.Sampling
	case !read.Replayed:
		return pace.Replaying
	case !read.Recalled:
		return pace.Following
	case !heard && log.Since.IsZero() && waited:
		return pace.Sampling // some services have the topic, and leave it empty
	}
	return pace.Recalled
}

// Judge returns the view of the last snapshot.
func (s *State) Judge(log offsetlog.Coverage) *View {
	snapshot, now := s.snapshot, s.snapshot.Time
	s.skew = log.Skew
	v := &View{Name: s.cluster.Name, Time: now, Brokers: true, Snapshot: snapshot, Log: log, Topics: make([]Topic, len(snapshot.Topics))}
	for i := range snapshot.Topics {
		v.Topics[i] = topicView(&snapshot.Topics[i], s.book.Written(snapshot.Topics[i].Name))
	}
	v.addMetrics(s.metrics)
	gaps := pollGaps(s.metrics, snapshot)
	whole := diagnose.Cluster{Name: v.Name, Snapshot: snapshot, Log: log, ShortSince: s.shortSince, Silent: make(map[int32]time.Time)}
	whole.TopicsFiltered = s.cluster.Kafka.Topics != nil || len(snapshot.ShedTopics) > 0
	whole.Unmatched = slices.DeleteFunc(slices.Clone(s.cluster.Stated), func(name string) bool { return s.groups[name] != nil || !s.cluster.watches(name) })
	for i := range snapshot.Groups {
		seen := &snapshot.Groups[i]
		g := s.groups[seen.Name]
		if g == nil {
			continue
		}
		judged := s.judgeGroup(seen, g, &log, gaps[seen.Name])
		whole.Groups = append(whole.Groups, judged)
		v.Groups = append(v.Groups, Group{judged, g.findings})
		v.Findings = append(v.Findings, g.findings...)
		for _, read := range g.lag.Topics {
			if t := v.Topic(read.Name); t != nil && !read.Left {
				t.Readers = append(t.Readers, seen.Name)
			}
		}
	}
	for _, b := range snapshot.Brokers {
		for _, d := range b.Disks {
			whole.Disks = append(whole.Disks, diagnose.Disk{Broker: b.ID, Disk: d, Filling: s.book.Filling(b.ID, d)})
		}
		// One lost reply from a broker that was fine is not an outage.
		if run := s.silent[b.ID]; run.samples > 1 || run.samples == 1 && !s.answered[b.ID] {
			whole.Silent[b.ID] = run.since
		}
	}
	v.Disks = whole.Disks
	v.Findings = append(v.Findings, keepSince(whole.Judge(now), s.clusterFindings(), now)...)
	slices.SortFunc(v.Findings, finding.Compare)
	v.Checks = append(whole.Checks(v.Findings, now, now.Sub(s.started)), metricsChecks(s.metrics)...)
	s.view = v
	return v
}

func (s *State) judgeGroup(seen *cluster.Group, g *groupState, log *offsetlog.Coverage, gap diagnose.PollGap) *diagnose.Group {
	now := s.snapshot.Time
	judged := &diagnose.Group{Group: seen, Cluster: s.cluster.Name, Settings: s.cluster.settings(seen.Name), Lag: g.lag, PollGap: gap}
	if !seen.Consumes() {
		g.findings = nil
		return judged
	}
	judged.Pace = g.tracker.Observe(&pace.Sample{
		Time: s.brokerTime(now), Group: seen, Source: s.source(seen.Name, g, log), Settings: judged.Settings,
		Backlog: func(tp cluster.TopicPartition) pace.Backlog { return s.backlog(g, tp) },
	})
	// What cannot be seen has not cleared.
	if seen.Problem == "" && judged.UpToDate(log) && (g.lag.Unread == 0 || len(g.findings) == 0) {
		g.findings = keepSince(s.carryOver(g, judged, judged.Judge(now, s.skew, g.findings)), g.findings, now)
		slices.SortFunc(g.findings, finding.Compare)
	}
	return judged
}

func (s *State) clusterFindings() []finding.Finding {
	var findings []finding.Finding
	for i := range s.view.Findings {
		if f := &s.view.Findings[i]; f.Group == "" {
			findings = append(findings, *f)
		}
	}
	return findings
}

// keepSince gives each finding the start that it had before, or else now.
func keepSince(findings, before []finding.Finding, now time.Time) []finding.Finding {
	for i := range findings {
		f := &findings[i]
		if j := slices.IndexFunc(before, func(old finding.Finding) bool { return old.Key() == f.Key() }); j >= 0 {
			f.Since = before[j].Since
		} else if f.Since.IsZero() {
			f.Since = now
		}
	}
	return findings
}

// Fail returns the view for a refresh that reached no broker: the last one,
// with the outage as its first finding.
func (s *State) Fail(problem string, now time.Time) *View {
	const subject = "all brokers"
	v := *s.view
	first := v.Problem == ""
	v.Time, v.Problem, v.Checks, v.Metrics = now, problem, nil, s.metrics
	if !first || v.Snapshot == nil {
		outage := finding.Finding{
			Code: finding.BrokerUnreachable, Severity: finding.Critical, Confidence: finding.Certain, Cluster: v.Name, Subject: subject,
			Summary:     "No broker can be reached.",
			Evidence:    []string{problem},
			Consequence: "Nothing can be checked. Any other finding or figure is from before the outage.",
		}
		others := slices.DeleteFunc(slices.Clone(v.Findings), func(f finding.Finding) bool { return f.Subject == subject })
		v.Findings = append(keepSince([]finding.Finding{outage}, v.Findings, now), others...)
	}
	s.view = &v
	return &v
}
