package lag

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	diskEvery  = 2 * time.Minute
	diskPoints = 180 // six hours
)

type diskKey struct {
	broker int32
	dir    string
}

type disk struct {
	points []diskPoint
	seen   time.Time
}

type diskPoint struct {
	at   time.Time
	free int64
}

func (b *Book) observeDisks(s *cluster.Snapshot) {
	for _, broker := range s.Brokers {
		for _, seen := range broker.Disks {
			if seen.Free < 0 {
				continue
			}
			key := diskKey{broker.ID, seen.Dir}
			d := b.disks[key]
			if d == nil {
				d = &disk{}
				b.disks[key] = d
			}
			d.seen = s.Time
			if n := len(d.points); n == 0 || s.Time.Sub(d.points[n-1].at) >= diskEvery {
				d.points = append(d.points[max(n+1-diskPoints, 0):], diskPoint{s.Time, seen.Free})
			}
		}
	}
	for key, d := range b.disks {
		if s.Time.Sub(d.seen) > time.Hour {
			delete(b.disks, key)
		}
	}
}

// Filling forecasts one disk. Retention frees whole segments at a time, so it
// compares the fullest moment of each third of the history, and forecasts only
// if they rise in turn.
func (b *Book) Filling(broker int32, seen cluster.Disk) view.Filling {
	d := b.disks[diskKey{broker, seen.Dir}]
	if d == nil || len(d.points) < 6 {
		return view.Filling{}
	}
	var lows [3]diskPoint
	for i, p := range d.points {
		if third := &lows[i*3/len(d.points)]; third.at.IsZero() || p.free <= third.free {
			*third = p
		}
	}
	f := view.Filling{
		Watched:   d.points[len(d.points)-1].at.Sub(d.points[0].at),
		PerSecond: cluster.Some(float64(lows[0].free-lows[2].free) / lows[2].at.Sub(lows[0].at).Seconds()),
	}
	const year = 365 * 24 * 3600
	if left := float64(seen.Free) / f.PerSecond.Value; lows[0].free > lows[1].free && lows[1].free > lows[2].free && left < year {
		f.FullIn = cluster.Some(time.Duration(left * float64(time.Second)))
	}
	return f
}
