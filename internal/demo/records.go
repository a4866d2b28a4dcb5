package demo

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The types of record in __consumer_offsets that the demo writes. kmsg encodes
// the first two; the others belong to KIP-848.
const (
	typeCommit     = 1
	typeGeneration = 2
	typeEpoch      = 3
	typeMember     = 5
	typeAssignment = 8
)

const (
	assignor = "range"
	noTags   = 0 // ends each structure in a flexible encoding
)

func commitRecord(group, topic string, p kmsg.OffsetCommitRequestTopicPartition, now time.Time) *kgo.Record {
	key := kmsg.OffsetCommitKey{Version: typeCommit, Group: group, Topic: topic, Partition: p.Partition}
	value := kmsg.OffsetCommitValue{Version: 3, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, CommitTimestamp: now.UnixMilli()}
	return &kgo.Record{Key: key.AppendTo(nil), Value: value.AppendTo(nil)}
}

func generationRecord(info *kfake.GroupInfo, leader string, pollLimit time.Duration, now time.Time) *kgo.Record {
	value := kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Generation: info.Epoch, CurrentStateTimestamp: now.UnixMilli()}
	if len(info.Members) > 0 {
		value.Protocol, value.Leader = new(assignor), &leader
	}
	for _, m := range info.Members {
		assignment := kmsg.ConsumerMemberAssignment{Version: 3}
		for _, topic := range slices.Sorted(maps.Keys(m.Assignment)) {
			assignment.Topics = append(assignment.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: m.Assignment[topic]})
		}
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{
			MemberID:               m.MemberID,
			ClientID:               m.ClientID,
			ClientHost:             m.ClientHost,
			RebalanceTimeoutMillis: int32(pollLimit.Milliseconds()),
			SessionTimeoutMillis:   int32(sessionTimeout.Milliseconds()),
			Subscription:           kgo.RangeBalancer().JoinGroupMetadata(m.SubscribedTopics, nil, -1),
			Assignment:             assignment.AppendTo(nil),
		})
	}
	return &kgo.Record{Key: recordKey(typeGeneration, info.Group), Value: value.AppendTo(nil)}
}

func epochRecord(group string, epoch int32) *kgo.Record {
	v := kbin.AppendInt16(nil, 0) // version
	v = kbin.AppendInt32(v, epoch)
	return &kgo.Record{Key: recordKey(typeEpoch, group), Value: append(v, noTags)}
}

func memberRecord(group string, m kfake.GroupMember, pollLimit time.Duration) *kgo.Record {
	v := kbin.AppendInt16(nil, 0) // version
	v = kbin.AppendCompactNullableString(v, m.InstanceID)
	v = kbin.AppendCompactNullableString(v, nil) // rack
	v = kbin.AppendCompactString(v, m.ClientID)
	v = kbin.AppendCompactString(v, m.ClientHost)
	v = kbin.AppendCompactArrayLen(v, len(m.SubscribedTopics))
	for _, topic := range m.SubscribedTopics {
		v = kbin.AppendCompactString(v, topic)
	}
	v = kbin.AppendCompactString(v, "") // pattern of topics
	v = kbin.AppendInt32(v, int32(pollLimit.Milliseconds()))
	v = kbin.AppendCompactString(v, assignor)
	return &kgo.Record{Key: recordKey(typeMember, group, m.MemberID), Value: append(v, noTags)}
}

// assignmentRecord describes a member that is stable at an epoch.
func assignmentRecord(group string, m kfake.GroupMember, epoch, previous int32, topicIDs map[string][16]byte) *kgo.Record {
	v := kbin.AppendInt16(nil, 0) // version
	v = kbin.AppendInt32(v, epoch)
	v = kbin.AppendInt32(v, previous)
	v = kbin.AppendInt8(v, 0) // stable
	v = kbin.AppendCompactArrayLen(v, len(m.Assignment))
	for _, topic := range slices.Sorted(maps.Keys(m.Assignment)) {
		v = kbin.AppendUuid(v, topicIDs[topic])
		v = kbin.AppendCompactArrayLen(v, len(m.Assignment[topic]))
		for _, partition := range m.Assignment[topic] {
			v = kbin.AppendInt32(v, partition)
		}
		v = append(v, noTags)
	}
	v = kbin.AppendCompactArrayLen(v, 0) // partitions to revoke
	return &kgo.Record{Key: recordKey(typeAssignment, group, m.MemberID), Value: append(v, noTags)}
}

// departureRecords are the tombstones of a KIP-848 member.
func departureRecords(group, memberID string) []*kgo.Record {
	return []*kgo.Record{
		{Key: recordKey(typeAssignment, group, memberID)},
		{Key: recordKey(typeMember, group, memberID)},
	}
}

func recordKey(recordType int16, names ...string) []byte {
	key := kbin.AppendInt16(nil, recordType)
	for _, name := range names {
		key = kbin.AppendString(key, name)
	}
	return key
}
