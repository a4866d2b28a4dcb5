package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/team"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/access"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/store/history"
)

func TestPagesAreNarrowedToATeamAndSilenceAFinding(t *testing.T) {
	marks := board.NewMarks(nil)
	marks.SetTeams(team.Teams{{Name: "billing", Groups: regexp.MustCompile("^invoices$"), Runbook: "https://wiki/b"}, {Name: "others", Groups: regexp.MustCompile("^audit$")}})
	v := judgetest.Shop(time.Now(), "audit")
	pages := Handler(Options{Board: board.Board{
		{Name: "starting", Source: board.NewLens(marks, &view.View{Name: "starting"}), Marks: marks, Charts: &charts.Charts{}},
		{Name: "shop", Source: board.NewLens(marks, v), Marks: marks, Charts: &charts.Charts{}},
	}})
	h := access.NewGate(access.Policy{}, &url.URL{}, true, slog.Default()).Guard(pages)
	for _, path := range []string{"/", "/groups", "/findings", "/clusters"} {
		for name, want := range map[string]bool{"billing": true, "others": false} {
			if got := strings.Contains(get(h, path+"?cluster=shop&team="+name).Body.String(), "invoices"); got != want {
				t.Errorf("%s for %s shows the loop: %v", path, name, got)
			}
		}
	}
	if page := get(h, "/clusters").Body.String(); strings.Index(page, `<tr data-key="shop"`) > strings.Index(page, `<tr data-key="starting"`) {
		t.Error("the worst cluster is not the first")
	}
	if status := get(h, "/?team=nobody").Code; status != http.StatusNotFound {
		t.Errorf("an unknown team gives %d", status)
	}

	id := v.Findings[0].ID
	post := func(h http.Handler, form string) int {
		r, w := httptest.NewRequest(http.MethodPost, "/silences?id="+id, strings.NewReader(form)), httptest.NewRecorder()
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		h.ServeHTTP(w, r)
		return w.Code
	}
	if got := fmt.Sprint(post(pages, "for=1h&comment=a"), post(h, "for=soon&comment=a"), post(h, "for=1h"), post(h, "for=1h&comment=mending")); got != "403 400 400 303" {
		t.Errorf("a viewer, two mistakes and an operator get %s", got)
	}
	expect(t, h, "/finding?id="+id, "Silenced", "mending", "End it", "Open the runbook")
	if strings.Contains(get(pages, "/finding?id="+id).Body.String(), "End it") {
		t.Error("a viewer is given the operator's page")
	}
}

func TestATeamsPagesTellOfNoOtherTeamsGroup(t *testing.T) {
	marks := board.NewMarks(nil)
	marks.SetTeams(team.Teams{{Name: "fruit", Groups: regexp.MustCompile("^(apple|pear)$")}, {Name: "trees", Groups: regexp.MustCompile("^(oak|connect-saw)$")}})
	s := newScene("c").play(t, 11, func(at time.Time, age time.Duration) *cluster.Snapshot {
		return snapshotAged(at, age, 3, 1, "apple", "oak", "pear")
	})
	s.view.Findings = []finding.Finding{
		{Code: "evicted", Group: "oak"},
		{Code: "connector-failed", Subject: "connector saw", Facts: finding.Facts{Connector: "saw"}, Summary: "The saw has failed."},
	}
	lens := board.NewLens(marks, s.view)
	defer lens.Close()
	lens.Mute(func(code finding.Code, _ string) bool { return code == "evicted" })
	c := &board.Cluster{Name: "c", Source: lens, Marks: marks, Charts: s.Charts}
	for _, topic := range []string{"topic-0000", "topic-0001"} { // apple's and oak's
		c.Remember(view.Account{Finding: finding.Finding{Code: "topic-silent", Topic: topic, Summary: "Silence on " + topic + "."}})
	}
	h := Handler(Options{Board: board.Board{c}})
	expect(t, h, "/", "3 groups (apple, oak and pear)", "evicted in oak")
	expect(t, h, "/?team=fruit", "2 groups (apple and pear)", "3 brokers answer", "!oak", "!Muted", "!The saw")
	expect(t, h, "/?team=trees", "1 group (oak)", "evicted in oak", "The saw", "!apple")
	expect(t, h, "/findings?team=fruit&show=past", "Silence on topic-0000", "!Silence on topic-0001")
}

func TestTheTopicsThatChangedMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := history.Open(t.TempDir(), history.StoreOptions{})
		must(t, err)
		defer store.Close()
		c, now := &charts.Charts{Store: store}, time.Now()
		var v *view.View
		for ago := 20 * time.Minute; ago >= 0; ago -= 5 * time.Second {
			v = &view.View{Time: now, Interval: 5 * time.Second, Brokers: true, Snapshot: &cluster.Snapshot{Time: now}}
			for i, rates := range [][2]float64{{100, 300}, {5, 0}, {0.01, 0.05}, {1000, 1100}} {
				v.Topics = append(v.Topics, view.Topic{Topic: &cluster.Topic{Name: fmt.Sprint("topic-", i)}, In: cluster.Some(rates[min(int(1-ago.Minutes()/1000), 1)])})
			}
			must(t, c.Record(v, now.Add(-ago)))
		}
		page := get(Handler(Options{Board: board.Board{{Name: "c", Source: view.NewLatest(v), Charts: c}}}), "/topics?show=changed&range=24h").Body.String()
		if got := fmt.Sprint(regexp.MustCompile(`<tr data-key="(topic-\d)"`).FindAllString(page, -1)); got != `[<tr data-key="topic-1" <tr data-key="topic-0"]` {
			t.Errorf("it lists %s", got)
		}
	})
}
