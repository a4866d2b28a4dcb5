package monitor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// wantUnchecked fails unless the view admits to something, and calls no group calm.
func wantUnchecked(t *testing.T, v *view.View, phrase string) {
	t.Helper()
	has := func(status finding.Status, phrase string) bool {
		return slices.ContainsFunc(v.Checks, func(c finding.Check) bool { return c.Status == status && strings.Contains(c.Text, phrase) })
	}
	if !has(finding.Unchecked, phrase) || has(finding.Fine, "No eviction") || has(finding.Fine, "no consumer groups") {
		t.Errorf("want %q unchecked, and no group found fine: %+v", phrase, v.Checks)
	}
}

func TestWhatAFilterHidesIsNotFoundFine(t *testing.T) {
	none := func(string) bool { return false }
	for phrase, filter := range map[string]func(*scene){
		"the filter leaves out": func(s *scene) { s.options.Topics = none },
		"none has a name":       func(s *scene) { s.options.Groups = none },
	} {
		inScene(t, func(s *scene) {
			s.Topic("t", 1)
			s.Produce("t", 0, 10)
			s.Commit("g", "t", 0, 5)
			filter(s)
			wantUnchecked(t, s.after(time.Minute), phrase)
		})
	}
}
