package judge

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	// mostTransactors is for each topic. Flink takes a new id at each checkpoint.
	mostTransactors = 12
	keepTransactor  = time.Hour
)

// observeTransactors remembers who has had a transaction open on each topic, since most last only a moment.
func (j *Judge) observeTransactors(s *cluster.Snapshot) {
	ts := s.Transactions
	if ts == nil || !ts.At.After(j.transactionsAt) {
		return
	}
	j.transactionsAt = ts.At
	latest := make(map[string][]view.Transactor)
	add := func(topic string, t view.Transactor) {
		all := latest[topic]
		if len(all) < mostTransactors && !slices.ContainsFunc(all, func(other view.Transactor) bool { return other.ID == t.ID }) {
			latest[topic] = append(all, t)
		}
	}
	for _, open := range ts.Open {
		for _, tp := range open.Partitions {
			add(tp.Topic, view.Transactor{ID: open.ID, Timeout: open.Timeout, Seen: ts.At})
		}
	}
	for name, t := range j.topics {
		for _, earlier := range t.transactors {
			if ts.At.Sub(earlier.Seen) < keepTransactor {
				add(name, earlier)
			}
		}
		t.transactors = latest[name]
	}
}
