package demo

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	offsetsTopic      = "__consumer_offsets"
	offsetsPartitions = 50
)

// An offsetLog writes __consumer_offsets. Members only tell it when to look:
// what it writes is the cluster's own group state, and the broker's answers.
type offsetLog struct {
	cluster *cluster
	client  *kgo.Client

	mu     sync.Mutex // also keeps a group's records in order
	groups map[string]*loggedGroup
}

// A loggedGroup is what the log last said of a group.
type loggedGroup struct {
	name      string
	kip848    bool
	pollLimit time.Duration // of the members now deployed

	epoch   int32            // or generation
	leader  string           // classic only
	members map[string]int32 // KIP-848 only: the epoch of each one's logged assignment
}

func openOffsetLog(c *cluster) (*offsetLog, error) {
	client, err := c.connect("group-coordinator",
		kgo.DefaultProduceTopic(offsetsTopic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.DisableIdempotentWrite(), // a coordinator's records have no producer id
	)
	if err != nil {
		return nil, err
	}
	l := &offsetLog{cluster: c, client: client, groups: map[string]*loggedGroup{}}
	for _, g := range groups {
		l.groups[g.name] = &loggedGroup{name: g.name, kip848: g.kip848, members: map[string]int32{}}
	}
	return l, nil
}

func (l *offsetLog) close() { l.client.Close() }

// setPollLimit gives the one fact that kfake's group state leaves out.
func (l *offsetLog) setPollLimit(group string, limit time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.groups[group].pollLimit = limit
}

// follow catches changes that no member announces, such as sessions that
// expire while the process is suspended.
func (l *offsetLog) follow(ctx context.Context) {
	for sleep(ctx, time.Second) {
		for name := range l.groups {
			l.observe(name)
		}
	}
}

// observe logs any change in a group's membership.
func (l *offsetLog) observe(group string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, g, now := l.cluster.GroupInfo(group), l.groups[group], time.Now()
	switch {
	case info == nil:
	case g.kip848:
		l.append(group, now, g.kip848Changes(info, l.cluster.topicIDs))
	default:
		l.append(group, now, g.classicChanges(info, now))
	}
}

// commit logs each partition that the broker accepted. kfake answers them in
// the order of the request.
func (l *offsetLog) commit(req *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	var records []*kgo.Record
	for i, t := range req.Topics {
		for j, p := range t.Partitions {
			if resp.Topics[i].Partitions[j].ErrorCode == 0 {
				records = append(records, commitRecord(req.Group, t.Topic, p, now))
			}
		}
	}
	l.append(req.Group, now, records)
}

func (l *offsetLog) append(group string, now time.Time, records []*kgo.Record) {
	for _, r := range records {
		r.Partition, r.Timestamp = partitionOf(group), now
		l.client.Produce(context.Background(), r, nil) // retried until the log is closed
	}
}

// classicChanges returns a generation's record once its assignment has been
// delivered, or the group has emptied.
func (g *loggedGroup) classicChanges(info *kfake.GroupInfo, now time.Time) []*kgo.Record {
	if info.Epoch == g.epoch || info.State != "Stable" && info.State != "Empty" {
		return nil
	}
	g.epoch = info.Epoch
	// kfake does not say who leads. Kafka keeps a leader for as long as it stays.
	if len(info.Members) > 0 && !hasMember(info, g.leader) {
		g.leader = info.Members[0].MemberID
	}
	return []*kgo.Record{generationRecord(info, g.leader, g.pollLimit, now)}
}

// kip848Changes returns the records of members that left, joined or settled.
// kfake shows a member's epoch only by calling the whole group stable, so the
// steps of a reconciliation are left out.
func (g *loggedGroup) kip848Changes(info *kfake.GroupInfo, topicIDs map[string][16]byte) (records []*kgo.Record) {
	for id := range g.members {
		if !hasMember(info, id) {
			delete(g.members, id)
			records = append(records, departureRecords(g.name, id)...)
		}
	}
	for _, m := range info.Members {
		if _, logged := g.members[m.MemberID]; !logged {
			g.members[m.MemberID] = 0
			records = append(records, memberRecord(g.name, m, g.pollLimit))
		}
	}
	if info.Epoch != g.epoch {
		g.epoch = info.Epoch
		records = append(records, epochRecord(g.name, g.epoch))
	}
	for _, m := range info.Members {
		if previous := g.members[m.MemberID]; info.State == "Stable" && previous != g.epoch {
			g.members[m.MemberID] = g.epoch
			records = append(records, assignmentRecord(g.name, m, g.epoch, previous, topicIDs))
		}
	}
	return records
}

func hasMember(info *kfake.GroupInfo, id string) bool {
	return slices.ContainsFunc(info.Members, func(m kfake.GroupMember) bool { return m.MemberID == id })
}

// partitionOf returns the partition that Kafka keeps a group in.
func partitionOf(group string) int32 {
	hash := javaHash(group)
	if hash == math.MinInt32 { // it has no opposite, and Kafka's Utils.abs gives 0
		return 0
	}
	return max(hash, -hash) % offsetsPartitions
}

// javaHash is Java's String.hashCode.
func javaHash(s string) (hash int32) {
	for _, unit := range utf16.Encode([]rune(s)) {
		hash = 31*hash + int32(unit)
	}
	return hash
}
