package rawlog

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchBytes is the most that one fetch brings, unless it is in a hurry.
const fetchBytes = 2 << 20

// The timestamps by which ListOffsets means a partition's start and its end.
const (
	Earliest = -2
	Latest   = -1
)

// A Request sends one request to one broker.
type Request func(ctx context.Context, broker int32, req kmsg.Request) (kmsg.Response, error)

// A Topic is a topic, and the way to its brokers.
type Topic struct {
	Name    string
	Request Request
	Hurry   bool // fetches bring twice as much
}

// From asks for a partition's records from an offset on.
func From(partition int32, offset int64) kmsg.FetchRequestTopicPartition {
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = partition, offset, 2*fetchBytes
	return p
}

// Fetched is a broker's answer for each partition.
type Fetched map[int32]*kmsg.FetchResponseTopicPartition

// Fetch reads from one broker, which may wait that long for a record.
func (t Topic) Fetch(ctx context.Context, broker int32, wanted []kmsg.FetchRequestTopicPartition, wait time.Duration) (Fetched, error) {
	req := kmsg.NewPtrFetchRequest()
	req.MaxWaitMillis, req.MinBytes, req.MaxBytes = int32(wait.Milliseconds()), 1, fetchBytes
	if t.Hurry {
		req.MaxBytes *= 2
	}
	req.Topics = []kmsg.FetchRequestTopic{{Topic: t.Name, Partitions: wanted}}
	resp, err := t.Request(ctx, broker, req)
	if err != nil {
		return nil, err
	}
	reply := resp.(*kmsg.FetchResponse)
	fetched := make(Fetched)
	for _, topic := range reply.Topics {
		for i := range topic.Partitions {
			fetched[topic.Partitions[i].Partition] = &topic.Partitions[i]
		}
	}
	return fetched, kerr.ErrorForCode(reply.ErrorCode)
}

// Offsets returns each partition's first offset at or after a timestamp. With an error, some are missing.
func (t Topic) Offsets(ctx context.Context, broker int32, partitions []int32, timestamp int64) (map[int32]int64, error) {
	topic := kmsg.ListOffsetsRequestTopic{Topic: t.Name}
	for _, number := range partitions {
		topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: number, CurrentLeaderEpoch: -1, Timestamp: timestamp})
	}
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = append(req.Topics, topic)
	resp, err := t.Request(ctx, broker, req)
	if err != nil {
		return nil, err
	}
	offsets := make(map[int32]int64)
	for _, topic := range resp.(*kmsg.ListOffsetsResponse).Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode == 0 {
				offsets[p.Partition] = p.Offset
			} else {
				err = kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	return offsets, err
}
