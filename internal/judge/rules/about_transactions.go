package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	// datedWithin allows for a record's timestamp, which its producer may have set some time before its transaction began.
	datedWithin = time.Minute
	// listLasts is for how long a list of transactions speaks for the present.
	listLasts = 45 * time.Second
)

var findProducer = finding.Step{Text: "Find its producer with `kafka-transactions.sh describe-producers`. If that is gone, `find-hanging` and `abort` end it."}

// firstSeen returns a time at which a finding's transaction was surely open. Its Since may rest on a producer's timestamp.
func (c *Cluster) firstSeen(f *finding.Finding) time.Time {
	for _, e := range c.open {
		if e.Topic == f.Topic && e.Facts.Offset != nil && *e.Facts.Offset == *f.Facts.Offset && !e.Pinned.IsZero() {
			return e.Pinned
		}
	}
	return c.Now
}

// addHolder says whose an open transaction is. It reports whether it hangs: no coordinator will ever end it.
func (c *Cluster) addHolder(f *finding.Finding, tp cluster.TopicPartition) (hangs bool) {
	f.Pinned = c.firstSeen(f)
	ts := cmp.Or(c.Snapshot.Transactions, &cluster.Transactions{})
	holder, old := ts.Oldest(tp), c.Now.Sub(ts.At) > listLasts+c.Interval
	if holder != nil && holder.Began.After(f.Pinned.Add(-c.Log.Skew)) {
		holder = nil // a healthy producer may write to the same partition, in transactions that began later
	}
	switch {
	case holder != nil && !old && holder.Began.After(f.Since.Add(datedWithin)):
		f.Evidence = append(f.Evidence, fmt.Sprintf("Producer %s began one there %s. Either that is it, and its records have earlier timestamps, or an older one hangs.", words.Code(holder.ID), words.Ago(c.BrokerNow.Sub(holder.Began))))
		f.Steps = []finding.Step{findProducer}
		return false
	case holder != nil && !old:
		f.Facts.TransactionalID = holder.ID
		f.Evidence = append(f.Evidence, fmt.Sprintf("Producer %s holds it. It is long, and not hanging: its coordinator aborts it once its `transaction.timeout.ms` of %s is up.", words.Code(holder.ID), words.Exact(holder.Timeout)))
		f.Steps = []finding.Step{{Text: "Find why " + words.Code(holder.ID) + " does not commit. Restarting it with the same `transactional.id` ends the transaction at once."}}
		return false
	case old || ts.Refusal != "":
		f.Evidence = append(f.Evidence, "It is not known whose it is, or whether it hangs. "+WhyNoTransactions(ts))
		f.Steps = []finding.Step{findProducer}
		return false
	}
	// It may have ended just as it was listed, and only a later reading rules that out.
	if c.Now.Sub(f.Pinned) < listLasts {
		f.Confidence = finding.Likely
	}
	f.Summary += " It is " + Hedge(f) + "hanging."
	f.Evidence = append(f.Evidence, "No coordinator has a transaction that old on this partition, so nothing will end it. It also stops compaction there.")
	f.Steps = []finding.Step{{
		Text:  "Confirm it with `kafka-transactions.sh find-hanging`, and then abort it.",
		Paste: fmt.Sprintf("kafka-transactions.sh --bootstrap-server %s abort --topic=%s --partition %d --start-offset %d", words.Shell(c.Snapshot.Bootstrap()), words.Shell(tp.Topic), tp.Partition, *f.Facts.Offset),
	}}
	return true
}

// WhyNoTransactions says why a list of open transactions may lack some.
func WhyNoTransactions(ts *cluster.Transactions) string {
	switch ts.Refusal {
	case cluster.Denied:
		return "That needs " + cluster.DescribeTransactions + "."
	case cluster.Unsupported:
		return "These brokers do not list transactions, as before Kafka 3.0."
	}
	return "Not every coordinator has listed its transactions."
}
