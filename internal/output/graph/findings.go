package graph

import (
	"context"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/graph/model"
)

func findingOf(f *finding.Finding, v *view.View) model.Finding {
	facts := &f.Facts
	out := model.Finding{
		Of: f, View: v, ID: f.ID, Opened: unlessZero(f.Opened),
		Team: unlessZero(f.Team), Runbook: unlessZero(f.Runbook), Silenced: f.Silenced,
		Code: string(f.Code), Severity: model.Severity(strings.ToUpper(string(f.Severity))), Cluster: f.Cluster,
		Group: unlessZero(f.Group), Topic: unlessZero(f.Topic), Subject: unlessZero(f.Subject),
		Summary: f.Summary, Confidence: string(f.Confidence), Evidence: f.Evidence, Consequence: unlessZero(f.Consequence),
		Since: unlessZero(f.Since), Seen: unlessZero(f.Seen),
		Facts: &model.Facts{
			Evictions: unlessZero(facts.Evictions), Restarts: unlessZero(facts.Restarts),
			PollLimitMs: unlessZero(facts.PollLimitMs), BatchMs: unlessZero(facts.BatchMs), RecordMs: unlessZero(facts.RecordMs),
			MaxPollRecords: unlessZero(facts.MaxPollRecords), SafeMaxPollRecords: unlessZero(facts.SafeMaxPollRecords), SafeMaxPollIntervalMs: unlessZero(facts.SafeMaxPollIntervalMs),
			Removals: unlessZero(facts.Removals), SafeTimeoutMs: unlessZero(facts.SafeTimeoutMs),
			MembersNeeded: unlessZero(facts.MembersNeeded), MembersToCatchUp: unlessZero(facts.MembersToCatchUp),
			Members: facts.Members, Hosts: facts.Hosts, Topic: unlessZero(facts.Topic), Offset: facts.Offset,
			Partition: when(int(value(facts.Partition)), facts.Partition != nil), Records: unlessZero(facts.Records), TimeLeftMs: unlessZero(facts.TimeLeftMs),
			Connector: unlessZero(facts.Connector), TransactionalID: unlessZero(facts.TransactionalID),
			WaitedMs: unlessZero(facts.WaitedMs), UnknownPartitions: unlessZero(facts.UnknownPartitions),
			Repeated: rangesOf(facts.Repeated), Lost: rangesOf(facts.Lost), GivenUp: rangesOf(facts.GivenUp),
		},
	}
	for _, step := range f.Steps {
		out.Steps = append(out.Steps, model.Step{Text: step.Text, Paste: unlessZero(step.Paste), Link: unlessZero(step.Link)})
	}
	for _, e := range f.Explanations {
		out.Causes = append(out.Causes, string(e.Cause))
		out.Explanations = append(out.Explanations, model.Explanation{Cause: string(e.Cause), Text: e.Text, Test: unlessZero(e.Test)})
	}
	return out
}

// rankOf is 0, which lets everything through, where no severity is asked for.
func rankOf(least *model.Severity) int {
	return finding.Severity(strings.ToLower(string(value(least)))).Rank()
}

// findingPage filters and cuts count findings. at gives each, and node its answer.
func findingPage(count int, at func(int) *finding.Finding, node func(int) model.Finding, code, group *string, least *model.Severity, first, offset int) (*model.FindingPage, error) {
	var wanted finding.Code
	if code != nil {
		var err error
		if wanted, err = rules.ParseCode(*code); err != nil {
			return nil, err
		}
	}
	var matching []int
	for i, rank := 0, rankOf(least); i < count; i++ {
		if f := at(i); (code == nil || f.Code == wanted) && (group == nil || f.Group == *group) && f.Severity.Rank() >= rank {
			matching = append(matching, i)
		}
	}
	shown, err := window(matching, first, offset)
	page := &model.FindingPage{TotalCount: len(matching)}
	for _, i := range shown {
		page.Nodes = append(page.Nodes, node(i))
	}
	return page, err
}

func (clusterResolver) Findings(_ context.Context, c *model.Cluster, code, group *string, least *model.Severity, first, offset int) (*model.FindingPage, error) {
	open := c.View.Findings
	at := func(i int) *finding.Finding { return &open[i] }
	node := func(i int) model.Finding { return findingOf(at(i), c.View) }
	return findingPage(len(open), at, node, code, group, least, first, offset)
}

func (clusterResolver) PastFindings(_ context.Context, c *model.Cluster, code, group *string, least *model.Severity, first, offset int) (*model.FindingPage, error) {
	var past []*view.Account
	all := c.Board.Past()
	for i := range slices.Backward(all) {
		if c.View.Concerns(&all[i].Finding) {
			past = append(past, &all[i])
		}
	}
	at := func(i int) *finding.Finding { return &past[i].Finding }
	node := func(i int) model.Finding { return accountOf(past[i]) }
	return findingPage(len(past), at, node, code, group, least, first, offset)
}
