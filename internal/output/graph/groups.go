package graph

import (
	"context"
	"slices"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/graph/model"
)

func (clusterResolver) Groups(_ context.Context, c *model.Cluster, search, topic *string, least *model.Severity, first int, last *string) (*model.GroupPage, error) {
	rank := rankOf(least)
	all := slices.DeleteFunc(slices.Clone(c.View.Groups), func(g view.Group) bool {
		return !matches(g.Name, search) || topic != nil && g.Lag.Topic(*topic) == nil || finding.Worst(g.Findings).Rank() < rank
	})
	shown, next, err := after(all, func(g view.Group) string { return g.Name }, first, last)
	page := &model.GroupPage{TotalCount: len(all), Next: next}
	for i := range shown {
		page.Nodes = append(page.Nodes, groupOf(&shown[i], c.View))
	}
	return page, err
}

func (clusterResolver) Group(_ context.Context, c *model.Cluster, name string) (*model.Group, error) {
	if g := c.View.Group(name); g != nil {
		return new(groupOf(g, c.View)), nil
	}
	return nil, nil
}

var outlooks = map[view.Outlook]model.Outlook{view.KeepingUp: model.OutlookKeepingUp, view.CatchingUp: model.OutlookCatchingUp, view.Never: model.OutlookNever}

func groupOf(g *view.Group, v *view.View) model.Group {
	l, p := &g.Lag, &g.Pace
	seen := v.Snapshot != nil && g.Problem == "" // Prometheus alone shows no partitions
	out := model.Group{
		Name: g.Name, Type: unlessZero(string(g.Type)), Protocol: unlessZero(g.Protocol), State: unlessZero(g.State), Problem: unlessZero(g.Problem), Of: g, Now: v.DataTime(),
		Lag: &model.Lag{
			Records: maybe(l.Records), Seconds: maybeSeconds(l.Age), Partial: l.Unread > 0, UpperBound: l.Inflated,
			Uncommitted: when(l.Uncommitted, seen), Lost: when(l.Lost, seen), InPerSecond: maybe(l.In), OutPerSecond: maybe(l.Out),
		},
		Forecast: &model.Forecast{
			Outlook: unlessZero(outlooks[l.CatchUp.Outlook]), CatchUpSeconds: seconds(l.CatchUp.In), RetentionLeftSeconds: maybeSeconds(l.Expiry.In),
			MembersNeeded: maybe(g.Capacity.KeepUp), MembersToCatchUp: maybe(g.Capacity.CatchUp),
		},
		Pace: &model.Pace{
			Client: unlessZero(string(p.Client)), Commits: unlessZero(string(p.Style.Kind)),
			CommitsEverySeconds: maybeSeconds(g.CommitsEvery()), Handler: unlessZero(string(p.Handler)),
			PollLimitSeconds: seconds(p.Limit.Value), PollLimitSource: unlessZero(string(p.Limit.Source)),
			RecordSeconds: maybeSeconds(g.Record()), RecordSecondsLow: seconds(p.Record.Low), RecordSecondsHigh: seconds(p.Record.High),
			BatchSize: unlessZero(p.Batch.Records), BatchSizeSource: unlessZero(string(p.Batch.Source)),
			LimitUsed: maybe(g.LimitUse()), Evictions: when(g.Evictions.Total, g.Source != view.Replaying),
		},
	}
	if b := g.SeenBudget(); g.PollBound() {
		out.Pace.LargestBatch = when(b.LargestBatch(), b.PerRecord() > 0)
		if pause := g.LongestPause(b); b.Batch == 0 || b.LargestBatch() < b.Batch {
			out.Forecast.LongestPauseSeconds = maybeSeconds(pause)
		}
	}
	for i := range g.Findings {
		out.Findings = append(out.Findings, findingOf(&g.Findings[i]))
	}
	return out
}

func (groupResolver) Members(_ context.Context, g *model.Group, first, offset int) ([]model.Member, error) {
	shown, err := window(g.Of.Members, first, offset)
	if g.Of.Problem != "" {
		return nil, err
	}
	members := make([]model.Member, len(shown))
	for i, m := range shown {
		members[i] = model.Member{ID: m.ID, InstanceID: unlessZero(m.InstanceID), ClientID: m.ClientID, Host: m.Host, PartitionCount: len(m.Assigned)}
	}
	return members, err
}

func (groupResolver) Partitions(_ context.Context, g *model.Group, first, offset int) ([]model.PartitionLag, error) {
	type place struct {
		topic string
		*view.PartitionLag
	}
	var all []place
	for _, t := range g.Of.Lag.Topics {
		for i := range t.Partitions {
			all = append(all, place{t.Name, &t.Partitions[i]})
		}
	}
	shown, err := window(all, first, offset)
	partitions := make([]model.PartitionLag, len(shown))
	for i, p := range shown {
		partitions[i] = model.PartitionLag{
			Topic: p.topic, Partition: int(p.Number), Committed: unlessUnknown(p.Committed), End: unlessUnknown(p.End),
			Records: when(p.Records, p.State == view.Measured), Seconds: maybeSeconds(p.Age(g.Now)),
		}
		if p.Owner >= 0 {
			partitions[i].Owner = &g.Of.Members[p.Owner].ID
		}
	}
	return partitions, err
}
