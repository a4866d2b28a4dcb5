package offsetlog

import (
	"context"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	// newsPatience is the longest that a snapshot waits for the topic.
	newsPatience = time.Second
	// mostNews bounds the commits and groups that are held while no snapshot is taken.
	mostNews = 2_000_000
)

// A journal gathers the news since the last snapshot.
type journal struct {
	groups, last map[string]*cluster.GroupNews
	size         int
}

// note takes an event, and reports whether there was room for it.
func (j *journal) note(e *cluster.Event) bool {
	if j.size >= mostNews {
		return false
	}
	news := j.of(e.Group)
	// A client may commit -1, to say that it has no position.
	if e.Kind != cluster.Committed || e.Transactional || slices.ContainsFunc(e.Offsets, func(o cluster.Offset) bool { return o.At < 0 }) {
		news.Changed = true
		return true
	}
	for i, at := 0, 0; i < len(e.Offsets); i, at = i+1, at+1 {
		o := &e.Offsets[i]
		// A request's partitions are mostly in order, so the next place is tried first.
		found := at < len(news.Commits) && news.Commits[at].TopicPartition == o.TopicPartition
		if !found {
			at, found = slices.BinarySearchFunc(news.Commits, o.TopicPartition, cluster.Offset.Compare)
		}
		if !found {
			news.Commits = slices.Insert(news.Commits, at, *o)
			j.size++
		}
		news.Commits[at] = *o
	}
	return true
}

func (j *journal) of(group string) *cluster.GroupNews {
	news := j.groups[group]
	if news != nil {
		return news
	}
	if j.groups == nil {
		j.groups = make(map[string]*cluster.GroupNews, len(j.last))
	}
	news = &cluster.GroupNews{}
	if last := j.last[group]; last != nil {
		// The same partitions will come, in any order. Each gets its place now.
		news.Commits = slices.Clone(last.Commits)
		for i := range news.Commits {
			news.Commits[i].At = cluster.Unknown
		}
		j.size += len(news.Commits)
	}
	j.groups[group] = news
	j.size++
	return news
}

// take returns the news, which nobody may change, and starts afresh.
func (j *journal) take() map[string]*cluster.GroupNews {
	for _, news := range j.groups {
		news.Commits = slices.DeleteFunc(news.Commits, func(o cluster.Offset) bool { return o.At < 0 })
	}
	*j = journal{last: j.groups}
	return j.last
}

// Following reports whether any partition is being read as it is written.
func (r *Reader) Following() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.partitions, (*partition).followed)
}

func (p *partition) followed() bool {
	atEnd := p.placed && p.replayed && !p.shed() && p.recent.next >= p.end && time.Since(p.fetched) < max(longPoll+gatherPause, busyPause)+gatherPause
	return atEnd && p.end > 0 && p.recent.Damaged == 0 // some services have the topic, and leave it empty
}

// News reads each partition up to the end that is given, and returns what the topic has said since the last call.
func (r *Reader) News(ctx context.Context, ends map[int32]int64) cluster.News {
	r.catchUp(ctx, ends)
	r.mu.Lock()
	defer r.mu.Unlock()
	news := cluster.News{Whole: make([]bool, len(r.partitions)), Groups: r.journal.take()}
	for i, p := range r.partitions {
		end, known := ends[p.number]
		news.Whole[i] = known && p.journalled && !p.recent.missed && p.followed() && p.recent.next >= end
		p.journalled, p.recent.readsMetadata, p.recent.missed = p.replayed, p.replayed, false
	}
	return news
}

// catchUp ends the workers' pauses, and waits for them. It does not wait for a partition that is far behind.
func (r *Reader) catchUp(ctx context.Context, ends map[int32]int64) {
	ctx, cancel := context.WithTimeout(ctx, newsPatience)
	defer cancel()
	// What has gathered may take more than one fetch, and between those a partition is not at its end.
	awaited := make(map[*partition]bool)
	behind := func(p *partition) bool {
		awaited[p] = awaited[p] || p.followed()
		return awaited[p] && p.recent.next < max(ends[p.number], p.end)
	}
	for ctx.Err() == nil {
		r.mu.Lock()
		waits, fetched := false, r.fetched
		for _, p := range r.partitions {
			if behind(p) {
				waits = true
				r.wake(p.leader)
			}
		}
		r.mu.Unlock()
		if !waits {
			return
		}
		select {
		case <-fetched:
		case <-ctx.Done():
		}
	}
}
