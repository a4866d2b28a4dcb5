package pace

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// LimitSource says where a poll limit was learned.
type LimitSource string

// The sources of a limit.
const (
	LimitPublished LimitSource = "published" // by the member, in the offsets topic
	LimitStated    LimitSource = "stated"    // by the user
	LimitObserved  LimitSource = "observed"  // members left after the same time, and lived on
	LimitDefault   LimitSource = "default"
)

// A Limit is a member's max.poll.interval.ms. It is zero for a client that has none.
type Limit struct {
	Value  time.Duration
	Source LimitSource
}

func (t *Tracker) clientOf(m *cluster.Member) client.Kind {
	if t.settings.Client != client.Unknown {
		return t.settings.Client
	}
	return m.Client()
}

func (t *Tracker) limitOf(m *cluster.Member, observed time.Duration) Limit {
	kind, stated := t.clientOf(m), t.settings.PollLimit
	switch {
	case !kind.HasPollLimit():
		return Limit{}
	case kind == client.Unknown && stated > 0:
		return Limit{stated, LimitStated}
	case kind != client.Aiokafka && m.RebalanceTimeout > 0: // aiokafka publishes its session timeout
		return Limit{m.RebalanceTimeout, LimitPublished}
	case stated > 0:
		return Limit{stated, LimitStated}
	case observed > 0:
		return Limit{observed, LimitObserved}
	}
	return Limit{client.DefaultPollLimit, LimitDefault}
}

// observedLimit finds an unpublished limit: two members fell silent for the
// same time, left, and then proved by a commit that they had been at work.
func (t *Tracker) observedLimit() time.Duration {
	var seen []time.Duration
	for _, d := range slices.Backward(t.departures) {
		if !d.LateCommit || d.blur > 0 || d.Silence < 2*time.Second {
			continue
		}
		for _, other := range seen {
			if (other - d.Silence).Abs() <= 300*time.Millisecond+other/100 {
				return min(other, d.Silence).Round(time.Second)
			}
		}
		if seen = append(seen, d.Silence); len(seen) == 8 {
			break
		}
	}
	return 0
}
