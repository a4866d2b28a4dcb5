package consumer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// pauseAfter is how long the poller waits for a full partition to have room
	// before it pauses it. A pause throws fetched records away, and fast handlers
	// make room sooner than those could be fetched again.
	pauseAfter = 100 * time.Millisecond
	// impatience is how long it pauses without waiting, after it waited in vain.
	impatience = time.Second
	// lookAgain bounds the time until a paused partition's room is noticed, and is how
	// long one rests after a failed fetch.
	lookAgain = time.Second
	// smallestFetch is the least that is asked for of a partition.
	smallestFetch = 32 << 10
)

// A poller moves records from the client to the engine, as the bounds allow.
type poller struct {
	*session
	paused                 map[topicPartition]bool
	failed                 map[topicPartition]time.Time // when its fetch last failed
	waitingSince, gaveUpAt time.Time
	tendedAt               time.Time
	fetchBytes, partBytes  int32 // the configured limits of a fetch
	took                   int64 // records in the last poll
}

func (s *session) pollLoop(ctx context.Context) {
	p := poller{session: s, failed: map[topicPartition]time.Time{}}
	p.fetchBytes, _ = s.client.OptValue(kgo.FetchMaxBytes).(int32)
	p.partBytes, _ = s.client.OptValue(kgo.FetchMaxPartitionBytes).(int32)
	for ctx.Err() == nil {
		p.step(ctx)
	}
}

func (p *poller) step(ctx context.Context) {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	a := p.appetite(interrupt)
	sprint := p.newSprint(ctx, &a)
	p.took = 0
	if a.closing {
		<-ctx.Done()
		return
	}
	if p.tend() {
		return
	}
	if a.records == 0 {
		// The client holds one fetch from each broker, and asks for no more until those
		// are polled. They keep their order, which a pause would lose.
		sleep(ctx, lookAgain)
		return
	}
	if wait := p.patience(a); wait > 0 {
		sleep(ctx, wait)
		return
	}
	// Ask for about what there is room for, as the rest would be fetched twice.
	wanted := max(smallestFetch, min(a.perFetch, 1<<31)*p.wireSize.Load())
	p.client.UpdateFetchMaxBytes(p.fetchBytes, int32(min(wanted, int64(p.partBytes))))
	maps.DeleteFunc(p.failed, func(_ topicPartition, at time.Time) bool { return time.Since(at) >= lookAgain })
	p.pauseOnly(slices.AppendSeq(a.full, maps.Keys(p.failed)))
	if len(p.paused) > 0 || a.anyShed {
		defer time.AfterFunc(lookAgain, interrupt).Stop()
	}
	for _, fetch := range p.client.PollRecords(ctx, a.records) {
		for _, topic := range fetch.Topics {
			for i := range topic.Partitions {
				p.receive(topic.Topic, topic.TopicID, &topic.Partitions[i], sprint)
			}
		}
	}
	if sprint != nil {
		p.giveBack(sprint.refused)
	}
}

// patience is how much longer to wait for room before pausing partitions.
func (p *poller) patience(a appetite) time.Duration {
	newlyFull := false
	for _, tp := range a.full {
		newlyFull = newlyFull || !p.paused[tp]
	}
	if newlyFull && a.busy && time.Since(p.gaveUpAt) >= impatience {
		if p.waitingSince.IsZero() {
			p.waitingSince = time.Now()
		}
		if left := pauseAfter - time.Since(p.waitingSince); left > 0 {
			return left
		}
		p.gaveUpAt = time.Now()
	}
	p.waitingSince = time.Time{}
	return 0
}

// pauseOnly pauses these partitions and resumes all others, including those that
// were revoked: franz-go would keep them paused if they came back.
func (p *poller) pauseOnly(full []topicPartition) {
	if len(full) == 0 && len(p.paused) == 0 {
		return
	}
	paused := make(map[topicPartition]bool, len(full))
	pause, resume := map[string][]int32{}, map[string][]int32{}
	for _, tp := range full {
		if paused[tp] = true; !p.paused[tp] {
			pause[tp.topic] = append(pause[tp.topic], tp.number)
		}
	}
	for tp := range p.paused {
		if !paused[tp] {
			resume[tp.topic] = append(resume[tp.topic], tp.number)
		}
	}
	p.paused = paused
	if len(pause) > 0 {
		p.client.PauseFetchPartitions(pause)
	}
	if len(resume) > 0 {
		p.client.ResumeFetchPartitions(resume)
	}
}

func (p *poller) receive(topic string, id [16]byte, fetched *kgo.FetchPartition, sprint *sprint) {
	if id != noID && !p.sameTopic(topic, id) {
		return
	}
	tp, part, quick := topicPartition{topic, fetched.Partition}, *fetched, len(fetched.Records) > admitAtOnce
	for part.Records = range slices.Chunk(fetched.Records, admitAtOnce) {
		for i, r := range part.Records {
			part.Records[i] = detach(r)
		}
		if sprint == nil {
			quick = quick && p.keepPace(tp)
		} else if !sprint.makeRoom(tp, part.Records) {
			break
		}
		p.took += int64(len(part.Records))
		j := p.admit(tp, &part)
		clear(part.Records) // the rest of the fetch would keep finished records alive
		if j != nil {
			message := "Kafka deleted records before they were fetched: raise the topic's retention, or consume faster"
			if j.to < j.from {
				message = "the partition's log went back; handling its records from there"
			}
			p.cfg.Logger.Warn(message, "topic", topic, "partition", fetched.Partition, "from", j.from, "to", j.to)
		}
	}
	err := fetched.Err
	if err == nil || errors.Is(err, context.Canceled) && topic == "" {
		return
	}
	if group, ok := errors.AsType[*kgo.ErrGroupSession](err); ok {
		p.report("the group membership failed", group.Err)
		return
	}
	if errors.Is(err, kerr.UnknownTopicID) || errors.Is(err, kerr.UnknownTopicOrPartition) {
		p.suspectTopics()
	}
	if topic != "" { // franz-go would ask again at once, as fast as the broker refuses
		p.failed[tp] = time.Now()
	}
	p.report("a fetch failed", err, "topic", topic, "partition", fetched.Partition)
}

// wireMeter notes how many bytes a record takes in a fetch, after compression.
type wireMeter struct{ size *atomic.Int64 }

func (m wireMeter) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.FetchBatchMetrics) {
	const batchHeader = 61
	if batch.NumRecords > 0 {
		size := int64((batchHeader+batch.CompressedBytes)/batch.NumRecords + 1)
		m.size.Store((3*m.size.Load() + size + 3) / 4)
	}
}
