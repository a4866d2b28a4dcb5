// Package words writes figures and names for people.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration writes d in at most two units: "700 ms", "20 s", "5 min 50 s", "3 h".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = d.Abs(); {
	case d == 0:
		return "0 s"
	case d < 9950*time.Microsecond:
		return significant(float64(d)/float64(time.Millisecond)) + " ms"
	case d < 995*time.Millisecond:
		return significant(float64(d.Round(time.Millisecond).Milliseconds())) + " ms"
	case d < 59500*time.Millisecond:
		return significant(d.Seconds()) + " s"
	case d < 10*time.Minute:
		return two(d, time.Minute, "min", time.Second, "s")
	case d < 59*time.Minute+30*time.Second:
		return fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
	case d < 2*day:
		return two(d, time.Hour, "h", time.Minute, "min")
	}
	return Count(int64(d.Round(day)/day), "day")
}

// Ago writes a time that has passed, to the second: "5 min 50 s ago".
func Ago(d time.Duration) string { return Duration(max(d, time.Second).Round(time.Second)) + " ago" }

// Exact is Duration for a setting, which must agree with the figure beside it.
func Exact(d time.Duration) string {
	if d%time.Minute == 0 || d < 10*time.Minute {
		return Duration(d)
	}
	return two(d, time.Minute, "min", time.Second, "s")
}

func two(d, large time.Duration, largeName string, small time.Duration, smallName string) string {
	d = d.Round(small)
	if d%large == 0 {
		return fmt.Sprintf("%d %s", d/large, largeName)
	}
	return fmt.Sprintf("%d %s %d %s", d/large, largeName, d%large/small, smallName)
}

// significant keeps two significant digits, since estimates have no more.
func significant(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 2, 64), 64)
	return humanize.Commaf(rounded)
}

// Number writes 1234567 as "1,234,567".
func Number[N ~int | ~int32 | ~int64](n N) string { return humanize.Comma(int64(n)) }

// Count writes a number and its noun: "1 record", "2,000 records".
func Count[N ~int | ~int32 | ~int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "sh"):
		noun += "es"
	default:
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Times writes "once", "twice" or "5 times".
func Times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return Number(n) + " times"
}

// Amount writes a measured quantity: "0.3", "15", "1,240".
func Amount(v float64) string {
	if math.Abs(v) >= 100 {
		return Number(int64(math.Round(v)))
	}
	return significant(v)
}

// Rate writes records a second.
func Rate(perSecond float64) string {
	if amount := Amount(perSecond); amount != "1" {
		return amount + " records/s"
	}
	return "1 record/s"
}

// Bytes writes a size in binary units.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Percent writes a share as a whole percentage.
func Percent(share float64) string { return Number(int64(math.Round(share*100))) + "%" }

// List joins up to most items, and counts the rest: "a, b and 3 more".
func List(items []string, most int) string {
	switch n := len(items); {
	case n > most:
		return strings.Join(items[:most], ", ") + " and " + Number(n-most) + " more"
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// Names lists names as code.
func Names(names []string, most int) string {
	coded := make([]string, len(names))
	for i, name := range names[:min(len(names), most)] {
		coded[i] = Code(name)
	}
	return List(coded, most)
}

// Verb picks the form that agrees with a count.
func Verb(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Share is Percent for a share that may be small, and is not none.
func Share(share float64) string {
	if share < 0.005 {
		return "< 1%"
	}
	return Percent(share)
}
