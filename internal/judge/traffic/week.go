package traffic

import (
	"math"
	"time"
)

const (
	day         = 24 * time.Hour
	slotLength  = 30 * time.Minute
	slotsPerDay = int64(day / slotLength)
	slotsKept   = 8 * slotsPerDay

	// These are in slots. near allows for a change of the clocks, and nearStop for a job whose length varies.
	near, nearStop = 3, 6
	// workingDay is longer than a job runs.
	workingDay = 16
)

// A Week is the least traffic in each half hour of the last eight days. It is stored, so its JSON names and its levels never change.
type Week struct {
	Last   int64  `json:"last"`   // the latest slot, counted from 1970
	Levels []byte `json:"levels"` // by slot, in a ring
}

// A level is unwatched, quiet, or else the logarithm of the records in a stretch.
const (
	unwatched = iota
	quiet
	steady
)

func levelOf(records int64) byte {
	if records < leastSteady {
		return quiet
	}
	return steady + byte(2*math.Log2(float64(records)/leastSteady))
}

func slotOf(t time.Time) int64 { return t.Unix() / int64(slotLength.Seconds()) }

func (w *Week) at(slot int64) byte {
	if slot < 0 || slot > w.Last || slot <= w.Last-slotsKept || int64(len(w.Levels)) != slotsKept {
		return unwatched
	}
	return w.Levels[slot%slotsKept]
}

func (w *Week) note(now time.Time, records int64) {
	slot, level := slotOf(now), levelOf(records)
	if slot < max(w.Last, 0) { // the clock has gone back
		return
	}
	if int64(len(w.Levels)) != slotsKept || slot-w.Last >= slotsKept {
		w.Last, w.Levels = slot, make([]byte, slotsKept)
	}
	for w.Last < slot {
		w.Last++
		w.Levels[w.Last%slotsKept] = unwatched
	}
	if was := w.at(slot); was == unwatched || level < was {
		w.Levels[slot%slotsKept] = level
	}
}

func (w *Week) forget(from, to time.Time) {
	for slot := slotOf(from); slot <= slotOf(to); slot++ {
		if w.at(slot) != unwatched {
			w.Levels[slot%slotsKept] = unwatched
		}
	}
}

// A habit is what a topic is like at some time.
type habit uint8

const (
	unsure habit = iota
	resting
	busy
)

// expects says what the week makes of a topic that has fallen to so many records in a stretch.
func (w *Week) expects(at time.Time, records int64) habit {
	now, enough := slotOf(at), max(levelOf(records*collapse), steady)
	days, stops := make(map[habit]int), 0
	for d := int64(1); d <= 7; d++ {
		days[w.around(now-d*slotsPerDay, enough)]++
		if w.stopsNear(now-d*slotsPerDay, enough) {
			stops++
		}
	}
	weekAgo := now - 7*slotsPerDay
	switch then := w.around(weekAgo, enough); {
	case then == resting, days[resting] > 0 && days[busy] == 0:
		return resting
	case then == busy && days[busy] >= 5 && stops < 2 && w.run(weekAgo) >= workingDay:
		return busy
	}
	return unsure
}

// around says whether a topic kept up a level in all the slots near one.
func (w *Week) around(middle int64, enough byte) habit {
	watched := 0
	for slot := middle - near; slot <= middle+near; slot++ {
		if level := w.at(slot); level != unwatched && level < enough {
			return resting
		} else if level != unwatched {
			watched++
		}
	}
	if watched <= near {
		return unsure
	}
	return busy
}

func (w *Week) stopsNear(middle int64, enough byte) bool {
	for slot := middle - nearStop; slot <= middle+nearStop; slot++ {
		if level := w.at(slot); level != unwatched && level < enough && w.at(slot-1) >= enough {
			return true
		}
	}
	return false
}

// run returns for how many slots about one the topic did not rest.
func (w *Week) run(middle int64) (slots int) {
	for _, direction := range []int64{-1, 1} {
		for n := int64(1); n <= workingDay && w.at(middle+direction*n) != quiet; n++ {
			slots++
		}
	}
	return slots
}

// reached reports whether the topic has kept up so many records in a stretch at about this time on an earlier day.
func (w *Week) reached(at time.Time, records int64) bool {
	for d := int64(1); d <= 7; d++ {
		for n := int64(-near); n <= near; n++ {
			if w.at(slotOf(at)-d*slotsPerDay+n) >= max(levelOf(records), steady) {
				return true
			}
		}
	}
	return false
}
