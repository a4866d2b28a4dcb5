package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// judge returns the view of the last snapshot.
func (j *Judge) judge(log *cluster.Coverage) *view.View {
	s := j.snapshot
	j.skew, j.asking = log.Skew, nil
	j.measureNewDates()
	j.recallInterruptions(log)
	v := j.newView(s.Time)
	v.Snapshot, v.Log, v.Moving = s, *log, j.moves.observe(s)
	v.Topics, v.Groups = make([]view.Topic, len(s.Topics)), make([]view.Group, len(s.Groups))
	for i := range s.Topics {
		v.Topics[i] = topicView(&s.Topics[i], j.book.Written(s.Topics[i].Name))
		v.Topics[i].Transactions = j.book.Transactions(s.Topics[i].Name)
		v.Topics[i].Traffic, v.Topics[i].Transactors = j.topics[s.Topics[i].Name].pulse.Traffic, j.topics[s.Topics[i].Name].transactors
	}
	for _, b := range s.Brokers {
		for _, d := range b.Disks {
			v.Disks = append(v.Disks, view.Disk{Broker: b.ID, Disk: d, Filling: j.book.Filling(b.ID, d)})
		}
	}
	addMetrics(v)

	var checks rules.Checks
	pollGaps := pollGaps(j.metrics, s)
	judged := rules.Group{Whole: v, Now: s.Time, BrokerNow: j.brokerTime(s.Time), OffsetsRetention: s.OffsetsRetention, TopicsFiltered: j.setup.TopicsFiltered || len(s.ShedTopics) > 0}
	judged.Bootstrap = s.Bootstrap()
	births := j.latestBirths()
	for i := range s.Groups {
		g, shown := j.groups[s.Groups[i].Name], &v.Groups[i]
		*shown = view.Group{Group: &s.Groups[i], Cluster: v.Name, Settings: g.settings(), Lag: g.lag, PollGap: pollGaps[g.name]}
		if shown.Type == cluster.Share {
			shown.Deliveries = &view.Deliveries{}
		}
		if shown.Consumes() {
			g.refresh(shown, log)
			shown.ThrowAway = g.throwAway(shown, births, v.Time)
			judged.Group, judged.Watched = shown, s.Time.Sub(cmp.Or(g.watched, j.started))
			shown.Findings = g.tracker.JudgeGroup(&judged, &checks)
		}
		addGroup(v, shown)
	}
	j.estimateBytes(v)
	j.sight.note(judged.BrokerNow, !s.GroupsPartial)
	// A group whose coordinator is away has not been seen to recover.
	if !s.GroupsPartial {
		j.earlier.open = nil
	}
	return j.finish(v, &rules.Cluster{BrokerNow: judged.BrokerNow, Absences: j.brokers.absences()}, &checks)
}

func (j *Judge) newView(now time.Time) *view.View {
	return &view.View{
		Name:       j.setup.Name,
		Time:       now,
		Interval:   j.setup.Interval,
		Brokers:    j.setup.Brokers,
		HasConnect: j.setup.Connect,
		Metrics:    j.metrics,
		Connect:    j.connect,
		Findings:   slices.Grow([]finding.Finding(nil), len(j.view.Findings)),
	}
}

func addGroup(v *view.View, g *view.Group) {
	v.Findings = append(v.Findings, g.Findings...)
	for name := range g.Reads() {
		if t := v.Topic(name); t != nil {
			t.Readers = append(t.Readers, g.Name)
		}
	}
}

// finish judges the cluster itself, once its groups are in the view.
func (j *Judge) finish(v *view.View, whole *rules.Cluster, checks *rules.Checks) *view.View {
	whole.View, whole.Now = v, v.Time
	v.Findings = append(v.Findings, j.tracker.JudgeCluster(whole, checks)...)
	v.Findings = append(v.Findings, j.earlier.unclaimed()...)
	slices.SortFunc(v.Findings, rules.Compare)
	v.Checks = checks.Lines(v, j.unmatched(v))
	v.Checks = append(v.Checks, j.idleTopicRules(v)...)
	v.Changes = j.changes.Observe(v)
	j.view = v
	return v
}

// unmatched returns the groups that have settings, and are not in the cluster.
func (j *Judge) unmatched(v *view.View) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(j.setup.Groups)), func(name string) bool {
		return j.groups[name] != nil || v.Snapshot != nil && v.Snapshot.ShedGroups.Has(name)
	})
}

// judgeOutage returns the view for a refresh that reached no broker: the last
// one, with the outage among its findings.
func (j *Judge) judgeOutage(o *cluster.Outage) *view.View {
	j.noteOutage(o.Time)
	j.brokers.noteOutage()
	j.moves.noteOutage()
	j.missTopics()
	own := j.tracker.JudgeCluster(&rules.Cluster{View: j.view, Now: o.Time, Outage: o}, &rules.Checks{})
	v := j.staleView(o.Time, o.Problem)
	v.Findings = slices.DeleteFunc(slices.Clone(v.Findings), func(f finding.Finding) bool { return f.Group == "" })
	v.Findings = append(v.Findings, own...)
	// The outage comes first, since all else is from before it.
	rank := func(f finding.Finding) int {
		if f.Seen.IsZero() && f.Group == "" {
			return 0
		}
		return 1
	}
	slices.SortFunc(v.Findings, func(a, b finding.Finding) int { return cmp.Or(rank(a)-rank(b), rules.Compare(a, b)) })
	v.Changes = j.changes.Observe(v)
	return v
}

// staleView makes the last view the latest, for a refresh that failed.
func (j *Judge) staleView(now time.Time, problem string) *view.View {
	v := *j.view
	v.Time, v.Problem, v.Metrics, v.Connect, v.Checks = now, problem, j.metrics, j.connect, nil
	j.view = &v
	return &v
}

func topicView(t *cluster.Topic, in cluster.Maybe[float64]) view.Topic {
	known := len(t.Partitions) > 0
	records, bytes := cluster.Maybe[int64]{Known: known}, cluster.Maybe[int64]{Known: known}
	for i := range t.Partitions {
		p := &t.Partitions[i]
		records.Value += max(p.End-p.Start, 0)
		records.Known = records.Known && p.Start >= 0 && p.End >= 0
		bytes.Value += p.Bytes * int64(len(p.Replicas))
		bytes.Known = bytes.Known && p.Bytes >= 0
	}
	shown := view.Topic{Topic: t, In: in, Count: cluster.Maybe[int]{Value: len(t.Partitions), Known: known}}
	if records.Known {
		shown.Records = records
	}
	if bytes.Known {
		shown.Bytes = bytes
	}
	return shown
}
