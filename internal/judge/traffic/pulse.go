// Package traffic learns what a topic's offsets and sizes show of its producers:
// whether it is steady, when it surges, when in the week it rests, and how large its records are.
package traffic

import (
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/view"
)

// These are tuned. The package's simulation checks them.
const (
	stretch = int(view.Stretch / time.Minute)
	// leastSteady is the fewest records in every stretch for which an empty one is no chance.
	leastSteady = 12
	// collapse is how many times fewer records are all but a stop, and recovery how many are one no longer.
	collapse, recovery = 20, 5
	// rareGap is how many times its longest gap a silence must last, where records come in clumps.
	rareGap = 5

	// A silence of up to longestWait minutes is set against the minutes before it.
	longestWait, leastBefore, mostBefore = 10, 7, 30

	// longestStep is the most between two samples for the time between them to count as watched.
	longestStep = 90 * time.Second
	// A topic that stays silent has been retired.
	keepSilence, keepUnusual = day, 7 * day
)

// A Pulse follows the writes to one topic. The zero value has seen none.
type Pulse struct {
	view.Traffic
	Week  Week
	usual usualRate

	sampled time.Time // zero after a sample that was not whole
	total   int64
	paused  time.Time // the last whole sample

	// Minutes are of time that was watched, so an outage is no silence.
	minutes []minute // oldest first
	current minute
	elapsed time.Duration
}

type minute struct {
	records uint32
	gap     uint16 // seconds: the longest between two writes that ended in it
}

// Miss notes a sample that lacked some partition, or in which no write could show.
func (p *Pulse) Miss() { p.sampled, p.Unseen = time.Time{}, true }

// Observe takes the sum of the topic's end offsets.
func (p *Pulse) Observe(now time.Time, total int64) {
	step, written := now.Sub(p.sampled), total-p.total
	watched := !p.sampled.IsZero() && step <= longestStep && written >= 0
	if written > 0 && !p.paused.IsZero() {
		p.LastWrite, p.Stamped = now, false
	}
	if now.Sub(p.paused) > mostBefore*time.Minute {
		p.minutes = nil
	}
	if watched {
		p.elapsed += step
	}
	switch {
	case written > 0 && watched:
		p.current.records += uint32(min(written, math.MaxUint32-int64(p.current.records)))
		p.current.gap = max(p.current.gap, uint16(min((p.Idle+step).Seconds(), math.MaxUint16)))
		p.Idle = 0
	case written != 0:
		p.Idle = 0
	case !p.sampled.IsZero():
		p.Idle += step
	}
	p.sampled, p.paused, p.total, p.Unseen = now, now, total, false
	for ; p.elapsed >= time.Minute; p.elapsed -= time.Minute {
		p.minutes, p.current = series.KeepLast(p.minutes, p.current, longestWait+mostBefore), minute{}
		p.review(now)
	}
}

func (p *Pulse) review(now time.Time) {
	s, last := &p.Silence, sum(series.Tail(p.minutes, stretch))
	if s.Since.IsZero() {
		*s = p.findSilence(now)
	} else if age := now.Sub(s.Since); last*recovery >= s.Usual || age > keepUnusual || age > keepSilence && !s.Unusual {
		*s, p.minutes = view.Silence{}, nil
	}
	if s.Unusual { // an outage must not pass for a habit next week
		last = s.Usual
	}
	if len(p.minutes) >= stretch {
		p.Week.note(now, last)
	}
}

func (p *Pulse) findSilence(now time.Time) view.Silence {
	for wait := stretch; wait <= longestWait && len(p.minutes)-wait >= leastBefore; wait++ {
		silent := sum(series.Tail(p.minutes, wait)) * int64(stretch) / int64(wait)
		usual, gap := steadiness(series.Tail(p.minutes[:len(p.minutes)-wait], mostBefore))
		if usual < leastSteady || silent*collapse > usual || rareGap*gap > time.Duration(wait)*time.Minute {
			continue
		}
		since := now.Add(-max(time.Duration(wait)*time.Minute, p.Idle))
		switch p.Week.expects(since, silent) {
		case busy:
			p.Week.forget(since, now)
			return view.Silence{Since: since, Usual: usual, Unusual: true}
		case unsure:
			return view.Silence{Since: since, Usual: usual}
		}
		break
	}
	return view.Silence{}
}

// steadiness returns the fewest records in any stretch, and the longest gap.
func steadiness(minutes []minute) (fewest int64, gap time.Duration) {
	fewest = math.MaxInt64
	for i, m := range minutes {
		gap = max(gap, time.Duration(m.gap)*time.Second)
		if i+stretch <= len(minutes) {
			fewest = min(fewest, sum(minutes[i:i+stretch]))
		}
	}
	return fewest, gap
}

func sum(minutes []minute) (records int64) {
	for _, m := range minutes {
		records += int64(m.records)
	}
	return records
}
