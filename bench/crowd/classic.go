package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// forming bounds the groups that rebalance at once, since a join holds a connection for each member.
var forming = make(chan struct{}, 200)

// rebalance has every member of a classic group get an id, then join, then sync.
func (g *group) rebalance() error {
	forming <- struct{}{}
	defer func() { <-forming }()
	if err := g.each(g.getID); err != nil {
		return err
	}
	return g.each(g.joinAndSync)
}

func (g *group) joinRequest(m *member) *kmsg.JoinGroupRequest {
	limit := usualLimit
	if g.loops {
		limit = loopLimit
	}
	subscription := (&kmsg.ConsumerMemberMetadata{Version: 3, Topics: []string{g.topic.name}, Generation: -1}).AppendTo(nil)
	return &kmsg.JoinGroupRequest{
		Version: 5, Group: g.name, MemberID: m.id, SessionTimeoutMillis: 45_000, RebalanceTimeoutMillis: int32(limit.Milliseconds()),
		ProtocolType: "consumer",
		Protocols:    []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription}, {Name: "cooperative-sticky", Metadata: subscription}},
	}
}

func (g *group) getID(m *member) error {
	if m.id != "" {
		return nil
	}
	reply, err := g.ask(m, g.joinRequest(m))
	if err != nil {
		return err
	}
	if m.id = reply.(*kmsg.JoinGroupResponse).MemberID; m.id == "" {
		return errors.New("no member id")
	}
	return nil
}

func (g *group) joinAndSync(m *member) error {
	own := wire{address: g.coordinator}
	defer own.close()
	reply, err := own.ask(m.clientID, g.joinRequest(m))
	if err != nil {
		return err
	}
	joined := reply.(*kmsg.JoinGroupResponse)
	if joined.ErrorCode == kerr.UnknownMemberID.Code {
		m.id = ""
	}
	if joined.ErrorCode != 0 {
		return kerr.ErrorForCode(joined.ErrorCode)
	}
	m.generation = joined.Generation
	reply, err = own.ask(m.clientID, &kmsg.SyncGroupRequest{Version: 3, Group: g.name, Generation: m.generation, MemberID: m.id, GroupAssignment: g.assign(joined.Members)})
	if err != nil {
		return err
	}
	synced := reply.(*kmsg.SyncGroupResponse)
	var assigned kmsg.ConsumerMemberAssignment
	if err := cmp.Or(kerr.ErrorForCode(synced.ErrorCode), assigned.ReadFrom(synced.MemberAssignment)); err != nil {
		return err
	}
	m.partitions = assigned.Topics[0].Partitions
	return nil
}

// assign shares out the partitions in ranges. Only the leader is told of any members.
func (g *group) assign(members []kmsg.JoinGroupResponseMember) (all []kmsg.SyncGroupRequestGroupAssignment) {
	slices.SortFunc(members, func(a, b kmsg.JoinGroupResponseMember) int { return cmp.Compare(a.MemberID, b.MemberID) })
	for i, m := range members {
		t := kmsg.ConsumerMemberAssignmentTopic{Topic: g.topic.name}
		for p := i * len(g.topic.ends) / len(members); p < (i+1)*len(g.topic.ends)/len(members); p++ {
			t.Partitions = append(t.Partitions, int32(p))
		}
		assignment := kmsg.ConsumerMemberAssignment{Version: 3, Topics: []kmsg.ConsumerMemberAssignmentTopic{t}}
		all = append(all, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: assignment.AppendTo(nil)})
	}
	return all
}

func (g *group) heartbeat(m *member) error {
	reply, err := g.ask(m, &kmsg.HeartbeatRequest{Version: 3, Group: g.name, Generation: m.generation, MemberID: m.id})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(reply.(*kmsg.HeartbeatResponse).ErrorCode)
}
