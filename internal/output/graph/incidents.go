package graph

import (
	"context"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/graph/model"
	"github.com/foghorn/foghorn/internal/output/report"
)

const mostFindingIDs = 100

func (clusterResolver) Finding(_ context.Context, c *model.Cluster, id string) (*model.Finding, error) {
	if a, found := c.Board.Account(c.View, id); found {
		return new(accountOf(&a)), nil
	}
	return nil, nil
}

func accountOf(a *view.Account) model.Finding {
	out := findingOf(&a.Finding, nil)
	out.Past, out.Until, out.Ending = a, unlessZero(a.Until), unlessZero(a.Ending)
	return out
}

// account is gathered only when it is asked for, since most queries list findings and no more.
func account(f *model.Finding) *view.Account {
	if f.Past != nil {
		return f.Past
	}
	return new(f.View.AccountOf(f.Of))
}

func (findingResolver) Damage(_ context.Context, f *model.Finding) ([]string, error) {
	return f.Of.Damage(finding.FewRanges), nil
}

func (findingResolver) Timeline(_ context.Context, f *model.Finding) ([]model.Stay, error) {
	return staysOf(account(f).Timeline), nil
}

func (findingResolver) Changes(_ context.Context, f *model.Finding) (changes []model.Change, _ error) {
	for _, c := range account(f).Changes {
		changes = append(changes, changeOf(c))
	}
	return changes, nil
}

func (findingResolver) Markdown(_ context.Context, f *model.Finding) (string, error) {
	return report.Markdown(account(f), func(t time.Time) string { return t.UTC().Format(report.Dated) }), nil
}

func (groupResolver) Timeline(_ context.Context, g *model.Group) ([]model.Stay, error) {
	return staysOf(view.TimelineOf(g.Of, time.Time{}, g.View.DataTime(), g.View.Log.Skew)), nil
}

func (clusterResolver) Incidents(_ context.Context, c *model.Cluster, first, offset int) (incidents []model.Incident, _ error) {
	shown, err := window(c.View.Incidents(), first, offset)
	for _, i := range shown {
		incident := model.Incident{Summary: i.Summary(), Reason: unlessZero(i.Reason), TotalCount: len(i.Findings)}
		for _, f := range i.Findings[:min(len(i.Findings), mostFindingIDs)] {
			incident.FindingIds = append(incident.FindingIds, f.ID)
		}
		incidents = append(incidents, incident)
	}
	return incidents, err
}

func (clusterResolver) Changes(_ context.Context, c *model.Cluster, first, offset int) (changes []model.Change, _ error) {
	all := c.View.Changes
	if err := checkPage(first, offset); err != nil {
		return nil, err
	}
	for _, change := range slices.Backward(all[:max(len(all)-offset, 0)]) {
		if len(changes) == first {
			break
		}
		changes = append(changes, changeOf(change))
	}
	return changes, nil
}

func changeOf(c view.Change) model.Change {
	return model.Change{At: c.At, Kind: string(c.Kind), Group: unlessZero(c.Group), Topic: unlessZero(c.Topic), Text: c.Text}
}

// staysOf gives times by Foghorn's clock, as all others are.
func staysOf(t view.Timeline) (stays []model.Stay) {
	ours := func(at time.Time) *time.Time { return when(at.Add(t.Skew), !at.IsZero()) }
	for i := range t.Stays {
		s := &t.Stays[i]
		stay := model.Stay{
			ID: s.Member.ID, InstanceID: unlessZero(s.Member.InstanceID), ClientID: s.Member.ClientID, Host: s.Member.Host,
			Joined: ours(s.Joined), Left: ours(s.Left), Back: ours(s.Back),
		}
		if !s.Left.IsZero() {
			stay.Verdict, stay.Reason = new(s.Verdict.Outcome()), new(s.Verdict.Reason.Text())
		}
		for _, at := range s.Commits {
			stay.Commits = append(stay.Commits, at.Time().Add(t.Skew))
		}
		stays = append(stays, stay)
	}
	return stays
}

func rangesOf(ranges []finding.Range) (out []model.OffsetRange) {
	for _, r := range ranges {
		out = append(out, model.OffsetRange{Topic: r.Topic, Partition: int(r.Partition), From: r.From, To: r.To, Times: unlessZero(r.Times), Bound: r.Bound})
	}
	return out
}
