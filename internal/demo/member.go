package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	sessionTimeout     = 6 * time.Second
	heartbeatInterval  = 2 * time.Second
	autoCommitInterval = 5 * time.Second

	// Kafka holds the first join of an empty group for this long. kfake does
	// not, so members that return wait it out themselves.
	initialRebalanceDelay = 3 * time.Second
)

// A service runs the members of one group.
type service struct {
	group   group
	cluster *cluster
	log     *offsetLog

	settings atomic.Pointer[settings]
	stop     context.CancelFunc
	members  sync.WaitGroup
}

// deploy starts the members after a delay. Any earlier ones must have been halted.
func (s *service) deploy(ctx context.Context, with settings, delay time.Duration) {
	s.settings.Store(&with)
	s.log.setPollLimit(s.group.name, with.pollLimit)
	ctx, s.stop = context.WithCancel(ctx)
	for n := range s.group.members {
		id := fmt.Sprintf("consumer-%s-%d", s.group.name, n+1)
		m := &member{group: s.group, settings: with, cluster: s.cluster, log: s.log, clientID: id, random: seeded(id)}
		s.members.Go(func() {
			for wait := delay; sleep(ctx, wait); wait = initialRebalanceDelay {
				m.serve(ctx)
			}
		})
	}
}

// halt shuts the members down cleanly, and waits for them.
func (s *service) halt() {
	s.stop()
	s.members.Wait()
}

// A member plays a Java consumer. franz-go has no poll limit of its own, so the
// member keeps that timer, and takes a new client each time it joins.
type member struct {
	group    group
	settings settings
	cluster  *cluster
	log      *offsetLog
	clientID string
	random   *rand.Rand

	client     *kgo.Client
	nextCommit time.Time // for onTimer
}

// positions are the offsets to commit, by topic and partition.
type positions = map[string]map[int32]kgo.EpochOffset

// serve joins the group, and consumes until it is evicted or ctx ends.
func (m *member) serve(ctx context.Context) {
	opts := []kgo.Opt{
		kgo.ConsumerGroup(m.group.name),
		kgo.ConsumeTopics(m.group.topics...),
		kgo.Balancers(kgo.RangeBalancer()), // its subscription is Java's, byte for byte
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(heartbeatInterval),
		kgo.RebalanceTimeout(m.settings.pollLimit),
		kgo.DisableAutoCommit(),
		kgo.DisableFetchSessions(), // ending one delays Close by up to a second
		kgo.BlockRebalanceOnPoll(), // Java rejoins only inside a poll
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { m.log.observe(m.group.name) }),
	}
	if m.group.kip848 {
		opts = append(opts, kgo.ServerSideBalancer())
	}
	client, err := m.cluster.connect(m.clientID, opts...)
	if err != nil {
		panic(fmt.Sprintf("demo: invalid client options for %s: %v", m.clientID, err))
	}
	defer client.Close()

	m.client, m.nextCommit = client, time.Now().Add(autoCommitInterval)
	for ctx.Err() == nil {
		if evicted := m.handle(ctx, m.poll(ctx)); evicted {
			return
		}
		client.AllowRebalance()
	}
	m.leave()
}

func (m *member) poll(ctx context.Context) []*kgo.Record {
	if m.group.commits == onTimer {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, m.nextCommit)
		defer cancel()
	}
	return m.client.PollRecords(ctx, m.settings.maxPollRecords).Records()
}

// handle works through one poll's records and commits them. If the poll limit
// passes meanwhile, the member leaves the group; its handler cannot know, and
// carries on to a commit that the broker refuses.
func (m *member) handle(ctx context.Context, batch []*kgo.Record) (evicted bool) {
	id, generation := m.client.GroupMetadata()
	left := make(chan struct{})
	limit := time.AfterFunc(m.settings.pollLimit, func() {
		m.leave()
		close(left)
	})

	handled := positions{}
	for _, r := range batch {
		if !sleep(ctx, time.Duration(float64(m.group.perRecord)*(0.9+0.2*m.random.Float64()))) {
			break
		}
		if handled[r.Topic] == nil {
			handled[r.Topic] = map[int32]kgo.EpochOffset{}
		}
		handled[r.Topic][r.Partition] = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}
		if m.group.commits == afterRecord {
			m.commit(id, generation, handled)
			clear(handled)
		}
	}

	evicted = !limit.Stop()
	if evicted {
		<-left
	}
	switch {
	case m.group.commits != onTimer:
		m.commit(id, generation, handled)
	case ctx.Err() == nil && !time.Now().Before(m.nextCommit):
		// Commits bypass the client's books, so to it every position is uncommitted.
		m.commit(id, generation, m.client.UncommittedOffsets())
		m.nextCommit = time.Now().Add(autoCommitInterval)
	}
	return evicted
}

// commit sends offsets under the membership that polled them, and logs those
// that the broker accepts. Like Spring, it takes a refusal in silence.
func (m *member) commit(id string, generation int32, offsets positions) {
	if len(offsets) == 0 {
		return
	}
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.MemberID, req.Generation = m.group.name, id, generation
	for topic, partitions := range offsets {
		t := kmsg.OffsetCommitRequestTopic{Topic: topic, TopicID: m.cluster.topicIDs[topic]}
		for partition, at := range partitions {
			t.Partitions = append(t.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: partition, Offset: at.Offset, LeaderEpoch: at.Epoch})
		}
		req.Topics = append(req.Topics, t)
	}
	// Not the member's context: one that is shutting down still commits.
	if resp, err := req.RequestWith(context.Background(), m.client); err == nil {
		m.log.commit(req, resp)
	}
}

func (m *member) leave() {
	m.client.AllowRebalance()
	m.client.LeaveGroup()
	m.log.observe(m.group.name)
}
