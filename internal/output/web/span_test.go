package web

import (
	"encoding/json"
	"html"
	"net/http"
	"regexp"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/store/board"
)

const stalledPage = "/group?name=" + stalled

// afterTheStall plays mended up to a time that is neither midnight nor a whole hour.
func afterTheStall(t *testing.T, test func(*testing.T, *scene, http.Handler)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(12*time.Hour + 34*time.Minute)
		s := newScene("c").play(t, 40, mended)
		test(t, s, Handler(Options{Board: board.Board{s.Cluster}}))
	})
}

func TestAZoomThatEndsInThePresentLeavesTheRestLive(t *testing.T) {
	afterTheStall(t, func(t *testing.T, s *scene, h http.Handler) {
		zoomed := stalledPage + "&" + s.between(grown-10*time.Minute, grown)
		expect(t, h, zoomed, "Charts show 1 Jan 12:24:00 UTC to 1 Jan 12:34:00 UTC. All else is the present.", "Back to now", "!This is the past", "!Findings in this time")
		time.Sleep(16 * time.Second)
		expect(t, h, zoomed, "This is the past: 1 Jan 12:24:00 UTC to 1 Jan 12:34:00 UTC.", "Findings in this time", "!All else is the present")
	})
}

// lastReading returns the place, from 0 to 100, and the time of the last reading in a page's first chart.
func lastReading(t *testing.T, h http.Handler, address string) (place float64, at string) {
	t.Helper()
	found := regexp.MustCompile(`data-readings="([^"]*)"`).FindStringSubmatch(get(h, address).Body.String())
	if found == nil {
		t.Fatalf("%s has no chart", address)
	}
	var readings [][]string
	must(t, json.Unmarshal([]byte(html.UnescapeString(found[1])), &readings))
	last := readings[len(readings)-1]
	place, err := strconv.ParseFloat(last[0], 64)
	must(t, err)
	return place, last[1]
}

func TestAChartDrawsNoReadingThatWasNotTaken(t *testing.T) {
	afterTheStall(t, func(t *testing.T, s *scene, h http.Handler) {
		if place, at := lastReading(t, h, stalledPage+"&"+s.between(grown-10*time.Minute, grown+10*time.Minute)); place != 50 {
			t.Errorf("the present is at 50, and the last reading at %v, of %s", place, at)
		}
		expect(t, h, stalledPage+"&"+s.between(grown+time.Minute, grown+10*time.Minute), "has not come yet")
		expect(t, h, stalledPage+"&range=7d", "highest of the 1 h to")
		if _, at := lastReading(t, h, stalledPage+"&range=7d"); at != "1 Jan 12:34:00 UTC" {
			t.Errorf("the last hour's reading is of %s", at)
		}
	})
}

func TestEachFigureShowsItsOwnAge(t *testing.T) {
	afterTheStall(t, func(t *testing.T, _ *scene, h http.Handler) {
		if page := read(h, "/topic?name=topic-0001"); !regexp.MustCompile(`Size .* 1 min old .*Retention None 4 min old`).MatchString(page) {
			t.Errorf("the page is: %s", page)
		}
	})
}
