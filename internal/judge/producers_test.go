package judge_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

func TestASurgeIsANoticeButAJobOrAReturnIsNone(t *testing.T) {
	s := newScript(t)
	quiet := s.never(rules.TopicSurge.Code)
	play := func(rate int64, d time.Duration, steps ...func()) {
		s.rate = rate
		s.wait(d, append(steps, s.keepUp(0, 1))...)
	}
	play(0, 20*time.Minute, quiet)
	play(50, 40*time.Minute, quiet) // a job starts
	play(5000, refresh, quiet)      // one burst
	play(50, 40*time.Minute, quiet)
	play(0, 6*time.Minute, quiet)
	play(500, 3*time.Minute, quiet) // its producer is back, with what it had kept
	for range 2 {
		play(50, time.Hour, quiet)
		play(500, 3*time.Minute)
		s.wantSeverity(rules.TopicSurge.Code, finding.Notice)
		play(50, 2*time.Minute)
		s.want()
	}
}

func TestASurgeIsNamedAmongTheCausesOfLag(t *testing.T) {
	s := newScript(t)
	s.settings["g"] = cluster.GroupSettings{MaxLagRecords: 10_000}
	s.rate = 50
	s.calmFor(20 * time.Minute)
	s.rate = 500
	s.wait(4*time.Minute, func() { s.commit(0, s.at[0]+60); s.commit(1, s.at[1]+60) })
	f := s.view.Findings[0]
	if i := slices.Index(f.Causes, finding.Surge); i < 0 || !strings.Contains(f.Explanations[i].Text, "Traffic on `t` has surged") {
		t.Errorf("%+v", f)
	}
}

func TestALongTransactionIsToldFromOneThatHangs(t *testing.T) {
	for want, test := range map[string]struct {
		begun    time.Duration // after the open one
		on       int
		refusal  cluster.Refusal
		severity finding.Severity
	}{
		"Producer `flink-7` holds it":             {severity: finding.Notice},
		"It is hanging":                           {on: 1, severity: finding.Warning},
		"No coordinator has a transaction that":   {begun: 150 * time.Second, severity: finding.Warning},
		"its records have earlier timestamps":     {begun: 100 * time.Second, severity: finding.Notice},
		"needs Describe on the transactional ids": {on: 1, refusal: cluster.Denied, severity: finding.Notice},
		"Not every coordinator":                   {on: 1, refusal: cluster.Unanswered, severity: finding.Notice},
	} {
		s := newScript(t)
		open := []cluster.Transaction{{ID: "flink-7", Began: s.now.Add(test.begun), Timeout: time.Hour, Partitions: []cluster.TopicPartition{on(test.on)}}}
		s.rate, s.edit = 10, func(seen *cluster.Snapshot) {
			seen.Topics[0].Partitions[0].Stable = 0
			seen.Transactions = &cluster.Transactions{At: s.now, Refusal: test.refusal, Open: open}
		}
		s.wait(4*time.Minute, s.keepUp(1))
		if f := s.wantSeverity(rules.OpenTransaction.Code, test.severity); !strings.Contains(fmt.Sprint(f.Summary, f.Evidence), want) {
			t.Errorf("%+v, want %q", f, want)
		}
		open = nil
		s.wait(time.Minute, s.keepUp(1))
		equal(t, "producer", s.view.Topic("t").Transactors[0].ID, "flink-7")
	}
}

func TestAFailedConnector(t *testing.T) {
	s := newScript(t)
	s.rate = 10
	tell := func(group string, states ...string) {
		seen := &cluster.Connect{Time: s.now, Workers: []cluster.Worker{{Address: "http://w", Problem: "it cannot be reached"}}}
		if len(states) > 0 {
			k := cluster.Connector{Name: "a/b", Group: group, Tasks: []cluster.Task{{Number: cluster.Itself, State: "RUNNING"}}}
			for i, state := range states {
				k.Tasks = append(k.Tasks, cluster.Task{Number: i, State: state, Error: "DataException: no"})
			}
			seen.Workers[0].Problem, seen.Connectors = "", []cluster.Connector{k}
		}
		s.state.Take(cluster.Observation{Connect: seen})
	}
	for _, group := range []string{"g", "", "g"} { // a sink, a source, and the sink again
		for _, healthy := range []string{"RUNNING", "UNASSIGNED", "RESTARTING", "PAUSED", "STOPPED"} {
			tell(group, healthy, "RUNNING")
			s.calmFor(2 * time.Minute)
			s.want()
		}
		tell(group, "FAILED", "RUNNING")
		s.calmFor(refresh)
		f := s.wantSeverity(rules.ConnectorFailed.Code, finding.Warning)
		if f.Group != group || !strings.Contains(f.Evidence[0], "DataException: no") || !strings.Contains(f.Steps[0].Paste, "a%2Fb") {
			t.Errorf("%+v", f)
		}
		equal(t, "muted", len(s.view.Marked(view.Marks{Muted: func(_ finding.Code, name string) bool { return name == cmp.Or(group, "connect-a/b") }}).Findings), 0)
		tell(group, "FAILED", "FAILED")
		if group != "" {
			s.roster()
			s.wait(20 * time.Minute)
		}
		s.wait(refresh)
		s.wantSeverity(rules.ConnectorFailed.Code, finding.Critical) // and no other

		s.roster("m1")
		for _, unsure := range [][]string{nil, {"UNASSIGNED"}} {
			tell(group, unsure...)
			s.calmFor(5 * time.Minute)
			equal(t, "id", s.want(rules.ConnectorFailed.Code).ID, f.ID)
		}
	}
}

func TestARestatedTopicRuleAppliesAndAnIdleOneIsNamed(t *testing.T) {
	s := newScript(t)
	s.rate = 1
	s.calmFor(time.Minute)
	s.state.Restate(cluster.Setup{TopicRules: cluster.TopicRules{
		{Match: regexp.MustCompile("^t$"), MaxSilence: time.Minute}, {Match: regexp.MustCompile("^typo$"), MaxSilence: time.Minute},
	}})
	s.rate = 0
	s.calmFor(2 * time.Minute)
	s.wantSeverity(rules.TopicSilent.Code, finding.Warning)
	if checks := fmt.Sprint(s.view.Checks); !strings.Contains(checks, "unchecked Item 2 of `topic_rules`") || strings.Contains(checks, "Item 1") {
		t.Error(checks)
	}
}
