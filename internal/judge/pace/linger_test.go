package pace

import (
	"math"
	"math/rand/v2"
	"testing"
)

// gapsOfLingering plays consume(500, timeout) in calm traffic.
func gapsOfLingering(r *rand.Rand, timeout, record, rate float64) (gaps []Gap) {
	for next, now, last := r.ExpFloat64()/rate, 0.0, 0.0; len(gaps) < 2*recentGaps; {
		now += timeout
		records := 0
		for ; next <= now; next += r.ExpFloat64() / rate {
			records++
		}
		for range records {
			now += record * (0.9 + 0.2*r.Float64())
		}
		if records > 0 {
			gaps, last = append(gaps, Gap{Length: float32(now - last), Records: float32(records)}), now
		}
	}
	return gaps
}

func TestWorkIsWhatALingeringPollLeavesOver(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, test := range []struct{ timeout, record, rate float64 }{{1, 0.06, 1}, {1, 0.8, 0.3}, {5, 0.1, 0.2}, {30, 0.002, 1}, {1, 1.1, 0.2}, {2, 0.3, 0.05}, {1, 0.5, 0.75}, {2, 0.25, 2}} {
		got, found := lingering(gapsOfLingering(r, test.timeout, test.record, test.rate))
		if !found || math.Abs(got.Best.Seconds()-test.record) > test.record/10 {
			t.Errorf("%+v: got %s, %t", test, got.Best, found)
		}
	}
}

func TestPollsThatReturnAtOnceDoNotLinger(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		gaps, record := make([]Gap, leastLingerGaps), 1+r.Float64()
		for i := range gaps {
			gaps[i] = Gap{Length: float32(record + 20*r.ExpFloat64()), Records: 1}
		}
		if got, found := lingering(gaps); found && got.Best.Seconds() < record/2 {
			t.Fatalf("%v gave %s, for %.2f s", gaps, got.Best, record)
		}
	}
}
