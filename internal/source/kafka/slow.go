package kafka

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	disksEvery   = time.Minute
	configsEvery = 5 * time.Minute
)

// slowFacts change rarely or cost the broker much, and are read less often than the rest.
type slowFacts struct {
	disksAt     time.Time
	disks       map[int32][]cluster.Disk
	sizes       map[string][]int64 // by topic and partition
	disksDenied bool

	configsAt time.Time
	configs   map[string]knownConfig
}

type knownConfig struct {
	id     cluster.TopicID
	config *cluster.TopicConfig
	denied bool
}

func (r *round) denyCluster() {
	r.deny("Describe on the cluster", "disks, sizes, or groups that this login has no right to")
}

func (r *round) readSlowFacts(ctx context.Context) {
	s := &r.slow
	if r.Time.Sub(s.disksAt) >= disksEvery && r.budget.allows(disks) {
		s.disksAt, s.disksDenied = r.Time, false
		s.disks, s.sizes = make(map[int32][]cluster.Disk), make(map[string][]int64)
		r.each(ctx, r.readDisks)
	}
	r.readConfigs(ctx)

	if s.disksDenied {
		r.denyCluster()
	}
	for i := range r.Brokers {
		r.Brokers[i].Disks = s.disks[r.Brokers[i].ID]
	}
	var denied []string
	for i := range r.Topics {
		t := &r.Topics[i]
		known := s.configs[t.Name]
		if known.id != t.ID {
			continue // made anew, and not yet read
		}
		t.Config = known.config
		if known.denied && !t.Internal {
			denied = append(denied, t.Name)
		}
		for n, size := range s.sizes[t.Name] {
			if p := t.Partition(int32(n)); p != nil {
				p.Bytes = size
			}
		}
	}
	if len(denied) > 0 {
		r.deny("DescribeConfigs on those topics", "the retention or `min.insync.replicas` of some topics", denied...)
	}
}

// readDisks never fails the broker: hosted services refuse the request, or drop the connection.
func (r *round) readDisks(ctx context.Context, broker int32) error {
	if ok, _ := r.supports(ctx, broker, kmsg.DescribeLogDirs, 0); !ok {
		return nil
	}
	reply, _ := ask[*kmsg.DescribeLogDirsResponse](ctx, r.Client, broker, kmsg.NewPtrDescribeLogDirsRequest())
	if reply == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &r.slow
	// Before version 3, a refusal is an empty list.
	s.disksDenied = s.disksDenied || reply.ErrorCode == kerr.ClusterAuthorizationFailed.Code || reply.Version < 3 && len(reply.Dirs) == 0 && len(r.Topics) == 0
	for _, dir := range reply.Dirs {
		disk := cluster.Disk{Dir: dir.Dir, Total: cluster.Unknown, Free: cluster.Unknown}
		if reply.Version >= 4 && dir.ErrorCode == 0 && dir.TotalBytes > 0 {
			disk.Total, disk.Free = dir.TotalBytes, dir.UsableBytes
		}
		for _, held := range dir.Topics {
			t := r.Topic(held.Topic)
			if t != nil && s.sizes[t.Name] == nil {
				s.sizes[t.Name] = slices.Repeat([]int64{cluster.Unknown}, len(t.Partitions))
			}
			for _, p := range held.Partitions {
				disk.Logs += p.Size
				if t.Partition(p.Partition) != nil && !p.IsFuture {
					size := &s.sizes[t.Name][p.Partition]
					*size = max(*size, p.Size)
				}
			}
		}
		s.disks[broker] = append(s.disks[broker], disk)
	}
	return nil
}

// readConfigs reads new topics' settings at once, and all of them now and then.
func (r *round) readConfigs(ctx context.Context) {
	s := &r.slow
	all := r.Time.Sub(s.configsAt) >= configsEvery
	req := kmsg.NewPtrDescribeConfigsRequest()
	for i := range r.Topics {
		t := &r.Topics[i]
		if known, ok := s.configs[t.Name]; all || !ok || known.id != t.ID {
			req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.Name,
				ConfigNames: []string{"cleanup.policy", "retention.ms", "retention.bytes", "min.insync.replicas"},
			})
		}
	}
	i := slices.IndexFunc(r.Brokers, func(b cluster.Broker) bool { return r.failures[b.ID] == nil })
	if len(req.Resources) == 0 || i < 0 || !r.budget.allows(configs) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.patience(r.Brokers[i].ID))
	defer cancel()
	reply, err := ask[*kmsg.DescribeConfigsResponse](ctx, r.Client, r.Brokers[i].ID, req)

	// A topic that got no answer keeps what was known, and waits for the next full reading.
	configs := make(map[string]knownConfig, len(r.Topics))
	for i := range r.Topics {
		t := &r.Topics[i]
		configs[t.Name] = s.configs[t.Name]
		if configs[t.Name].id != t.ID {
			configs[t.Name] = knownConfig{id: t.ID}
		}
	}
	s.configs = configs
	if all {
		s.configsAt = r.Time
	}
	if err != nil {
		return
	}
	for _, resource := range reply.Resources {
		known, ok := configs[resource.ResourceName]
		if !ok {
			continue
		}
		known.denied = resource.ErrorCode == kerr.TopicAuthorizationFailed.Code
		if resource.ErrorCode == 0 {
			known.config = configOf(resource.Configs)
		}
		configs[resource.ResourceName] = known
	}
}

func configOf(entries []kmsg.DescribeConfigsResponseResourceConfig) *cluster.TopicConfig {
	const century = 100 * 365 * 24 * time.Hour // longer would overflow, and means "for ever"
	c := &cluster.TopicConfig{Deletes: true}
	for _, entry := range entries {
		if entry.Value == nil {
			continue
		}
		number, _ := strconv.ParseInt(*entry.Value, 10, 64)
		number = max(number, 0)
		switch entry.Name {
		case "cleanup.policy":
			c.Compacted, c.Deletes = strings.Contains(*entry.Value, "compact"), strings.Contains(*entry.Value, "delete")
		case "retention.ms":
			if number < century.Milliseconds() {
				c.Retention = time.Duration(number) * time.Millisecond
			}
		case "retention.bytes":
			c.RetentionBytes = number
		case "min.insync.replicas":
			c.MinISR = int(number)
		}
	}
	return c
}
