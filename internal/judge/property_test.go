package judge_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/capture"
)

var stories = flag.Int("stories", 60, "how many stories each property is tried on")

func eachStory(t *testing.T, test func(t *testing.T, s *story, r *rand.Rand)) {
	if testing.Short() {
		t.Skip("stories are long, and have one goroutine")
	}
	for seed := range uint64(*stories) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, *simulationSeed))
			s := drawStory(r.Uint64(), logUniform(r, 0.4, 3), true)
			test(t, s, r)
			if t.Failed() {
				t.Log(s)
			}
		})
	}
}

// verdicts lists a group's count, each departure's verdict, and its findings of some codes.
func verdicts(g *view.Group, codes []finding.Code) string {
	text := fmt.Sprint(g.Evictions.Total, " evictions;")
	for _, d := range g.Evictions.Departures {
		text += fmt.Sprintf(" %s at %s evicted %t;", d.Member.ID, clock(d.At), d.Evicted)
	}
	for _, f := range g.Findings {
		if slices.Contains(codes, f.Code) {
			text += fmt.Sprintf(" %s %s of %d;", f.Severity, f.Code, f.Facts.Evictions+f.Facts.Restarts)
		}
	}
	return text
}

// Predictions and trends rest on samples, of which a restart loses some. So they may open a little sooner or later.
var fromEvents = []finding.Code{
	rules.EvictionLoop.Code, rules.Evicted.Code, rules.HandlerHung.Code, rules.RestartLoop.Code,
	rules.NoConsumers.Code, rules.RebalanceStuck.Code, rules.Rewound.Code, rules.Abandoned.Code,
}

func TestARestartAtAnyMomentChangesNoLaterVerdictOrCount(t *testing.T) {
	eachStory(t, func(t *testing.T, s *story, r *rand.Rand) {
		steady, restarted := newWatcher(t, s.world), newWatcher(t, s.world)
		steady.start()
		restarted.start()
		steady.watch(s.length, func() {
			restarted.refresh()
			if r.IntN(100) == 0 {
				s.log = append(s.log, "restart at "+clock(s.now))
				restarted.stop()
				if r.IntN(2) == 0 {
					s.compact()
				}
				restarted.start()
			}
			if want, got := verdicts(steady.billing(), fromEvents), verdicts(restarted.billing(), fromEvents); got != want && !t.Failed() {
				t.Errorf("at %s\nwithout restarts: %s\nwith restarts:    %s", clock(s.now), want, got)
			}
		})
	})
}

// A crash loses what was learned since the last save, and Foghorn is then down for a while.
func TestACrashChangesNoCount(t *testing.T) {
	eachStory(t, func(t *testing.T, s *story, r *rand.Rand) {
		steady, crashing := newWatcher(t, s.world), newWatcher(t, s.world)
		steady.start()
		crashing.start()
		steady.watch(s.length, func() {
			crashing.refresh()
			switch up := crashing.judge != nil; {
			case up && s.now.Sub(epoch)%(5*time.Minute) == 0:
				crashing.save()
			case up && r.IntN(150) == 0:
				s.log = append(s.log, "crash at "+clock(s.now))
				crashing.judge = nil
			case !up && r.IntN(40) == 0:
				s.log = append(s.log, "start at "+clock(s.now))
				crashing.start()
			}
		})
		if crashing.judge == nil {
			crashing.start()
		}
		if want, got := verdicts(steady.billing(), nil), verdicts(crashing.billing(), nil); got != want {
			t.Errorf("without crashes: %s\nwith crashes:    %s", want, got)
		}
	})
}

func TestAPastVerdictIsNeverWithdrawn(t *testing.T) {
	eachStory(t, func(t *testing.T, s *story, r *rand.Rand) {
		f := newWatcher(t, s.world)
		if r.IntN(4) == 0 {
			f.log = logDenied
		}
		f.start()
		evicted, total := make(map[string]view.Verdict), 0
		f.watch(s.length, func() {
			g := f.billing()
			for _, d := range g.Evictions.Departures {
				key := d.Member.ID + " at " + clock(d.At)
				if was := evicted[key]; was.Evicted && !d.Evicted || was.Certain && !d.Certain {
					t.Fatalf("at %s, %s went from %+v to %+v", clock(s.now), key, was, d.Verdict)
				}
				evicted[key] = d.Verdict
			}
			if g.Evictions.Total < total {
				t.Fatalf("at %s, the count fell from %d to %d", clock(s.now), total, g.Evictions.Total)
			}
			total = g.Evictions.Total
			// A setting that is stated later is part of the present too.
			if r.IntN(200) == 0 {
				f.settings["billing"] = cluster.GroupSettings{PollLimit: time.Hour, Client: pick(r, client.Unknown, client.Sarama)}
			}
		})
	})
}

func TestReplayingACaptureGivesWhatWatchingGave(t *testing.T) {
	eachStory(t, func(t *testing.T, s *story, r *rand.Rand) {
		var file bytes.Buffer
		f := newWatcher(t, s.world)
		if r.IntN(4) == 0 {
			f.log = logDenied
		}
		writer := must(capture.NewWriter(&file, f.setup(), false))
		var watched []*view.View
		f.observe = func(o cluster.Observation, v *view.View) {
			if err := writer.Write(o); err != nil {
				t.Fatal(err)
			}
			if v != nil {
				watched = append(watched, v)
			}
		}
		s.runTo(epoch.Add(time.Duration(r.Float64() * float64(s.length) / 2))) // some of it is history
		f.start()
		f.watch(s.length/2, func() { f.cutOff = f.cutOff != (r.IntN(60) == 0) })
		if err := writer.Close(); err != nil {
			t.Fatal(err)
		}

		replayed := replay(readCapture(t, &file))
		equal(t, "views", len(replayed), len(watched))
		for i := range min(len(replayed), len(watched)) {
			if got, want := string(must(json.Marshal(replayed[i]))), string(must(json.Marshal(watched[i]))); got != want {
				t.Fatalf("view %d is\n%s\nand was\n%s", i, got, want)
			}
		}
	})
}

func TestAnonymisingChangesNoVerdict(t *testing.T) {
	for _, name := range append([]string{"fleet"}, recordingNames...) {
		setup, all := load(t, name)
		var file bytes.Buffer
		writer := must(capture.NewWriter(&file, setup, true))
		for _, o := range all {
			if err := writer.Write(o); err != nil {
				t.Fatal(err)
			}
		}
		if err := writer.Close(); err != nil {
			t.Fatal(err)
		}
		// What is said of each group, without the names by which groups are put in order.
		said := func(v *view.View) (groups []string) {
			for _, g := range v.Groups {
				text := fmt.Sprint(g.Pace.Client, g.Pace.Limit, g.Pace.Batch, g.Pace.Record, g.Lag.Records, g.Evictions.Total)
				for _, d := range g.Evictions.Departures {
					text += fmt.Sprint(" ", d.Reason)
				}
				for _, f := range g.Findings {
					text += fmt.Sprint(" ", f.Code, f.Severity, f.Confidence, f.Since.UnixMilli(), f.Facts.SafeMaxPollRecords, f.Facts.Offset != nil)
				}
				groups = append(groups, text)
			}
			slices.Sort(groups)
			return groups
		}
		plain, anonymised := replay(setup, all), replay(readCapture(t, &file))
		for i := range plain {
			if diff := cmp.Diff(said(plain[i]), said(anonymised[i])); diff != "" {
				t.Fatalf("%s, view %d: %s", name, i, diff)
			}
		}
	}
}

func TestRulesOutliveAnonymising(t *testing.T) {
	setup, all := load(t, "scenarios")
	setup.GroupRules = cluster.GroupRules{{Match: regexp.MustCompile("^falling-.*$"), GroupSettings: cluster.GroupSettings{MaxLagRecords: 1}}}
	var file bytes.Buffer
	w := must(capture.NewWriter(&file, setup, true))
	for _, o := range all {
		if err := w.Write(o); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	want, got := series.Last(replay(setup, all)).Findings, series.Last(replay(readCapture(t, &file))).Findings
	if !slices.Contains(codesOf(want), rules.LagExceeded.Code) || !slices.Equal(codesOf(got), codesOf(want)) {
		t.Errorf("got %v, want %v", codesOf(got), codesOf(want))
	}
}
