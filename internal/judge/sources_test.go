package judge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
)

var (
	logLate = cluster.PartitionCoverage{Needed: true, Replayed: true, Recalled: true}
	logShed = cluster.PartitionCoverage{Needed: true, Shed: true}
)

// never fails the test if any refresh finds one of these.
func (s *script) never(codes ...finding.Code) func() {
	return func() {
		for _, f := range s.view.Findings {
			if slices.Contains(codes, f.Code) {
				s.t.Fatal(f.Summary)
			}
		}
	}
}

func TestEventsThatComeLateAreNoStall(t *testing.T) {
	s := newScript(t)
	s.limit, s.rate = 30*time.Second, 10
	s.roster("m1")
	s.wait(5*time.Minute, s.keepUp(0, 1))
	// The group works on, four minutes behind.
	behind := func(p int) int64 { return max(s.at[p], s.ends[p]-480) }
	s.wait(6*time.Minute, func() { s.commit(0, behind(0)); s.commit(1, behind(1)) })

	unheard := func() { s.at = [2]int64{behind(0), behind(1)} }
	s.log = logLate
	s.wait(3*time.Minute, unheard, s.never(rules.PartitionStalled.Code))
	equal(t, "it awaits history", s.view.Group("g").AwaitsHistory(), true)
	s.log = logShed
	s.wait(10*time.Minute, unheard, s.never(rules.PartitionStalled.Code))
	s.want(rules.Overloaded.Code)
	equal(t, "source", s.view.Group("g").Source, view.Sampling)

	// Reading starts afresh, with events that have been seen before.
	s.state.Take(cluster.Observation{Reread: new(int32(0))})
	s.log = logRead.Partitions[0]
	s.roster("m1")
	s.commit(0, 20)
	s.wait(time.Minute, s.keepUp(0, 1))
	s.want()
}

func TestAReturnThatWasNotReadIsNoHang(t *testing.T) {
	s := newScript(t)
	s.ends[0] += 2000
	s.wait(s.limit)
	s.roster()
	s.wait(30 * time.Second)
	s.want(rules.Evicted.Code)

	deaf := s.state
	s.restart()
	s.roster("back")
	s.state, s.rate, s.log = deaf, 10, logLate
	unheard := func() { s.at = s.ends }
	s.wait(2*time.Minute, unheard)
	s.log = logShed
	s.wait(20*time.Minute, unheard, s.never(rules.HandlerHung.Code))
	s.want(rules.Overloaded.Code)
}

func TestAGroupThatHasJustStoppedIsNotFoundFine(t *testing.T) {
	s := newScript(t)
	s.rate = 10
	s.wait(time.Minute, s.keepUp(0, 1))
	s.roster()
	s.wait(time.Minute)
	s.want()
	wantUnchecked(t, s.view, "too soon to tell")
}

func TestSettingsForNoGroupAreNamed(t *testing.T) {
	s := newScript(t)
	s.state = judgetest.NewFeed("test", map[string]cluster.GroupSettings{"G": {}, "g": {}})
	s.wait(refresh)
	if !slices.ContainsFunc(s.view.Checks, func(c finding.Check) bool { return strings.Contains(c.Text, "The settings for `G` in") }) {
		t.Errorf("%+v", s.view.Checks)
	}
}

// wantUnchecked fails unless the view admits to something, and calls no group calm.
func wantUnchecked(t *testing.T, v *view.View, phrase string) {
	t.Helper()
	has := func(status finding.Status, phrase string) bool {
		return slices.ContainsFunc(v.Checks, func(c finding.Check) bool { return c.Status == status && strings.Contains(c.Text, phrase) })
	}
	if !has(finding.Unchecked, phrase) || has(finding.Fine, "No eviction") || has(finding.Fine, "no consumer groups") {
		t.Errorf("want %q unchecked, and no group found fine: %+v", phrase, v.Checks)
	}
}

func TestAClientsOwnReportIsJoinedToItsGroup(t *testing.T) {
	s := newScript(t)
	report := func(client string, seconds float64) {
		s.state.Take(cluster.Observation{Metrics: &measure.Metrics{PollGaps: measure.Reading{Values: []measure.Value{{Key: measure.Key{Client: client}, Value: seconds}}}}})
		s.wait(refresh)
	}
	report("someone-else", 280)
	s.want()
	report(s.clientID, 100)
	s.want()
	report(s.clientID, 280)
	equal(t, "batch time", s.want(rules.NearPollLimit.Code).Facts.BatchMs, 280_000)

	s.edit = func(snapshot *cluster.Snapshot) {
		snapshot.Groups = append(snapshot.Groups, cluster.Group{Name: "twin", Type: cluster.Classic, Members: s.members})
	}
	s.wait(refresh)
	s.want() // the id no longer says which group it is
}

func TestABrokenPrometheusIsNamedAndTheRestGoesOn(t *testing.T) {
	s := newScript(t)
	s.state.Take(cluster.Observation{Metrics: &measure.Metrics{Problem: "It is down."}})
	s.loop(2)
	s.want(rules.EvictionLoop.Code)
	equal(t, "the last check", s.view.Checks[len(s.view.Checks)-1], finding.Check{Status: finding.Unchecked, Text: "What Prometheus would add. It is down."})
}

func TestAMutedFindingIsHiddenButNotForgotten(t *testing.T) {
	s := newScript(t)
	s.loop(2)
	v := s.view.Marked(view.Marks{Muted: func(_ finding.Code, group string) bool { return group == "g" }})
	if last := v.Checks[len(v.Checks)-1]; len(v.Findings)+len(v.Groups[0].Findings) > 0 || !strings.Contains(last.Text, "eviction-loop in `g`") {
		t.Errorf("findings %v, and the last check %q", codesOf(v.Findings), last.Text)
	}
	s.want(rules.EvictionLoop.Code)
}
