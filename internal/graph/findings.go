package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/finding"
	"github.com/foghorn/foghorn/internal/graph/model"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/state"
)

func findingOf(f *finding.Finding) model.Finding {
	facts := &f.Facts
	out := model.Finding{
		Code: string(f.Code), Severity: model.Severity(strings.ToUpper(string(f.Severity))), Cluster: f.Cluster,
		Group: unlessZero(f.Group), Topic: unlessZero(f.Topic), Subject: unlessZero(f.Subject),
		Summary: f.Summary, Confidence: string(f.Confidence), Evidence: f.Evidence, Consequence: unlessZero(f.Consequence), Since: unlessZero(f.Since),
		Facts: &model.Facts{
			Evictions: unlessZero(facts.Evictions), Restarts: unlessZero(facts.Restarts),
			PollLimitMs: unlessZero(facts.PollLimitMs), BatchMs: unlessZero(facts.BatchMs), RecordMs: unlessZero(facts.RecordMs),
			MaxPollRecords: unlessZero(facts.MaxPollRecords), SafeMaxPollRecords: unlessZero(facts.SafeMaxPollRecords), SafeMaxPollIntervalMs: unlessZero(facts.SafeMaxPollIntervalMs),
			Members: facts.Members, Hosts: facts.Hosts, Topic: unlessZero(facts.Topic), Offset: facts.Offset,
			Partition: when(int(value(facts.Partition)), facts.Partition != nil), Records: unlessZero(facts.Records), TimeLeftMs: unlessZero(facts.TimeLeftMs),
		},
	}
	for _, step := range f.Steps {
		out.Steps = append(out.Steps, model.Step{Text: step.Text, Paste: unlessZero(step.Paste)})
	}
	return out
}

func severeEnough(s finding.Severity, least *model.Severity) bool {
	return s.Rank() >= finding.Severity(strings.ToLower(string(value(least)))).Rank()
}

func findingPage(all []state.Past, code, group *string, least *model.Severity, first, offset int) (*model.FindingPage, error) {
	if code != nil && !slices.Contains(finding.Codes, finding.Code(*code)) {
		return nil, fmt.Errorf("that is not a finding's code; use one of %s", finding.Codes)
	}
	all = slices.DeleteFunc(all, func(f state.Past) bool {
		return code != nil && string(f.Code) != *code || group != nil && f.Group != *group || !severeEnough(f.Severity, least)
	})
	shown, err := window(all, first, offset)
	page := &model.FindingPage{TotalCount: len(all)}
	for i := range shown {
		f := findingOf(&shown[i].Finding)
		f.Until = unlessZero(shown[i].Until)
		page.Nodes = append(page.Nodes, f)
	}
	return page, err
}

func (clusterResolver) Findings(_ context.Context, c *model.Cluster, code, group *string, least *model.Severity, first, offset int) (*model.FindingPage, error) {
	open := make([]state.Past, len(c.View.Findings))
	for i := range open {
		open[i].Finding = c.View.Findings[i]
	}
	return findingPage(open, code, group, least, first, offset)
}

func (clusterResolver) PastFindings(_ context.Context, c *model.Cluster, code, group *string, least *model.Severity, first, offset int) (*model.FindingPage, error) {
	past := slices.Clone(c.Board.Past())
	slices.Reverse(past)
	return findingPage(past, code, group, least, first, offset)
}

// follow sends what each new view gives, until the subscriber goes. One that
// is slow skips views, and holds up nobody.
func follow[T any](ctx context.Context, r *root, name *string, events func(*model.Cluster) []*T) (<-chan *T, error) {
	c, err := r.named(name)
	if err != nil {
		return nil, err
	}
	select {
	case r.streams <- struct{}{}:
	default:
		return nil, errors.New("too many subscriptions are open; close one, or try again later")
	}
	out := make(chan *T)
	go func() {
		defer func() { <-r.streams }()
		defer close(out)
		for {
			v, newer := c.View()
			if v.Ready() {
				for _, event := range events(clusterOf(c, v)) {
					select {
					case out <- event:
					case <-ctx.Done():
						return
					}
				}
			}
			select {
			case <-newer:
			case <-ctx.Done():
				return
			}
		}
	}()
	return out, nil
}

func (s subscription) Cluster(ctx context.Context, name *string) (<-chan *model.Cluster, error) {
	return follow(ctx, s.root, name, func(c *model.Cluster) []*model.Cluster { return []*model.Cluster{c} })
}

func (s subscription) Findings(ctx context.Context, name *string, least *model.Severity) (<-chan *model.FindingEvent, error) {
	var told []finding.Finding
	return follow(ctx, s.root, name, func(c *model.Cluster) (events []*model.FindingEvent) {
		open := severe(c.View, least)
		opened, cleared := finding.Changes(told, open)
		told = open
		for i, f := range slices.Concat(cleared, opened) {
			events = append(events, &model.FindingEvent{Open: i >= len(cleared), Finding: new(findingOf(&f))})
		}
		return events
	})
}

func severe(v *monitor.View, least *model.Severity) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f finding.Finding) bool { return !severeEnough(f.Severity, least) })
}
