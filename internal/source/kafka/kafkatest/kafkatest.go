// Package kafkatest runs kfake on a virtual network, for tests inside a
// synctest bubble, and does to it what producers and consumers would.
package kafkatest

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/source/kafka"
)

// A Cluster is three fake brokers that last for the test.
type Cluster struct {
	*kfake.Cluster
	Login []kgo.Opt // for the clients that it makes

	t       *testing.T
	network *kfake.VirtualNetwork
	admin   *kgo.Client
}

// New starts a cluster.
func New(t *testing.T, opts ...kfake.Opt) *Cluster {
	t.Helper()
	c := &Cluster{t: t, network: &kfake.VirtualNetwork{}}
	var err error
	c.Cluster, err = kfake.NewCluster(append([]kfake.Opt{kfake.Ports(9092, 9093, 9094), kfake.ListenFn(c.network.Listen)}, opts...)...)
	c.Must(err)
	t.Cleanup(c.Close)
	return c
}

// Must ends the test if there is an error.
func (c *Cluster) Must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Options returns how Foghorn reaches the cluster.
func (c *Cluster) Options() kafka.Options {
	return kafka.Options{Brokers: c.ListenAddrs(), Dial: c.network.DialContext}
}

// Client returns a new client that lasts for the test.
func (c *Cluster) Client(opts ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	base := []kgo.Opt{kgo.SeedBrokers(c.ListenAddrs()...), kgo.Dialer(c.network.DialContext), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0)}
	client, err := kgo.NewClient(append(append(base, c.Login...), opts...)...)
	c.Must(err)
	c.t.Cleanup(client.Close)
	return client
}

// Admin returns a client that the test's own steps share.
func (c *Cluster) Admin() *kgo.Client {
	if c.admin == nil {
		c.admin = c.Client()
	}
	return c.admin
}

// Topic creates a topic. Its settings are pairs of name and value.
func (c *Cluster) Topic(name string, partitions int32, settings ...string) {
	c.t.Helper()
	configs := make(map[string]string)
	for i := 0; i < len(settings); i += 2 {
		configs[settings[i]] = settings[i+1]
	}
	c.Must(c.CreateTopic(name, partitions, configs))
	c.Admin().PurgeTopicsFromClient(name)
}

// Produce writes n records, dated now.
func (c *Cluster) Produce(topic string, partition int32, n int) {
	c.t.Helper()
	c.ProduceSpread(topic, partition, n, time.Now(), 0)
}

// ProduceSpread writes n records, dated step apart from first.
func (c *Cluster) ProduceSpread(topic string, partition int32, n int, first time.Time, step time.Duration) {
	c.t.Helper()
	records := make([]*kgo.Record, n)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Key: []byte{byte(i % 10)}, Value: []byte("v"), Timestamp: first.Add(time.Duration(i) * step)}
	}
	c.Must(c.Admin().ProduceSync(context.Background(), records...).FirstErr())
}

// Commit commits as a consumer that assigns its own partitions does.
func (c *Cluster) Commit(group, topic string, partition int32, offset int64) {
	c.t.Helper()
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.Generation = group, -1
	req.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: topic, TopicID: c.TopicInfo(topic).TopicID,
		Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: partition, Offset: offset, LeaderEpoch: -1}},
	}}
	reply, err := req.RequestWith(context.Background(), c.Admin())
	c.Must(err)
	c.Must(kerr.ErrorForCode(reply.Topics[0].Partitions[0].ErrorCode))
}

// A Member is in a group, and commits only when told to.
type Member struct {
	*kgo.Client
	c *Cluster
}

// Join adds a member to a group, and waits until the group is stable.
func (c *Cluster) Join(group string, topics []string, opts ...kgo.Opt) Member {
	c.t.Helper()
	members := 1
	if info := c.GroupInfo(group); info != nil {
		members += len(info.Members)
	}
	m := Member{c.Client(append([]kgo.Opt{kgo.ConsumerGroup(group), kgo.ConsumeTopics(topics...), kgo.DisableAutoCommit()}, opts...)...), c}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_, err := c.WaitGroupStable(ctx, group, members)
	c.Must(err)
	time.Sleep(time.Second) // for the client to learn what the cluster already knows
	return m
}

// Commit commits one offset as that member.
func (m Member) Commit(topic string, partition int32, offset int64) {
	m.c.t.Helper()
	offsets := map[string]map[int32]kgo.EpochOffset{topic: {partition: {Epoch: -1, Offset: offset}}}
	m.CommitOffsetsSync(context.Background(), offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(reply.Topics[0].Partitions[0].ErrorCode)
		}
		if err != nil {
			m.c.t.Error(err)
		}
	})
}
