package consumer_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	group          = "invoices"
	topic          = "orders"
	sessionTimeout = 6 * time.Second
)

var errBroken = errors.New("broken")

// A world is a fake cluster in virtual time, where time.Sleep costs nothing. Its
// ledger checks every handler call and every commit of every test.
type world struct {
	*testing.T
	*ledger
	network *kfake.VirtualNetwork
	cluster *kfake.Cluster
	client  *kgo.Client
	admin   *kadm.Client
	members []*member

	truncatedAt atomic.Int64
}

func inWorld(t *testing.T, partitions int32, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, ledger: newLedger(t), network: new(kfake.VirtualNetwork)}
		w.cluster = kfake.MustCluster(kfake.Ports(9092, 9093, 9094), kfake.ListenFn(w.network.Listen), kfake.SleepOutOfOrder())
		defer w.cluster.Close()
		w.client = w.newClient()
		defer w.client.Close()
		w.admin = kadm.NewClient(w.client)
		w.createTopic(topic, partitions, nil)
		w.cluster.ControlKey(kmsg.OffsetCommit.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			w.auditCommit(req.(*kmsg.OffsetCommitRequest))
			return nil, nil, false
		})
		w.cluster.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), w.answerEpochs)
		defer func() {
			for _, m := range w.members {
				m.cancel()
			}
			for _, m := range w.members {
				<-m.done
				if t.Failed() {
					t.Logf("member %d: %+v\n%s", m.number, m.Stats(), m.log.String())
				}
			}
			time.Sleep(time.Minute) // for timers and abandoned handlers
		}()
		test(w)
	})
}

// answerEpochs says that the log is whole, unless a test has set truncatedAt. Unlike
// Kafka, kfake reports a loss whenever a new leader has no records yet.
func (w *world) answerEpochs(req kmsg.Request) (kmsg.Response, error, bool) { //nolint:revive // kfake's signature
	w.cluster.KeepControl()
	resp := req.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
	for _, t := range req.(*kmsg.OffsetForLeaderEpochRequest).Topics {
		answer := kmsg.OffsetForLeaderEpochResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			answer.Partitions = append(answer.Partitions, kmsg.OffsetForLeaderEpochResponseTopicPartition{
				Partition: p.Partition, LeaderEpoch: p.LeaderEpoch, EndOffset: cmp.Or(w.truncatedAt.Load(), math.MaxInt64),
			})
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp, nil, true
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(w.cluster.ListenAddrs()...), kgo.Dialer(w.network.DialContext),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.ProducerBatchMaxBytes(1048588), kgo.ProducerBatchCompression(kgo.NoCompression()),
	}, options...)...)
	w.must(err)
	return client
}

func (w *world) createTopic(name string, partitions int32, configs map[string]string) {
	w.must(w.cluster.CreateTopic(name, partitions, configs))
	w.topicCreated(name, w.cluster.TopicInfo(name).TopicID)
}

func (w *world) recreateTopic(name string, partitions int32) {
	w.must(w.cluster.DeleteTopic(name))
	w.createTopic(name, partitions, nil)
	w.client.PurgeTopicsFromClient(name)
}

// records makes n records for a partition of the usual topic. An empty key is nil.
func records(partition int32, n int, key func(i int) string) []*kgo.Record {
	rs := make([]*kgo.Record, n)
	for i := range rs {
		rs[i] = &kgo.Record{Topic: topic, Partition: partition}
		if k := key(i); k != "" {
			rs[i].Key = []byte(k)
		}
	}
	return rs
}

func ownKey(i int) string { return fmt.Sprint("key-", i) }

func keys(n int) func(int) string { return func(i int) string { return ownKey(i % n) } }

func (w *world) produce(rs ...*kgo.Record) {
	w.Helper()
	w.produceWith(w.client, rs, false)
}

func (w *world) produceWith(client *kgo.Client, rs []*kgo.Record, aborted bool) {
	w.Helper()
	w.expect(rs, aborted, func(r *kgo.Record) int64 { return w.cluster.PartitionInfo(r.Topic, r.Partition).HighWatermark })
	w.must(client.ProduceSync(w.Context(), rs...).FirstErr())
}

func (w *world) transact(commit bool, rs ...*kgo.Record) {
	w.Helper()
	client := w.newClient(kgo.TransactionalID("writer"))
	defer client.Close()
	w.must(client.BeginTransaction())
	w.produceWith(client, rs, !commit)
	w.must(client.EndTransaction(w.Context(), kgo.TransactionEndTry(commit)))
}

// A member is a running consumer.
type member struct {
	*consumer.Consumer
	number int
	cancel context.CancelFunc
	done   chan struct{}
	err    error
	log    syncBuffer

	mu    sync.Mutex
	conns []net.Conn
	cut   bool
}

// start runs a consumer whose handler the ledger watches.
func (w *world) start(cfg consumer.Config, h consumer.Handler) *member {
	return w.launch(cfg, func(m *member, cfg consumer.Config) (*consumer.Consumer, error) {
		return consumer.New(cfg, func(ctx context.Context, r *kgo.Record) error {
			return w.watch(m, cfg.Order, []*kgo.Record{r}, func() error { return h(ctx, r) })
		})
	})
}

func (w *world) startBatch(cfg consumer.Config, size int, linger time.Duration, h consumer.BatchHandler) *member {
	return w.launch(cfg, func(m *member, cfg consumer.Config) (*consumer.Consumer, error) {
		return consumer.NewBatch(cfg, size, linger, func(ctx context.Context, rs []*kgo.Record) error {
			return w.watch(m, cfg.Order, rs, func() error { return h(ctx, rs) })
		})
	})
}

func (w *world) launch(cfg consumer.Config, build func(*member, consumer.Config) (*consumer.Consumer, error)) *member {
	m := &member{number: len(w.members), done: make(chan struct{})}
	cfg.Brokers, cfg.Group = w.cluster.ListenAddrs(), cmp.Or(cfg.Group, group)
	if cfg.Topics == nil {
		cfg.Topics = []string{topic}
	}
	cfg.Logger = slog.New(slog.NewTextHandler(&m.log, nil))
	cfg.Client = slices.Concat([]kgo.Opt{
		kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(time.Second),
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := w.network.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			m.mu.Lock()
			defer m.mu.Unlock()
			if m.cut {
				conn.Close()
				return nil, &net.OpError{Op: "dial", Err: errBroken}
			}
			m.conns = append(m.conns, conn)
			return conn, nil
		}),
	}, cfg.Client)
	if write := cfg.DeadLetter; write != nil {
		cfg.DeadLetter = func(ctx context.Context, r *kgo.Record, cause error) error {
			return w.watch(m, cfg.Order, []*kgo.Record{r}, func() error { return write(ctx, r, cause) })
		}
	}
	var err error
	m.Consumer, err = build(m, cfg)
	w.must(err)
	ctx, cancel := context.WithCancel(w.Context())
	m.cancel = cancel
	w.members = append(w.members, m)
	go func() {
		defer close(m.done)
		m.err = m.Run(ctx)
	}()
	return m
}

func (m *member) stop() error {
	m.cancel()
	<-m.done
	return m.err
}

func (m *member) setCut(cut bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cut = cut
	for _, conn := range m.conns {
		conn.Close()
	}
	m.conns = nil
}

// kill is a crash: the member reaches neither Kafka nor the ledger again.
func (w *world) kill(m *member) {
	w.died(m)
	m.setCut(true)
	m.cancel()
}

// patient is a session timeout that no rebalance outlasts. Unlike Kafka, kfake expires
// members while they wait for one, and never tells them.
var patient = kgo.SessionTimeout(4 * time.Minute)

// expel removes the members with this client id, as the end of their session would.
func (w *world) expel(clientID string) {
	req := kmsg.NewPtrLeaveGroupRequest()
	req.Group = group
	if info := w.cluster.GroupInfo(group); info != nil {
		for _, m := range info.Members {
			if m.ClientID == clientID {
				req.Members = append(req.Members, kmsg.LeaveGroupRequestMember{MemberID: m.MemberID})
			}
		}
	}
	if _, err := req.RequestWith(w.Context(), w.client); err != nil && w.Context().Err() == nil {
		w.Error(err)
	}
}

// takes is a handler that succeeds after d.
func takes(d time.Duration) consumer.Handler {
	return func(ctx context.Context, _ *kgo.Record) error { return work(ctx, d) }
}

func work(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// failsAt is a handler for which these offsets always fail.
func failsAt(offsets ...int64) consumer.Handler {
	return func(_ context.Context, r *kgo.Record) error {
		if slices.Contains(offsets, r.Offset) {
			return errBroken
		}
		return nil
	}
}

func (w *world) until(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) || w.Failed() {
			w.Fatalf("waited in vain until %s; %d records are finished", what, w.finishedCount())
		}
	}
}

func (w *world) untilFinished(n int) {
	w.Helper()
	w.until(fmt.Sprint(n, " records are finished"), func() bool { return w.finishedCount() >= n })
}

// untilCaughtUp waits for every record to be finished, and for a lag of 0.
func (w *world) untilCaughtUp(topics ...string) {
	w.Helper()
	w.until("every record is finished", w.allFinished)
	if topics == nil {
		topics = []string{topic}
	}
	w.until("the commits reach the ends", func() bool {
		for _, name := range topics {
			for _, p := range w.cluster.PartitionInfos(name) {
				if p.HighWatermark > p.LogStartOffset && w.commitOf(name, p.Partition).Offset != p.HighWatermark {
					return false
				}
			}
		}
		return true
	})
}

func (w *world) commitOf(name string, partition int32) kfake.GroupCommit {
	if info := w.cluster.GroupInfo(group); info != nil {
		if c, ok := info.Commits[name][partition]; ok {
			return c
		}
	}
	return kfake.GroupCommit{Offset: -1}
}

// progress reads partition 0's commit as a monitor does.
func (w *world) progress() progress.Progress {
	w.Helper()
	c := w.commitOf(topic, 0)
	p, err := progress.Decode(c.Metadata, c.Offset, w.cluster.TopicInfo(topic).TopicID)
	w.must(err)
	return p
}

// setCommit commits from outside, as an operator's tool does.
func (w *world) setCommit(partition int32, offset int64, metadata string) {
	w.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, Partition: partition, At: offset, LeaderEpoch: -1, Metadata: metadata})
	w.must(w.admin.CommitAllOffsets(w.Context(), group, offsets))
}

func (w *world) wantLog(m *member, text string) {
	w.Helper()
	if !strings.Contains(m.log.String(), text) {
		w.Errorf("the log lacks %q", text)
	}
}

func equal[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

type syncBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (s *syncBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.Write(p)
}

func (s *syncBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.String()
}
