package lag

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// group is what the book remembers of one group.
type group struct {
	last     view.Lag
	measured time.Time
	topics   []reading // by name, like last.Topics
	trend    trend
	gaining  gaining
}

// A reading is a group's progress through one topic.
type reading struct {
	topic *topic // to notice that it has been made anew
	read  curve
	total int64
}

// Measure returns a group's lag in the last snapshot. Called again for the same
// snapshot, it only brings in what Answer has added. every is how long the group
// usually holds its commits back. The outlook is left to [Forecast].
func (b *Book) Measure(g *cluster.Group, every time.Duration) view.Lag {
	if !g.Consumes() || g.Problem != "" {
		return view.Lag{}
	}
	state := b.groups[g.Name]
	if state == nil {
		state = &group{}
		b.groups[g.Name] = state
	}
	now := b.snapshot.Time
	isNew := !now.Equal(state.measured)
	if !isNew && !undated(&state.last) {
		return state.last
	}

	result := view.Lag{Topics: b.partitionsOf(g), MovedAt: state.last.MovedAt}
	readings := make([]reading, len(result.Topics))
	reads := make(map[string]bool)
	settled := subscriptions(g, reads)
	var moved advance
	for i := range result.Topics {
		t, r := &result.Topics[i], &readings[i]
		r.topic = b.topics[t.Name]
		var before *view.TopicLag
		if j, ok := slices.BinarySearchFunc(state.last.Topics, t.Name, func(t view.TopicLag, name string) int { return cmp.Compare(t.Name, name) }); ok && state.topics[j].topic == r.topic {
			before, *r = &state.last.Topics[j], state.topics[j]
		}
		step := b.measureTopic(t, before)
		read := step.all
		if isNew && (t.Records.Known || len(r.read) > 0) { // before its first commit, nothing shows how fast it reads
			r.total += read
			r.read.add(now, r.total)
		}
		if read > 0 {
			moved, result.MovedAt = advance{moved.all + read, moved.behind + step.behind}, now
		}
		t.Left = read == 0 && !reads[t.Name] && (isNew && settled || before != nil && before.Left)
		t.In, t.Out = r.topic.written.average(windowFor(every)), r.read.rate(every)
	}
	result.Unread = g.Shed
	b.total(&result)
	if isNew {
		state.trend.add(now, &result, moved)
		state.gaining.add(now, &result)
	}
	result.Growth = state.trend.report()
	result.Expiry = b.expiry(&result, cluster.Maybe[bool]{Value: state.gaining.Younger, Known: state.gaining.Known})
	state.last, state.topics, state.measured = result, readings, now
	return result
}

// partitionsOf lists every partition of each topic that the group has committed
// on or been assigned, with its commit, end and owner.
func (b *Book) partitionsOf(g *cluster.Group) []view.TopicLag {
	var topics []view.TopicLag
	var i int // the topic that was last found
	find := func(tp cluster.TopicPartition) *view.PartitionLag {
		ok := i < len(topics) && topics[i].Name == tp.Topic
		if !ok {
			i, ok = slices.BinarySearchFunc(topics, tp.Topic, func(t view.TopicLag, name string) int { return cmp.Compare(t.Name, name) })
		}
		if !ok {
			seen := b.snapshot.Topic(tp.Topic)
			if seen == nil {
				return nil // deleted, or filtered out
			}
			t := view.TopicLag{Name: seen.Name, Partitions: make([]view.PartitionLag, len(seen.Partitions))}
			for n := range t.Partitions {
				p := &t.Partitions[n]
				p.Number, p.Owner, p.Committed = int32(n), cluster.Unknown, cluster.Unknown
			}
			topics = slices.Insert(topics, i, t)
		}
		t := &topics[i]
		if n := int(tp.Partition); n >= 0 && n < len(t.Partitions) && t.Partitions[n].Number == tp.Partition {
			return &t.Partitions[n]
		}
		return nil
	}
	for _, o := range g.Offsets {
		p := find(o.TopicPartition)
		if i := len(topics) - 1; p == nil && i >= 0 && topics[i].Name == o.Topic {
			topics[i].Partitions = append(topics[i].Partitions, view.PartitionLag{Number: o.Partition, State: view.Orphaned, Owner: cluster.Unknown, Committed: o.At, End: cluster.Unknown})
		}
		if p != nil {
			p.Committed, p.Records = o.At, cluster.Unknown
			if g.Type == cluster.Share {
				p.Records = o.ShareLag()
			}
			if o.Metadata() != "" {
				// Metadata that does not fit this commit says nothing.
				said, _ := progress.Decode(o.Metadata(), o.At, b.snapshot.Topic(o.Topic).ID)
				p.Finished, p.Stuck = said.Finished(), said.Stuck != nil
				noteStuck(&topics[i], p.Number, said.Stuck)
			}
		}
	}
	for i, m := range g.Members {
		for _, tp := range m.Assigned {
			if p := find(tp); p != nil {
				p.Owner = int32(i)
			}
		}
	}
	return topics
}

func noteStuck(t *view.TopicLag, partition int32, record *progress.Stuck) {
	if record == nil {
		return
	}
	if t.Stuck == nil {
		t.Stuck = make(map[int32]*progress.Stuck)
	}
	t.Stuck[partition] = record
}

// An advance is how far commits have moved in one refresh: on all partitions, and on those that were behind.
type advance struct{ all, behind int64 }

// measureTopic fills in a topic's figures, and returns how far its commits have advanced.
func (b *Book) measureTopic(t *view.TopicLag, before *view.TopicLag) (read advance) {
	seen, now := b.snapshot.Topic(t.Name), b.snapshot.Time
	compacted := seen.Config != nil && seen.Config.Compacted
	t.Transactional = b.topics[t.Name].transactional
	t.Inflated = compacted || t.Transactional
	var ages ages
	for i := range t.Partitions {
		p := &t.Partitions[i]
		if p.State == view.Orphaned {
			continue
		}
		log := &seen.Partitions[i]
		measurePartition(p, seen, log)

		was := &view.PartitionLag{}
		if before != nil && i < len(before.Partitions) {
			was = &before.Partitions[i]
			if was.Committed >= 0 {
				step := max(p.Committed+p.Finished-was.Committed-was.Finished, 0)
				read.all += step
				if age := was.Age(now); !age.Known || age.Value > loneAfter {
					read.behind += step
				}
			}
		}
		tp := cluster.TopicPartition{Topic: t.Name, Partition: p.Number}
		b.date(tp, p, was, log.Start)
		b.weighHead(tp, p, was, log)

		switch p.State {
		case view.Measured:
			t.Records = cluster.Some(t.Records.Value + p.Records)
			t.Lost += p.Lost
			t.Inflated = t.Inflated || p.Head >= view.PerhapsMarkers
			ages.add(p.Age(now), surelyWaiting(p), p.Records > 0)
		case view.Uncommitted:
			t.Uncommitted += p.Records
		default:
			t.Unread++
		}
	}
	t.Age = ages.oldest()
	return read
}

// date says when a partition's oldest unread record was written. was is its last measure.
func (b *Book) date(tp cluster.TopicPartition, p, was *view.PartitionLag, start int64) {
	switch {
	case !needsDate(p):
	case was.Dated && was.Committed == p.Committed && was.Lost == p.Lost && p.State == view.Measured:
		p.Since, p.Dated = was.Since, true
	default:
		since, exact := b.written(tp, max(p.Committed, start, 0))
		p.Since, p.Dated = cluster.InstantOf(since), exact
	}
	alone := p.Records == 1 && !p.Stuck && p.Since != 0 && b.now.Sub(p.Since) >= loneAfter
	p.Lone = alone || p.Records > 1 && was.Lone && was.Committed == p.Committed
	switch {
	case !p.Lone:
		p.RecordSince = p.Since
	case was.Records > 1 && p.Records > 1:
		p.RecordSince = was.RecordSince
	default:
		p.RecordSince = b.partition(tp).ends.when(p.Committed + 1)
	}
}

// measurePartition sets a partition's commit against its log. Records holds the broker's
// own count on entry, or Unknown.
func measurePartition(p *view.PartitionLag, t *cluster.Topic, log *cluster.Partition) {
	p.End = log.End
	start := max(log.Start, 0)
	switch {
	case log.End < 0, t.Withholds(log):
		p.State, p.Records = view.Unreadable, 0
	case p.Committed > log.End:
		p.State, p.Records = view.PastEnd, 0
	case p.Committed < 0:
		p.State, p.Records = view.Uncommitted, max(log.End-start, 0)
	default:
		if p.Records < 0 {
			p.Records = max(log.End-max(p.Committed+p.Finished, start), 0)
		}
		// Compaction moves the start too, but keeps what matters.
		if t.Config == nil || t.Config.Deletes {
			p.Lost = max(start-p.Committed, 0)
		}
		// The commit may stop one short, at the marker before the transaction.
		p.Blocked = 0 <= log.Stable && log.Stable < log.End && log.Stable-1 <= p.Committed && p.Committed <= log.Stable
	}
}

// ages finds the oldest of some ages, which is unknown if a real backlog's is.
type ages struct {
	most                  time.Duration
	any, missing, doubted bool
}

func (a *ages) add(age cluster.Maybe[time.Duration], backlogged, waiting bool) {
	a.any = true
	a.most = max(a.most, age.Value)
	a.missing = a.missing || !age.Known && backlogged
	a.doubted = a.doubted || !age.Known && waiting
}

func (a *ages) oldest() cluster.Maybe[time.Duration] {
	if !a.any || a.missing || a.doubted && a.most == 0 {
		return cluster.Maybe[time.Duration]{}
	}
	return cluster.Some(a.most)
}

// subscriptions notes the topics that the group's members read. It reports
// whether that is settled, so that they have moved on from any other.
func subscriptions(g *cluster.Group, reads map[string]bool) (settled bool) {
	for i := range g.Members {
		m := &g.Members[i]
		settled = settled || len(m.Assigned) > 0
		for _, topic := range m.Topics {
			reads[topic] = true
		}
		for j, tp := range m.Assigned {
			if j == 0 || tp.Topic != m.Assigned[j-1].Topic {
				reads[tp.Topic] = true
			}
		}
	}
	return settled && !g.Rebalancing()
}

// total sums the topics that the group still reads.
func (b *Book) total(g *view.Lag) {
	var ages ages
	first := true
	add := func(sum *cluster.Maybe[float64], rate cluster.Maybe[float64]) {
		*sum = cluster.Maybe[float64]{Value: sum.Value + rate.Value, Known: rate.Known && (first || sum.Known)}
	}
	for i := range g.Topics {
		t := &g.Topics[i]
		if t.Left {
			continue
		}
		if t.Records.Known {
			g.Records = cluster.Some(g.Records.Value + t.Records.Value)
			ages.add(t.Age, slices.ContainsFunc(t.Partitions, func(p view.PartitionLag) bool { return surelyWaiting(&p) }), t.Records.Value > 0)
		}
		g.Uncommitted += t.Uncommitted
		g.Lost += t.Lost
		g.Unread += t.Unread
		g.Inflated = g.Inflated || t.Inflated
		add(&g.In, t.In)
		add(&g.Out, t.Out)
		add(&g.UsualIn, b.topics[t.Name].written.average(longWindow))
		first = false
	}
	g.Age = ages.oldest()
}

// loneAfter is the age past which one unread offset is more likely to be a
// transaction's marker, which many consumers never commit past, than a record.
const loneAfter = 15 * time.Second

// needsDate reports whether there are records that the group is to read.
func needsDate(p *view.PartitionLag) bool {
	return p.Records != 0 && (p.State != view.Uncommitted || p.Owner >= 0)
}

// undated reports whether more answers could change the age of some backlog.
func undated(g *view.Lag) bool {
	return slices.ContainsFunc(g.Topics, func(t view.TopicLag) bool {
		return slices.ContainsFunc(t.Partitions, func(p view.PartitionLag) bool { return needsDate(&p) && !p.Dated })
	})
}
