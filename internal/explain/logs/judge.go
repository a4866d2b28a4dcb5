package logs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// named returns one account of each group: the clients', unless the brokers' has more evictions or is alone.
func (s *Story) named() []*group {
	var groups []*group
	for _, g := range s.groups {
		other := s.groups[groupKey{name: g.name, broker: !g.broker}]
		if g.name == "" || other == nil || g.outranks(other) {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.stream, b.stream)) })
	return groups
}

func (g *group) outranks(other *group) bool {
	// The clients' logs have offsets and settings, so they win a tie.
	score := func(g *group) int {
		if g.broker {
			return 4*g.evictions.count + min(g.sessions.count, 1)*2
		}
		return 4*g.evictions.count + min(g.sessions.count+g.evictions.count, 1)*2 + 1
	}
	return score(g) > score(other)
}

// Judge returns what the logs show. stated gives what is known of a group from elsewhere.
func (s *Story) Judge(stated func(group string) finding.Budget) (findings []finding.Finding, checks []finding.Check) {
	note := func(status finding.Status, format string, args ...any) {
		checks = append(checks, finding.Check{Status: status, Text: fmt.Sprintf(format, args...)})
	}
	var calm []string
	for _, g := range s.named() {
		before := len(findings)
		add := func(f *finding.Finding) {
			if f != nil {
				f.Group, f.Subject = g.name, g.stream
				findings = append(findings, *f)
			}
		}
		if g.evictions.count > 0 {
			add(g.judgeEvictions(s.running[g.name], stated(g.name)))
		} else {
			add(g.restartLoop())
			add(g.causeUnknown())
		}
		add(g.sessionTimeout())
		add(g.undecodableRecord())
		if len(findings) > before {
			continue
		}
		var harmless []string
		if n := g.shutdowns.count; n > 0 {
			harmless = append(harmless, fmt.Sprintf("%s, as in a deploy (%s)", words.Count(n, "clean shutdown"), g.shutdowns.last))
		}
		if g.disturbances.count > 0 {
			harmless = append(harmless, fmt.Sprintf("a rebalance that another member caused (%s)", g.disturbances.last))
		}
		if len(harmless) > 0 {
			note(finding.Fine, "%s shows no eviction, only %s.", g.title(), words.List(harmless, 2))
		} else {
			calm = append(calm, cmp.Or(g.name, g.stream))
		}
	}
	if len(calm) > 0 {
		note(finding.Fine, "No eviction or lost session is logged for %s.", words.Names(calm, 5))
	}
	if t := s.workerTimeouts; t.count > 0 {
		note(finding.Unchecked, "A Connect worker's own poll timeout %s. It concerns `rebalance.timeout.ms`, and no consumer.", t.last.when())
	}
	if t := s.longLines; t.count > 0 {
		note(finding.Unchecked, "All but the first %s of %s, the first at %s.", words.Bytes(MaxLine), words.Count(t.count, "overlong line"), t.first)
	}
	if s.passedOver > 0 {
		note(finding.Unchecked, "%s beyond the first %s members and partitions. Split the log, or filter it by group.", words.Count(s.passedOver, "line"), words.Number(maxTracked))
	}
	return findings, checks
}

func (g *group) title() string {
	if g.name == "" {
		return "The consumer in " + words.Code(g.stream)
	}
	return "Group " + words.Code(g.name)
}

// span says when something was seen.
func (t tally) span() string {
	if t.count == 1 {
		return t.first.when()
	}
	return "first " + t.first.when() + ", and last " + t.last.when()
}

func (g *group) sortedPartitions() []cluster.TopicPartition {
	return slices.SortedFunc(maps.Keys(g.partitions), cluster.TopicPartition.Compare)
}

// pointAt records where a partition resumes in a finding's facts, and describes it.
func pointAt(f *finding.Finding, tp cluster.TopicPartition, p *partition) string {
	f.Facts.Topic, f.Facts.Partition = tp.Topic, &tp.Partition
	start := "with no commit on"
	if p.offset >= 0 {
		f.Facts.Offset, start = &p.offset, "from offset "+words.Number(p.offset)+" of"
	}
	return fmt.Sprintf("It started %s %s %s: %s.", words.Times(p.resumes.count), start, rules.Where(tp), p.resumes.span())
}

const falseBlame = "The failed commit's text blames the poll interval, but it does so whatever the cause."

func (g *group) sessionTimeout() *finding.Finding {
	if g.sessions.count == 0 {
		return nil
	}
	f := &finding.Finding{
		Summary:  fmt.Sprintf("%s lost a member %s because its heartbeats stopped. That is the session timeout, not the poll limit.", g.title(), words.Times(g.sessions.count)),
		Evidence: []string{"A member is dropped " + g.sessions.span() + "."},
		Steps:    []finding.Step{{Text: "Look for a kill, a long pause of the process, or trouble with the network or the broker at that time."}},
		Facts:    finding.Facts{Removals: g.sessions.count, Client: string(g.client)},
	}
	if g.unheard.known() {
		f.Evidence = append(f.Evidence, "Its heartbeats went unanswered "+g.unheard.when()+".")
	}
	if g.blamed {
		f.Evidence = append(f.Evidence, falseBlame)
	}
	switch starved := g.client.Profile().StarvedHeartbeats; {
	case g.broker:
		f.Confidence = finding.Likely
		f.Summary = strings.Replace(f.Summary, "That is the session timeout, not the poll limit.", "That is the session timeout.", 1)
		f.Consequence = "Work since its last commit is done again."
		f.Steps = append(f.Steps, finding.Step{Text: "A static member that overruns its poll limit looks the same to a broker, and so does a slow KafkaJS handler. The client's own log would tell."})
	case starved != "":
		f.Steps = slices.Insert(f.Steps, 0, finding.Step{Text: starved})
	}
	return rules.SessionTimeout.Complete(f)
}

func (g *group) causeUnknown() *finding.Finding {
	if g.unexplained.count == 0 {
		return nil
	}
	f := &finding.Finding{
		Summary:  fmt.Sprintf("%s lost a member %s, and Foghorn cannot tell why from this log.", g.title(), words.Times(g.unexplained.count)),
		Evidence: []string{"A member is out of the group " + g.unexplained.span() + ".", "No line proves a poll timeout, and none a session timeout."},
		Facts:    finding.Facts{Removals: g.unexplained.count, Client: string(g.client)},
	}
	tells := "The client's log at level INFO, from before this, would tell: the line `consumer poll timeout has expired` is proof. So would the broker's log, from Kafka 3.2."
	switch {
	case g.broker:
		tells = "The broker does not know the reason. The client's own log would tell."
	case g.client == client.Aiokafka:
		tells = "aiokafka logs no reason for leaving. If it left `max_poll_interval_ms` after it took a batch, that was the poll limit."
	case g.blamed:
		f.Evidence = append(f.Evidence, falseBlame)
	}
	f.Steps = []finding.Step{{Text: tells}, {Text: "Or ask the cluster, with `foghorn check --brokers HOST:PORT`."}}
	return rules.CauseUnknown.Complete(f)
}

func (g *group) restartLoop() *finding.Finding {
	// An idle partition resumes at the same offset too, so none may have moved.
	var stuck cluster.TopicPartition
	for i, tp := range g.sortedPartitions() {
		if g.partitions[tp].restarts.count < rules.LeastRestarts {
			return nil
		} else if i == 0 {
			stuck = tp
		}
	}
	p := g.partitions[stuck]
	if p == nil || p.failures.count > 0 {
		return nil
	}
	f := &finding.Finding{
		Confidence: finding.Likely,
		Summary:    fmt.Sprintf("%s keeps restarting without progress: it started again %s, with no clean shutdown and no eviction.", g.title(), words.Times(p.restarts.count)),
		Facts:      finding.Facts{Restarts: p.restarts.count},
	}
	f.Evidence = []string{pointAt(f, stuck, p)}
	return rules.RestartLoop.Complete(f)
}

func (g *group) undecodableRecord() *finding.Finding {
	var tp cluster.TopicPartition
	var p *partition
	for _, candidate := range g.sortedPartitions() {
		if c := g.partitions[candidate]; c.failures.count > 0 && (p == nil || c.failures.count > p.failures.count) {
			tp, p = candidate, c
		}
	}
	if p == nil {
		return nil
	}
	f := &finding.Finding{
		Summary:  fmt.Sprintf("%s cannot decode the record at offset %s of %s. That is not the poll limit.", g.title(), words.Number(p.bad), rules.Where(tp)),
		Evidence: []string{fmt.Sprintf("The error is logged %s: %s.", words.Times(p.failures.count), p.failures.span())},
		Facts:    finding.Facts{Topic: tp.Topic, Partition: &tp.Partition, Offset: &p.bad},
	}
	if p.failures.count >= 3 { // one failure may be logged twice
		f.Severity = finding.Critical
	}
	return rules.UndecodableRecord.Complete(f)
}
