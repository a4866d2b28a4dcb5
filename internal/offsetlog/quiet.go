package offsetlog

import (
	"math/rand/v2"
	"time"

	"github.com/foghorn/foghorn/internal/cluster"
)

const (
	// vouchFor is the longest that the topic's silence is trusted. A coordinator
	// can change without a record that we understand, as after an unclean election.
	vouchFor = 5 * time.Minute

	// applyDelay is how much later than a fetch a coordinator may show a commit.
	applyDelay = time.Second
)

// stirs say when a partition last spoke of each group, by this machine's clock.
type stirs struct {
	all     time.Time // before this, any group may have changed
	groups  map[string]time.Time
	renewAt time.Time
}

func newStirs() stirs {
	// At a random time, or all groups would be read again in one refresh.
	return stirs{all: time.Now(), groups: make(map[string]time.Time), renewAt: time.Now().Add(rand.N(vouchFor))}
}

func (p *partition) stir(group string) {
	if p.replayed {
		p.stirs.groups[group] = time.Now()
	} else {
		p.stirs.all = time.Now() // history can name any number of groups
	}
}

// renew forgets the past now and then, which also bounds what is kept.
func (s *stirs) renew(now time.Time) {
	if now.After(s.renewAt) {
		clear(s.groups)
		s.all, s.renewAt = now, now.Add(vouchFor)
	}
}

// Quiet reports whether the topic shows that nothing has happened to a group since a time.
func (r *Reader) Quiet(group string, since time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.partitions) == 0 {
		return false
	}
	p := r.partitions[cluster.LogPartition(group, len(r.partitions))]
	atEnd := p.placed && p.replayed && !p.shed() && p.recent.next >= p.end && time.Since(p.fetched) < longPoll+time.Second
	telling := p.end > 0 && p.recent.Damaged == 0 // some services have the topic, and leave it empty
	since = since.Add(-applyDelay)
	return atEnd && telling && p.stirs.all.Before(since) && p.stirs.groups[group].Before(since)
}
