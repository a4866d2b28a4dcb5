package monitor

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// writeEvictions gives each of many groups an eviction from one partition, at a time of its own.
// A round has room for one question about that partition.
func (s *scene) writeEvictions(groups int) {
	began := time.Now().Add(-time.Hour)
	s.Topic("work", 1)
	s.ProduceSpread("work", 0, 3600, began.Add(-time.Minute), time.Second)
	var records []*kgo.Record
	for i := range groups {
		group, at := fmt.Sprint("group-", i), began.Add(time.Duration(i)*20*time.Second)
		s.Commit(group, "work", 0, 1)
		add := func(after time.Duration, key, value []byte) {
			records = append(records, &kgo.Record{Topic: cluster.OffsetsTopic, Partition: cluster.LogPartition(group, logPartitions), Key: key, Value: value, Timestamp: at.Add(after)})
		}
		member := kmsg.GroupMetadataValueMember{
			MemberID: "m", ClientID: "consumer-" + group + "-1", RebalanceTimeoutMillis: 10_000, SessionTimeoutMillis: 45_000,
			Subscription: (&kmsg.ConsumerMemberMetadata{Topics: []string{"work"}}).AppendTo(nil),
			Assignment:   (&kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "work", Partitions: []int32{0}}}}).AppendTo(nil),
		}
		key := (&kmsg.GroupMetadataKey{Version: 2, Group: group}).AppendTo(nil)
		add(0, (&kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "work"}).AppendTo(nil), commitValue(1))
		add(0, key, (&kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Protocol: new("range"), Generation: 1, Members: []kmsg.GroupMetadataValueMember{member}}).AppendTo(nil))
		add(10*time.Second, key, (&kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Generation: 2}).AppendTo(nil))
	}
	s.Must(s.Admin().ProduceSync(context.Background(), records...).FirstErr())
}

// onQuestions runs a function at each request for offsets by time. If it returns a reply, that is the broker's.
func (s *scene) onQuestions(reply func(*kmsg.ListOffsetsRequest) kmsg.Response) {
	s.ControlKey(int16(kmsg.ListOffsets), func(req kmsg.Request) (kmsg.Response, error, bool) {
		s.KeepControl()
		if list := req.(*kmsg.ListOffsetsRequest); list.Topics[0].Topic == "work" && list.Topics[0].Partitions[0].Timestamp >= 0 {
			resp := reply(list)
			return resp, nil, resp != nil
		}
		return nil, nil, false
	})
}

func TestACheckAsksUntilEveryDepartureIsJudged(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		const groups = 2 * roundsAtStart
		s.writeEvictions(groups)
		v := s.briefly(0).Check(s.t.Context(), CheckOptions{Deadline: 15 * time.Second})
		equal(t, "undated", undated(v), false)
		equal(t, "out of time", v.OutOfTime, false)
		for i := range groups {
			equal(t, fmt.Sprint("evictions of group ", i), s.group(v, fmt.Sprint("group-", i)).Evictions.Total, 1)
		}
	})
}

func TestSlowAnswersRunACheckOutOfTime(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.writeEvictions(roundsAtStart)
		s.onQuestions(func(*kmsg.ListOffsetsRequest) kmsg.Response {
			s.SleepControl(func() { time.Sleep(time.Second) })
			return nil
		})
		began := time.Now()
		v := s.briefly(0).Check(s.t.Context(), CheckOptions{Deadline: 15 * time.Second})
		equal(t, "undated", undated(v), true)
		equal(t, "out of time", v.OutOfTime, true)
		near(t, "the time taken", time.Since(began), 15*time.Second, 0.25)
	})
}

func TestRefusedQuestionsEndACheckInGoodTime(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.writeEvictions(3)
		s.onQuestions(func(req *kmsg.ListOffsetsRequest) kmsg.Response {
			resp := req.ResponseKind().(*kmsg.ListOffsetsResponse)
			refusal := kmsg.ListOffsetsResponseTopicPartition{ErrorCode: kerr.KafkaStorageError.Code}
			resp.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: "work", Partitions: []kmsg.ListOffsetsResponseTopicPartition{refusal}}}
			return resp
		})
		v := s.briefly(0).Check(s.t.Context(), CheckOptions{Deadline: 15 * time.Second})
		equal(t, "undated", undated(v), true)
		equal(t, "out of time", v.OutOfTime, false)
	})
}
