package graph

import (
	"context"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/graph/model"
)

func (clusterResolver) Checks(_ context.Context, c *model.Cluster) (checks []model.Check, _ error) {
	for _, check := range c.View.Checks {
		checks = append(checks, model.Check{Fine: check.Status == finding.Fine, Text: check.Text})
	}
	return checks, nil
}

func (clusterResolver) Sources(_ context.Context, c *model.Cluster) (*model.Sources, error) {
	v := c.View
	s := &model.Sources{
		Brokers: v.Brokers, OffsetsTopic: v.Fresh() && v.Log.Followed(),
		StorageProblem: unlessZero(c.Board.StorageProblem()),
	}
	if m := v.Metrics; m != nil {
		s.Prometheus, s.PrometheusProblem = &m.Address, unlessZero(m.Problem)
		for _, d := range m.Detection.Dialects {
			s.Dialects = append(s.Dialects, d.Name)
		}
	}
	return s, nil
}

func (clusterResolver) Brokers(_ context.Context, c *model.Cluster) (brokers []model.Broker, _ error) {
	v := c.View
	if v.Snapshot == nil {
		return nil, nil
	}
	leads := make(map[int32]int)
	for _, t := range v.Topics {
		for i := range t.Partitions {
			leads[t.Partitions[i].Leader]++
		}
	}
	for _, b := range v.Snapshot.Brokers {
		broker := model.Broker{ID: int(b.ID), Address: b.Address, Rack: unlessZero(b.Rack), Problem: unlessZero(b.Problem), Leads: leads[b.ID]}
		for _, d := range v.Disks {
			if d.Broker == b.ID {
				broker.Disks = append(broker.Disks, model.Disk{
					Dir: d.Dir, TotalBytes: unlessUnknown(d.Total), FreeBytes: unlessUnknown(d.Free), LogBytes: d.Logs, FullInSeconds: maybeSeconds(d.FullIn),
				})
			}
		}
		brokers = append(brokers, broker)
	}
	return brokers, nil
}

func (clusterResolver) Topics(_ context.Context, c *model.Cluster, search *string, first int, last *string) (*model.TopicPage, error) {
	matches := matcher(search)
	shown, err := after(c.View.Topics, func(t *view.Topic) string { return t.Name }, func(t *view.Topic) bool { return matches(t.Name) }, first, last)
	page := &model.TopicPage{TotalCount: shown.total, Next: shown.next}
	for _, t := range shown.items {
		page.Nodes = append(page.Nodes, topicOf(t))
	}
	return page, err
}

func (clusterResolver) Topic(_ context.Context, c *model.Cluster, name string) (*model.Topic, error) {
	if t := c.View.Topic(name); t != nil {
		return new(topicOf(t)), nil
	}
	return nil, nil
}

func topicOf(t *view.Topic) model.Topic {
	out := model.Topic{
		Name: t.Name, Internal: t.Internal, PartitionCount: maybe(t.Count), RecordsInPerSecond: maybe(t.In),
		BytesInPerSecond: maybe(t.BytesIn), BytesOutPerSecond: maybe(t.BytesOut), SizeBytes: maybe(t.Bytes), ReaderCount: len(t.Readers), Of: t,
		BytesEstimated: t.Estimated, LastWrite: unlessZero(t.Traffic.LastWrite),
	}
	if t.Config != nil && t.Config.Deletes {
		out.RetentionSeconds = seconds(t.Config.Retention)
	}
	for _, w := range t.Writers {
		out.Writers = append(out.Writers, w.ClientID)
	}
	return out
}

func (topicResolver) Readers(_ context.Context, t *model.Topic, first, offset int) ([]string, error) {
	return window(t.Of.Readers, first, offset)
}

func (topicResolver) Partitions(_ context.Context, t *model.Topic, first, offset int) ([]model.Partition, error) {
	ints := func(ids []int32) (out []int) {
		for _, id := range ids {
			out = append(out, int(id))
		}
		return out
	}
	shown, err := window(t.Of.Partitions, first, offset)
	partitions := make([]model.Partition, len(shown))
	for i, p := range shown {
		partitions[i] = model.Partition{
			Number: offset + i, Leader: when(int(p.Leader), !p.Offline()), Replicas: ints(p.Replicas), InSync: ints(p.ISR),
			Start: unlessUnknown(p.Start), End: unlessUnknown(p.End),
		}
	}
	return partitions, err
}

func (topicResolver) TransactionalProducers(_ context.Context, t *model.Topic) (ids []string, _ error) {
	for _, p := range t.Of.Transactors {
		ids = append(ids, p.ID)
	}
	return ids, nil
}
