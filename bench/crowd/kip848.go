package main

import (
	"cmp"
	"crypto/rand"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const leavingEpoch = -1

// enter joins a member by the new protocol. Its partitions come with later heartbeats.
func (g *group) enter(m *member) error {
	*m = member{id: cmp.Or(m.id, rand.Text()), clientID: m.clientID, owned: []kmsg.ConsumerGroupHeartbeatRequestTopic{}}
	return g.reconcile(m)
}

// reconcile heartbeats, and at once acknowledges any new assignment.
func (g *group) reconcile(m *member) error {
	for {
		resp, err := g.ask(m, g.heartbeatAt(m, m.generation))
		if err != nil {
			return err
		}
		reply := resp.(*kmsg.ConsumerGroupHeartbeatResponse)
		if reply.ErrorCode != 0 {
			return kerr.ErrorForCode(reply.ErrorCode)
		}
		m.generation = reply.MemberEpoch
		if reply.Assignment == nil {
			return nil
		}
		m.partitions, m.owned = nil, m.owned[:0]
		for _, t := range reply.Assignment.Topics {
			m.partitions = t.Partitions
			m.owned = append(m.owned, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: t.TopicID, Partitions: t.Partitions})
		}
	}
}

func (g *group) heartbeatAt(m *member, epoch int32) *kmsg.ConsumerGroupHeartbeatRequest {
	req := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: g.name, MemberID: m.id, MemberEpoch: epoch, RebalanceTimeoutMillis: -1, Topics: m.owned}
	if epoch == 0 {
		req.RebalanceTimeoutMillis, req.SubscribedTopicNames = int32(usualLimit.Milliseconds()), []string{g.topic.name}
	}
	return req
}
