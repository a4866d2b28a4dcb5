package rules

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A StopVerdict says what would follow if one broker were stopped now.
type StopVerdict struct {
	Findings []finding.Finding // what would then be found
	Checks   []finding.Check
	Problems []string // why it cannot be called safe, even with no finding
}

// CanStop foresees what stopping a broker, or a controller, would do.
func CanStop(s *cluster.Snapshot, id int32) (v StopVerdict) {
	isVoter := s.Quorum != nil && slices.ContainsFunc(s.Quorum.Voters, func(voter cluster.Voter) bool { return voter.ID == id })
	silent := make(map[int32]bool)
	var ids []string
	for _, b := range s.Brokers {
		silent[b.ID], ids = b.Problem != "", append(ids, strconv.Itoa(int(b.ID)))
	}
	if _, listed := silent[id]; !listed && !isVoter {
		v.Problems = []string{fmt.Sprintf("The cluster lists no broker %d. It may have stopped already. Those that run are %s.", id, words.List(ids, 10))}
		return v
	}
	v.judgePartitions(s, id, silent)
	v.judgeQuorum(s.Quorum, id, silent)
	return v
}

func (v *StopVerdict) fine(format string, args ...any) {
	v.Checks = append(v.Checks, finding.Check{Status: finding.Fine, Text: fmt.Sprintf(format, args...)})
}

func (v *StopVerdict) foresee(r *Rule, f finding.Finding) {
	f.Code, f.Severity, f.Confidence, f.Consequence = r.Code, finding.Critical, finding.Certain, r.Consequence
	v.Findings = append(v.Findings, f)
}

// A harm is the partitions to which one thing would happen.
type harm struct {
	tally
	rule  *Rule
	what  string
	names []string
}

func (h *harm) name(t *cluster.Topic, partition int) {
	h.add(t.Name, &t.Partitions[partition])
	h.names = append(h.names, Where(cluster.TopicPartition{Topic: t.Name, Partition: int32(partition)}))
}

func (v *StopVerdict) judgePartitions(s *cluster.Snapshot, id int32, silent map[int32]bool) {
	offline, refusing := harm{rule: PartitionOffline, what: "go offline"}, harm{rule: UnderMinISR, what: "refuse writes with `acks=all`"}
	var held, unconfigured int
	for i := range s.Topics {
		t := &s.Topics[i]
		for n := range t.Partitions {
			p := &t.Partitions[n]
			if !slices.Contains(p.ISR, id) {
				continue
			}
			held++
			// One that does not answer stays in sync only until the controller notices.
			left := len(slices.DeleteFunc(slices.Clone(p.ISR), func(other int32) bool {
				quiet, listed := silent[other]
				return other == id || quiet || !listed
			}))
			switch {
			case left == 0:
				offline.name(t, n)
			case t.Config == nil:
				unconfigured++
			case left < t.LeastISR(p):
				refusing.name(t, n)
			}
		}
	}
	wait := []finding.Step{{Text: "Wait until their other replicas are in sync. If they have too few, add some first."}}
	for _, h := range []*harm{&offline, &refusing} {
		if h.partitions > 0 {
			v.foresee(h.rule, finding.Finding{
				Summary:  fmt.Sprintf("Without broker %d, %s would %s.", id, &h.tally, h.what),
				Evidence: []string{words.Verb(h.partitions, "It is ", "They are ") + words.List(h.names, 20) + "."},
				Steps:    wait,
				Facts:    finding.Facts{Partitions: h.partitions, Topic: h.topics[0]},
			})
		}
	}
	switch {
	case s.Redpanda:
		v.Problems = append(v.Problems, "Redpanda lists every replica as in sync, so it cannot be told which would be left. Use its maintenance mode.")
	case s.TopicsHidden:
		v.Problems = append(v.Problems, "This login may not see every topic. Grant it "+cluster.DescribeTopics+".")
	case s.FilteredTopics+len(s.ShedTopics) > 0:
		v.Problems = append(v.Problems, "Some topics are not watched, and might be harmed.")
	case unconfigured > 0:
		v.Problems = append(v.Problems, fmt.Sprintf("`min.insync.replicas` is not known for %s. That needs %s.", words.Count(unconfigured, "partition"), cluster.DescribeConfigs))
	case len(v.Findings) == 0:
		v.fine("It is in sync for %s, and each would keep a leader and take writes.", words.Count(held, "partition"))
	}
}

func (v *StopVerdict) judgeQuorum(q *cluster.Quorum, id int32, silent map[int32]bool) {
	if q == nil {
		v.Checks = append(v.Checks, finding.Check{Status: finding.Unchecked, Text: "The controllers, since these brokers show no quorum, as with ZooKeeper."})
		return
	}
	if q.Refusal != "" {
		v.Problems = append(v.Problems, "It is not known whether the quorum would hold. "+WhyNoQuorum(q))
		return
	}
	left := 0
	for _, voter := range q.Voters {
		if voter.InStep() && voter.ID != id && !silent[voter.ID] {
			left++
		}
	}
	count := fmt.Sprintf("%d of %s would be in step, and a majority is %d.", left, words.Count(len(q.Voters), "controller"), q.Majority())
	if left >= q.Majority() {
		v.fine("The quorum would hold: %s", count)
		return
	}
	v.foresee(QuorumAtRisk, finding.Finding{
		Summary:  fmt.Sprintf("Without node %d, the controllers would have no majority.", id),
		Evidence: []string{count},
		Steps:    []finding.Step{{Text: "Wait until the other controllers are in step. If it is the only one, no restart can avoid this."}},
	})
}
