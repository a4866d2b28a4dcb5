package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/foghorn/foghorn/internal/judge/traffic"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A topic is what has been learned of one topic's producers.
type topic struct {
	id    cluster.TopicID
	pulse traffic.Pulse
	gauge traffic.Gauge

	transactors []view.Transactor // replaced, never changed
}

func (j *Judge) observeTopics(s *cluster.Snapshot) {
	maps.DeleteFunc(j.topics, func(name string, _ *topic) bool { return s.Topic(name) == nil && !s.HiddenTopics.Has(name) })
	for i := range s.Topics {
		seen := &s.Topics[i]
		t := j.topic(seen)
		if total, whole := sumOfEnds(seen); whole {
			t.pulse.Observe(s.Time, total)
		} else {
			t.pulse.Miss()
		}
		if t.pulse.LastWrite.IsZero() && !seen.Newest.IsZero() && !seen.Newest.After(s.Time) {
			t.pulse.LastWrite, t.pulse.Stamped = seen.Newest, true
		}
		if in := j.book.Written(seen.Name); in.Known {
			t.pulse.ObserveRate(s.Time, in.Value)
		}
		t.gauge.Observe(seen, s.SizesAt)
	}
	j.observeTransactors(s)
}

func (j *Judge) topic(seen *cluster.Topic) *topic {
	t := j.topics[seen.Name]
	if t == nil || t.id != seen.ID && len(seen.Partitions) > 0 {
		t = &topic{id: seen.ID}
		t.pulse.Week, t.pulse.Silence = j.earlier.weeks[seen.Name], j.earlier.silences[seen.Name]
		t.pulse.MaxSilence = cmp.Or(j.setup.TopicRules.MaxSilence(seen.Name), seen.MaxSilence)
		delete(j.earlier.weeks, seen.Name)
		delete(j.earlier.silences, seen.Name)
		j.topics[seen.Name] = t
	}
	return t
}

// sumOfEnds is not whole if the brokers keep any partition from showing a write.
func sumOfEnds(t *cluster.Topic) (total int64, whole bool) {
	for i := range t.Partitions {
		p := &t.Partitions[i]
		if p.End < 0 || t.UnderMinISR(p) {
			return 0, false
		}
		total += p.End
	}
	return total, len(t.Partitions) > 0
}

func (j *Judge) missTopics() {
	for _, t := range j.topics {
		t.pulse.Miss()
	}
}

// estimateBytes fills in those that Prometheus does not give. It needs the view's groups.
func (j *Judge) estimateBytes(v *view.View) {
	for i := range v.Topics {
		shown := &v.Topics[i]
		t := j.topics[shown.Name]
		if shown.BytesIn.Known || shown.BytesOut.Known || !shown.Bytes.Known {
			continue
		}
		out := cluster.Maybe[float64]{Known: !v.Snapshot.GroupsPartial && !v.Snapshot.GroupsHidden}
		for _, name := range shown.Readers {
			read := v.Group(name).Lag.Topic(shown.Name).Out
			out.Value, out.Known = out.Value+read.Value, out.Known && read.Known
		}
		shown.BytesIn, shown.BytesOut, shown.Estimated = t.gauge.Bytes(shown.In), t.gauge.Bytes(out), true
	}
}

// Weeks returns what has been learned of each topic's week. It is nil before the first snapshot.
func (j *Judge) Weeks() map[string]traffic.Week {
	if j.snapshot == nil {
		return nil
	}
	weeks := make(map[string]traffic.Week, len(j.topics))
	for name, t := range j.topics {
		if w := t.pulse.Week; len(w.Levels) > 0 {
			weeks[name] = traffic.Week{Last: w.Last, Levels: slices.Clone(w.Levels)}
		}
	}
	return weeks
}

// idleTopicRules names the rules that guard nothing, as after a slip or when a topic has been deleted.
func (j *Judge) idleTopicRules(v *view.View) (checks []finding.Check) {
	for i, rule := range j.setup.TopicRules {
		if rule.Match != nil && !slices.ContainsFunc(v.Topics, func(t view.Topic) bool { return rule.Match.MatchString(t.Name) }) {
			checks = append(checks, finding.Check{Status: finding.Unchecked, Text: fmt.Sprintf("Item %d of `topic_rules`, since it matches no topic that is seen. A pattern must match the whole name.", i+1)})
		}
	}
	return checks
}
