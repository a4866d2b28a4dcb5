package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A Group is one group, and the instant at which it is judged.
type Group struct {
	*view.Group
	Whole     *view.View // its cluster, with the topics and sources but not yet the groups' findings
	Now       time.Time
	BrokerNow time.Time     // the same instant by the broker's clock
	Watched   time.Duration // for how long Foghorn has seen the cluster

	TopicsFiltered   bool          // a filter may hide what it reads
	Bootstrap        string        // a broker's address, for commands
	OffsetsRetention time.Duration // the brokers', or 0 if unknown

	// Scraped says that only Prometheus shows it. LagTrend is then its lag over some minutes.
	Scraped   bool
	LagTrend  []measure.Point
	LagOrigin measure.Origin

	// open is the rule's own finding at the last refresh, or nil. With it, a
	// figure near a threshold does not flap.
	open *finding.Finding
	// blameless is what a rule is shown until it has a finding open. See [Group.withoutExcused].
	blameless     *view.Group
	forcedInDoubt bool
	moments       finding.Moments // of the rule's answer
	// Several rules ask for the chains of one view, and a long loop's are dear.
	chained     *view.Group
	knownChains []*chain
}

// calm is the claim of every rule about a group that has stopped or been evicted.
const calm = "No eviction, restart loop or stall in %s."

// blindSpot says why no rule can call the group fine, if none can. If unseen, none can be asked at all.
func (g *Group) blindSpot() (note string, unseen bool) {
	const unread = "%s: members, commits or end offsets could not all be read."
	switch {
	case g.Scraped:
	case g.Problem != "":
		return unread, true
	case g.AwaitsHistory():
		return "%s: the history has not been read to its end.", true
	case len(g.Lag.Hidden) > 0:
		return "%s, on topics that this login may not describe.", false
	case g.Lag.Unread > 0:
		return unread, false
	}
	return "", false
}

// name starts most summaries.
func (g *Group) name() string { return "Group " + words.Code(g.Name) }

// since returns how long ago a time of the broker's was.
func (g *Group) since(brokerTime time.Time) time.Duration { return g.BrokerNow.Sub(brokerTime) }

// ago words that, and keeps the instant for when the finding is read later.
func (g *Group) ago(brokerTime time.Time) string {
	phrase := words.Ago(g.since(brokerTime))
	if g.moments == nil {
		g.moments = make(finding.Moments)
	}
	g.moments[phrase] = brokerTime
	return phrase
}

// reads returns the group's first few topics.
func (g *Group) reads() (topics []string) {
	const most = 8
	for name := range g.Reads() {
		if topics = append(topics, name); len(topics) == most {
			break
		}
	}
	return topics
}

// Where names a partition in a sentence.
func Where(tp cluster.TopicPartition) string {
	return fmt.Sprintf("%s partition %d", words.Code(tp.Topic), tp.Partition)
}

func who(m *cluster.Member) string {
	name := words.Code(cmp.Or(m.InstanceID, m.ClientID, m.ID))
	if m.Host == "" {
		return name
	}
	return name + " on " + words.Plain(m.Host)
}

// blame records members in a finding's facts, and lists them for a sentence.
func blame(f *finding.Finding, members ...cluster.Member) string {
	const mostInFacts = 20
	var names []string
	for i := range members {
		m := &members[i]
		if name := who(m); !slices.Contains(names, name) {
			names = append(names, name)
		}
		if len(f.Facts.Members) < mostInFacts && !slices.Contains(f.Facts.Members, m.ID) {
			f.Facts.Members = append(f.Facts.Members, m.ID)
		}
		if m.Host != "" && len(f.Facts.Hosts) < mostInFacts && !slices.Contains(f.Facts.Hosts, m.Host) {
			f.Facts.Hosts = append(f.Facts.Hosts, m.Host)
		}
	}
	return words.List(names, 3)
}

// pointAt records a partition in a finding's facts, and describes its state.
func (g *Group) pointAt(f *finding.Finding, tp cluster.TopicPartition) string {
	f.Facts.Topic, f.Facts.Partition = tp.Topic, &tp.Partition
	p := g.Lag.Partition(tp)
	if p == nil || p.Committed < 0 {
		return "It has never committed on " + Where(tp) + "."
	}
	f.Facts.Offset, f.Facts.Records = new(p.Committed), p.Records
	return fmt.Sprintf("Its commit on %s is stuck at offset %s, with %s waiting.", Where(tp), words.Number(p.Committed), words.Count(p.Records, "record"))
}

// unmoved returns the partition that a finding points at, with nil unless its commit still stands there.
func (g *Group) unmoved(facts *finding.Facts) (cluster.TopicPartition, *view.PartitionLag) {
	if facts.Partition == nil || facts.Offset == nil {
		return cluster.TopicPartition{}, nil
	}
	tp := cluster.TopicPartition{Topic: facts.Topic, Partition: *facts.Partition}
	if p := g.Lag.Partition(tp); p != nil && p.Committed == *facts.Offset {
		return tp, p
	}
	return tp, nil
}

// backlog records the group's lag in a finding's facts, and describes it: "2,000 records (3 min)".
func (g *Group) backlog(f *finding.Finding) string {
	l := &g.Lag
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

// Hedge returns the word that qualifies a summary, with its space.
func Hedge(f *finding.Finding) string {
	if f.Confidence == finding.Likely {
		return "likely "
	}
	return ""
}

// state returns the step of stating one of the group's settings.
func (g *Group) state(text, key string, value any) finding.Step {
	return finding.Step{Text: text, Paste: finding.Statement(g.Cluster, g.Name, key, value)}
}
