package judge_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// An account is what Foghorn said of one story, beside the truth.
type account struct {
	story                     string
	use                       float64
	truth, counted, invented  int // evictions
	looped, named             bool
	alarm, prediction, advice string // a false alarm; any prediction; advice that would not cure
}

// falseAlarms are the codes that are untrue of a group that is never evicted, and never crashes.
var falseAlarms = []finding.Code{rules.EvictionLoop.Code, rules.Evicted.Code, rules.HandlerHung.Code, rules.RestartLoop.Code, rules.PartitionStalled.Code, rules.Rewound.Code}

// watchStory has Foghorn restart and lose the cluster now and then.
func watchStory(t *testing.T, s *story, r *rand.Rand) account {
	a := account{use: s.use}
	f := newWatcher(t, s.world)
	f.start()
	f.watch(s.length, func() {
		switch {
		case f.judge == nil && r.IntN(12) == 0:
			f.start()
		case f.judge != nil && !f.cutOff && r.IntN(400) == 0:
			f.stop()
			s.compact()
		case f.judge != nil && (f.cutOff && r.IntN(24) == 0 || r.IntN(600) == 0):
			f.cutOff = !f.cutOff
		}
		a.note(s, f.billing())
	})
	f.cutOff = false
	if f.judge == nil {
		f.start()
	}
	a.truth = s.trueEvictions()
	s.stop() // so that the last eviction's rebalance ends
	f.watch(refresh, func() {})
	g := f.billing()
	a.counted, a.story = g.Evictions.Total, s.String()
	for _, d := range g.Evictions.Departures {
		if d.Evicted && s.evictions[d.Member.ID] == 0 {
			a.invented++
		}
	}
	if f.file != nil {
		f.file.Close()
	}
	return a
}

func (a *account) note(s *story, g *view.Group) {
	// Three in a row from the same commits leave Foghorn time to say so, whatever its own troubles.
	a.looped = a.looped || s.evictedInARow >= 3
	for _, f := range g.Findings {
		said := fmt.Sprint(f.Code, " at ", clock(s.now))
		a.named = a.named || f.Code == rules.EvictionLoop.Code
		if s.trueEvictions() == 0 && slices.Contains(falseAlarms, f.Code) {
			a.alarm = cmp.Or(a.alarm, said)
		}
		if f.Code == rules.LatentOverrun.Code || f.Code == rules.NearPollLimit.Code {
			a.prediction = cmp.Or(a.prediction, said)
		}
		if f.Code == rules.EvictionLoop.Code && time.Duration(f.Facts.SafeMaxPollRecords)*s.app.record > s.app.limit*3/4 {
			a.advice = cmp.Or(a.advice, fmt.Sprint(said, " advises ", f.Facts.SafeMaxPollRecords))
		}
	}
}

// TestSimulationOfIncidents watches groups whose full batch takes from half of their limit to one
// and a half, through bursts, deploys, kills and stops. The figures in docs/slow-consumers.md are from -groups 3000 -seed 2.
func TestSimulationOfIncidents(t *testing.T) {
	if testing.Short() {
		t.Skip("the simulation is long, and its groups share nothing")
	}
	accounts := make([]account, *simulatedGroups)
	var work sync.WaitGroup
	for worker := range 2 {
		work.Go(func() {
			for i := worker; i < len(accounts); i += 2 {
				r := rand.New(rand.NewPCG(*simulationSeed, uint64(i)))
				accounts[i] = watchStory(t, drawStory(r.Uint64(), 0.5+r.Float64(), false), r)
			}
		})
	}
	work.Wait()

	var truth, counted, invented, alarmed, looped, named, misadvised int
	var groups, predicted [4]int // by quarter of the limit
	for i, a := range accounts {
		truth, counted, invented = truth+a.truth, counted+a.counted, invented+a.invented
		alarmed += one(a.alarm != "")
		looped, named, misadvised = looped+one(a.looped), named+one(a.looped && a.named), misadvised+one(a.advice != "")
		band := int((a.use - 0.5) * 4)
		groups[band], predicted[band] = groups[band]+1, predicted[band]+one(a.prediction != "")
		if a.invented > 1 || a.alarm != "" || a.advice != "" || a.looped && !a.named || a.counted*2 < a.truth {
			t.Logf("%d: %+v", i, a)
		}
	}
	t.Logf("evictions: %d of %d counted, and %d invented", counted-invented, truth, invented)
	t.Logf("groups: %d of %d got a false alarm before any eviction", alarmed, len(accounts))
	t.Logf("loops: %d of %d named; %d got advice that would not cure", named, looped, misadvised)
	for band := range groups {
		t.Logf("from %.2f of the limit: %d of %d predicted, or called near it", 0.5+float64(band)/4, predicted[band], groups[band])
	}
	if invented*100 > truth || alarmed*100 > len(accounts) || counted*10 < truth*9 || named*20 < looped*19 || misadvised > 0 {
		t.Error("want at most 1 in 100 false, 9 in 10 evictions counted, 19 in 20 loops named, and advice that cures")
	}
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
