package eviction

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/view"
)

// A Count counts evictions for a metric that must never fall, nor count one
// twice when history is read again. It is stored, so its JSON names never change.
type Count struct {
	Total int `json:"total,omitzero"`
	// Through is the last eviction in a Total whose cases were not kept.
	Through time.Time `json:"through,omitzero"`

	Forgotten time.Time    `json:"forgotten,omitzero"` // the last case that was let go
	Episode   view.Episode `json:"episode,omitzero"`   // as of then
}

func (c *Count) add(at time.Time) {
	if at.After(c.Through) {
		c.Total++
	}
}

func (c *Count) forget(old *Case) {
	c.Forgotten, c.Episode = old.At, extend(c.Episode, old)
}

// extend returns an episode with one more departure.
func extend(e view.Episode, c *Case) view.Episode {
	if !c.Verdict.Evicted {
		return e
	}
	if e.Evictions == 0 || c.At.Sub(e.Last) > view.Recent(c.Limit)+2*c.Verdict.Took {
		e = view.Episode{First: c.At}
	}
	e.Evictions++
	e.Last = c.At
	return e
}
