package monitor

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

var (
	recordingNames = []string{"scenarios", "scenarios-full-size"}
	evictionCodes  = []finding.Code{finding.EvictionLoop, finding.Evicted, finding.HandlerHung, finding.RestartLoop}
)

// eachPhase plays each recording five times, since no verdict may depend on
// which second a refresh falls in.
func eachPhase(t *testing.T, p playback, test func(t *testing.T, rows []truth, views []*View)) {
	for _, name := range recordingNames {
		lines, rows := load(t, name), truths(t, name)
		for p.phase = range 5 {
			t.Run(name, func(t *testing.T) { test(t, rows, p.play(lines)) })
		}
	}
}

func expectTruth(t *testing.T, v *View, row truth) {
	t.Helper()
	got := alarms(v, row.group)
	var want []finding.Code
	if row.expect != "none" {
		want = append(want, row.expect)
	}
	if !slices.Equal(codesOf(got), want) {
		t.Errorf("%s: got %v, want %v", row.group, codesOf(got), want)
	} else if len(got) == 1 && math.Abs(float64(got[0].Facts.Evictions-row.evictions)) > 1 {
		t.Errorf("%s: counted %d evictions, want %d", row.group, got[0].Facts.Evictions, row.evictions)
	}
}

func TestRecordingsEndWithTheTruth(t *testing.T) {
	eachPhase(t, playback{}, func(t *testing.T, rows []truth, views []*View) {
		last := views[len(views)-1]
		for _, row := range rows {
			expectTruth(t, last, row)
			if got := last.Group(row.group).Pace.Evictions; math.Abs(float64(got-row.evictions)) > 1 || row.evictions == 0 && got > 0 {
				t.Errorf("%s: its counter says %d evictions, want %d", row.group, got, row.evictions)
			}
		}
	})
}

func TestNoFalseAlarmOnTheWay(t *testing.T) {
	eachPhase(t, playback{}, func(t *testing.T, rows []truth, views []*View) {
		for _, row := range rows {
			for _, v := range views {
				for _, f := range alarms(v, row.group) {
					var wrong bool
					switch row.expect {
					case "none":
						quick := strings.HasPrefix(row.group, "quick-") || row.record < 10*time.Millisecond
						wrong = quick || f.Severity != finding.Notice
					case finding.EvictionLoop, finding.Evicted, finding.HandlerHung:
						wrong = !slices.Contains([]finding.Code{row.expect, finding.Evicted, finding.LatentOverrun, finding.NearPollLimit}, f.Code)
					default:
						wrong = f.Code != row.expect && f.Code != finding.LatentOverrun
					}
					if wrong {
						t.Fatalf("%s at %s: %s", row.group, v.Time.Sub(views[0].Time), f.Summary)
					}
				}
			}
		}
	})
}

func TestLoopIsNamedEarlyAndStaysNamed(t *testing.T) {
	eachPhase(t, playback{}, func(t *testing.T, rows []truth, views []*View) {
		for _, row := range rows {
			if row.expect != finding.EvictionLoop {
				continue
			}
			named := false
			for _, v := range views {
				g := v.Group(row.group)
				if g == nil {
					continue
				}
				// Every departure of these groups is an eviction.
				perPartition := make(map[cluster.TopicPartition]int)
				twice := false
				for _, d := range g.Pace.Departures {
					for _, tp := range d.Stuck {
						perPartition[tp]++
						twice = twice || perPartition[tp] == 2
					}
				}
				looping := slices.Contains(codesOf(g.Findings), finding.EvictionLoop)
				if (named || twice) && !looping {
					t.Errorf("%s at %s: %v, after two evictions", row.group, v.Time.Sub(views[0].Time), codesOf(g.Findings))
					break
				}
				named = named || looping
			}
		}
	})
}

func TestLoopShowsItsBatchTime(t *testing.T) {
	eachPhase(t, playback{}, func(t *testing.T, rows []truth, views []*View) {
		for _, row := range rows {
			if row.expect != finding.EvictionLoop {
				continue
			}
			want := 500 * row.record
			if row.group == "rdkafka-slow-record" {
				want = 15 * time.Second
			}
			facts := alarms(views[len(views)-1], row.group)[0].Facts
			if got := time.Duration(facts.BatchMs) * time.Millisecond; (got - want).Abs() > want/10 {
				t.Errorf("%s: a batch takes %s, want %s", row.group, got, want)
			}
			if facts.PollLimitMs != row.limit.Milliseconds() || facts.Topic != row.group || facts.Partition == nil || len(facts.Hosts) == 0 {
				t.Errorf("%s: facts %+v", row.group, facts)
			}
		}
	})
}

func TestFiveCalmMinutesPredictTheLoop(t *testing.T) {
	lines, rows := load(t, "scenarios-full-size"), truths(t, "scenarios-full-size")
	for phase := range 5 {
		views := playback{phase: phase}.play(lines)
		// The burst is the first large backlog, and comes five minutes into the play.
		burst := slices.IndexFunc(views, func(v *View) bool { g := v.Group("invoices"); return g != nil && g.Lag.Records.Value > 1000 })
		v := views[burst-1]
		for _, row := range rows {
			if row.expect != finding.LatentOverrun && row.group != "invoices" {
				continue
			}
			got := alarms(v, row.group)
			if !slices.Equal(codesOf(got), []finding.Code{finding.LatentOverrun}) {
				t.Errorf("phase %d, %s: got %v with %+v", phase, row.group, codesOf(got), v.Group(row.group).Pace.Record)
				continue
			}
			record := time.Duration(got[0].Facts.RecordMs * float64(time.Millisecond))
			t.Logf("phase %d, %s: %s for %s", phase, row.group, record, row.record)
			if (record - row.record).Abs() > row.record/5 {
				t.Errorf("phase %d, %s: %s a record, want %s", phase, row.group, record, row.record)
			}
		}
	}
}

func TestColdCheckNamesEvictionsFromHistory(t *testing.T) {
	for _, name := range recordingNames {
		lines, rows := load(t, name), truths(t, name)
		start, end := lines[0].Time, lines[len(lines)-1].Time
		// With the second cut, the members' first records are in the older part of the topic.
		for _, cut := range []int64{0, start + 60_000} {
			v := cold(lines, end, cut)
			for _, row := range rows {
				if slices.Contains(evictionCodes, row.expect) && (cut == 0 || row.group != "java-never-committed") || row.expect == finding.NearPollLimit || row.expect == finding.NoConsumers {
					expectTruth(t, v, row)
				}
			}
		}
		for at := start + 50_000; at < end; at += (end - start) / 20 {
			v := cold(lines, at, 0)
			for _, row := range rows {
				for _, f := range alarms(v, row.group) {
					if slices.Contains(evictionCodes, f.Code) && !slices.Contains(evictionCodes, row.expect) || row.expect == "none" && f.Severity != finding.Notice {
						t.Errorf("%s, checked at %d s: %s", row.group, (at-start)/1000, f.Summary)
					}
				}
			}
		}
	}
}

func TestAdminAPIAloneNamesLikelyLoops(t *testing.T) {
	limits := make(map[string]time.Duration)
	for _, name := range recordingNames {
		for _, row := range truths(t, name) {
			limits[row.group] = row.limit
		}
	}
	settings := func(group string) cluster.GroupSettings { return cluster.GroupSettings{PollLimit: limits[group]} }
	eachPhase(t, playback{adminAPI: true, settings: settings}, func(t *testing.T, rows []truth, views []*View) {
		for _, row := range rows {
			got := alarms(views[len(views)-1], row.group)
			if slices.Contains([]string{"java-auto", "spring-batch", "next-auto", "invoices"}, row.group) {
				if len(got) != 1 || got[0].Code != finding.EvictionLoop || got[0].Confidence != finding.Likely {
					t.Errorf("%s: got %v, want a likely loop", row.group, codesOf(got))
				}
			}
			if row.expect == finding.EvictionLoop || row.expect == finding.RestartLoop {
				t.Logf("%s: %v", row.group, codesOf(got))
			}
			for _, v := range views {
				for _, f := range alarms(v, row.group) {
					if row.evictions == 0 && slices.Contains(evictionCodes, f.Code) && f.Code != row.expect || row.expect == "none" && f.Severity != finding.Notice {
						t.Fatalf("%s at %s: %s", row.group, v.Time.Sub(views[0].Time), f.Summary)
					}
				}
			}
		}
	})
}
