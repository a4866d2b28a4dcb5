package monitor

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// warmUp is how long after a start the rules that need watching cannot speak.
const warmUp = 3 * time.Minute

// Restore gives the monitor what an earlier run had learned, and the findings
// that were open when it ended. Call it before Run.
func (m *Monitor) Restore(memory map[string]pace.Memory, open []finding.Finding) {
	s := m.state
	s.memory, s.view.Findings, s.reopened = memory, open, make(map[string][]finding.Finding)
	for _, f := range open {
		s.reopened[f.Group] = append(s.reopened[f.Group], f)
	}
}

func (s *State) restore(name string, g *groupState) {
	if memory, ok := s.memory[name]; ok {
		g.tracker.Restore(memory)
		g.saved = g.tracker.Learned()
		delete(s.memory, name)
	}
	g.restored, g.findings = s.reopened[name], slices.Clone(s.reopened[name])
}

// carryOver keeps a finding from before a restart open while its rule is still
// gathering evidence, so that it does not clear and alert again.
func (s *State) carryOver(g *groupState, judged *rules.Group, found []finding.Finding) []finding.Finding {
	if s.snapshot.Time.Sub(s.started) > warmUp || finding.Worst(found).Rank() > finding.Notice.Rank() && len(g.restored) == 1 {
		g.restored = nil
	}
	g.restored = slices.DeleteFunc(g.restored, func(f finding.Finding) bool {
		if slices.ContainsFunc(found, func(again finding.Finding) bool { return again.Code == f.Code }) {
			return true
		}
		switch age := judged.Lag.Age; f.Code {
		case finding.FallingBehind, finding.RetentionRisk:
			return age.Known && age.Value < lag.UpToDate
		case finding.RebalanceStuck:
			return !judged.Rebalancing()
		case finding.RebalanceStorm:
			return false
		}
		// Without the offsets topic, evictions too have to be seen again.
		return judged.Pace.Source != pace.Sampling || f.Severity != finding.Critical || !judged.Lag.MovedAt.IsZero()
	})
	return append(found, g.restored...)
}

// Learned returns the memory of the groups that have learned something since
// the last call. If only is not nil, it is limited to the groups that pass it.
func (m *Monitor) Learned(only func(group string) bool) map[string]pace.Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	learned := make(map[string]pace.Memory)
	for name, g := range m.state.groups {
		if now := g.tracker.Learned(); now != g.saved && (only == nil || only(name)) {
			g.saved, learned[name] = now, g.tracker.Memory()
		}
	}
	return learned
}
