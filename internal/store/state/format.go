package state

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// A Past finding is one that has cleared, as it last stood. A finding is stored
// in its --json form, which is stable.
type Past struct {
	finding.Finding
	Until time.Time `json:"until"`
}

// storedPace is a pace.Memory.
type storedPace struct {
	Group         string    `json:"group"`
	Saved         time.Time `json:"saved"`
	Gaps          []byte    `json:"gaps"` // storedGaps, big-endian
	Idle          []float32 `json:"idle,omitempty"`
	Ceiling       int       `json:"ceiling,omitempty"`
	CeilingAt     time.Time `json:"ceiling_at,omitzero"`
	Outlasted     time.Time `json:"outlasted,omitzero"`
	LongestAwayMs int64     `json:"longest_away_ms,omitempty"`
	Evictions     int       `json:"evictions,omitempty"`
	LastEviction  time.Time `json:"last_eviction,omitzero"`
}

type storedGap struct {
	End                                             int64
	Length, Records, Blur, FirstBy, AllBy, AllAfter float32
	Flags                                           uint8
}

func storePace(group string, m pace.Memory, now time.Time) storedPace {
	gaps := make([]storedGap, len(m.Gaps))
	for i, g := range m.Gaps {
		gaps[i] = storedGap{g.End, g.Length, g.Records, g.Blur, g.FirstBy, g.AllBy, g.AllAfter, uint8(g.Flags)}
	}
	packed, _ := binary.Append(nil, binary.BigEndian, gaps) // it fails only for types of no fixed size
	return storedPace{group, now, packed, m.Idle, m.Ceiling, m.CeilingAt, m.Outlasted, m.LongestAway.Milliseconds(), m.Evictions, m.LastEviction}
}

func (s *storedPace) memory() pace.Memory {
	m := pace.Memory{
		Idle: s.Idle, Ceiling: s.Ceiling, CeilingAt: s.CeilingAt, Outlasted: s.Outlasted,
		LongestAway: time.Duration(s.LongestAwayMs) * time.Millisecond, Evictions: s.Evictions, LastEviction: s.LastEviction,
	}
	gaps := make([]storedGap, len(s.Gaps)/binary.Size(storedGap{}))
	_, _ = binary.Decode(s.Gaps, binary.BigEndian, gaps) // there are bytes for all of them
	for _, g := range gaps {
		m.Gaps = append(m.Gaps, pace.Gap{
			End: g.End, Length: g.Length, Records: g.Records, Blur: g.Blur,
			FirstBy: g.FirstBy, AllBy: g.AllBy, AllAfter: g.AllAfter, Flags: pace.GapFlags(g.Flags),
		})
	}
	return m
}

// keyOf hashes names into a key, since a group's name may be longer than bbolt allows.
func keyOf(names ...string) []byte {
	joined, _ := json.Marshal(names)
	sum := sha256.Sum256(joined)
	return sum[:16]
}

func findingKey(k finding.Key) []byte { return keyOf(string(k.Code), k.Group, k.Topic, k.Subject) }
