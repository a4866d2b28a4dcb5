package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// floodGroups share the flood. Each has a live member, so that Foghorn measures its pace.
const floodGroups = 100

// flood has Foghorn follow so many commits a second, while it watches the crowd as before.
func (t *trial) flood(ctx context.Context, rate int) (figures, error) {
	_, stop, err := t.warmUp(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()

	ctx, cancel := context.WithCancel(ctx)
	members, ctx := errgroup.WithContext(ctx)
	var committed atomic.Int64
	for g := range floodGroups {
		members.Go(func() error {
			return t.commit(ctx, g, time.Second*floodGroups*partitions/time.Duration(rate), &committed)
		})
	}
	f, err := t.follow(ctx, rate, &committed)
	cancel()
	return f, errors.Join(members.Wait(), err)
}

// follow measures Foghorn while the flood runs, and verifies that it reads all of it.
func (t *trial) follow(ctx context.Context, rate int, committed *atomic.Int64) (figures, error) {
	// The members join, and the broker gets up to speed.
	if err := pause(ctx, 3*interval); err != nil {
		return nil, err
	}
	before, began := committed.Load(), time.Now()
	cpu, _, err := t.watch(ctx, scrapes, func([]byte) error {
		// The page is as of the last refresh, so it may lack an interval's commits.
		least := t.groups*partitions*commitsEach + int(committed.Load()) - rate*int((interval+5*time.Second).Seconds())
		page, _, err := t.get(ctx, "/")
		if read := recordsRead(page); err == nil && read < least {
			return fmt.Errorf("it does not keep up: it has read %d commits out of %d or more", read, least)
		}
		return err
	})
	reached := float64(committed.Load()-before) / time.Since(began).Seconds()
	if err == nil && reached < 0.95*float64(rate) {
		err = fmt.Errorf("the broker took only %.0f commits a second. Give a lower -flood", reached)
	}
	return figures{floodRate: reached, floodCPU: cpu}, err
}

// commit joins a new group, and commits every partition of one topic at a steady pace until ctx ends.
func (c *crowd) commit(ctx context.Context, g int, every time.Duration, committed *atomic.Int64) error {
	assigned := make(chan struct{}, 1)
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Address()), kgo.ConsumerGroup(fmt.Sprint("flood-", g)), kgo.ConsumeTopics(topicName(g)),
		kgo.DisableAutoCommit(), kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) {
			select {
			case assigned <- struct{}{}:
			default:
			}
		}))
	if err != nil {
		return err
	}
	defer client.Close()
	select {
	case <-assigned:
	case <-ctx.Done():
	}
	began := time.Now()
	for n := int64(1); err == nil && pause(ctx, time.Duration(n)*every-time.Since(began)) == nil; n++ {
		offsets := make(map[int32]kgo.EpochOffset, partitions)
		for p := range int32(partitions) {
			offsets[p] = kgo.EpochOffset{Epoch: -1, Offset: n}
		}
		client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{topicName(g): offsets}, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, failure error) {
			if err = failure; err == nil && reply.Topics[0].Partitions[0].ErrorCode == 0 {
				committed.Add(partitions)
			}
		})
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
