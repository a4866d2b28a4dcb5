package capacity

import (
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// These are tuned.
const (
	// slower is the share of a peer's rate below which a member is slow.
	slower = 0.8
	// sameLoad is the most, as a multiple of a peer's load, that counts as the same.
	sameLoad = 1.1
	// hotter is the multiple of its siblings' load from which a partition is hot.
	hotter = 2
)

// A workload is a group's partitions, and the members that have them.
type workload struct {
	members    []member
	partitions []partition
	widest     int // the partitions of its largest topic
}

type member struct {
	*cluster.Member
	rate, load  float64       // records a second: what it finishes, and what it is sent
	loaded      int           // its partitions that take records
	gap, oldest time.Duration // its usual time between commits, and the age of its oldest record
	furthest    cluster.TopicPartition
	saturated   bool // it is at work on a backlog, so its rate is all that it can do
}

type partition struct {
	cluster.TopicPartition
	owner    *member
	load     float64
	siblings float64 // the mean load of its topic's other partitions; -1 if it has none
	backlog  int64   // 0 unless it is behind, and not stuck
}

func newWorkload(g *view.Group, now time.Time, allowed time.Duration, all Partitions) *workload {
	tenures := make(map[string]*view.Tenure, len(g.Roster.Members))
	for i := range g.Roster.Members {
		tenures[g.Roster.Members[i].Member.ID] = &g.Roster.Members[i]
	}
	stuck := make(map[cluster.TopicPartition]bool)
	for _, wait := range g.Roster.Waits {
		stuck[wait.TopicPartition] = g.Stopped(&wait, now)
	}
	w := &workload{members: make([]member, len(g.Members))}
	for i := range g.Members {
		w.members[i].Member = &g.Members[i]
		if t := tenures[g.Members[i].ID]; t != nil {
			w.members[i].rate, w.members[i].gap = t.Rate, max(t.Gap, g.Pace.CommitGap)
		}
	}
	for _, t := range g.Lag.Topics {
		first := len(w.partitions)
		for i := range t.Partitions {
			seen := &t.Partitions[i]
			if seen.Owner < 0 {
				continue
			}
			tp := cluster.TopicPartition{Topic: t.Name, Partition: seen.Number}
			p := partition{TopicPartition: tp, owner: &w.members[seen.Owner], load: all.Load(tp)}
			age := seen.Age(now).Value
			if seen.Backlogged() && age >= allowed && !stuck[tp] {
				_, moved, _ := all.Position(tp)
				p.backlog = seen.Records
				p.owner.saturated = p.owner.saturated || p.owner.rate > 0 && now.Sub(moved) < max(allowed, 2*p.owner.gap)
			}
			p.owner.take(&p, age)
			w.partitions = append(w.partitions, p)
		}
		compareSiblings(w.partitions[first:])
		w.widest = max(w.widest, len(w.partitions)-first)
	}
	return w
}

func (m *member) take(p *partition, age time.Duration) {
	m.load += p.load
	if p.load > 0 || p.backlog > 0 {
		m.loaded++
	}
	if age >= m.oldest {
		m.oldest, m.furthest = age, p.TopicPartition
	}
}

func compareSiblings(topic []partition) {
	var total float64
	for _, p := range topic {
		total += p.load
	}
	for i := range topic {
		topic[i].siblings = -1
		if len(topic) > 1 {
			topic[i].siblings = (total - topic[i].load) / float64(len(topic)-1)
		}
	}
}

// size fills in what the saturated members show.
func (w *workload) size(c *view.Capacity) {
	var rates []float64
	peers := w.peers()
	for i := range w.members {
		m := &w.members[i]
		if !m.saturated {
			continue
		}
		short := m.load > m.rate*view.Busiest
		c.Short = c.Short || short
		switch peer := peers.outdoing(m); {
		case peer == 0:
			rates, c.Shared = append(rates, m.rate), c.Shared || short && w.couldShed(m)
		case c.Slow == nil || m.rate < c.Slow.Rate:
			c.Slow = &view.SlowMember{Member: *m.Member, Partition: m.furthest, Partitions: m.loaded, Rate: m.rate, PeerRate: peer}
		}
	}
	c.Partitions, c.Hot = w.widest, w.hottest()
	if len(rates) == 0 {
		if c.Slow != nil { // fewer might leave only the slow one
			c.KeepUp.Value, c.CatchUp.Value = c.Working, c.Working
		}
		return
	}
	slices.Sort(rates)
	c.PerMember = rates[len(rates)/2]
	c.KeepUp.Value, _ = w.needed(c.PerMember, 0)
	c.CatchUp.Value, c.InTime = w.needed(c.PerMember, 1/view.CatchUpWithin.Seconds())
	if c.Shared { // however they add up, one member has too many
		c.KeepUp.Value = max(c.KeepUp.Value, min(c.Working+1, w.widest))
	}
	c.CatchUp.Value = max(c.CatchUp.Value, c.KeepUp.Value)
}

// couldShed reports whether a member has several partitions, and none that it could not keep up with alone.
func (w *workload) couldShed(m *member) bool {
	return m.loaded > 1 && m.load > m.rate && !slices.ContainsFunc(w.partitions, func(p partition) bool { return p.owner == m && p.hot() && p.load > m.rate })
}

// peers are the most that any member finishes, and that any finishes with time to spare.
type peers struct{ fastest, atEase float64 }

func (w *workload) peers() (p peers) {
	for _, m := range w.members {
		switch {
		case m.saturated:
			p.fastest = max(p.fastest, m.rate)
		case m.oldest < lag.UpToDate/3:
			p.fastest, p.atEase = max(p.fastest, m.load), max(p.atEase, m.load)
		}
	}
	return p
}

// outdoing returns the rate of a peer that shows a member to be slow, or 0.
func (p peers) outdoing(m *member) float64 {
	switch {
	case m.rate < slower*p.fastest:
		return p.fastest
	case m.rate < p.atEase && m.load <= sameLoad*p.atEase:
		return p.atEase
	}
	return 0
}

// hot reports whether a partition takes more than its siblings, by more than chance would explain.
func (p *partition) hot() bool {
	const deviations = 4
	own, usual := p.load*lag.LoadWindow.Seconds(), p.siblings*lag.LoadWindow.Seconds()
	return p.siblings >= 0 && own >= hotter*usual && own-usual > deviations*math.Sqrt(own)
}

func (w *workload) hottest() (hot *view.HotPartition) {
	for _, p := range w.partitions {
		if p.backlog > 0 && p.owner.saturated && p.hot() && (hot == nil || p.load > hot.In) {
			hot = &view.HotPartition{TopicPartition: p.TopicPartition, In: p.load, Others: p.siblings}
		}
	}
	return hot
}

// needed returns how many members of that rate can take each partition's load, and
// that share of its backlog each second. enough is false if one alone is too much for a member.
func (w *workload) needed(rate, drain float64) (members int, enough bool) {
	enough = true
	var demand float64 // in members
	for _, p := range w.partitions {
		share := p.load / rate
		if p.owner.saturated {
			share += drain * float64(p.backlog) / rate
		}
		demand, enough = demand+min(share, view.Busiest), enough && share <= 1
	}
	// Partitions are shared out by number, so the member with most must manage them.
	each := demand / float64(w.widest)
	members = min(max(int(math.Ceil(demand/view.Busiest-1e-9)), 1), w.widest)
	for members < w.widest && math.Ceil(float64(w.widest)/float64(members))*each > 1 {
		members++
	}
	return members, enough
}
