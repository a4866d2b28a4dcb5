package demo

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Each broker's pretended disk. kfake's own has more free space than capacity.
const (
	diskDir   = "/var/lib/kafka"
	diskBytes = 8 << 30
	diskOther = 3 << 30 // taken by other files
)

// describeDisk answers DescribeLogDirs. Every broker holds a replica of every partition.
func (c *cluster) describeDisk(req kmsg.Request) (kmsg.Response, error, bool) { //nolint:revive // kfake's signature
	c.KeepControl()
	dir := kmsg.NewDescribeLogDirsResponseDir()
	dir.Dir, dir.TotalBytes, dir.UsableBytes = diskDir, diskBytes, diskBytes-diskOther
	for _, name := range append(slices.Collect(maps.Keys(c.topicIDs)), offsetsTopic) {
		topic := kmsg.DescribeLogDirsResponseDirTopic{Topic: name}
		for _, p := range c.PartitionInfos(name) {
			topic.Partitions = append(topic.Partitions, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: p.Partition, Size: p.NumBytes})
			dir.UsableBytes -= p.NumBytes
		}
		dir.Topics = append(dir.Topics, topic)
	}
	resp := req.ResponseKind().(*kmsg.DescribeLogDirsResponse)
	resp.Dirs = append(resp.Dirs, dir)
	return resp, nil, true
}
