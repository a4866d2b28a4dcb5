package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Unwatched is the ending of a finding that was open when Foghorn stopped for long.
const Unwatched = "Foghorn was stopped then, so it is not known when or how this ended."

// Ending says what has ended a finding that a view no longer has.
func Ending(f *finding.Finding, v *view.View) string {
	g := v.Group(f.Group)
	switch {
	case f.Group == "":
		return endingOfCluster(f, v)
	case g == nil:
		return "The group was deleted, or is no longer watched."
	case slices.Contains(g.Muted, f.Code):
		return "Foghorn's configuration muted it."
	}
	sentences := slices.DeleteFunc([]string{progress(f, g, v.DataTime().Add(-v.Log.Skew)), successor(f, g, v.Time)}, func(s string) bool { return s == "" })
	return cmp.Or(strings.Join(sentences, " "), "Its cause was no longer seen.")
}

func endingOfCluster(f *finding.Finding, v *view.View) string {
	i := slices.IndexFunc(v.Findings, func(next finding.Finding) bool { return slices.Contains(worseThan[f.Code], next.Code) })
	switch {
	case i >= 0:
		return "Its cause was no longer seen, but " + words.Code(string(v.Findings[i].Code)) + " was open, and may have hidden it."
	case f.Subject == "all brokers":
		return "The cluster answered again."
	}
	return cmp.Or(endingsOfCluster[f.Code], "Its cause was no longer seen.")
}

// worseThan has the findings that take partitions out of another's count.
var worseThan = map[finding.Code][]finding.Code{
	UnderMinISR.Code:     {PartitionOffline.Code},
	UnderReplicated.Code: {PartitionOffline.Code, UnderMinISR.Code, BrokerUnreachable.Code},
}

var endingsOfCluster = map[finding.Code]string{
	BrokerUnreachable.Code:   "It answered again, or holds no replicas any more.",
	PartitionOffline.Code:    "Every partition had a leader again.",
	UnderMinISR.Code:         "Enough replicas were in sync again.",
	UnderReplicated.Code:     "Every replica was in sync again.",
	QuorumAtRisk.Code:        "The controllers were in step again.",
	LogDirOffline.Code:       "The broker used that directory again, or no longer named it.",
	ReassignmentStuck.Code:   "It moved again, finished or was cancelled.",
	CertificateExpiring.Code: "The brokers showed a newer certificate.",
	TopicSilent.Code:         "It was written to again, was deleted, or had been silent for so long that it seemed retired.",
	TopicSurge.Code:          "Its rate fell back, or became the usual one.",
	UncleanElection.Code:     "There had been no other for a quarter of an hour.",
	ConnectorFailed.Code:     "The connector ran again, or was paused, stopped or deleted.",
	OpenTransaction.Code:     "The transaction ended, or no longer held any group back.",
	DiskFilling.Code:         "The disk had room again.",
}

// progress says what the group has done about a finding, if anything.
func progress(f *finding.Finding, g *view.Group, brokerNow time.Time) string {
	facts, rule := &f.Facts, All[ranks[f.Code]]
	quiet := view.Recent(g.Pace.Limit.Value)
	lostPlace := func(d view.Departure) bool { return d.Forced() && brokerNow.Sub(d.At) < quiet }
	if facts.Partition != nil && facts.Offset != nil {
		tp := cluster.TopicPartition{Topic: facts.Topic, Partition: *facts.Partition}
		if p := g.Lag.Partition(tp); p != nil && p.Committed >= 0 && p.Committed != *facts.Offset {
			return fmt.Sprintf("Its commit on %s moved from offset %s to %s%s.", Where(tp), words.Number(*facts.Offset), words.Number(p.Committed), afterWhat(f, g))
		}
	}
	switch {
	case f.Code == NoConsumers.Code && len(g.Members) > 0:
		return "It had " + words.Count(len(g.Members), "member") + " at work again."
	case rule.Symptom == Stop && len(g.Members) == 0 && f.Code != NoConsumers.Code:
		return "Its members were gone."
	case rule.Symptom&(Stop|Backlog|Growth) != 0 && g.Lag.Lost > 0:
		return "Records that waited were deleted before it committed them."
	case rule.Symptom&(Stop|Backlog|Growth) != 0 && g.Lag.Records.Known && g.Lag.Records.Value < facts.Records:
		return "Its lag fell to " + words.Count(g.Lag.Records.Value, "record") + "."
	case rule.Repeats && rule.Symptom != Stop && !slices.ContainsFunc(g.Evictions.Departures, lostPlace):
		return "No member had lost its place for " + words.Duration(quiet) + "."
	}
	return ""
}

// afterWhat names what was different about the members that got past a stuck offset.
func afterWhat(f *finding.Finding, g *view.Group) string {
	deleted := func(other finding.Finding) bool {
		return slices.ContainsFunc(other.Facts.Lost, func(r finding.Range) bool {
			return r.Topic == f.Facts.Topic && r.Partition == *f.Facts.Partition && r.From <= *f.Facts.Offset && *f.Facts.Offset <= r.To
		})
	}
	switch limit := g.Pace.Limit.Value; {
	case deleted(*f) || slices.ContainsFunc(g.Findings, deleted):
		return ", past records that had been deleted"
	case f.Facts.PollLimitMs > 0 && limit.Milliseconds() > f.Facts.PollLimitMs:
		return ", after its poll limit was raised to " + words.Exact(limit)
	case len(g.Members) == 0:
		return ", while it had no members, as when its offsets are reset"
	case g.Pace.Release.After(f.Opened):
		return ", after its members were replaced"
	}
	return ""
}

func successor(f *finding.Finding, g *view.Group, now time.Time) string {
	i := slices.IndexFunc(g.Findings, func(next finding.Finding) bool { return next.Opened.Equal(now) && next.Code != f.Code })
	if i < 0 {
		return ""
	}
	return words.Code(string(g.Findings[i].Code)) + " took its place."
}
