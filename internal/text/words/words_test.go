package words

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"
)

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		1500 * time.Microsecond: "1.5 ms", 697 * time.Millisecond: "700 ms", 999 * time.Millisecond: "1 s", 20300 * time.Millisecond: "20 s",
		59900 * time.Millisecond: "1 min", 350 * time.Second: "5 min 50 s", 1427 * time.Second: "24 min", 3590 * time.Second: "1 h",
		150 * time.Minute: "2 h 30 min", 100 * time.Hour: "4 days",
	} {
		if got := Duration(d); got != want {
			t.Errorf("%s: got %q, want %q", d, got, want)
		}
	}
}

func TestASettingIsNotRounded(t *testing.T) {
	for millis, want := range map[time.Duration]string{41_000: "41 s", 700_000: "11 min 40 s", 7_200_000: "2 h"} {
		if got := Exact(millis * time.Millisecond); got != want {
			t.Errorf("%d ms: got %q, want %q", millis, got, want)
		}
	}
}

func TestANameCannotSteerATerminalOrLeaveItsQuotes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.SampledFrom([]string{"", "\x1b[2J", "\u202e", "`", "\n"}).Draw(t, "tail")
		if got := Code(name); strings.Count(got, "`") != 2 || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("%q became %q", name, got)
		}
	})
}
