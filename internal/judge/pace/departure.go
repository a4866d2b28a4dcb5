package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A Tenure is a member's time in its group.
type Tenure struct {
	Member  cluster.Member
	Joined  time.Time   // zero if before the known history
	Commits []time.Time // its latest, thinned
}

// A Departure is a member's leaving, for whatever reason. No record gives the
// reason: it is judged from the timing.
type Departure struct {
	Tenure
	At         time.Time // when the broker showed it
	Back       time.Time // when it, or another in its place, joined; zero while away
	Silence    time.Duration
	Progressed bool // it advanced some commit while it was a member
	LateCommit bool // it committed after it had left
	MaxRecords int  // the group's batch size as it was then believed to be, or 0

	// The verdict, which later evidence may change.
	Evicted    bool
	Certain    bool          // nothing else would look the same
	Saved      bool          // its commits landed to the end, so it left no batch to repeat
	Committing bool          // it was still committing each record when it left
	TwoBatches bool          // the limit ran through two, and each would have fitted
	Limit      time.Duration // its poll limit, or 0
	Poll       time.Time     // the start of the batch that overran
	Batch      time.Duration // from that poll to its return, or 0

	// Stuck lists its partitions that had a backlog and have not moved since.
	Stuck []cluster.TopicPartition

	departing
	joinDelay         time.Duration
	sameID, samePlace bool
	assignedAt        []time.Time
	commitTimes
	polls  lastPolls
	rhythm rhythm

	// When the oldest record that it had not committed was written.
	workAfter, workBy time.Time
	deepBacklog       bool
	hadBacklog        bool // of any depth, as far as is known
	watched           bool // samples saw all such records arrive, but for a marker
}

// departing is how a departure was seen.
type departing struct {
	at         time.Time
	earliest   time.Time     // it left between this and at; zero if exactly at
	blur       time.Duration // how much earlier than seen its commits and assignments were
	heartbeats bool          // a new protocol, where clients check the limit at each heartbeat
	replaced   bool          // a static member took its own place
	overlapped bool          // a replacement joined before it had gone
}

// record notes that a member has left.
func (t *Tracker) record(m *member, how departing) *Departure {
	if how.earliest.IsZero() {
		how.earliest = how.at
	}
	d := &Departure{
		Tenure:      m.tenure(),
		At:          how.at,
		Progressed:  !m.advancedAt.IsZero(),
		MaxRecords:  t.batch().Records,
		departing:   how,
		assignedAt:  slices.Clone(m.assignedAt),
		commitTimes: m.commitTimes,
		polls:       m.polls,
		rhythm:      m.rhythm,
		watched:     true,
	}
	if last := latest(m.commitAt.time(), m.lastAssigned()); !last.IsZero() {
		d.Silence = how.at.Sub(last)
	}
	for i, tp := range m.Assigned {
		offset := max(t.mark(tp).offset, 0)
		after, by := t.arrivals.Arrival(tp, offset)
		if i == 0 || after.Before(d.workAfter) {
			d.workAfter = after
		}
		d.workBy = earliest(d.workBy, by)
		if after, _ := t.arrivals.Arrival(tp, offset+1); after.IsZero() {
			d.watched = false
		}
		if _, by := t.arrivals.Arrival(tp, offset+deepBacklog); !by.IsZero() && by.Before(how.at) {
			d.deepBacklog = true
		}
	}
	t.insert(d)
	return d
}

// deepBacklog is more records than calm traffic leaves waiting.
const deepBacklog = 20

func (t *Tracker) insert(d *Departure) {
	if len(t.departures) == maxDepartures {
		t.judge()
		t.drop(maxDepartures / 8)
	}
	at, _ := slices.BinarySearchFunc(t.departures, d.At, func(other *Departure, at time.Time) int {
		if other.At.After(at) {
			return 1
		}
		return -1
	})
	t.departures = slices.Insert(t.departures, at, d)
}

// drop forgets the oldest departures, but not how many were evictions.
func (t *Tracker) drop(n int) {
	for _, d := range t.departures[:n] {
		t.count.retire(d)
	}
	t.departures = slices.Delete(t.departures, 0, n)
}

func (m *member) tenure() Tenure {
	return Tenure{Member: m.Member, Joined: m.joined, Commits: slices.Clone(m.ticks)}
}

// Recent is how long an eviction, or a batch near the limit, stays news. After
// so long a quiet, the next eviction begins a new episode.
func Recent(limit time.Duration) time.Duration { return max(15*time.Minute, 3*limit) }

// An Episode is a run of evictions with no long pause between them.
type Episode struct {
	Evictions   int
	First, Last time.Time
}

func (e *Episode) add(d *Departure) {
	if e.Evictions == 0 || d.At.Sub(e.Last) > Recent(d.Limit)+2*d.Batch {
		*e = Episode{First: d.At}
	}
	e.Evictions++
	e.Last = d.At
}

// A counter counts evictions for a metric that must never fall, nor count one
// twice when history is read again.
type counter struct {
	total   int
	through time.Time // the last eviction in total

	retired int       // evictions that are no longer among the departures
	from    time.Time // those up to here are in retired
	episode Episode   // as of the last departure dropped
}

func (c *counter) retire(d *Departure) {
	if !d.Evicted {
		return
	}
	c.episode.add(d)
	if d.At.After(c.from) {
		c.retired++
	}
}

// restart returns the counter with which to read the same history again.
func (c *counter) restart() counter {
	return counter{total: c.total, through: c.through, retired: c.total, from: c.through}
}

func (c *counter) update(departures []*Departure) Episode {
	episode, total := c.episode, c.retired
	for _, d := range departures {
		if !d.Evicted {
			continue
		}
		episode.add(d)
		if d.At.After(c.from) {
			total++
			c.through = latest(c.through, d.At)
		}
	}
	c.total = max(c.total, total)
	return episode
}
