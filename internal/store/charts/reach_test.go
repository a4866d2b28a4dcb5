package charts

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/store/history"
)

func TestReachIsForetoldBeforeHistoryIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crowd, small, ample := newCrowd(20, refresh), openCharts(t, 1<<20), openCharts(t, 0)
		if got := Reach(small.Store.Status()); got != "" {
			t.Errorf("an empty history will reach %q", got)
		}
		crowd.play(t, small, ample)
		if got := Reach(small.Store.Status()); !strings.Contains(got, " days of the 15 days asked for. Raise `history.max_size` from 1.0 MiB") {
			t.Errorf("a small history will reach %q", got)
		}
		if got := Reach(ample.Store.Status()); got != "15 days, as `history.max_age` asks" {
			t.Errorf("an ample history will reach %q", got)
		}
	})
}

func TestDetail(t *testing.T) {
	status := history.Status{Newest: t0, Eras: []history.Era{{Until: t0.Add(-72 * time.Hour), Step: 10 * time.Minute}, {Until: t0.Add(-5 * time.Hour), Step: time.Minute}}}
	if got, want := Detail(status), "Every reading; beyond 5 h, a summary of each 1 min; beyond 3 days, a summary of each 10 min"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
