package lag

import (
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// UpToDate is the age of the oldest unread record below which a group is only
// as far behind as its commits make it look.
const UpToDate = 30 * time.Second

// Outlook says where a group's lag is heading.
type Outlook uint8

// The outlooks.
const (
	NoOutlook Outlook = iota // too little is known
	KeepingUp
	CatchingUp
	Never // at this rate
)

// CatchUp says when a group will have read its backlog.
type CatchUp struct {
	Outlook Outlook
	In      time.Duration // if CatchingUp
}

func catchUp(f *Figures) CatchUp {
	const horizon = 30 * 24 * time.Hour // a longer forecast from a minute's rates means nothing
	if !f.Records.Known || f.Unread > 0 {
		return CatchUp{}
	}
	if f.Records.Value == 0 {
		return CatchUp{Outlook: KeepingUp}
	}
	recent := f.Age.Known && f.Age.Value < UpToDate
	gain := f.Out.Value - f.In.Value
	switch rates := f.In.Known && f.Out.Known; {
	case recent && rates && f.Out.Value > 0 && float64(f.Records.Value) < f.Out.Value*UpToDate.Seconds():
		return CatchUp{Outlook: KeepingUp}
	case !rates:
		return CatchUp{}
	case gain > f.In.Value/50 && float64(f.Records.Value)/gain < horizon.Seconds():
		return CatchUp{CatchingUp, time.Duration(float64(f.Records.Value) / gain * float64(time.Second))}
	case recent || !f.Age.Known:
		return CatchUp{}
	}
	return CatchUp{Outlook: Never}
}

// Growth describes a backlog that keeps growing while the group works. It is
// zero for any other.
type Growth struct {
	Since time.Time
	From  int64 // the backlog then
}

// A trend watches the low points of a group's lag, because commits make a
// sawtooth of the rest. It does so at two scales: the short one for speed, and
// the long one for slow growth and for batches that take minutes.
type trend struct {
	scales [2][]bucket
	growth Growth
	scale  int // the one that found it
}

var bucketWidths = [2]time.Duration{10 * time.Second, 100 * time.Second}

const (
	windows       = 4
	windowBuckets = 3
)

type bucket struct {
	began      int64 // Unix seconds
	low        int64
	read, lump int64 // in all, and in the largest single step
}

func (t *trend) add(now time.Time, g *Group, moved int64) {
	if !g.Records.Known || g.Unread > 0 || g.Records.Value == 0 || moved == 0 && len(t.scales[0]) == 0 {
		*t = trend{}
		return
	}
	for i, width := range bucketWidths {
		buckets := t.scales[i]
		if n := len(buckets); n == 0 || now.Sub(time.Unix(buckets[n-1].began, 0)) >= width {
			if n == windows*windowBuckets+1 {
				buckets = append(buckets[:0], buckets[1:]...)
			}
			buckets = append(buckets, bucket{began: now.Unix(), low: math.MaxInt64})
		}
		b := &buckets[len(buckets)-1]
		b.low, b.read, b.lump = min(b.low, g.Records.Value), b.read+moved, max(b.lump, moved)
		t.scales[i] = buckets
	}

	behind := g.Age.Known && g.Age.Value >= UpToDate
	if !t.growth.Since.IsZero() {
		// It holds until the low points stop rising, so that it does not flap.
		w, _ := merge(t.scales[t.scale])
		if last := w[windows-1]; g.Age.Known && !behind || last.low <= w[1].low || last.read+w[windows-2].read == 0 {
			t.growth = Growth{}
		}
		return
	}
	for i := range t.scales {
		if w, full := merge(t.scales[i]); full && behind && rising(w) && g.Records.Value >= w[windows-1].low {
			t.growth, t.scale = Growth{time.Unix(w[0].began, 0), w[0].low}, i
			return
		}
	}
}

// merge joins the finished buckets into windows.
func merge(buckets []bucket) (w [windows]bucket, full bool) {
	if len(buckets) <= windows*windowBuckets {
		return w, false
	}
	for i := range w {
		w[i] = bucket{began: buckets[i*windowBuckets].began, low: math.MaxInt64}
		for _, b := range buckets[i*windowBuckets:][:windowBuckets] {
			w[i].low, w[i].read, w[i].lump = min(w[i].low, b.low), w[i].read+b.read, max(w[i].lump, b.lump)
		}
	}
	return w, true
}

// rising reports whether each low point is above the last, by more in all than
// chance arrivals, one burst or one large commit would explain.
func rising(w [windows]bucket) bool {
	var read, lump int64
	growth := w[windows-1].low - w[0].low
	for i, b := range w {
		if b.read == 0 || i > 0 && (b.low-w[i-1].low)*4*windows <= growth {
			return false
		}
		read, lump = read+b.read, max(lump, b.lump)
	}
	return growth > 2*lump && float64(growth) > 4*math.Sqrt(float64(read+growth))
}

// Expiry says when retention will first delete an unread record.
type Expiry struct {
	cluster.TopicPartition
	In     cluster.Maybe[time.Duration]
	Used   float64 // the share of the retention that the backlog spans
	BySize bool
	// Gaining says whether the oldest unread record is getting younger.
	Gaining cluster.Maybe[bool]
}

func (b *Book) expiry(g *Group, gaining cluster.Maybe[bool]) Expiry {
	worst := Expiry{Gaining: gaining}
	for _, t := range g.Topics {
		seen := b.snapshot.Topic(t.Name)
		if t.Left || seen.Config == nil || !seen.Config.Deletes {
			continue
		}
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if !p.Backlogged() {
				continue
			}
			tp := cluster.TopicPartition{Topic: t.Name, Partition: p.Number}
			if keep, age := seen.Config.Retention, p.Age(b.snapshot.Time); keep > 0 && age.Known {
				if used := float64(age.Value) / float64(keep); used > worst.Used {
					worst = Expiry{tp, cluster.Some(max(keep-age.Value, 0)), used, false, gaining}
				}
			}
			if log, keep := &seen.Partitions[i], seen.Config.RetentionBytes; keep > 0 && log.Bytes > 0 && log.Start >= 0 && log.End > log.Start {
				room := float64(keep) / float64(log.Bytes) * float64(log.End-log.Start) // in records
				if used := float64(p.Records) / room; used > worst.Used {
					worst = Expiry{TopicPartition: tp, Used: used, BySize: true, Gaining: gaining}
					if in := b.partition(tp).ends.average(longWindow); in.Value > 0 {
						worst.In = cluster.Some(time.Duration(min(max(room-float64(p.Records), 0)/in.Value, 1e9) * float64(time.Second)))
					}
				}
			}
		}
	}
	return worst
}

// gaining compares the age of the oldest unread record with that of a while ago.
type gaining struct {
	at      time.Time
	age     time.Duration
	verdict cluster.Maybe[bool]
}

func (g *gaining) add(now time.Time, age cluster.Maybe[time.Duration]) {
	// An old record's age is known to a few per cent, so it needs longer to show a change.
	if !age.Known || now.Sub(g.at) < max(time.Minute, g.age/20) && age.Value > g.age*9/10 {
		return
	}
	if !g.at.IsZero() {
		g.verdict = cluster.Some(age.Value < g.age)
	}
	g.at, g.age = now, age.Value
}
