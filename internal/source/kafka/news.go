package kafka

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

// Members and commits are a broker's dearest answers, and the offsets topic has
// just told of any change to them. So a group is carried over from the last sample,
// with the commits that the topic adds, and its coordinator is asked only when that
// might be wrong.

const (
	// checkEvery is the longest that the topic is believed. A coordinator can change
	// without a record that we understand, as after an unclean election.
	checkEvery = 5 * time.Minute
	// checkTurns spreads those checks over as many samples.
	checkTurns = 5
	// silentFor is how long it is believed that members commit nothing. That is far less than any stall.
	silentFor = 15 * time.Second
)

// A Log follows the offsets topic.
type Log interface {
	// Following reports whether there may be any news.
	Following() bool
	// News waits briefly until each partition is read up to its end, and returns all since the last call.
	News(ctx context.Context, ends map[int32]int64) cluster.News
}

// carried holds the groups of the last sample that news can be added to, and when each was last asked about or heard of.
type carried map[string]time.Time

// A briefing is one round's use of the news.
type briefing struct {
	cluster.News
	was, next carried
	newStarts map[string]bool // by topic
	at        time.Time
}

// readLogEnds notes how far the offsets topic goes on one broker. Without an answer, its groups are asked about.
func (r *round) readLogEnds(ctx context.Context, broker int32) {
	if r.opts.Log == nil || r.OffsetsLog == nil || !r.opts.Log.Following() {
		return
	}
	var led []int32
	for n, p := range r.OffsetsLog.Partitions {
		if p.Leader == broker {
			led = append(led, int32(n))
		}
	}
	if len(led) == 0 {
		return
	}
	ends, _ := rawlog.Topic{Name: cluster.OffsetsTopic, Request: r.Request}.Offsets(ctx, broker, led, rawlog.Latest)
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(r.logEnds, ends)
}

// takeNews uses the news up, so a round that fails after it leaves nothing to carry over.
func (r *round) takeNews(ctx context.Context) *briefing {
	b := &briefing{was: r.carried, next: make(carried, len(r.carried)), at: time.Now()}
	r.carried = nil
	if r.opts.Log == nil {
		return b
	}
	// A group's commits are kept only on the topics that are seen.
	if news := r.opts.Log.News(ctx, r.logEnds); r.sameTopics() {
		b.News, b.newStarts = news, r.topicsWithNewStarts()
	}
	return b
}

// carryOverGroups fills in the groups that need no request, and returns them.
func (r *round) carryOverGroups(b *briefing, sets map[int32]groupSet) map[*cluster.Group]bool {
	done, now := make(map[*cluster.Group]bool, len(b.was)), b.at
	for _, groups := range sets {
		for name, g := range groups {
			heard, known := b.was[name]
			news := b.Groups[name]
			if !known || !b.Covers(g.LogPartition) || news != nil && news.Changed || r.checkIsDue(g, now) {
				continue
			}
			if news != nil {
				heard = now
			}
			was := r.last.Group(name)
			if !settledAs(g, was) || len(was.Members) > 0 && now.Sub(heard) >= silentFor {
				continue
			}
			next := *was
			next.Hidden = nil // each round finds its own
			r.addCommits(&next, news)
			if !r.losesRecords(&next, b.newStarts) {
				*g, done[g], b.next[name] = next, true, heard
			}
		}
	}
	return done
}

// settledAs reports whether a group is listed as it was, and is in no rebalance.
func settledAs(g, was *cluster.Group) bool {
	same := g.State == was.State && g.Type == was.Type && g.Protocol == was.Protocol && g.Coordinator == was.Coordinator
	return same && (g.State == "Stable" || g.State == "Empty")
}

func (r *round) checkIsDue(g *cluster.Group, now time.Time) bool {
	turn := time.Duration(g.LogPartition%checkTurns) * checkEvery / checkTurns
	return now.Add(turn).Truncate(checkEvery).After(r.newsAt.Add(turn))
}

// losesRecords reports whether a log's start has newly passed a commit. Only the coordinator is believed on that.
func (r *round) losesRecords(g *cluster.Group, newStarts map[string]bool) bool {
	return len(newStarts) > 0 && slices.ContainsFunc(g.Offsets, func(o cluster.Offset) bool {
		if !newStarts[o.Topic] {
			return false
		}
		p := r.Topic(o.Topic).Partition(o.Partition)
		return p != nil && o.At < p.Start
	})
}

// settleCarried returns the groups of this sample that the next may carry over.
func (r *round) settleCarried(b *briefing) carried {
	for i := range r.Groups {
		g := &r.Groups[i]
		if _, done := b.next[g.Name]; !done {
			r.adopt(b, g)
		}
	}
	maps.DeleteFunc(b.next, func(name string, _ time.Time) bool {
		g := r.Group(name)
		return g == nil || g.Problem != ""
	})
	r.newsAt = b.at
	return b.next
}

// adopt makes a coordinator's answer one that the next news can be added to, if it may be.
func (r *round) adopt(b *briefing, g *cluster.Group) {
	news := b.Groups[g.Name]
	// A coordinator shows a record a moment later than a fetch does. So after a
	// change it is asked once more, and commits are added to its answer too.
	if g.Problem != "" || g.Type == cluster.Share || !b.Covers(g.LogPartition) || news != nil && news.Changed {
		return
	}
	if was := r.last.Group(g.Name); news == nil && (was == nil || !slices.EqualFunc(g.Offsets, was.Offsets, cluster.Offset.Equal)) {
		return // commits may be moving without a record
	}
	r.addCommits(g, news)
	b.next[g.Name] = b.at
}

// addCommits puts the news's commits over a group's. It leaves the slice that the group had as it was.
func (r *round) addCommits(g *cluster.Group, news *cluster.GroupNews) {
	if news == nil {
		return
	}
	var topic *cluster.Topic
	unseen := func(o cluster.Offset) bool {
		if topic == nil || topic.Name != o.Topic {
			topic = r.Topic(o.Topic)
		}
		if topic == nil {
			g.Filtered = g.Filtered || !r.watchesTopic(o.Topic)
			if r.ShedTopics.Has(o.Topic) {
				g.Shed = max(g.Shed, 1)
			}
		}
		return topic == nil
	}
	commits := news.Commits
	if slices.ContainsFunc(commits, unseen) {
		commits = slices.DeleteFunc(slices.Clone(commits), unseen)
	}
	g.Offsets = overlay(g.Offsets, commits)
}

// overlay merges two lists that are in order. It changes neither, and may return either.
func overlay(older, newer []cluster.Offset) []cluster.Offset {
	samePartition := func(a, b cluster.Offset) bool { return a.TopicPartition == b.TopicPartition }
	if slices.EqualFunc(older, newer, samePartition) {
		return newer
	}
	merged := make([]cluster.Offset, 0, len(older))
	for _, o := range newer {
		for len(older) > 0 && older[0].Compare(o.TopicPartition) <= 0 {
			if !samePartition(older[0], o) {
				merged = append(merged, older[0])
			}
			older = older[1:]
		}
		merged = append(merged, o)
	}
	return append(merged, older...)
}

func (r *round) sameTopics() bool {
	return r.last != nil && slices.Equal(r.ShedTopics, r.last.ShedTopics) &&
		slices.EqualFunc(r.Topics, r.last.Topics, func(a, b cluster.Topic) bool { return a.Name == b.Name && a.ID == b.ID })
}

// topicsWithNewStarts needs the same topics as the last sample had.
func (r *round) topicsWithNewStarts() map[string]bool {
	moved := make(map[string]bool)
	for i, t := range r.Topics {
		if !slices.EqualFunc(t.Partitions, r.last.Topics[i].Partitions, func(a, b cluster.Partition) bool { return a.Start == b.Start }) {
			moved[t.Name] = true
		}
	}
	return moved
}
