package cluster

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/consumer/progress"

	"github.com/foghorn/foghorn/internal/model/client"
)

// A ClassicMember is a member as both DescribeGroups and OffsetsTopic give it,
// with its subscription and assignment still in the consumer protocol's bytes.
type ClassicMember struct {
	ID, ClientID, Host       string
	InstanceID               *string
	Subscription, Assignment []byte
	RebalanceMillis          int32
	SessionMillis            int32
}

// Decode returns the member. Bytes of other protocols, and bytes that do not
// parse, leave it without topics.
func (c ClassicMember) Decode(protocol, assignor string) Member {
	m := Member{
		ID: c.ID, ClientID: c.ClientID, Host: Host(c.Host),
		Traits:           client.Traits{Assignor: Shared(assignor)},
		RebalanceTimeout: time.Duration(max(c.RebalanceMillis, 0)) * time.Millisecond,
		SessionTimeout:   time.Duration(max(c.SessionMillis, 0)) * time.Millisecond,
	}
	if c.InstanceID != nil {
		m.InstanceID = *c.InstanceID
	}
	if protocol != "consumer" {
		return m
	}
	var subscription kmsg.ConsumerMemberMetadata
	// kafka-go says version 1, and ends where version 0 does.
	if err := subscription.ReadFrom(c.Subscription); err == nil || subscription.Version == 1 && endsAtUserData(subscription, c.Subscription) {
		m.Topics, m.Traits.Short = subscription.Topics, err != nil
		for i, topic := range m.Topics {
			m.Topics[i] = Shared(topic)
		}
		m.Traits.Blank = len(subscription.UserData) > 0 && len(bytes.Trim(subscription.UserData, "\x00")) == 0
		m.Traits.UserDataSize, m.Traits.Marked = len(subscription.UserData), progress.Marked(subscription.UserData)
		m.Traits.UserData = field(subscription.UserData == nil, len(subscription.UserData))
		if subscription.Version >= 3 {
			m.Traits.Rack = StringField(subscription.Rack)
		}
	}
	var assignment kmsg.ConsumerMemberAssignment
	if assignment.ReadFrom(c.Assignment) == nil {
		for _, topic := range assignment.Topics {
			m.Assigned = AppendPartitions(m.Assigned, topic.Topic, topic.Partitions)
		}
		slices.SortFunc(m.Assigned, TopicPartition.Compare)
	}
	return m
}

func endsAtUserData(subscription kmsg.ConsumerMemberMetadata, encoded []byte) bool {
	subscription.Version = 0
	return len(subscription.AppendTo(nil)) == len(encoded)
}

// AppendPartitions appends the numbered partitions of one topic.
func AppendPartitions(to []TopicPartition, topic string, numbers []int32) []TopicPartition {
	to, topic = slices.Grow(to, len(numbers)), Shared(topic)
	for _, n := range numbers {
		to = append(to, TopicPartition{topic, n})
	}
	return to
}

// Host drops the slash that Java puts before an address.
func Host(address string) string { return Shared(strings.TrimPrefix(address, "/")) }

// StringField says how a nullable string was filled.
func StringField(s *string) client.Field {
	if s == nil {
		return client.Null
	}
	return field(false, len(*s))
}

func field(null bool, size int) client.Field {
	switch {
	case null:
		return client.Null
	case size == 0:
		return client.Empty
	}
	return client.Filled
}
