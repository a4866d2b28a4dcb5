// Package rules holds the rules. Each is a pure function from what is known
// at one instant to findings.
package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A Group is all that is known of one group.
type Group struct {
	*cluster.Group
	Cluster  string
	Settings cluster.GroupSettings
	Lag      lag.Group
	Pace     pace.Report
	PollGap  PollGap
	Late     bool // the reading of its events has fallen behind
}

// AwaitsHistory reports whether its events have yet to be read up to the sample. It
// is not judged till then: old events beside a new sample would look like a stall or a hang.
func (g *Group) AwaitsHistory() bool {
	return g.Consumes() && (g.Pace.Source == pace.Replaying || g.Late)
}

// judge holds one group and the instant at which it is judged.
type judge struct {
	*Group
	now       time.Time
	brokerNow time.Time         // the same instant by the broker's clock, which Pace uses
	open      []finding.Finding // the last verdict, so that a figure near a threshold does not flap
}

// Judge returns a group's findings. One cause gives one finding: each rule in a
// chain hides those after it, which would only describe its effects.
func (g *Group) Judge(now time.Time, skew time.Duration, open []finding.Finding) []finding.Finding {
	j := judge{g, now, now.Add(-skew), open}
	var findings []finding.Finding
	first := func(rules ...func() *finding.Finding) *finding.Finding {
		for _, rule := range rules {
			if f := rule(); f != nil {
				f.Cluster, f.Group = g.Cluster, g.Name
				findings = append(findings, *f)
				return &findings[len(findings)-1]
			}
		}
		return nil
	}

	if first(j.abandonedGroup) != nil {
		return findings
	}
	stopped := first(j.evictionLoop, j.handlerHung, j.restartLoop)
	if stopped == nil {
		stopped = first(j.noConsumers, j.rebalanceStuck, j.recordStuck, j.partitionStalled)
		if stopped != nil {
			j.addRetention(stopped)
		}
		evicted := first(j.evicted) != nil
		if !evicted {
			first(j.nearPollLimit, j.reportedNearLimit, j.latentOverrun)
		}
		switch {
		case stopped != nil:
		case evicted:
			first(j.retentionRisk, j.lagExceeded)
		default:
			first(j.rebalanceStorm, j.retentionRisk, j.lagExceeded, j.fallingBehind)
		}
	} else {
		j.addRetention(stopped)
	}
	first(j.recordsLost)
	first(j.rewound)
	first(j.abandonedTopics)
	return findings
}

func (j *judge) wasOpen(code finding.Code) *finding.Finding {
	if i := slices.IndexFunc(j.open, func(f finding.Finding) bool { return f.Code == code }); i >= 0 {
		return &j.open[i]
	}
	return nil
}

// name starts most summaries.
func (j *judge) name() string { return "Group " + words.Code(j.Name) }

func (j *judge) ago(brokerTime time.Time) string {
	return words.Duration(max(j.brokerNow.Sub(brokerTime), time.Second).Round(time.Second)) + " ago"
}

func where(tp cluster.TopicPartition) string {
	return fmt.Sprintf("%s partition %d", words.Code(tp.Topic), tp.Partition)
}

func who(m *cluster.Member) string {
	name := m.ClientID
	if m.InstanceID != "" {
		name = m.InstanceID
	} else if name == "" {
		name = m.ID
	}
	if m.Host == "" {
		return words.Code(name)
	}
	return words.Code(name) + " on " + words.Plain(m.Host)
}

// blame records members in a finding's facts, and lists them for a sentence.
func blame(f *finding.Finding, members ...cluster.Member) string {
	const most = 20
	var names []string
	for i := range members {
		m := &members[i]
		if name := who(m); !slices.Contains(names, name) {
			names = append(names, name)
		}
		if len(f.Facts.Members) < most && !slices.Contains(f.Facts.Members, m.ID) {
			f.Facts.Members = append(f.Facts.Members, m.ID)
		}
		if m.Host != "" && len(f.Facts.Hosts) < most && !slices.Contains(f.Facts.Hosts, m.Host) {
			f.Facts.Hosts = append(f.Facts.Hosts, m.Host)
		}
	}
	return words.List(names, 3)
}

// pointAt records a partition in a finding's facts, and describes its state.
func (j *judge) pointAt(f *finding.Finding, tp cluster.TopicPartition) string {
	f.Facts.Topic, f.Facts.Partition = tp.Topic, &tp.Partition
	p := j.Lag.Partition(tp)
	if p == nil || p.Committed < 0 {
		return "It has never committed on " + where(tp) + "."
	}
	f.Facts.Offset, f.Facts.Records = new(p.Committed), p.Records
	return fmt.Sprintf("Its commit on %s is stuck at offset %s, with %s waiting.", where(tp), words.Number(p.Committed), words.Count(p.Records, "record"))
}

// backlog describes the group's lag: "2,000 records (3 min)".
func (j *judge) backlog(f *finding.Finding) string {
	l := &j.Lag
	f.Facts.Records = l.Records.Value
	text := words.Count(l.Records.Value, "record")
	if l.Inflated {
		text = "up to " + text
	}
	if l.Age.Known {
		f.Facts.LagMs = l.Age.Value.Milliseconds()
		text += " (" + words.Duration(l.Age.Value) + ")"
	}
	return text
}
