package rules

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// addSources says how much each source has shown.
func (c *Checks) addSources(v *view.View) {
	if v.Brokers {
		c.addListing(v)
		c.addOffsetsTopic(&v.Log, v.Time)
		c.addShareTopic(v.Log.Shares)
	} else {
		if len(v.Metrics.Lag.Values) == 0 {
			c.add(finding.Unchecked, "Consumer lag. %s", v.Metrics.Lag.Missing)
		}
		if v.Metrics.Relay == nil {
			c.add(finding.Unchecked, "Evictions, poll limits and stalls. Foghorn reads those only from the brokers: name them too, with KAFKA_BROKERS.")
		} else {
			c.add(finding.Unchecked, "Evictions, poll limits and stalls, beyond the findings of the other Foghorn that Prometheus scrapes.")
		}
	}
	if v.Metrics == nil {
		return
	}
	if v.Metrics.Problem != "" {
		c.add(finding.Unchecked, "What Prometheus would add. %s", v.Metrics.Problem)
	}
	for _, warning := range v.Metrics.Warnings {
		c.add(finding.Unchecked, "Prometheus's figures may be partial: %s", words.Plain(warning))
	}
}

func (c *Checks) addListing(v *view.View) {
	switch s := v.Snapshot; {
	case s.GroupsPartial:
		c.add(finding.Unchecked, "The groups of a broker that did not list them.")
	case len(v.Groups) > 0:
	case s.GroupsFiltered:
		c.add(finding.Unchecked, "Any group: none has a name that was asked for. A filter must match the whole name.")
	case len(s.Denials) == 0:
		c.add(finding.Fine, "There are no consumer groups to check.")
	}
	var filtered []string
	if n := v.Snapshot.FilteredGroups; n > 0 {
		filtered = append(filtered, words.Count(n, "group"))
	}
	if n := v.Snapshot.FilteredTopics; n > 0 {
		filtered = append(filtered, words.Count(n, "topic"))
	}
	if len(filtered) > 0 {
		c.add(finding.Unchecked, "%s that the configuration's `filters` leave out. The totals lack them too.", words.List(filtered, 2))
	}
}

// addShareTopic says what was left out. The rules about share groups say the rest.
func (c *Checks) addShareTopic(log cluster.ShareCoverage) {
	if log.Skipped > 0 {
		c.add(finding.Unchecked, "%s of %s that Foghorn passed over, so as to keep up.", words.Count(log.Skipped, "record"), shareTopic)
	}
	if log.Damaged > 0 {
		c.add(finding.Unchecked, "%s of %s that could not be decoded.", words.Count(log.Damaged, "record"), shareTopic)
	}
}

func (c *Checks) addOffsetsTopic(log *cluster.Coverage, now time.Time) {
	if log.Problem != "" || len(log.Partitions) == 0 {
		return
	}
	const topic = "`" + cluster.OffsetsTopic + "`"
	replayed, needed := log.Count(func(p cluster.PartitionCoverage) bool { return p.Replayed })
	current, _ := log.Count(func(p cluster.PartitionCoverage) bool { return p.Current })
	shed, _ := log.Count(func(p cluster.PartitionCoverage) bool { return p.Shed })
	stalled, _ := log.Count(func(p cluster.PartitionCoverage) bool { return p.Stalled })
	partitions := words.Count(needed, "partition")
	extent := "all the history that " + topic + " holds"
	if !log.Since.IsZero() {
		extent = "the last " + words.Duration(now.Sub(log.Since)) + " of " + topic
	}
	switch {
	case stalled > 0:
		c.add(finding.Unchecked, "New events in %d of %s of %s: its brokers answer, but not to fetches. Samples stand in.", stalled, partitions, topic)
	case shed > 0: // a finding says so
	case replayed < needed:
		c.add(finding.Unchecked, "Recent history in %d of %s of %s.", needed-replayed, partitions, topic)
	case current < needed:
		c.add(finding.Unchecked, "New events in %d of %s of %s: reading has stopped or cannot keep up, and is %s behind.", needed-current, partitions, topic, words.Count(log.Behind, "record"))
	default:
		c.add(finding.Fine, "Read %s: %s in %s.", extent, words.Count(log.Records, "record"), partitions)
	}
	if replayed == needed && !log.Complete() && log.Total > 0 {
		read := words.Percent(float64(log.Records) / float64(log.Total))
		c.add(finding.Unchecked, "The poll limits of groups that have long been stable. They are in the older part of %s, and %s of it all has been read.", topic, read)
	}
	if log.Damaged > 0 {
		c.add(finding.Unchecked, "%s of %s that could not be decoded.", words.Count(log.Damaged, "record"), topic)
	}
}
