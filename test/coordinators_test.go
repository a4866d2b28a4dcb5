//go:build real

package test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Foghorn takes commits from the offsets topic, and keeps members from one snapshot to the next.
// Here both are set against the coordinator's own answers, as lines that can be compared.

func commitLine(group, topic string, partition int32, at int64) string {
	return fmt.Sprintf("%s has %s-%d at %d", group, topic, partition, at)
}

func ownerLine(group, topic string, partition int32, member string) string {
	return fmt.Sprintf("%s has %s-%d with %s", group, topic, partition, member)
}

// shown returns what Foghorn shows of every group.
func (s *server) shown() (lines []string) {
	var data struct {
		Cluster struct {
			Groups struct {
				Nodes []struct {
					Name       string
					Members    []struct{ ID string }
					Partitions []struct {
						Topic, Owner string
						Partition    int32
						Committed    *int64
					}
				}
			}
		}
	}
	s.query(`{cluster{groups(first:20){nodes{name members(first:10){id} partitions(first:20){topic partition committed owner}}}}}`, &data)
	for _, g := range data.Cluster.Groups.Nodes {
		lines = append(lines, g.Name)
		for _, m := range g.Members {
			lines = append(lines, g.Name+" has "+m.ID)
		}
		for _, p := range g.Partitions {
			if p.Committed != nil {
				lines = append(lines, commitLine(g.Name, p.Topic, p.Partition, *p.Committed))
			}
			if p.Owner != "" {
				lines = append(lines, ownerLine(g.Name, p.Topic, p.Partition, p.Owner))
			}
		}
	}
	return slices.Sorted(slices.Values(lines))
}

// coordinated returns what the coordinators say, once every group has settled.
func coordinated(ctx context.Context, admin *kadm.Client) (lines []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	groups, err := admin.ListGroups(ctx)
	if err != nil {
		return nil, err
	}
	for name, g := range groups {
		if g.State != "Stable" && g.State != "Empty" {
			return nil, fmt.Errorf("%s is %s", name, g.State)
		}
		members, err := membersOf(ctx, admin, name)
		if err != nil {
			return nil, err
		}
		lines = append(lines, name)
		for id, assigned := range members {
			lines = append(lines, name+" has "+id)
			assigned.Each(func(topic string, partition int32) { lines = append(lines, ownerLine(name, topic, partition, id)) })
		}
		offsets, err := admin.FetchOffsets(ctx, name)
		if err != nil {
			return nil, err
		}
		offsets.Each(func(o kadm.OffsetResponse) {
			if o.At >= 0 {
				lines = append(lines, commitLine(name, o.Topic, o.Partition, o.At))
			}
		})
	}
	return slices.Sorted(slices.Values(lines)), nil
}

func membersOf(ctx context.Context, admin *kadm.Client, group string) (map[string]kadm.TopicsSet, error) {
	members := make(map[string]kadm.TopicsSet)
	if next, err := admin.DescribeConsumerGroups(ctx, group); err == nil && next[group].Err == nil {
		for _, m := range next[group].Members {
			members[m.MemberID] = m.Assignment
		}
		return members, nil
	}
	classic, err := admin.DescribeGroups(ctx, group)
	if err != nil {
		return nil, err
	}
	for _, m := range classic[group].Members {
		var assigned kadm.TopicsSet
		if a, ok := m.Assigned.AsConsumer(); ok {
			for _, topic := range a.Topics {
				assigned.Add(topic.Topic, topic.Partitions...)
			}
		}
		members[m.MemberID] = assigned
	}
	return members, classic.Error()
}

// described returns the commits and owners that kafka-consumer-groups prints.
func (l *lab) described() (lines []string) {
	out := must(l.command("tool", "consumer.group.ConsumerGroupCommand", "--bootstrap-server", l.address, "--describe", "--all-groups").Output())
	for line := range strings.Lines(string(out)) {
		f := strings.Fields(line)
		if len(f) < 7 {
			continue
		}
		partition, err := strconv.ParseInt(f[2], 10, 32)
		if err != nil {
			continue
		}
		if at, err := strconv.ParseInt(f[3], 10, 64); err == nil {
			lines = append(lines, commitLine(f[0], f[1], int32(partition), at))
		}
		if f[6] != "-" {
			lines = append(lines, ownerLine(f[0], f[1], int32(partition), f[6]))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

// member adds one that commits all that it reads from "orders".
func (l *lab) member(group string, opts ...kgo.Opt) (leave func()) {
	client := l.client(append(opts, kgo.ConsumerGroup(group), kgo.ConsumeTopics("orders"), kgo.SessionTimeout(20*time.Second),
		kgo.AutoCommitInterval(200*time.Millisecond), kgo.GreedyAutoCommit(), kgo.MetadataMaxAge(5*time.Second))...)
	ctx := l.t.Context()
	go func() {
		for ctx.Err() == nil && !client.PollFetches(ctx).IsClientClosed() {
			continue
		}
	}()
	return client.Close
}

func TestCommitsAndMembersAreTheCoordinatorsOwn(t *testing.T) {
	onlyIfLong(t)
	l := startLab(t, 25192, slices.Concat(threeBrokers, []string{"--controllers", "3", "--set", "transaction.state.log.num.partitions=1"})...)
	admin, ctx := l.admin(), t.Context()
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	create := func(topic string) {
		eventually(t, time.Minute, func() error { _, err := admin.CreateTopic(ctx, 3, 3, nil, topic); return err })
	}
	create("orders")
	create("other")
	producer := l.client(kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.MetadataMaxAge(5*time.Second))
	traffic := func() { produce(t, producer, "orders", 12, 0) }
	commit := func(group, topic string, at ...int64) {
		offsets := make(kadm.Offsets)
		for partition, at := range at {
			offsets.AddOffset(topic, int32(partition), at, -1)
		}
		eventually(t, time.Minute, func() error { return admin.CommitAllOffsets(ctx, group, offsets) })
	}
	traffic()
	commit("idle", "orders", 1, 2, 3)
	s := serve(t, foghorn(t, "serve", "--brokers", l.address, "--interval", "1s"))

	// Foghorn gets a few refreshes from when the coordinators' answer last changed. That is
	// far less than the 15 s after which it would ask about silent members anyway.
	agreeWithin := func(within time.Duration, after string) {
		t.Helper()
		var truth []string
		var since time.Time
		eventually(t, 2*time.Minute, func() error {
			now, err := coordinated(ctx, admin)
			if err != nil || !slices.Equal(now, truth) {
				truth, since = now, time.Now()
				return fmt.Errorf("after %s, the groups do not settle: %w", after, err)
			}
			diff, waited := cmp.Diff(truth, s.shown()), time.Since(since)
			switch {
			case diff != "" && waited > within:
				t.Errorf("after %s (-coordinators +Foghorn):\n%s", after, diff)
			case diff != "" || waited < 4*time.Second: // the group is carried over again by then
				return fmt.Errorf("after %s, it is too soon to say", after)
			}
			return nil
		})
		t.Logf("%s: %d lines", after, len(truth))
	}
	agree := func(after string) { t.Helper(); agreeWithin(6*time.Second, after) }

	l.member("classic")
	leave := l.member("classic")
	l.member("next", kgo.ServerSideBalancer())
	leaveNext := l.member("next", kgo.ServerSideBalancer())
	leaveStatic := l.member("static", kgo.InstanceID("a"))
	leaveNextStatic := l.member("next-static", kgo.InstanceID("a"), kgo.ServerSideBalancer())
	leaveOld := l.member("upgraded")
	agree("joins")
	traffic()
	agree("commits")
	leave()
	leaveNext()
	traffic()
	agree("departures")
	leaveStatic()
	leaveNextStatic()
	agree("static members have stopped")
	l.member("static", kgo.InstanceID("a"))
	l.member("next-static", kgo.InstanceID("a"), kgo.ServerSideBalancer())
	agree("static members have come back")
	l.member("upgraded", kgo.ServerSideBalancer())
	agree("a group has both protocols")
	leaveOld()
	traffic()
	agree("its classic member has left")

	l.tool("consumer.group.ConsumerGroupCommand", "--group", "idle", "--topic", "orders", "--reset-offsets", "--to-earliest", "--execute")
	agree("a reset")
	commit("idle", "other", 0, 0)
	agree("a commit on another topic")
	commit("idle", "orders", -1)
	agree("a commit of -1")
	var one kadm.TopicsSet
	one.Add("orders", 1)
	ok(must(admin.DeleteOffsets(ctx, "idle", one)).Error())
	agree("an offset was deleted")
	ok(must(admin.DeleteGroups(ctx, "idle")).Error())
	commit("idle", "other", 0)
	agree("a group was deleted and made again")
	ok(must(admin.DeleteTopics(ctx, "other")).Error())
	create("other")
	agree("a topic was deleted and made again")
	ok(must(admin.DeleteGroups(ctx, "idle")).Error())
	agree("a group was deleted")
	commit("idle", "orders", 1, 1, 1)
	ok(must(admin.UpdatePartitions(ctx, 4, "orders")).Error())
	agree("a partition was added")

	session := must(kgo.NewGroupTransactSession(kgo.SeedBrokers(l.address), kgo.TransactionalID("tx"), kgo.ConsumerGroup("transactional"), kgo.ConsumeTopics("orders")))
	t.Cleanup(session.Close)
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		traffic()
		ok(session.PollFetches(ctx).Err())
		ok(session.Begin())
		produce(t, session.Client(), "other", 1, 0)
		must(session.End(ctx, end))
		agree(fmt.Sprint("a transaction that commits: ", end))
	}

	// Each broker coordinates some group. One that has died is listed until the controller fences it.
	for i, fault := range []struct{ how, back string }{{"stop", "revive"}, {"kill", "revive"}, {"freeze", "thaw"}} {
		broker := strconv.Itoa(3 - i)
		admin = kadm.NewClient(must(kgo.NewClient(kgo.SeedBrokers(fmt.Sprint("127.0.0.1:", l.port+(3-i)%3)))))
		t.Cleanup(admin.Close)
		l.run("broker", fault.how, broker)
		commit("idle", "orders", int64(2+i))
		traffic()
		agreeWithin(20*time.Second, fault.how+" "+broker)
		commit("idle", "orders", 0, int64(2+i))
		l.run("broker", fault.back, broker)
		traffic()
		agreeWithin(20*time.Second, fault.back+" "+broker)
		eventually(t, time.Minute, func() error {
			_, err := admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, nil)
			return err
		})
		commit("idle", "orders", 0, 0, int64(2+i))
		traffic()
		agreeWithin(20*time.Second, "its coordinators have moved back")
	}

	eventually(t, time.Minute, func() error {
		shown := slices.DeleteFunc(s.shown(), func(line string) bool { return !strings.Contains(line, " at ") && !strings.Contains(line, " with ") })
		if diff := cmp.Diff(l.described(), shown); diff != "" {
			return fmt.Errorf("(-kafka-consumer-groups +Foghorn):\n%s", diff)
		}
		return nil
	})
}
