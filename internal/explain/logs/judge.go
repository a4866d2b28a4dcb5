package logs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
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

// A Verdict is what some logs show.
type Verdict struct {
	Findings []finding.Finding
	Checks   []finding.Check
	Problems []string // why they cannot be called fine
}

func (v *Verdict) note(status finding.Status, format string, args ...any) {
	v.Checks = append(v.Checks, finding.Check{Status: status, Text: fmt.Sprintf(format, args...)})
}

func (v *Verdict) add(g *group, findings ...*finding.Finding) {
	for _, f := range findings {
		if f != nil {
			f.Group, f.Subject = g.name, g.stream
			v.Findings = append(v.Findings, *f)
		}
	}
}

func (v *Verdict) warns(from int) bool {
	return finding.Worst(v.Findings[from:]).Rank() >= finding.Warning.Rank()
}

// Judge returns what the logs show. stated gives what is known of a group from elsewhere.
func (s *Story) Judge(stated func(group string) finding.Budget) Verdict {
	s.settle()
	v := Verdict{Problems: s.unread()}
	var quiet []*group
	for _, g := range s.named() {
		before := len(v.Findings)
		if v.add(g, g.judge(s.running[g.name], stated(g.name))...); v.warns(before) {
			v.add(g, g.topicRefused(), g.offsetsReset())
			v.noteStrays(g)
		} else {
			quiet = append(quiet, g)
		}
	}
	explained := v.warns(0)
	var calm, unproven, unsettled, gone, crashed []string
	for _, g := range quiet {
		// These two account for no other trouble, so they must hide none.
		before := len(v.Findings)
		v.add(g, g.topicRefused(), g.offsetsReset())
		switch f := g.otherTrouble(); {
		case f != nil && explained && len(g.members) == 0: // they may well be the effects of what was found
			v.noteStrays(g)
		case f != nil:
			v.add(g, f)
		case v.warns(before):
		case !g.present.known():
			unproven = append(unproven, cmp.Or(g.name, g.stream))
		case g.isGone():
			gone = append(gone, cmp.Or(g.name, g.stream))
		case g.endsInTraceback():
			crashed = append(crashed, cmp.Or(g.name, g.stream))
		case g.unsettled():
			unsettled = append(unsettled, cmp.Or(g.name, g.stream))
		case !v.noteHarmless(g):
			calm = append(calm, cmp.Or(g.name, g.stream))
		}
	}
	for _, st := range s.ordered {
		if f := st.judgeWorker(); f != nil {
			v.Findings = append(v.Findings, *f)
		}
	}
	if len(calm) > 0 {
		v.note(finding.Fine, "No eviction, lost session or unknown error is logged for %s, which joined.", words.Names(calm, 5))
	}
	if slices.ContainsFunc(v.Checks, func(c finding.Check) bool { return c.Status == finding.Fine }) {
		v.note(finding.Unchecked, "Whether a group keeps up, is paused, or still runs. No log shows that; `foghorn check` does.")
	}
	if t := s.workerTimeouts; t.count > 0 {
		v.note(finding.Unchecked, "A Connect worker's own poll timeout %s. It concerns `rebalance.timeout.ms`, and no consumer.", t.last.when())
	}
	if len(s.groups) == 0 {
		unproven = slices.Sorted(maps.Keys(s.running))
	}
	v.doubt(unproven, "no line shows a member at work in its group")
	v.doubt(gone, "no eviction is logged, but each consumer in the log leaves or shuts down, and none is seen to take over")
	v.doubt(crashed, "the log ends in a Python traceback, which may have ended the consumer")
	v.doubt(unsettled, "the log ends amid rebalances")
	return v
}

// doubt says why some groups cannot be called healthy. Beside a finding, that does not change the exit code.
func (v *Verdict) doubt(groups []string, why string) {
	if len(groups) == 0 {
		return
	}
	text := fmt.Sprintf("Whether %s %s healthy cannot be told: %s. Give a longer log, at level INFO, or run `foghorn check`.", words.Names(groups, 5), words.Verb(len(groups), "is", "are"), why)
	if v.warns(0) {
		v.note(finding.Unchecked, "%s", text)
	} else {
		v.Problems = append(v.Problems, text)
	}
}

// isGone reports whether the log ends with all of the group's consumers closed. A deploy and an outage both begin so.
func (g *group) isGone() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(g.members)), func(m *member) bool { return !m.closed && (g.broker || !m.leaving.known()) })
}

// endsInTraceback reports whether nothing was logged after one. An application that handles an error logs one too, and goes on.
func (g *group) endsInTraceback() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(g.members)), func(m *member) bool { return m.raised.known() && m.raised.untilEnd() <= 0 })
}

// settling is how long a group must go without a rebalance, to count as stable.
const settling = time.Minute

// unsettled reports whether the log ends within a rebalance, or just after several that no shutdown explains.
func (g *group) unsettled() bool {
	// A healthy client may log nothing after the joins of its start. A broker always goes on.
	least := 6
	if g.broker {
		least = 2
	}
	for _, m := range g.members {
		last := m.rebalances.last
		deployed := g.shutdowns.count > 0 && last.since(g.shutdowns.last) < settling
		if (m.rejoining.known() || m.revoked.known() && !m.leaving.known()) && !m.closed || m.hasty && m.rebalances.count >= least && last.untilEnd() < settling && !deployed {
			return true
		}
	}
	return false
}

// IsBlank reports whether logs were read, and say nothing of Kafka.
func (s *Story) IsBlank() bool { return s.logs > 0 && len(s.groups)+len(s.running) == 0 }

// judge returns a group's findings, and nil for each that it does not have. One cause gives one finding.
func (g *group) judge(run *Running, stated finding.Budget) []*finding.Finding {
	findings := []*finding.Finding{g.sessionTimeout(), g.undecodableRecord(), g.stopped(), g.redeliveryLoop(), g.recordsSetAside()}
	if g.evictions.count > 0 {
		return append(findings, g.judgeEvictions(run, stated))
	}
	if f := g.transactionLoop(run); f != nil {
		return append(findings, f)
	}
	findings = append(findings, g.restartLoop())
	if !slices.ContainsFunc(findings, func(f *finding.Finding) bool { return f != nil && f.Severity != finding.Notice }) {
		findings = append(findings, g.stalled())
	}
	return append(findings, g.causeUnknown())
}

// noteStrays quotes the errors that a group's findings do not account for.
func (v *Verdict) noteStrays(g *group) {
	if g.unreachable {
		v.note(finding.Unchecked, "%s also failed to reach a broker, and the log does not show that it recovered. %s", g.title(), strings.Join(g.pending.lines(), " "))
	}
	if g.strays.count > 0 {
		v.note(finding.Unchecked, "%s also logged %s that Foghorn does not know. %s", g.title(), errorsCounted(g.strays.count), strings.Join(g.strays.lines(), " "))
	}
}

// noteHarmless says what may have looked like trouble in a healthy group, and reports whether anything did.
func (v *Verdict) noteHarmless(g *group) bool {
	var harmless []string
	if n := g.shutdowns.count; n > 0 {
		harmless = append(harmless, fmt.Sprintf("%s, as in a deploy (%s)", words.Count(n, "clean shutdown"), g.shutdowns.last))
	}
	if g.disturbances.count > 0 {
		harmless = append(harmless, fmt.Sprintf("a rebalance that another member caused (%s)", g.disturbances.last))
	}
	if g.failing.known() {
		harmless = append(harmless, fmt.Sprintf("a failure of its handler that was retried (%s)", g.failing))
	}
	if g.passed > 0 {
		harmless = append(harmless, errorsCounted(g.passed)+" from which it recovered")
	}
	if len(harmless) > 0 {
		v.note(finding.Fine, "%s shows no eviction, only %s.", g.title(), words.List(harmless, 4))
	}
	return len(harmless) > 0
}

func errorsCounted(n int) string {
	return words.Number(n) + words.Verb(n, " error or warning", " errors or warnings")
}

func (g *group) title() string {
	if g.name == "" && len(g.members) == 0 {
		return "The process in " + words.Code(g.stream)
	} else if g.name == "" {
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
