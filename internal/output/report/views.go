package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// OfViews reports on clusters. asked lists the groups that the user named, if any.
func OfViews(views []*view.View, asked []string) *Report {
	r := &Report{Detail: len(asked) > 0}
	var reached []string
	for _, v := range views {
		prefix := ""
		if len(views) > 1 {
			prefix = "Cluster " + words.Code(v.Name) + ": "
		}
		if problem := problemOf(v); problem != "" {
			r.Problems = append(r.Problems, prefix+problem)
		}
		if v.DataTime().IsZero() || v.Snapshot == nil && v.Problem != "" {
			continue
		}
		reached = append(reached, v.Name)
		r.Findings = append(r.Findings, v.Findings...)
		for _, c := range v.Checks {
			r.Checks = append(r.Checks, finding.Check{Status: c.Status, Text: prefix + c.Text})
		}
		for i := range v.Groups {
			r.Groups = append(r.Groups, GroupOf(&v.Groups[i]))
		}
	}
	missing := slices.DeleteFunc(slices.Clone(asked), func(name string) bool {
		return slices.ContainsFunc(r.Groups, func(g Group) bool { return g.Name == name })
	})
	if len(r.Problems) == 0 && len(missing) > 0 {
		r.Problems = append(r.Problems, fmt.Sprintf("There is no group %s, or this login may not see it. Names are case-sensitive; leave out --group to check all.", words.Names(missing, 10)))
	}
	slices.SortFunc(r.Findings, rules.Compare)
	if len(reached) > 0 {
		r.Subject = fmt.Sprintf("%s in %s %s", words.Count(len(r.Groups), "group"), words.Verb(len(reached), "cluster", "clusters"), words.Names(reached, 3))
	}
	return r
}

// problemOf says why a view cannot pass for a check, if it cannot.
func problemOf(v *view.View) string {
	unjudged := func(g view.Group) bool { return g.Problem != "" || g.AwaitsHistory() }
	unmeasured := func(g view.Group) bool { return g.Lag.Unread > 0 && !g.Lag.Records.Known && len(g.Findings) == 0 }
	switch {
	case v.Problem != "":
		return v.Problem
	case !v.Ready():
		return "The check was stopped before the cluster answered."
	case v.Cut && finding.Worst(v.Findings).Rank() < finding.Warning.Rank():
		return "The capture is cut short or damaged, and nothing is wrong as far as it goes. Copy or record it again."
	case !v.Brokers:
	case v.Blind():
		return "This login sees no topics, so no lag could be checked. Grant it the rights that are named below."
	case v.Snapshot.GroupsHidden && len(v.Groups) == 0:
		return "This login sees no groups, so none could be checked. Grant it " + cluster.DescribeGroups + "."
	case len(v.Groups) > 0 && !slices.ContainsFunc(v.Groups, func(g view.Group) bool { return !unjudged(g) && !unmeasured(g) }):
		return "No group could be judged. See below for why."
	case v.Snapshot.GroupsPartial:
		return "A broker did not list its groups, so some may be missing. It is away, or still starting."
	case slices.ContainsFunc(v.Groups, func(g view.Group) bool { return g.Problem == "" && g.Late }):
		return "Reading fell behind the groups' commits, so some could not be judged. See below."
	case slices.ContainsFunc(v.Groups, func(g view.Group) bool { return g.Problem == "" && (g.AwaitsHistory() || g.Evictions.Undated) }):
		return whyUnfinished(v)
	}
	return ""
}

// whyUnfinished says why some group still waits for its history, or for the dates of its records.
func whyUnfinished(v *view.View) string {
	switch {
	case v.Replayed:
		return "The capture ends before all recent history was read. Record for longer."
	case v.Stopped:
		return "The check was stopped before all recent history was read."
	case v.OutOfTime:
		return "The deadline came before all recent history was read. Allow more time with --deadline, or name a group with --group."
	case slices.ContainsFunc(v.Groups, func(g view.Group) bool { return g.Problem == "" && g.AwaitsHistory() }):
		return "Part of `" + cluster.OffsetsTopic + "` has yet to be read, as when its leader has just changed. Check again."
	}
	return "The brokers did not say when some records were written, so not every member that left could be judged. Check again."
}

// GroupOf returns a group's main figures.
func GroupOf(g *view.Group) Group {
	out := Group{
		Cluster: g.Cluster, Name: g.Name, Type: string(g.Type), State: g.State,
		Client: string(g.Pace.Client), Commits: string(g.Pace.Style.Kind),
		LagUncommitted: g.Lag.Uncommitted, LagPartial: g.Lag.Unread > 0, PollLimitMs: g.Pace.Limit.Value.Milliseconds(),
	}
	if !g.Consumes() {
		out.Type = g.Protocol
	}
	if g.Problem == "" {
		out.Members = new(len(g.Members))
	}
	if g.Lag.Records.Known {
		out.Lag = new(g.Lag.Records.Value)
	}
	if g.Lag.Age.Known {
		out.LagMs = new(g.Lag.Age.Value.Milliseconds())
	}
	ms := func(d time.Duration) *float64 {
		return new(float64(d.Round(10*time.Microsecond).Microseconds()) / 1000)
	}
	if record := g.Record(); record.Known {
		out.RecordMs = ms(record.Value)
	} else if most := g.Pace.Record.High; most > 0 {
		out.RecordMsAtMost = ms(most)
	}
	if g.PollBound() {
		out.LargestBatch = g.SeenBudget().LargestBatch()
	}
	return out
}

// describe writes a group's figures as one sentence.
func (g *Group) describe() string {
	var parts []string
	add := func(known bool, text func() string) {
		if known {
			parts = append(parts, text())
		}
	}
	add(g.Type != "", func() string { return words.Plain(g.Type) })
	add(g.State != "", func() string { return words.Plain(g.State) })
	add(g.Members != nil, func() string { return words.Count(*g.Members, "member") })
	add(g.Client != "", func() string { return "client " + g.Client })
	add(g.Lag == nil, func() string { return "lag unknown" })
	add(g.Lag != nil && !g.LagPartial, func() string { return "lag " + words.Count(*g.Lag, "record") })
	add(g.Lag != nil && g.LagPartial, func() string { return "lag at least " + words.Count(*g.Lag, "record") })
	add(g.LagUncommitted > 0, func() string { return "up to " + words.Number(g.LagUncommitted) + " never committed" })
	add(g.LagMs != nil && *g.LagMs > 0, func() string { return words.Duration(millis(float64(*g.LagMs))) + " behind" })
	add(g.PollLimitMs > 0, func() string { return "poll limit " + words.Duration(millis(float64(g.PollLimitMs))) })
	add(g.Commits != "", func() string { return "commits " + g.Commits })
	add(g.RecordMs != nil, func() string { return "about " + words.Duration(millis(*g.RecordMs)) + " a record" })
	add(g.RecordMsAtMost != nil, func() string { return "under " + words.Duration(millis(*g.RecordMsAtMost)) + " a record" })
	add(g.LargestBatch > 0, func() string { return "survives a batch of " + words.Number(g.LargestBatch) })
	return words.Code(g.Name) + ": " + strings.Join(parts, ", ") + "."
}
