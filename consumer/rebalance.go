package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// cancelGrace is how long handlers have to return once their context has ended.
const cancelGrace = time.Second

var (
	errEvicted = errors.New("the group evicted this member, so work since its last commit will be handled again")
	errLost    = errors.New("partitions were lost during the drain, so work since their last commit will be handled again")
)

// evicted acts on a commit's news that the group has removed this member, which
// franz-go would hear only at its next heartbeat.
func (s *session) evicted() {
	s.locked(func() { s.closing = true })
	s.dropAll(s.owned(nil))
	s.end(restart{errEvicted})
}

// onOffsetsFetched gives newly assigned partitions their state, before franz-go
// fetches their records.
func (s *session) onOffsetsFetched(ctx context.Context, _ *kgo.Client, resp *kmsg.OffsetFetchResponse) error {
	<-s.ready
	fetched := resp.Groups[0].Topics
	topics, err := s.identify(ctx, fetched)
	if err != nil {
		return err
	}
	g := grant{parent: s.values, deadLetter: s.cfg.DeadLetter}
	if s.cfg.DeadLetterTopic != "" {
		g.deadLetter = s.writeDeadLetter
	}
	var arrivals []*partition
	for i, t := range fetched {
		for _, commit := range t.Partitions {
			if commit.ErrorCode == 0 { // franz-go reports the others, and leaves them out
				g.topicPartition, g.topicID = topicPartition{topics[i].name, commit.Partition}, topics[i].id
				arrivals = append(arrivals, s.resume(g, commit))
			}
		}
	}
	s.cfg.Logger.Info("partitions assigned", "count", len(arrivals))
	return s.assign(ctx, arrivals, s.partitionCount())
}

// resume makes a partition's state from its commit.
func (s *session) resume(g grant, commit kmsg.OffsetFetchResponseGroupTopicPartition) *partition {
	if commit.Offset < 0 {
		return newPartition(g, noCommitment, nil)
	}
	committed := commitment{offset: commit.Offset, epoch: commit.LeaderEpoch}
	if commit.Metadata == nil || *commit.Metadata == "" {
		return newPartition(g, committed, nil)
	}
	committed.metadata = *commit.Metadata
	was, err := progress.Decode(committed.metadata, commit.Offset, g.topicID)
	if err == nil {
		return newPartition(g, committed, &was)
	}
	s.locked(func() { s.totals.IgnoredMetadata++ })
	details := []any{"topic", g.topic, "partition", g.number, "offset", commit.Offset, "reason", err}
	switch {
	case errors.Is(err, progress.ErrOtherTopic):
		s.warn("ignoring a commit, and starting from the earliest record", details...)
		p := newPartition(g, noCommitment, nil)
		p.fromStart = true
		return p
	case !errors.Is(err, progress.ErrForeign): // which is usual after a move from another client
		s.warn("ignoring a commit's metadata, so records after its offset may be handled again", details...)
	}
	return newPartition(g, committed, nil)
}

// adjustOffsets follows onOffsetsFetched, and sets aside the commits that it distrusted.
func (s *session) adjustOffsets(_ context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	for _, p := range s.owned(func(p *partition) bool { return p.fromStart }) {
		if _, ok := offsets[p.topic][p.number]; ok {
			offsets[p.topic][p.number] = kgo.NewOffset().AtStart()
		}
	}
	return offsets, nil
}

// onRevoked holds up the rebalance, while heartbeats go on, until the partitions
// are handed over.
func (s *session) onRevoked(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
	defer s.awaitMoves()
	partitions := s.owned(func(p *partition) bool { return slices.Contains(revoked[p.topic], p.number) })
	if len(partitions) == 0 {
		return
	}
	if err := s.handOver(partitions); err != nil {
		s.report("partitions were handed over unfinished", err)
	}
	s.cfg.Logger.Info("partitions handed over", "count", len(partitions))
}

// onLost means that others may own the partitions already: no drain, no commit.
func (s *session) onLost(context.Context, *kgo.Client, map[string][]int32) {
	defer s.awaitMoves()
	if partitions := s.owned(nil); len(partitions) > 0 {
		s.dropAll(partitions)
		s.warn("partitions lost, so work since their last commit will be handled again", "count", len(partitions))
	}
}

// handOver drains the partitions, commits them and lets them go. A shutdown and a
// rebalance may both be at it for the same partition.
func (s *session) handOver(partitions []*partition) error {
	s.locked(func() {
		for _, p := range partitions {
			s.stop(p)
		}
	})
	var late error
	if !awaitIdle(partitions, s.cfg.DrainTimeout) {
		late = fmt.Errorf("%w (%v)", ErrDrainTimeout, s.cfg.DrainTimeout)
		for _, p := range partitions {
			p.cancel()
		}
		awaitIdle(partitions, cancelGrace)
	}
	err := s.commitFinally(partitions)
	s.locked(func() {
		if err == nil && slices.ContainsFunc(partitions, func(p *partition) bool { return p.dropped && p.changed && !p.deleted }) {
			err = errLost
		}
	})
	s.dropAll(partitions)
	return errors.Join(late, err)
}

func awaitIdle(partitions []*partition, timeout time.Duration) bool {
	deadline := time.After(timeout)
	for _, p := range partitions {
		select {
		case <-p.idle:
		case <-deadline:
			return false
		}
	}
	return true
}
