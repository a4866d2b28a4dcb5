package monitor

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// logPatience is how long a group waits for the offsets topic to speak of it,
// before samples stand in.
const logPatience = 30 * time.Second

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
func (s *State) source(seen *cluster.Group, g *groupState, log *cluster.Coverage) pace.Source {
	read, heard := log.Of(seen), g.tracker.Heard()
	waited := s.snapshot.Time.Sub(s.started) >= logPatience
	switch {
	case log.Problem != "", read.GivenUp(), !heard && !read.Replayed && waited:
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
func (s *State) Judge(log cluster.Coverage) *View {
	snapshot, now := s.snapshot, s.snapshot.Time
	s.skew = log.Skew
	if s.newDates {
		s.measure()
	}
	v := &View{Name: s.cluster.Name, Time: now, Brokers: true, Snapshot: snapshot, Log: log, Topics: make([]Topic, len(snapshot.Topics))}
	for i := range snapshot.Topics {
		v.Topics[i] = topicView(&snapshot.Topics[i], s.book.Written(snapshot.Topics[i].Name))
	}
	v.Groups, v.Findings = slices.Grow(v.Groups, len(snapshot.Groups)), slices.Grow(v.Findings, len(s.view.Findings))
	v.addMetrics(s.metrics)
	gaps := pollGaps(s.metrics, snapshot)
	whole := rules.Cluster{Name: v.Name, Snapshot: snapshot, Log: log, ShortSince: s.shortSince, Silent: make(map[int32]time.Time)}
	whole.TopicsFiltered = s.cluster.Kafka.Topics != nil || len(snapshot.ShedTopics) > 0
	whole.Unmatched = slices.DeleteFunc(slices.Clone(s.cluster.Stated), func(name string) bool {
		return s.groups[name] != nil || !s.cluster.watches(name) || snapshot.ShedGroups.Has(name)
	})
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
			whole.Disks = append(whole.Disks, rules.Disk{Broker: b.ID, Disk: d, Filling: s.book.Filling(b.ID, d)})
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
	s.view, s.reopened = v, nil
	return v
}

func (s *State) judgeGroup(seen *cluster.Group, g *groupState, log *cluster.Coverage, gap rules.PollGap) *rules.Group {
	now := s.snapshot.Time
	judged := &rules.Group{Group: seen, Cluster: s.cluster.Name, Settings: s.cluster.settings(seen.Name), Lag: g.lag, PollGap: gap}
	if !seen.Consumes() {
		g.findings = nil
		return judged
	}
	judged.Pace = g.tracker.Observe(&pace.Sample{
		Time: s.brokerTime(now), Group: seen, Source: s.source(seen, g, log), Settings: judged.Settings,
		Backlog: func(tp cluster.TopicPartition) pace.Backlog { return s.backlog(g, tp) },
	})
	judged.Late = judged.Pace.Source != pace.Sampling && log.Of(seen).Lagging()
	// What cannot be seen has not cleared.
	if seen.Problem == "" && !judged.AwaitsHistory() && (g.lag.Unread == 0 || len(g.findings) == 0) {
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
	began := make(map[finding.Key]time.Time, len(before))
	for i := range before {
		began[before[i].Key()] = before[i].Since
	}
	for i := range findings {
		f := &findings[i]
		if since, ok := began[f.Key()]; ok {
			f.Since = since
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
