package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

const (
	usualLimit = 5 * time.Minute
	loopLimit  = 10 * time.Second
)

type group struct {
	*crowd
	name               string
	topic              *topic
	members            []*member
	newProtocol, loops bool
	coordinator        string // its address
}

type member struct {
	id, clientID string
	generation   int32 // or member epoch
	partitions   []int32
	owned        []kmsg.ConsumerGroupHeartbeatRequestTopic // the new protocol only
}

func (c *crowd) addGroup(name string, t *topic, size int) *group {
	g := &group{crowd: c, name: name, topic: t}
	for i := range size {
		g.members = append(g.members, &member{clientID: fmt.Sprintf("consumer-%s-%d", name, i+1)})
	}
	c.groups = append(c.groups, g)
	return g
}

// run forms the group, and forms it again whenever a member fails.
func (g *group) run(ctx context.Context) {
	defer g.leave()
	for committed, rounds := false, 0; ctx.Err() == nil; {
		err := g.form(ctx)
		switch {
		case err != nil:
		case g.loops: // it commits once, and then never finishes a batch in time
			committed = committed || g.commit(g.members[0]) == nil
			sleep(ctx, loopLimit)
			g.leave()
			rounds++
			if rounds == 3 {
				g.looping.Add(1)
			}
			sleep(ctx, loopLimit)
		default:
			members, ctx := errgroup.WithContext(ctx)
			for _, m := range g.members {
				members.Go(func() error { return g.work(ctx, m) })
			}
			err = members.Wait()
		}
		if err != nil {
			g.failures.Add(1)
			sleep(ctx, time.Second)
		}
	}
}

func (g *group) form(ctx context.Context) error {
	if err := g.findCoordinator(ctx); err != nil {
		return err
	}
	if g.newProtocol {
		return g.each(g.enter)
	}
	return g.rebalance()
}

func (g *group) findCoordinator(ctx context.Context) error {
	reply, err := (&kmsg.FindCoordinatorRequest{CoordinatorKey: g.name}).RequestWith(ctx, g.client)
	if err != nil {
		return err
	}
	g.coordinator = fmt.Sprint(reply.Host, ":", reply.Port)
	return kerr.ErrorForCode(reply.ErrorCode)
}

// work commits all that has been written, on a timer, as a member that keeps up does.
func (g *group) work(ctx context.Context, m *member) error {
	g.working.Add(1)
	defer g.working.Add(-1)
	due := time.Now().Add(rand.N(commitEvery))
	for turn := 0; sleep(ctx, time.Until(due)); turn++ {
		began := time.Now()
		err := g.commit(m)
		if late := time.Since(due).Milliseconds(); late > g.latestMillis.Load() {
			g.latestMillis.Store(late)
		}
		switch {
		case err != nil:
		case g.newProtocol:
			err = g.reconcile(m)
		case turn%3 == 0: // a classic member's commit counts as a heartbeat too
			err = g.heartbeat(m)
		}
		if err != nil {
			return err
		}
		due = began.Add(commitEvery)
	}
	return nil
}

func (g *group) commit(m *member) error {
	if len(m.partitions) == 0 {
		return nil
	}
	t := kmsg.OffsetCommitRequestTopic{Topic: g.topic.name}
	for _, p := range m.partitions {
		t.Partitions = append(t.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: p, Offset: g.topic.ends[p].Load(), Metadata: new("")})
	}
	reply, err := g.ask(m, &kmsg.OffsetCommitRequest{Version: 9, Group: g.name, Generation: m.generation, MemberID: m.id, Topics: []kmsg.OffsetCommitRequestTopic{t}})
	if err != nil {
		return err
	}
	g.commits.Add(1)
	return kerr.ErrorForCode(reply.(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode)
}

// leave ignores failures, since a session's end does the same.
func (g *group) leave() {
	classic := &kmsg.LeaveGroupRequest{Version: 3, Group: g.name}
	for _, m := range g.members {
		if m.id != "" && g.newProtocol {
			_, _ = g.ask(m, g.heartbeatAt(m, leavingEpoch))
		} else if m.id != "" {
			classic.Members = append(classic.Members, kmsg.LeaveGroupRequestMember{MemberID: m.id})
		}
		m.id = ""
	}
	if len(classic.Members) > 0 {
		_, _ = g.ask(g.members[0], classic)
	}
}

// each has all members do something at once.
func (g *group) each(do func(*member) error) error {
	errs := make([]error, len(g.members))
	var work sync.WaitGroup
	for i, m := range g.members {
		work.Go(func() { errs[i] = do(m) })
	}
	work.Wait()
	return errors.Join(errs...)
}

func (g *group) ask(m *member, req kmsg.Request) (kmsg.Response, error) {
	return g.wires.ask(g.coordinator, m.clientID, req)
}
