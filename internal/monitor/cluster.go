package monitor

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/kafka"
	"github.com/foghorn/foghorn/internal/source/prometheus"
)

// A Cluster says what to watch, and how.
type Cluster struct {
	Name       string
	Kafka      kafka.Options      // without brokers if only Prometheus is named
	Prometheus *prometheus.Poller // may be nil
	Connect    []*url.URL         // workers' REST addresses

	// Only, if set, narrows the watch to these groups, and to their partitions
	// of the offsets topic.
	Only       []string
	Groups     map[string]cluster.GroupSettings
	GroupRules []cluster.GroupRule
	TopicRules cluster.TopicRules

	Interval          time.Duration
	OldBytesPerSecond int
}

func (c *Cluster) hasBrokers() bool { return len(c.Kafka.Brokers) > 0 }

func (c *Cluster) watches(group string) bool {
	if len(c.Only) > 0 {
		return slices.Contains(c.Only, group)
	}
	return c.Kafka.Groups == nil || c.Kafka.Groups(group)
}

// Setup returns the part that bears on verdicts.
func (c *Cluster) Setup() cluster.Setup {
	setup := cluster.Setup{
		Name:           c.Name,
		Interval:       c.Interval,
		Brokers:        c.hasBrokers(),
		Connect:        len(c.Connect) > 0,
		TopicsFiltered: c.Kafka.Topics != nil,
		Groups:         c.watchedSettings(c.Groups),
		GroupRules:     c.GroupRules,
		TopicRules:     c.TopicRules,
	}
	if !setup.Brokers {
		setup.Interval = max(c.Interval, prometheus.Interval)
	}
	return setup
}

func (c *Cluster) watchedSettings(all map[string]cluster.GroupSettings) map[string]cluster.GroupSettings {
	watched := maps.Clone(all)
	maps.DeleteFunc(watched, func(name string, _ cluster.GroupSettings) bool { return !c.watches(name) })
	return watched
}

// narrow leaves out of an observation what is not watched. It reports whether
// anything is left. Neither the judge nor a capture ever sees the rest.
func (c *Cluster) narrow(o *cluster.Observation) bool {
	switch {
	case o.Event != nil, o.Older != nil:
		return c.watches(cmp.Or(o.Event, o.Older).Group)
	case o.Share != nil:
		return c.watches(o.Share.Group)
	case o.Snapshot != nil:
		o.Snapshot = c.narrowSnapshot(o.Snapshot)
	case o.Connect != nil && len(c.Only) > 0:
		narrowed := *o.Connect
		narrowed.Connectors = slices.DeleteFunc(slices.Clone(narrowed.Connectors), func(k cluster.Connector) bool { return !c.watches(k.Group) })
		o.Connect = &narrowed
	case o.Metrics != nil:
		o.Metrics = c.narrowMetrics(*o.Metrics)
	}
	return true
}

// narrowSnapshot is mostly for replays. Live brokers are asked only about what is watched.
func (c *Cluster) narrowSnapshot(s *cluster.Snapshot) *cluster.Snapshot {
	unwatched := func(g cluster.Group) bool { return !c.watches(g.Name) }
	narrowed := *s
	if !c.hasBrokers() && slices.ContainsFunc(s.Groups, unwatched) {
		narrowed.Groups, narrowed.GroupsFiltered = slices.DeleteFunc(slices.Clone(s.Groups), unwatched), true
		narrowed.FilteredGroups += len(s.Groups) - len(narrowed.Groups)
	}
	if len(c.Only) > 0 { // whoever names groups knows that there are others
		narrowed.FilteredGroups = 0
	}
	return &narrowed
}

func (c *Cluster) narrowMetrics(m measure.Metrics) *measure.Metrics {
	hidden := func(topic string) bool { return c.Kafka.Topics != nil && !c.Kafka.Topics(topic) }
	without := func(r measure.Reading, unwanted func(measure.Value) bool) measure.Reading {
		r.Values = slices.DeleteFunc(slices.Clone(r.Values), unwanted)
		return r
	}
	onHiddenTopic := func(v measure.Value) bool { return hidden(v.Topic) }
	m.Topics = maps.Clone(m.Topics)
	for what, reading := range m.Topics {
		m.Topics[what] = without(reading, onHiddenTopic)
	}
	m.Producers = without(m.Producers, onHiddenTopic)
	m.Lag = without(m.Lag, func(v measure.Value) bool { return hidden(v.Topic) || !c.watches(v.Group) })
	m.LagTrend.Lines = slices.DeleteFunc(slices.Clone(m.LagTrend.Lines), func(l measure.Line) bool { return !c.watches(l.Group) })
	if m.Relay != nil {
		m.Relay = &measure.Relay{Findings: slices.DeleteFunc(slices.Clone(m.Relay.Findings), func(f measure.Relayed) bool {
			return f.Topic != "" && hidden(f.Topic) || f.Group != "" && !c.watches(f.Group)
		})}
	}
	return &m
}

// Restate takes what is now stated about the groups and topics of a cluster that is reached as before. The next refresh shows it.
func (m *Monitor) Restate(c Cluster) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.judge.Restate(c.Setup())
}
