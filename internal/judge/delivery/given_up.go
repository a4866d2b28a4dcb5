package delivery

import (
	"cmp"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	// GivenUpFor is how long a record that was given up is told of: as long as a rewind.
	GivenUpFor = 15 * time.Minute

	keptRanges = 5 // as many as a sentence can list
)

// givenUp is a run of records that ran out of deliveries on one partition. It is stored, so its JSON names never change.
type givenUp struct {
	Since        time.Time            `json:"since,omitzero"`
	Last         setback              `json:"last,omitzero"`
	Records      int64                `json:"records,omitzero"`
	DeadLettered int64                `json:"dead_lettered,omitzero"`
	Acknowledged int64                `json:"acknowledged,omitzero"`
	Ranges       []cluster.ShareRange `json:"ranges,omitempty"` // the latest
}

func (g *givenUp) add(r cluster.ShareRange, end setback) {
	g.expire(end.At)
	g.Since, g.Last = cmp.Or(g.Since, end.At), end
	g.Records += r.Records()
	if r.State == cluster.Archiving {
		g.DeadLettered += r.Records()
	}
	if n := len(g.Ranges); n > 0 && g.Ranges[n-1].Last+1 == r.First {
		g.Ranges[n-1].Last = r.Last
		return
	}
	g.Ranges = series.KeepLast(g.Ranges, r, keptRanges)
}

func (g *givenUp) acknowledge(records int64) {
	if g.Records > 0 {
		g.Acknowledged += records
	}
}

func (g *givenUp) expire(now time.Time) {
	if now.Sub(g.Last.At) > GivenUpFor {
		*g = givenUp{}
	}
}
