package page

import (
	"slices"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

// requestFacts name each figure that has a request of its own, and that the brokers do not give.
func requestFacts(s *cluster.Snapshot) (facts []fact) {
	lacks := func(what, why string) { facts = append(facts, fact{what, "Not shown. " + why}) }
	if q := s.Quorum; q == nil || q.Refusal != "" {
		lacks("Controllers", rules.WhyNoQuorum(q))
	}
	if s.Fenced == nil {
		lacks("Fenced brokers", "These brokers do not list them, as before Kafka 4.0.")
	}
	if s.Reassignment == nil {
		lacks("Reassignments", "The controller has not listed them. That needs "+cluster.DescribeCluster+".")
	}
	if ts := s.Transactions; ts != nil && ts.Refusal != "" {
		lacks("Transactional producers", rules.WhyNoTransactions(ts))
	}
	if slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.NoDisks == cluster.Denied || b.NoDisks == cluster.Unsupported }) {
		lacks("Disks, sizes and bytes", "That needs "+cluster.DescribeCluster+", and some services never show them.")
	}
	return facts
}

func (r *Request) connectSource() source {
	c := r.View.Connect
	s := source{title: "Kafka Connect", gives: "Connectors and tasks that have failed, with their errors.", health: reading}
	switch {
	case !r.View.HasConnect:
		s.health, s.facts = notNamed, []fact{{"To add it", "Name a worker's REST address with `--connect`."}}
		return s
	case c == nil:
		s.health = connecting
		return s
	case !c.Whole():
		s.health = ui.Health{Tone: ui.Warning, Label: "No answer"}
	}
	for _, w := range c.Workers {
		s.facts = append(s.facts, fact{"Address", words.Code(w.Address)}, fact{"Problem", ui.Capital(words.Plain(w.Problem))})
	}
	s.facts = append(s.facts, fact{"Seen", words.Count(len(c.Connectors), "connector")}, fact{"Last asked", r.ago(c.Time) + " ago"})
	return s
}
