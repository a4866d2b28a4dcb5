package judge_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// These hold each fleet to the score that lab/fleet/README.md defines.

// isFalse reports whether a finding at some time is one that the group must not get.
func (g *fleetGroup) isFalse(f *finding.Finding, at time.Time) bool {
	if f.Code == rules.LatentOverrun.Code {
		atRisk := g.Predict == nil && len(g.Expect) > 0 || g.Predict != nil && *g.Predict
		return !atRisk && (g.Predict != nil || f.Severity != finding.Notice)
	}
	isTrue := slices.Contains(slices.Concat(g.Expect, g.Also), f.Code) && !at.Before(g.at(g.Trouble))
	return !isTrue && f.Severity != finding.Notice
}

func findingsOf(v *view.View, group string) []finding.Finding {
	if g := v.Group(group); g != nil {
		return g.Findings
	}
	return nil
}

func TestTheFleetsScore(t *testing.T) {
	eachFleet(t, func(t *testing.T, name string) {
		var withCause, first int
		for _, g := range fleetGroups(t, name) {
			causes := scoreGroup(t, &g, fleetViews(t, name))
			if g.Cause == "" {
				continue
			}
			withCause++
			switch slices.Index(causes, g.Cause) {
			case 0:
				first++
			case -1:
				t.Errorf("%s: its causes are %v, without %s", g.Group, causes, g.Cause)
			default:
				t.Logf("%s: its causes are %v, and the true one is %s", g.Group, causes, g.Cause)
			}
		}
		if first*10 < withCause*9 {
			t.Errorf("the true cause is first for %d groups of %d", first, withCause)
		}
	})
}

// scoreGroup returns the causes of the expected finding, as it last stood.
func scoreGroup(t *testing.T, g *fleetGroup, views []*view.View) (causes []finding.Cause) {
	var named, predicted, wrong bool
	for _, v := range views {
		for _, f := range findingsOf(v, g.Group) {
			if g.isFalse(&f, v.Time) && !wrong {
				t.Errorf("%s at %.0f s: %s %s: %s", g.Group, v.Time.Sub(g.at(0)).Seconds(), f.Severity, f.Code, f.Summary)
				wrong = true
			}
			if slices.Contains(g.Expect, f.Code) && f.Severity != finding.Notice {
				named, causes = true, f.Causes
			}
			predicted = predicted || f.Code == rules.LatentOverrun.Code && (len(g.Expect) == 0 || v.Time.Before(g.at(g.Trouble)))
		}
	}
	if len(g.Expect) > 0 && !named {
		t.Errorf("%s never got %v", g.Group, g.Expect)
	}
	if g.Predict != nil && *g.Predict && !predicted {
		t.Errorf("%s was not predicted", g.Group)
	}
	if counted, logged := views[len(views)-1].Group(g.Group).Evictions.Total, len(g.Mishaps["poll timeouts"]); counted > logged {
		t.Errorf("%s: %d evictions are counted, and its clients logged %d", g.Group, counted, logged)
	}
	return causes
}

// A check with no past may say that it cannot tell. It must not warn falsely, nor
// call fine a group about which watching had by then been warning for a minute.
func TestAColdCheckOfTheFleets(t *testing.T) {
	eachFleet(t, func(t *testing.T, name string) {
		_, observations := load(t, name)
		groups, views := fleetGroups(t, name), fleetViews(t, name)
		const minute = int(time.Minute / refresh)
		for i := minute; i < len(views); i += 3 * minute / 2 {
			v := cold(observations, views[i].Time, time.Time{})
			at := v.Time.Sub(groups[0].at(0)).Seconds()
			for _, g := range groups {
				found := findingsOf(v, g.Group)
				for _, f := range found {
					if g.isFalse(&f, v.Time) {
						t.Errorf("%s at %.0f s: %s %s: %s", g.Group, at, f.Severity, f.Code, f.Summary)
					}
				}
				warned := func(watched *view.View) bool {
					return finding.Worst(findingsOf(watched, g.Group)).Rank() > finding.Notice.Rank()
				}
				if warned(views[i-minute]) && warned(views[i]) && len(found) == 0 && !doubted(v, g.Group) {
					t.Errorf("%s at %.0f s: all clear, where watching gave %v", g.Group, at, codesOf(findingsOf(views[i], g.Group)))
				}
			}
		}
	})
}

// doubted reports whether a check of that group alone would list something as not checked, beside a prediction.
func doubted(v *view.View, group string) bool {
	var tracker rules.Tracker
	var checks rules.Checks
	tracker.JudgeGroup(&rules.Group{Whole: v, Group: v.Group(group), Now: v.Time, BrokerNow: v.Time}, &checks)
	return slices.ContainsFunc(checks.Lines(v, nil), func(c finding.Check) bool {
		return c.Status == finding.Unchecked && strings.Contains(c.Text, group) && !strings.Contains(c.Text, "a full batch")
	})
}
