package sharelog

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

const (
	// staleAfter is how long a partition may go without being read to its end, as for the offsets topic.
	staleAfter = 20 * time.Second
	// replayPatience is how long history is worth waiting for. A partition without a leader never ends.
	replayPatience = 30 * time.Second
)

// A Reader replays the topic and then follows it, with a worker for each leader.
// It sends nothing while the cluster has no share group.
type Reader struct {
	log  rawlog.Topic
	emit func(*cluster.ShareState)
	work sync.WaitGroup

	mu         sync.Mutex
	topic      cluster.TopicID
	partitions []*partition // empty while there is nothing to read
	began      time.Time    // when they were found
	workers    map[int32]bool
	names      map[cluster.TopicID]string
	counts     cluster.ShareCoverage // Denied, Records, Skipped and Damaged
}

type partition struct {
	number, leader int32

	placed bool
	next   int64
	atEnd  time.Time // when it was last read to its end
}

// NewReader returns a reader that starts with the first call of Update. Calls
// of emit never overlap, and it may keep what it is given.
func NewReader(request rawlog.Request, emit func(*cluster.ShareState)) *Reader {
	return &Reader{log: rawlog.Topic{Name: cluster.ShareTopic, Request: request}, emit: emit, workers: make(map[int32]bool)}
}

// Update tells the reader where the topic's partitions now are. Its workers run until ctx ends.
func (r *Reader) Update(ctx context.Context, s *cluster.Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	topic := s.ShareLog
	if topic == nil {
		denied := slices.ContainsFunc(s.Denials, func(d cluster.Denial) bool { return slices.Contains(d.Names, cluster.ShareTopic) })
		r.partitions, r.names, r.counts = nil, nil, cluster.ShareCoverage{Denied: denied}
		return
	}
	r.names = make(map[cluster.TopicID]string, len(s.Topics))
	for i := range s.Topics {
		r.names[s.Topics[i].ID] = s.Topics[i].Name
	}
	if len(r.partitions) != len(topic.Partitions) || r.topic != topic.ID {
		r.topic, r.began, r.counts = topic.ID, time.Now(), cluster.ShareCoverage{}
		r.partitions = make([]*partition, len(topic.Partitions))
		for i := range r.partitions {
			r.partitions[i] = &partition{number: int32(i)}
		}
	}
	for i, p := range r.partitions {
		leader := topic.Partitions[i].Leader
		p.leader = leader
		if leader >= 0 && !r.workers[leader] {
			r.workers[leader] = true
			r.work.Go(func() { r.serve(ctx, leader) })
		}
	}
}

// Wait returns when the workers have stopped.
func (r *Reader) Wait() { r.work.Wait() }

// Coverage reports how far the reader has come.
func (r *Reader) Coverage(now time.Time) cluster.ShareCoverage {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.counts
	c.Partitions = len(r.partitions)
	for _, p := range r.partitions {
		if now.Sub(p.atEnd) < staleAfter {
			c.Current++
		}
	}
	c.Replaying = !c.Denied && c.Current < c.Partitions && now.Sub(r.began) < replayPatience
	return c
}

// ledBy returns a worker's partitions. A worker that has none is struck off.
func (r *Reader) ledBy(broker int32) (led []*partition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.partitions {
		if p.leader == broker {
			led = append(led, p)
		}
	}
	if len(led) == 0 {
		delete(r.workers, broker)
	}
	return led
}
