package state

import (
	"time"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/judge/eviction"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/judge/roster"
)

// firstFormatBucket holds groups as format 1 stored them. Each moves to the
// present buckets when it is next saved, so that a large file opens at once.
const firstFormatBucket = "pace"

type firstFormatGroup struct {
	Saved         time.Time `json:"saved"`
	Gaps          []byte    `json:"gaps"`
	Idle          []float32 `json:"idle"`
	Ceiling       int       `json:"ceiling"`
	CeilingAt     time.Time `json:"ceiling_at"`
	Outlasted     time.Time `json:"outlasted"`
	LongestAwayMs int64     `json:"longest_away_ms"`
	Evictions     int       `json:"evictions"`
	LastEviction  time.Time `json:"last_eviction"`
}

func (g *firstFormatGroup) memory() judge.Memory {
	m := judge.Memory{
		Pace: pace.Memory{
			Gaps:    unpackGaps(g.Gaps),
			Idle:    g.Idle,
			Size:    pace.Size{Records: g.Ceiling, Seen: g.CeilingAt},
			Release: pace.Release{Outlasted: g.Outlasted},
		},
		// Its departures were not kept. They are read again from the offsets topic, and not counted again.
		Evictions: &eviction.Memory{Count: eviction.Count{Total: g.Evictions, Through: g.LastEviction}},
	}
	m.Pace.Long = pace.Longest(m.Pace.Gaps)
	// That absence may have been an outage, so it counts only after a brief run.
	if away := time.Duration(g.LongestAwayMs) * time.Millisecond; away >= roster.ShortestAbsence {
		m.Roster = roster.ScheduleMemory(away, g.Saved)
	}
	return m
}
