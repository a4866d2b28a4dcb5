package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// trendAfter is how long it takes to see that lag keeps growing.
const trendAfter = 2*time.Minute + 15*time.Second

type checks []finding.Check

func (cs *checks) fine(format string, args ...any) {
	*cs = append(*cs, finding.Check{Status: finding.Fine, Text: fmt.Sprintf(format, args...)})
}

func (cs *checks) unchecked(format string, args ...any) {
	*cs = append(*cs, finding.Check{Status: finding.Unchecked, Text: fmt.Sprintf(format, args...)})
}

// sort puts what is fine first.
func (cs checks) sort() {
	slices.SortStableFunc(cs, func(a, b finding.Check) int { return cmp.Compare(a.Status, b.Status) })
}

// Checks says what was found fine and what could not be checked, given the
// findings and how long the cluster has been watched.
func (c *Cluster) Checks(findings []finding.Finding, now time.Time, watched time.Duration) []finding.Check {
	var cs checks
	c.checkBrokers(&cs, findings)
	c.checkGroups(&cs, findings, watched)
	c.checkLog(&cs, now)
	cs.sort()
	return cs
}

func (c *Cluster) checkBrokers(cs *checks, findings []finding.Finding) {
	found := func(codes ...finding.Code) bool {
		return slices.ContainsFunc(findings, func(f finding.Finding) bool { return slices.Contains(codes, f.Code) })
	}
	brokers := c.Snapshot.Brokers
	if !found(finding.BrokerUnreachable) && !slices.ContainsFunc(brokers, func(b cluster.Broker) bool { return b.Problem != "" }) {
		cs.fine("%s %s.", words.Count(len(brokers), "broker"), words.Verb(len(brokers), "answers", "answer"))
	}
	var partitions, short int
	for _, t := range c.Snapshot.Topics {
		for i := range t.Partitions {
			partitions++
			if p := &t.Partitions[i]; p.Offline() || p.UnderReplicated() {
				short++
			}
		}
	}
	if partitions > 0 && short == 0 {
		cs.fine("%s in %s %s a leader, and every replica is in sync.", words.Count(partitions, "partition"), words.Count(len(c.Snapshot.Topics), "topic"), words.Verb(partitions, "has", "have"))
	}
	var fullest float64
	for _, d := range c.Disks {
		if d.Total > 0 && d.Free >= 0 {
			fullest = max(fullest, 1-float64(d.Free)/float64(d.Total), 0.001)
		}
	}
	if fullest == 0 {
		cs.unchecked("Disk space: the brokers do not report it to this login.")
	} else if !found(finding.DiskFilling) {
		cs.fine("Disks have room: the fullest is at %s.", words.Percent(fullest))
	}
}

func (c *Cluster) checkGroups(cs *checks, findings []finding.Finding, watched time.Duration) {
	if len(c.Unmatched) > 0 {
		cs.unchecked("The settings for %s in Foghorn's configuration, since no such group is seen. Names are case-sensitive.", words.Names(c.Unmatched, 3))
	}
	if len(c.Groups) == 0 {
		if c.Snapshot.GroupsFiltered {
			cs.unchecked("Any group: none has a name that was asked for. A filter must match the whole name.")
		} else if len(c.Snapshot.Denials) == 0 && !c.Snapshot.GroupsPartial {
			cs.fine("There are no consumer groups to check.")
		}
		return
	}
	troubled := make(map[string]bool)
	for i := range findings {
		if f := &findings[i]; f.Severity != finding.Notice || f.Code == finding.LatentOverrun || f.Code == finding.Abandoned {
			troubled[f.Group] = true
		}
	}
	var calm, fit, unpaced, behind, unseen, unjudged, sampled, filtered, empty []string
	for _, g := range c.Groups {
		p := &g.Pace
		switch {
		case !g.Consumes() || troubled[g.Name]:
			continue
		case g.Problem != "" || g.Lag.Unread > 0:
			unseen = append(unseen, g.Name)
			continue
		case g.AwaitsHistory():
			unjudged = append(unjudged, g.Name)
			continue
		case g.Filtered || c.TopicsFiltered && len(g.Lag.Topics) == 0:
			filtered = append(filtered, g.Name)
			continue
		case len(g.Members) == 0 && g.Lag.Backlogged() && g.Lag.Age.Value > lag.UpToDate:
			empty = append(empty, g.Name)
			continue
		case p.Source == pace.Sampling && watched < 2*p.Limit.Value:
			sampled = append(sampled, g.Name)
		default:
			calm = append(calm, g.Name)
		}
		if g.Lag.Age.Value > lag.UpToDate {
			behind = append(behind, g.Name)
		}
		if len(p.Members) > 0 && g.PollBound() {
			if full := p.Record.High * time.Duration(p.Batch.Records); p.Outlasted || full > 0 && float64(full) < finding.NearShare*float64(p.Limit.Value) {
				fit = append(fit, g.Name)
			} else {
				unpaced = append(unpaced, g.Name)
			}
		}
	}
	list := func(names []string) string {
		return words.Count(len(names), "group") + " (" + words.Names(names, 3) + ")"
	}
	if len(calm) > 0 {
		cs.fine("No eviction, restart loop or stall in %s.", list(calm))
	}
	if len(fit) > 0 {
		cs.fine("A full batch fits within the poll limit in %s.", list(fit))
	}
	if len(unpaced) > 0 {
		cs.unchecked("Whether a full batch fits in %s. That shows after some minutes of watched traffic, and needs a known batch size.", list(unpaced))
	}
	if len(behind) > 0 && watched < trendAfter {
		cs.unchecked("Whether lag is growing in %s, which %s behind. That shows after three minutes of watching.", list(behind), words.Verb(len(behind), "is", "are"))
	}
	if len(empty) > 0 {
		cs.unchecked("Whether %s %s stopped, with a backlog and no members. It is too soon to tell that from a restart or a schedule.", list(empty), words.Verb(len(empty), "has", "have"))
	}
	if len(filtered) > 0 {
		cs.unchecked("%s, on the topics that the filter leaves out. A filter must match the whole name.", list(filtered))
	}
	if len(sampled) > 0 {
		cs.unchecked("Evictions in %s. Without `%s` they show only while Foghorn watches.", list(sampled), cluster.OffsetsTopic)
	}
	if len(unjudged) > 0 {
		cs.unchecked("%s: the history has not been read to its end.", list(unjudged))
	}
	if len(unseen) > 0 {
		cs.unchecked("%s: members, commits or end offsets could not all be read.", list(unseen))
	}
	if c.Snapshot.GroupsPartial {
		cs.unchecked("The groups of a broker that did not list them.")
	}
}

func (c *Cluster) checkLog(cs *checks, now time.Time) {
	log := &c.Log
	if log.Problem != "" || len(log.Partitions) == 0 {
		return
	}
	const topic = "`" + cluster.OffsetsTopic + "`"
	replayed, needed := log.Count(func(p cluster.PartitionCoverage) bool { return p.Replayed })
	current, _ := log.Count(func(p cluster.PartitionCoverage) bool { return p.Current })
	extent := "all the history that " + topic + " holds"
	if !log.Since.IsZero() {
		extent = "the last " + words.Duration(now.Sub(log.Since)) + " of " + topic
	}
	shed, _ := log.Count(func(p cluster.PartitionCoverage) bool { return p.Shed })
	stalled, _ := log.Count(func(p cluster.PartitionCoverage) bool { return p.Stalled })
	switch {
	case stalled > 0:
		cs.unchecked("New events in %d of %s of %s: its brokers answer, but not to fetches. Samples stand in.", stalled, words.Count(needed, "partition"), topic)
	case shed > 0: // a finding says so
	case replayed < needed:
		cs.unchecked("Recent history in %d of %s of %s.", needed-replayed, words.Count(needed, "partition"), topic)
	case current < needed:
		cs.unchecked("New events in %d of %s of %s: reading has stopped or cannot keep up, and is %s behind.", needed-current, words.Count(needed, "partition"), topic, words.Count(log.Behind, "record"))
	default:
		cs.fine("Read %s: %s in %s.", extent, words.Count(log.Records, "record"), words.Count(needed, "partition"))
	}
	if replayed == needed && !log.Complete() && log.Total > 0 {
		cs.unchecked("The poll limits of groups that have long been stable. They are in the older part of %s, and %s of it all has been read.", topic, words.Percent(float64(log.Records)/float64(log.Total)))
	}
	if log.Damaged > 0 {
		cs.unchecked("%s of %s that could not be decoded.", words.Count(log.Damaged, "record"), topic)
	}
}
