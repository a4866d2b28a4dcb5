package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A Cluster is all that is known of one cluster.
type Cluster struct {
	Name     string
	Snapshot *cluster.Snapshot
	Groups   []*Group // by name
	Disks    []Disk
	Log      cluster.Coverage

	TopicsFiltered bool     // a filter may hide what a group reads
	Unmatched      []string // groups that have settings, and are not in the cluster

	// Silent holds the brokers that have failed to answer for long enough to count.
	Silent map[int32]time.Time
	// ShortSince is when some partition last began to lack a replica. It is
	// zero if that was so from the first sample.
	ShortSince time.Time
}

// A Disk is one log directory and its forecast.
type Disk struct {
	Broker int32
	cluster.Disk
	lag.Filling
}

// shortAfter is how long a replica may be out of sync, as after a restart, without a finding.
const shortAfter = time.Minute

// Judge returns the findings that concern no single group.
func (c *Cluster) Judge(now time.Time) []finding.Finding {
	findings := c.replication(now)
	findings = append(findings, c.openTransactions(now)...)
	for i := range c.Disks {
		if f := diskFilling(&c.Disks[i]); f != nil {
			findings = append(findings, *f)
		}
	}
	findings = slices.Concat(findings, c.limitedAccess(), c.overloaded())
	for i := range findings {
		findings[i].Cluster = c.Name
	}
	return findings
}

// These are said whether the brokers or Prometheus showed the fault.
const (
	offlineConsequence  = "They can be neither written nor read, and their lag is unknown."
	offlineStep         = "Bring back a broker that was in sync. An unclean election would also restore them, at the price of losing records."
	refusingConsequence = "Producers with `acks=all` are refused."
	refusingStep        = "Bring the missing replicas back: check their brokers' logs, disks and network."
	shortConsequence    = "One more failure could stop writes or lose records."
	shortStep           = "Unless a reassignment is under way, check the logs, disks and network of the brokers that are behind."
	downConsequence     = "The other replicas carry its load, with one copy fewer."
)

// A tally gathers partitions for one finding.
type tally struct {
	partitions int
	topics     []string
	brokers    map[int32]bool // those that are out of sync
}

func (t *tally) add(topic string, p *cluster.Partition) {
	t.partitions++
	if n := len(t.topics); n == 0 || t.topics[n-1] != topic {
		t.topics = append(t.topics, topic)
	}
	if t.brokers == nil {
		t.brokers = make(map[int32]bool)
	}
	for _, id := range p.Replicas {
		if p.Offline() || !slices.Contains(p.ISR, id) {
			t.brokers[id] = true
		}
	}
}

func (t *tally) String() string {
	return words.Count(t.partitions, "partition") + " of " + words.Names(t.topics, 3)
}

func (t *tally) brokerList() string {
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(t.brokers)) {
		ids = append(ids, strconv.Itoa(int(id)))
	}
	return words.Verb(len(ids), "broker ", "brokers ") + words.List(ids, 5)
}

func (t *tally) finding(code finding.Code, severity finding.Severity, state, consequence, step string) finding.Finding {
	return finding.Finding{
		Code: code, Severity: severity, Confidence: finding.Certain,
		Summary:     fmt.Sprintf("%s %s %s.", t, words.Verb(t.partitions, "is", "are"), state),
		Evidence:    []string{"The missing replicas are on " + t.brokerList() + "."},
		Consequence: consequence,
		Steps:       []finding.Step{{Text: step}},
		Facts:       finding.Facts{Partitions: t.partitions, Topic: t.topics[0]},
	}
}

func (c *Cluster) replication(now time.Time) (findings []finding.Finding) {
	listed := make(map[int32]*cluster.Broker)
	for i := range c.Snapshot.Brokers {
		listed[c.Snapshot.Brokers[i].ID] = &c.Snapshot.Brokers[i]
	}
	// The controller drops a dead broker from the metadata, but its replicas still name it.
	down := make(map[int32]*tally)
	for id := range c.Silent {
		down[id] = &tally{}
	}
	var offline, refusing, short tally
	for i := range c.Snapshot.Topics {
		t := &c.Snapshot.Topics[i]
		for n := range t.Partitions {
			p := &t.Partitions[n]
			unexplained := false
			for _, id := range p.Replicas {
				if listed[id] == nil && down[id] == nil {
					down[id] = &tally{}
				}
				if d := down[id]; d != nil {
					d.add(t.Name, p)
				} else if !slices.Contains(p.ISR, id) {
					unexplained = true
				}
			}
			switch {
			case p.Offline():
				offline.add(t.Name, p)
			case t.UnderMinISR(p):
				refusing.add(t.Name, p)
			case unexplained:
				short.add(t.Name, p)
			}
		}
	}

	for id, held := range down {
		findings = append(findings, brokerUnreachable(id, listed[id], held, c.Silent[id]))
	}
	if offline.partitions > 0 {
		findings = append(findings, offline.finding(finding.PartitionOffline, finding.Critical, "offline", offlineConsequence, offlineStep))
	}
	if refusing.partitions > 0 {
		findings = append(findings, refusing.finding(finding.UnderMinISR, finding.Critical, "below `min.insync.replicas`", refusingConsequence, refusingStep))
	}
	if short.partitions > 0 && now.Sub(c.ShortSince) >= shortAfter {
		findings = append(findings, short.finding(finding.UnderReplicated, finding.Warning, "short of a replica", shortConsequence, shortStep))
	}
	return findings
}

func brokerUnreachable(id int32, listed *cluster.Broker, held *tally, since time.Time) finding.Finding {
	f := finding.Finding{
		Code: finding.BrokerUnreachable, Severity: finding.Critical, Confidence: finding.Certain,
		Subject: fmt.Sprint("broker ", id), Since: since,
		Summary:     fmt.Sprintf("Broker %d is down: the cluster no longer lists it.", id),
		Consequence: downConsequence,
		Steps:       []finding.Step{{Text: "Start it again. If it is gone for good, reassign its partitions."}},
		Facts:       finding.Facts{Partitions: held.partitions},
	}
	if listed != nil {
		f.Summary = fmt.Sprintf("Broker %d at %s does not answer.", id, words.Code(listed.Address))
		f.Evidence = []string{words.Plain(listed.Problem)}
		f.Consequence = "The groups that it coordinates, and the lag on the partitions that it leads, cannot be checked."
		f.Steps = []finding.Step{{Text: "Check the broker's process and log, and whether this machine can reach that address."}}
	}
	if held.partitions > 0 {
		f.Evidence = append(f.Evidence, "It holds a replica of "+held.String()+".")
	}
	return f
}

// openAfter is twice the default transaction.timeout.ms.
const openAfter = 2 * time.Minute

func (c *Cluster) openTransactions(now time.Time) (findings []finding.Finding) {
	type held struct {
		oldest *lag.Partition
		groups []string
	}
	byTopic := make(map[string]*held)
	for _, g := range c.Groups {
		for _, t := range g.Lag.Topics {
			for i := range t.Partitions {
				p := &t.Partitions[i]
				if !p.Blocked || p.Owner < 0 || p.Since.IsZero() || now.Sub(p.Since) < openAfter {
					continue
				}
				h := byTopic[t.Name]
				if h == nil {
					h = &held{oldest: p}
					byTopic[t.Name] = h
				}
				if p.Since.Before(h.oldest.Since) {
					h.oldest = p
				}
				if n := len(h.groups); n == 0 || h.groups[n-1] != g.Name {
					h.groups = append(h.groups, g.Name)
				}
			}
		}
	}
	for topic, h := range byTopic {
		p := h.oldest
		stable := c.Snapshot.Topic(topic).Partitions[p.Number].Stable
		findings = append(findings, finding.Finding{
			Code: finding.OpenTransaction, Severity: finding.Warning, Confidence: finding.Certain, Topic: topic, Since: p.Since,
			Summary: fmt.Sprintf("A transaction on %s has been open for about %s, and holds back %s %s.",
				where(cluster.TopicPartition{Topic: topic, Partition: p.Number}), words.Duration(now.Sub(p.Since)), words.Verb(len(h.groups), "group", "groups"), words.Names(h.groups, 3)),
			Evidence:    []string{fmt.Sprintf("It began at offset %s, and the log ends at %s.", words.Number(stable), words.Number(p.End))},
			Consequence: "Consumers with `isolation.level=read_committed` can read nothing after it. They are not at fault.",
			Steps:       []finding.Step{{Text: "Find its producer with `kafka-transactions.sh describe-producers`. If that is gone, `find-hanging` and `abort` end it."}},
			Facts:       finding.Facts{Topic: topic, Partition: new(p.Number), Offset: &stable, Records: p.End - stable},
		})
	}
	return findings
}

func diskFilling(d *Disk) *finding.Finding {
	const (
		fullShare = 0.9
		soon      = 12 * time.Hour
		enough    = 30 * time.Minute // of history, for a forecast to raise a finding
	)
	if d.Total <= 0 || d.Free < 0 {
		return nil
	}
	used := 1 - float64(d.Free)/float64(d.Total)
	if used < fullShare && (!d.FullIn.Known || d.FullIn.Value > soon || d.Watched < enough) {
		return nil
	}
	f := &finding.Finding{
		Code: finding.DiskFilling, Severity: finding.Warning, Confidence: finding.Certain, Subject: fmt.Sprintf("broker %d %s", d.Broker, d.Dir),
		Summary:     fmt.Sprintf("Broker %d's disk at %s is %s full", d.Broker, words.Code(d.Dir), words.Percent(used)),
		Evidence:    []string{fmt.Sprintf("%s of %s is free. Kafka's logs take %s.", words.Bytes(d.Free), words.Bytes(d.Total), words.Bytes(d.Logs))},
		Consequence: "A broker whose disk is full stops.",
		Steps:       []finding.Step{{Text: "Lower the retention of its largest topics, move partitions away, or grow the disk."}},
	}
	if d.FullIn.Known {
		f.Summary += ", and at this rate fills in " + words.Duration(d.FullIn.Value)
		f.Facts.TimeLeftMs = d.FullIn.Value.Milliseconds()
	}
	if used < fullShare {
		f.Confidence = finding.Likely
	}
	f.Summary += "."
	return f
}
