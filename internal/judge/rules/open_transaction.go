package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// OpenTransaction is a transaction that holds consumers back.
var OpenTransaction = &Rule{
	Code:        "open-transaction",
	Severity:    finding.Warning,
	Consequence: "Consumers with `isolation.level=read_committed` can read nothing after it. They are not at fault.",
	Manual: Manual{
		Section: TheCluster,
		Text: "A transaction has been open for two minutes, and a live group's commit has reached it. That group is not reported as stalled. " +
			"Where one follows another, as from one of Flink's checkpoints to the next, it gets half as long again as the last. " +
			"Until the topic has been watched for long enough to show that, the finding is a notice for 15 minutes.",
		Evidence: "the producer that holds it. If no coordinator has it open, it is [hanging](producers.md#transactions), and a warning at once.",
		Remedy:   "look at its producer, or abort one that hangs with `kafka-transactions.sh`.",
	},
	Cluster: openTransaction,
}

// openAfter is twice the default transaction.timeout.ms.
const openAfter = 2 * time.Minute

// heldBack is what open transactions on one topic hold back.
type heldBack struct {
	oldest *view.PartitionLag
	groups []string
}

func openTransaction(c *Cluster) (answer Answer) {
	byTopic := make(map[string]*heldBack)
	for i := range c.Groups {
		g := &c.Groups[i]
		if c.lostSightOf(g) {
			answer.status = isUnknown
		}
		for _, t := range g.Lag.Topics {
			for n := range t.Partitions {
				switch p := &t.Partitions[n]; {
				case !p.Blocked || p.Owner < 0:
				case p.Since == 0:
					answer = unknown("")
				case c.Now.Sub(p.Since.Time())-c.interrupted(g, t.Name, p) >= c.allowedOpen(t.Name, p.Since.Time()):
					byTopic[t.Name] = byTopic[t.Name].with(g.Name, p)
				}
			}
		}
	}
	for topic, held := range byTopic {
		answer.findings = append(answer.findings, c.describeTransaction(topic, held))
	}
	return answer
}

// lostSightOf reports whether a group has been interrupted since an open finding was last seen.
func (c *Cluster) lostSightOf(g *view.Group) bool {
	if len(c.open) == 0 || !settling(g, c.BrokerNow) {
		return false
	}
	began := c.Now.Add(g.Interruptions.Last().From.Sub(c.BrokerNow))
	return slices.ContainsFunc(c.open, func(e entry) bool { return !began.Before(e.Since) })
}

// interrupted returns for how long the brokers could not have ended a transaction that has no finding yet.
func (c *Cluster) interrupted(g *view.Group, topic string, p *view.PartitionLag) time.Duration {
	if slices.ContainsFunc(c.open, func(e entry) bool { return e.Topic == topic }) {
		return 0
	}
	return g.Interruptions.Within(p.Since.Time(), c.BrokerNow)
}

// allowedOpen returns how long a transaction on a topic that began then may stay open.
func (c *Cluster) allowedOpen(topic string, began time.Time) time.Duration {
	last := c.Topic(topic).Transactions
	if began.Sub(last.Ended) > last.Lasted {
		return openAfter
	}
	return max(openAfter, last.Lasted*3/2)
}

// habitShown reports whether the topic was seen to be written before a transaction began.
func (c *Cluster) habitShown(topic string, began time.Time) bool {
	written := c.Topic(topic).Transactions.Written
	warned := slices.ContainsFunc(c.open, func(e entry) bool { return e.Topic == topic && e.Severity != finding.Notice })
	return !written.IsZero() && written.Before(began.Add(-c.Interval)) || warned
}

func (h *heldBack) with(group string, p *view.PartitionLag) *heldBack {
	if h == nil {
		return &heldBack{oldest: p, groups: []string{group}}
	}
	if p.Since < h.oldest.Since {
		h.oldest = p
	}
	if series.Last(h.groups) != group {
		h.groups = append(h.groups, group)
	}
	return h
}

func (c *Cluster) describeTransaction(topic string, held *heldBack) finding.Finding {
	p := held.oldest
	stable := c.Snapshot.Topic(topic).Partitions[p.Number].Stable
	tp := cluster.TopicPartition{Topic: topic, Partition: p.Number}
	groups := words.Verb(len(held.groups), "group ", "groups ") + words.Names(held.groups, 3)
	f := finding.Finding{
		Topic:    topic,
		Since:    p.Since.Time(),
		Summary:  fmt.Sprintf("A transaction on %s has been open for about %s, and holds back %s.", Where(tp), words.Duration(c.Now.Sub(p.Since.Time())), groups),
		Evidence: []string{fmt.Sprintf("It began at offset %s, and the log ends at %s.", words.Number(stable), words.Number(p.End))},
		Facts:    finding.Facts{Topic: topic, Partition: new(p.Number), Offset: &stable, Records: p.End - stable},
	}
	if hangs := c.addHolder(&f, tp); !hangs && c.Now.Sub(p.Since.Time()) < lag.LongestTransaction && !c.habitShown(topic, p.Since.Time()) {
		f.Severity, f.Confidence = finding.Notice, finding.Assumed
		f.Evidence = append(f.Evidence, "No earlier one was seen, so its producer may always hold them this long, as Flink does between checkpoints.")
	}
	return f
}
