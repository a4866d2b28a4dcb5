package offsetlog

import (
	"testing"
	"time"
)

func TestOnlyABusyBrokerThatIsNearGetsTheLongPause(t *testing.T) {
	for name, test := range map[string]struct {
		gathered, took time.Duration
		bytes          int
		want           bool
	}{
		"busy":       {time.Second, 5 * time.Millisecond, 350 << 10, true},
		"still busy": {5 * time.Second, 25 * time.Millisecond, 1750 << 10, true},
		"quiet, so the clock is measured on time": {5 * time.Second, time.Millisecond, 4 << 10, false},
		"far, so a snapshot would wait":           {time.Second, 110 * time.Millisecond, 350 << 10, false},
	} {
		began := time.Unix(1e9, 0)
		g := gatherer{last: began.Add(-test.gathered)}
		if got := g.busy(began, began.Add(test.took), test.bytes); got != test.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}
