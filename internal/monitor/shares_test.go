package monitor

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// joinQueue starts a member of the share group "queue", on the topic "t".
func (s *scene) joinQueue() {
	s.Topic("t", 1)
	s.SetGroupConfigs("queue", map[string]string{"share.auto.offset.reset": "earliest", "share.record.lock.duration.ms": "20000"})
	s.Produce("t", 0, 1)
	member := s.Client(kgo.ShareGroup("queue"), kgo.ConsumeTopics("t"))
	member.PollFetches(context.Background()).EachRecord(func(r *kgo.Record) { member.MarkAcks(kgo.AckAccept, r) })
	s.Must(member.FlushAcks(context.Background()))
}

// giveUp writes what a broker would, since kfake has no share coordinator.
func (s *scene) giveUp(offset int64) {
	const update, archived, deliveries, oneRange = 1, 4, 5, 2
	key := kbin.AppendString(kbin.AppendInt16(nil, update), "queue")
	key = kbin.AppendInt32(kbin.AppendUuid(key, s.TopicInfo("t").TopicID), 0)
	value := append(kbin.AppendInt64(make([]byte, 10), offset), oneRange)
	value = append(kbin.AppendInt64(kbin.AppendInt64(value, offset), offset), archived, 0, deliveries, 0, 0)
	s.Must(s.Admin().ProduceSync(context.Background(), &kgo.Record{Topic: cluster.ShareTopic, Key: key, Value: value}).FirstErr())
}

// onShareFetch sees each fetch of the share topic, and may answer it.
func (s *scene) onShareFetch(answer func(*kmsg.FetchRequest) kmsg.Response) {
	s.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		s.KeepControl()
		fetch := req.(*kmsg.FetchRequest)
		if len(fetch.Topics) == 0 || fetch.Topics[0].Topic != cluster.ShareTopic {
			return nil, nil, false
		}
		reply := answer(fetch)
		return reply, nil, reply != nil
	})
}

func givenUp(v *view.View) int64 { return v.Group("queue").Deliveries.GivenUp.Records }

func TestTheShareTopicIsLeftAloneWithoutShareGroups(t *testing.T) {
	inScene(t, func(s *scene) {
		var fetches atomic.Int32
		s.onShareFetch(func(*kmsg.FetchRequest) kmsg.Response {
			fetches.Add(1)
			return nil
		})
		s.Topic(cluster.ShareTopic, 3)
		s.after(time.Minute)
		equal(t, "fetches", fetches.Load(), 0)

		s.joinQueue()
		equal(t, "followed", s.after(time.Minute).Log.Shares.Followed(), true)
		equal(t, "fetched", fetches.Load() > 0, true)
	})
}

func TestTheShareTopicMayAppearLaterAndBeMadeAnew(t *testing.T) {
	inScene(t, func(s *scene) {
		s.joinQueue()
		v := s.after(time.Minute)
		equal(t, "followed", v.Log.Shares.Followed(), false)
		equal(t, "lock", s.group(v, "queue").Deliveries.Lock, cluster.Some(20*time.Second))

		s.Topic(cluster.ShareTopic, 3)
		s.giveUp(10)
		s.giveUp(11)
		equal(t, "given up", givenUp(s.after(time.Minute)), 2)

		s.Must(s.DeleteTopic(cluster.ShareTopic))
		s.Topic(cluster.ShareTopic, 3)
		s.giveUp(12)
		v = s.after(time.Minute)
		equal(t, "given up", givenUp(v), 3)
		s.wantCodes(v, "records-abandoned")
	})
}

func TestTheShareTopicMayBeDeniedAndThenAllowed(t *testing.T) {
	inScene(t, func(s *scene) {
		var allowed atomic.Bool
		s.onShareFetch(func(req *kmsg.FetchRequest) kmsg.Response {
			if allowed.Load() {
				return nil
			}
			reply := req.ResponseKind().(*kmsg.FetchResponse)
			refusal := kmsg.FetchResponseTopicPartition{Partition: req.Topics[0].Partitions[0].Partition, ErrorCode: kerr.TopicAuthorizationFailed.Code}
			reply.Topics = []kmsg.FetchResponseTopic{{Topic: cluster.ShareTopic, Partitions: []kmsg.FetchResponseTopicPartition{refusal}}}
			return reply
		})
		s.joinQueue()
		s.Topic(cluster.ShareTopic, 3)
		s.giveUp(10)
		equal(t, "right", s.wantCodes(s.after(time.Minute), "limited-access")[0].Subject, "Read on "+cluster.ShareTopic)
		allowed.Store(true)
		s.wantCodes(s.after(time.Minute), "records-abandoned")
	})
}

func TestCheckWaitsForTheShareTopic(t *testing.T) {
	inScene(t, func(s *scene) {
		s.joinQueue()
		s.Topic(cluster.ShareTopic, 3)
		s.giveUp(10)
		m, err := New(Cluster{Name: "test", Kafka: s.options, Interval: refresh}, slog.New(slog.DiscardHandler))
		s.Must(err)
		v := m.Check(context.Background(), CheckOptions{Deadline: time.Minute})
		equal(t, "found", slices.ContainsFunc(v.Findings, func(f finding.Finding) bool { return f.Code == "records-abandoned" }), true)
	})
}
