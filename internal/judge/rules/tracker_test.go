package rules

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// play gives one rule's answers, a minute apart, and returns what is then shown after each:
// + for open and found, ? for open and last seen earlier, and . for nothing.
func play(tracker *Tracker, rule *Rule, answers string) (shown string) {
	now := time.Unix(2e9, 0)
	for _, letter := range answers {
		now = now.Add(time.Minute)
		tracker.refresh(now, func(r *Rule, _ []entry) Answer {
			if r != rule {
				return moot
			}
			return map[rune]Answer{'F': found(r.Complete(&finding.Finding{})), '.': fine, '?': unknown("")}[letter]
		})
		switch open := tracker.Findings(); {
		case len(open) == 0:
			shown += "."
		case open[0].Seen.IsZero():
			shown += "+"
		default:
			shown += "?"
		}
	}
	return shown
}

func TestAFindingsLife(t *testing.T) {
	for _, c := range []struct {
		name           string
		rule           *Rule
		answers, shown string
	}{
		{"it clears only on fine", Evicted, ".F???F.?", ".+???+.."},
		{"it must last", UnderReplicated, ".F.FF.", "....+."},
		{"only time that is seen counts", UnderReplicated, ".F???FF", "......+"},
		{"what is wrong at the first look opens at once", UnderReplicated, "F.", "+."},
		{"it lingers", RecordsLost, "F" + strings.Repeat(".", 15), "+" + strings.Repeat("?", 14) + "."},
	} {
		if got := play(&Tracker{}, c.rule, c.answers); got != c.shown {
			t.Errorf("%s: %s shows %s, want %s", c.name, c.answers, got, c.shown)
		}
	}
}

func TestARestartIsNoFirstLook(t *testing.T) {
	var tracker Tracker
	tracker.Restore(nil, time.Unix(2e9, 0))
	if got := play(&tracker, UnderReplicated, "FF"); got != ".+" {
		t.Errorf("it shows %s", got)
	}
}

func TestOneCauseGivesOneFinding(t *testing.T) {
	for given, want := range map[string]string{
		"eviction-loop evicted latent-overrun partition-stalled falling-behind records-lost": "eviction-loop records-lost",
		"no-consumers partition-stalled evicted retention-risk":                              "evicted no-consumers",
		"evicted latent-overrun rebalance-storm lag-exceeded falling-behind":                 "evicted lag-exceeded",
		"abandoned no-consumers records-lost":                                                "abandoned",
	} {
		var tracker Tracker
		tracker.refresh(time.Unix(2e9, 0), func(r *Rule, _ []entry) Answer {
			if slices.Contains(strings.Fields(given), string(r.Code)) {
				return found(r.Complete(&finding.Finding{}))
			}
			return fine
		})
		var got []string
		for _, f := range tracker.Findings() {
			got = append(got, string(f.Code))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("of %s, it shows %v", given, got)
		}
	}
}
