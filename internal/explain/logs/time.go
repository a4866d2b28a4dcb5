package logs

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A file is one log that is being read, or has been.
type file struct {
	name string
	line int
	end  time.Time // of its last line
	last time.Time // the last time that was dated
}

// dated carries a time that has no date past midnight.
func (f *file) dated(t time.Time) time.Time {
	if t.IsZero() || t.Year() != undated.Year() {
		return t
	}
	for f.last.Sub(t) > 12*time.Hour && f.last.Year() == undated.Year() {
		t = t.Add(24 * time.Hour)
	}
	f.last = t
	return t
}

// A place is where and when something was logged.
type place struct {
	file  *file
	line  int
	order int
	time  time.Time // zero if the log has no times
}

func (p place) known() bool { return p.file != nil }

func (p place) after(other place) bool {
	if p.file == other.file || p.time.IsZero() || other.time.IsZero() {
		return p.order > other.order
	}
	return p.time.After(other.time)
}

// since returns the time from an earlier place, or 0 if that is unknown.
func (p place) since(earlier place) time.Duration {
	if p.time.IsZero() || earlier.time.IsZero() {
		return 0
	}
	return max(p.time.Sub(earlier.time), 0)
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file.name, p.line) }

// when writes the place with its time, as the log has it.
func (p place) when() string {
	switch {
	case p.time.IsZero():
		return "at " + p.String()
	case p.time.Year() == undated.Year():
		return fmt.Sprintf("at %s (%s)", p.time.Format(time.TimeOnly), p)
	}
	return fmt.Sprintf("at %s (%s)", p.time.Format(time.DateTime), p)
}

var (
	undated = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)

	dateAndTime = re(`(?:(\d{4})[-/](\d\d)[-/](\d\d)[T ]|(?:^|[\s\["=]))(\d\d):(\d\d):(\d\d)([.,]\d{1,9})?(Z|[+-]\d\d:?\d\d)?`)
	// librdkafka's prefix, and the numeric times of JSON loggers.
	unixTime = re(`(?:%\d\||"(?:epochSecond|timeMillis|timestamp|time|ts)\\?": ?)(1\d{9})(?:\.?(\d{1,9})|,\\?"nanoOfSecond\\?":(\d+))?`)
)

// timeOf returns a line's time, or zero. One without a zone is taken as UTC.
func timeOf(text string) time.Time {
	number := func(s string) int { n, _ := strconv.Atoi(s); return n }
	fraction := func(digits string) int { return number((digits + "000000000")[:9]) }
	if strings.ContainsAny(text, `%"`) {
		if m := unixTime.FindStringSubmatch(text); m != nil {
			return time.Unix(int64(number(m[1])), int64(fraction(m[2])+number(m[3]))).UTC()
		}
	}
	m := dateAndTime.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}
	}
	year, month, day := undated.Year(), 1, 1
	if m[1] != "" {
		year, month, day = number(m[1]), number(m[2]), number(m[3])
	}
	zone := time.UTC
	if z := strings.ReplaceAll(m[8], ":", ""); len(z) == 5 {
		zone = time.FixedZone("", number(z[:1]+"1")*(number(z[1:3])*3600+number(z[3:])*60))
	}
	return time.Date(year, time.Month(month), day, number(m[4]), number(m[5]), number(m[6]), fraction(strings.TrimLeft(m[7], ".,")), zone)
}

// recentLines keeps the start of the last few lines. Parsing each line's time
// would cost more than all the rest, and only these few are ever asked for.
type recentLines struct {
	heads [16][]byte
	next  int
}

func (r *recentLines) add(line []byte) {
	const head = 200
	if len(line) > 0 && line[0] != '\t' && line[0] != ' ' {
		r.heads[r.next] = append(r.heads[r.next][:0], line[:min(len(line), head)]...)
		r.next = (r.next + 1) % len(r.heads)
	}
}

func (r *recentLines) time() time.Time {
	for i := range r.heads {
		if t := timeOf(colourCode.ReplaceAllString(string(r.heads[(r.next+2*len(r.heads)-1-i)%len(r.heads)]), "")); !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}
