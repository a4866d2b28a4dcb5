package timeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/chart"
)

func TestLoopIsOneLaneOnOurClock(t *testing.T) {
	const skew = time.Hour
	ours := func(second int64) time.Time { return time.Unix(1e9+second, 0) }
	brokers := func(second int64) time.Time { return ours(second).Add(-skew) }
	tenure := func(id string, joined int64, commits ...cluster.Instant) view.Tenure {
		return view.Tenure{Member: cluster.Member{ID: id, ClientID: "app"}, Joined: brokers(joined), Commits: commits}
	}
	g := &view.Group{
		Evictions: view.Evictions{Departures: []view.Departure{
			{Tenure: tenure("a", 0, cluster.InstantOf(brokers(10))), Verdict: view.Verdict{Reason: view.AfterCommit, Evicted: true, Poll: brokers(10)}, At: brokers(30), Back: brokers(40), Limit: 20 * time.Second},
			{Tenure: tenure("b", 40), Verdict: view.Verdict{Reason: view.AfterCommit, Evicted: true, Poll: brokers(40)}, At: brokers(60), Back: brokers(70), Limit: 20 * time.Second},
		}},
		// Two processes may share a client id and a host.
		Roster: view.Roster{Members: []view.Tenure{tenure("c", 70), tenure("d", 80)}},
	}
	drawn := Build(g, chart.Axis{Start: ours(0), End: ours(100), Zone: time.UTC}, ours(100), skew)
	if want := []Reason{{Eviction, "Likely evicted", "it left one poll limit after its last commit", 2}}; !slices.Equal(drawn.Reasons, want) {
		t.Errorf("the reasons are %+v", drawn.Reasons)
	}
	var lanes []string
	for _, lane := range drawn.Lanes {
		var marks []string
		for _, m := range lane.Marks {
			marks = append(marks, fmt.Sprintf("%s %.0f-%.0f", m.Kind, m.From, m.To))
		}
		lanes = append(lanes, strings.Join(marks, ", "))
	}
	want := "member 0-30, member 40-60, member 70-100, overrun 10-30, overrun 40-60, wasted 30-40, wasted 60-70, commit 10-10, " +
		"join 0-0, join 40-40, join 70-70, eviction 30-30, eviction 60-60\nmember 80-100, join 80-80"
	if got := strings.Join(lanes, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if span := BestSpan(g, ours(100), skew); span < 90*time.Second || span > 110*time.Second {
		t.Errorf("the timeline spans %v, want the whole loop and little more", span)
	}
}

func TestALoopsMarksDoNotRunTogether(t *testing.T) {
	now, g := time.Unix(1e9, 0), &view.Group{Group: &cluster.Group{}}
	for ago := time.Hour; ago > 0; ago -= 20 * time.Second {
		at := now.Add(-ago)
		g.Evictions.Departures = append(g.Evictions.Departures, view.Departure{Tenure: view.Tenure{Joined: at}, At: at.Add(10 * time.Second), Verdict: view.Verdict{Evicted: true}})
	}
	lane := Build(g, chart.Axis{Start: now.Add(-time.Hour), End: now, Zone: time.UTC}, now, 0).Lanes[0]
	points := slices.DeleteFunc(lane.Marks, func(m Mark) bool { return m.Kind != Eviction && m.Kind != Join })
	if len(points) < 30 || len(points) > 50 || !strings.Contains(lane.Summary(), "180 evictions") {
		t.Errorf("%d points: %s", len(points), lane.Summary())
	}
}
