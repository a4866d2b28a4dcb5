package board_test

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/silence"
	"github.com/foghorn/foghorn/internal/model/team"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/state"
)

func TestAConnectorWithNoGroupHasAnOwnerAndCanBeSilenced(t *testing.T) {
	marks := board.NewMarks(nil)
	marks.SetTeams(team.Teams{{Name: "pay", Groups: regexp.MustCompile("^connect-pay-")}})
	lens := board.NewLens(marks, &view.View{Findings: []finding.Finding{{Subject: "connector pay-db", Facts: finding.Facts{Connector: "pay-db"}}}})
	defer lens.Close()
	b := board.Board{{Marks: marks, Source: lens}}
	_, err := b.Silence(silence.Silence{Group: "connect-pay-.*", Comment: "why", Author: "who"}, "1h")
	if f := b.Views()[0].Findings[0]; err != nil || f.Team != "pay" || !f.Silenced {
		t.Errorf("%+v, %v", f, err)
	}
}

func TestASilenceShowsAtOnceOutlivesARestartAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, odd := t.TempDir(), "a*,.b\xff"+strings.Repeat("x", 5000)
		findings := []finding.Finding{{Code: "evicted", Cluster: "c", Group: odd}, {Code: "evicted", Cluster: "c", Group: "pay-1"}, {Code: "evicted", Cluster: "c", Group: "my-pay-1"}, {Code: "partition-offline", Cluster: "c", Facts: finding.Facts{Topic: "t"}}}
		var file *state.File
		start := func() board.Board {
			file, _ = state.Open(dir)
			marks := board.NewMarks(file)
			return board.Board{{Name: "c", Marks: marks, Source: board.NewLens(marks, &view.View{Findings: findings})}}
		}
		b := start()
		want := func(want string) {
			t.Helper()
			var got string
			for _, f := range b.Views()[0].Findings {
				got += map[bool]string{true: "s", false: "-"}[f.Silenced]
			}
			if got != want {
				t.Errorf("%s, want %s", got, want)
			}
		}
		add := func(s silence.Silence, length string) (silence.Silence, error) {
			s.Comment, s.Author = "why", "who"
			return b.Silence(s, length)
		}
		one, _ := add(silence.Of(&findings[0]), "1d")
		_, _ = add(silence.Silence{Group: "pay-.*"}, "1 H")
		_, _ = add(silence.Silence{Topic: "t"}, "1h")
		want("ss--")
		for length, s := range map[string]silence.Silence{"0s": {}, "91d": {}, "5": {}, "1h": {Group: "a)|(.*"}, "2h": {Code: "loop"}, "3h": {Cluster: "other"}, "4h": {Group: "pay-*"}, "5h": {Topic: "a,b"}} {
			if _, err := add(s, length); err == nil {
				t.Errorf("%+v for %s was taken", s, length)
			}
		}
		file.Close()
		b = start()
		defer file.Close()
		want("ss--")
		time.Sleep(time.Hour)
		synctest.Wait()
		want("s---")
		if _, err := b.Marks().Expire(one.ID, "who"); err != nil {
			t.Error(err)
		}
		want("----")
	})
}
