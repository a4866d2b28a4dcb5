package capture

import (
	"cmp"
	"maps"
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
)

// Each function here returns a copy with other names, in the order that the new
// names call for. The original is still being judged, and must not change.

func (p *pseudonyms) setup(s cluster.Setup) cluster.Setup {
	s.Name = "anonymised"
	groups := make(map[string]cluster.GroupSettings, len(s.Groups))
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		groups[p.name(name)] = s.Groups[name]
	}
	s.Groups, s.GroupRules, s.TopicRules = groups, nil, nil
	return s
}

func (p *pseudonyms) observation(o cluster.Observation) cluster.Observation {
	return cluster.Observation{
		Snapshot: ifSet(o.Snapshot, p.snapshot),
		Look:     ifSet(o.Look, p.look),
		Stated:   ifSet(o.Stated, p.stated),
		Dates:    ifSet(o.Dates, p.dates),
		Metrics:  ifSet(o.Metrics, p.metrics),
		Connect:  ifSet(o.Connect, p.connect),
		Event:    ifSet(o.Event, p.event),
		Older:    ifSet(o.Older, p.event),
		Reread:   o.Reread,
		Share:    ifSet(o.Share, p.shareState),
		Coverage: o.Coverage,
		Outage:   ifSet(o.Outage, outage),
	}
}

func (p *pseudonyms) snapshot(s cluster.Snapshot) cluster.Snapshot {
	s.ID = p.name(s.ID)
	s.Brokers = each(s.Brokers, p.broker)
	s.Topics = each(s.Topics, p.topic)
	s.OffsetsLog = ifSet(s.OffsetsLog, p.topic)
	s.ShareLog = ifSet(s.ShareLog, p.topic)
	s.ShareSettings = each(s.ShareSettings, p.shareSettings)
	s.Groups = each(s.Groups, p.group)
	s.Fenced = ifSet(s.Fenced, func(f cluster.Fenced) cluster.Fenced { return cluster.Fenced{Brokers: each(f.Brokers, p.broker)} })
	s.Transactions = ifSet(s.Transactions, p.transactions)
	s.ShedTopics = p.sortedNames(s.ShedTopics)
	s.HiddenTopics = p.sortedNames(s.HiddenTopics)
	s.ShedGroups = p.sortedNames(s.ShedGroups)
	s.Denials = each(s.Denials, func(d cluster.Denial) cluster.Denial {
		d.Names = each(d.Names, p.name)
		return d
	})
	slices.SortFunc(s.Topics, func(a, b cluster.Topic) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.Groups, func(a, b cluster.Group) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(s.ShareSettings, func(a, b cluster.ShareSettings) int { return cmp.Compare(a.Group, b.Group) })
	return s
}

func (p *pseudonyms) broker(b cluster.Broker) cluster.Broker {
	b.Address = p.host(b.Address)
	b.Rack = p.name(b.Rack)
	b.Problem = withheld(b.Problem)
	b.Disks = each(b.Disks, func(d cluster.Disk) cluster.Disk {
		d.Dir = p.name(d.Dir)
		return d
	})
	return b
}

func (p *pseudonyms) transactions(ts cluster.Transactions) cluster.Transactions {
	ts.Open = each(ts.Open, func(t cluster.Transaction) cluster.Transaction {
		t.ID, t.Partitions = p.name(t.ID), each(t.Partitions, p.partition)
		return t
	})
	return ts
}

func (p *pseudonyms) connect(c cluster.Connect) cluster.Connect {
	c.Workers = each(c.Workers, func(w cluster.Worker) cluster.Worker {
		return cluster.Worker{Address: p.host(w.Address), Problem: withheld(w.Problem)}
	})
	c.Connectors = each(c.Connectors, func(k cluster.Connector) cluster.Connector {
		return cluster.Connector{Name: p.name(k.Name), Group: p.name(k.Group), Tasks: each(k.Tasks, p.task)}
	})
	slices.SortFunc(c.Connectors, func(a, b cluster.Connector) int { return cmp.Compare(a.Name, b.Name) })
	return c
}

func (p *pseudonyms) task(t cluster.Task) cluster.Task {
	return cluster.Task{Number: t.Number, State: t.State, Worker: p.host(t.Worker), Error: withheld(t.Error)}
}

func (p *pseudonyms) relay(r measure.Relay) measure.Relay {
	r.Findings = each(r.Findings, func(f measure.Relayed) measure.Relayed {
		f.Instance, f.Group, f.Topic, f.Subject = p.host(f.Instance), p.name(f.Group), p.name(f.Topic), p.name(f.Subject)
		return f
	})
	return r
}

func (p *pseudonyms) topic(t cluster.Topic) cluster.Topic {
	t.Name = p.name(t.Name)
	return t
}

func (p *pseudonyms) group(g cluster.Group) cluster.Group {
	g.Name = p.name(g.Name)
	g.Protocol = p.name(g.Protocol)
	g.Hidden = each(g.Hidden, p.name)
	g.Members = each(g.Members, p.member)
	g.Offsets = each(g.Offsets, p.offset)
	slices.SortFunc(g.Offsets, func(a, b cluster.Offset) int { return a.Compare(b.TopicPartition) })

	sources := make(map[string][]string, len(g.Sources))
	for _, subtopology := range slices.Sorted(maps.Keys(g.Sources)) {
		sources[p.name(subtopology)] = each(g.Sources[subtopology], p.name)
	}
	g.Sources = sources
	return g
}

func (p *pseudonyms) member(m cluster.Member) cluster.Member {
	m.ID = p.name(m.ID)
	m.InstanceID = p.name(m.InstanceID)
	m.ClientID = p.name(m.ClientID)
	m.Host = p.host(m.Host)
	m.Traits.Assignor = p.name(m.Traits.Assignor)
	m.Topics = each(m.Topics, p.name)
	m.Assigned = each(m.Assigned, p.partition)
	slices.SortFunc(m.Assigned, cluster.TopicPartition.Compare)
	return m
}

func (p *pseudonyms) offset(o cluster.Offset) cluster.Offset {
	o.TopicPartition = p.partition(o.TopicPartition)
	return o
}

func (p *pseudonyms) partition(tp cluster.TopicPartition) cluster.TopicPartition {
	tp.Topic = p.name(tp.Topic)
	return tp
}

func (p *pseudonyms) event(e cluster.Event) cluster.Event {
	e.Group = p.name(e.Group)
	e.Offsets = each(e.Offsets, p.offset)
	e.Members = each(e.Members, p.member)
	return e
}

func (p *pseudonyms) shareState(s cluster.ShareState) cluster.ShareState {
	s.Group = p.name(s.Group)
	s.TopicPartition = p.partition(s.TopicPartition)
	return s
}

func (p *pseudonyms) shareSettings(s cluster.ShareSettings) cluster.ShareSettings {
	s.Group = p.name(s.Group)
	return s
}

func (p *pseudonyms) dates(d cluster.Dates) cluster.Dates {
	d.Asked = each(d.Asked, p.partition)
	d.Stamps = each(d.Stamps, func(s cluster.Stamp) cluster.Stamp {
		s.TopicPartition = p.partition(s.TopicPartition)
		return s
	})
	return d
}

func (p *pseudonyms) look(l cluster.Look) cluster.Look {
	return cluster.Look{Ends: each(l.Ends, func(e cluster.End) cluster.End {
		e.TopicPartition = p.partition(e.TopicPartition)
		return e
	})}
}

func (p *pseudonyms) stated(s cluster.Stated) cluster.Stated {
	s.Group = p.name(s.Group)
	return s
}

func outage(o cluster.Outage) cluster.Outage {
	o.Problem = withheld(o.Problem)
	return o
}

func (p *pseudonyms) metrics(m measure.Metrics) measure.Metrics {
	m.Address = p.host(m.Address)
	m.Problem = withheld(m.Problem)
	m.Warnings = each(m.Warnings, withheld)
	m.Detection.Empty = withheld(m.Detection.Empty)
	m.Detection.Warnings = each(m.Detection.Warnings, withheld)
	m.Totals = p.readings(m.Totals)
	m.Topics = p.readings(m.Topics)
	m.Producers = p.reading(m.Producers)
	m.PollGaps = p.reading(m.PollGaps)
	m.Lag = p.reading(m.Lag)
	m.Relay = ifSet(m.Relay, p.relay)
	m.LagTrend.Origin = origin(m.LagTrend.Origin)
	m.LagTrend.Lines = each(m.LagTrend.Lines, func(l measure.Line) measure.Line {
		l.Key = p.key(l.Key)
		return l
	})
	return m
}

func (p *pseudonyms) readings(all map[measure.Measure]measure.Reading) map[measure.Measure]measure.Reading {
	renamed := make(map[measure.Measure]measure.Reading, len(all))
	for _, what := range slices.Sorted(maps.Keys(all)) {
		renamed[what] = p.reading(all[what])
	}
	return renamed
}

func (p *pseudonyms) reading(r measure.Reading) measure.Reading {
	r.Origin = origin(r.Origin)
	r.Values = each(r.Values, func(v measure.Value) measure.Value {
		v.Key = p.key(v.Key)
		return v
	})
	slices.SortFunc(r.Values, func(a, b measure.Value) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Client, b.Client))
	})
	return r
}

func (p *pseudonyms) key(k measure.Key) measure.Key {
	return measure.Key{Topic: p.name(k.Topic), Broker: p.host(k.Broker), Group: p.name(k.Group), Client: p.name(k.Client)}
}

func origin(o measure.Origin) measure.Origin {
	o.Warnings = each(o.Warnings, withheld)
	o.Missing = withheld(o.Missing)
	return o
}

// withheld stands in for a message that may quote an address or a name.
func withheld(message string) string {
	if message == "" {
		return ""
	}
	return "The reason is left out of an anonymised capture."
}

func each[T any](all []T, change func(T) T) []T {
	var changed []T
	for _, v := range all {
		changed = append(changed, change(v))
	}
	return changed
}

func ifSet[T any](v *T, change func(T) T) *T {
	if v == nil {
		return nil
	}
	return new(change(*v))
}
