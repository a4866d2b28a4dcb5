package judge

import (
	"cmp"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// brokers follows which brokers have stopped answering.
type brokers struct {
	failing  map[int32]failures
	answered map[int32]bool // ever
}

// failures are a broker's run of refreshes without an answer.
type failures struct {
	since time.Time
	count int
}

func (b *brokers) observe(s *cluster.Snapshot) {
	if b.answered == nil {
		b.answered = make(map[int32]bool)
	}
	failing := make(map[int32]failures)
	for _, broker := range s.Brokers {
		if broker.Problem == "" {
			b.answered[broker.ID] = true
			continue
		}
		run := b.failing[broker.ID]
		failing[broker.ID] = failures{cmp.Or(run.since, s.Time), run.count + 1}
	}
	b.failing = failing
}

// silent returns since when each has failed. One lost reply from a broker that was fine does not count.
func (b *brokers) silent() map[int32]time.Time {
	silent := make(map[int32]time.Time)
	for id, run := range b.failing {
		if run.count > 1 || !b.answered[id] {
			silent[id] = run.since
		}
	}
	return silent
}
