package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

type wrongArgs struct {
	Cluster string `json:"cluster,omitempty" jsonschema:"only this cluster"`
	Team    string `json:"team,omitempty" jsonschema:"only what concerns this team"`
	Offset  int    `json:"offset,omitempty" jsonschema:"the next_offset of the last reply"`
}

type wrongReply struct {
	Findings   page[headline] `json:"findings"`
	Clusters   page[standing] `json:"clusters"`
	NotChecked page[string]   `json:"not_checked"`
}

func same[T any](v T) T { return v }

func (o *Options) whatsWrong(args wrongArgs) (reply wrongReply, _ error) {
	views, err := o.views(args.Cluster)
	if err != nil {
		return reply, err
	}
	if teams := views[0].Teams; args.Team != "" && !teams.Has(args.Team) {
		return reply, fmt.Errorf("there is no team named %s. There are %s", words.Code(args.Team), cmp.Or(words.Names(teams.Names(), pageSize), "none"))
	}
	var findings []*finding.Finding
	var unchecked []string
	for _, v := range views {
		v = v.OfTeam(args.Team)
		for i := range v.Findings {
			findings = append(findings, &v.Findings[i])
		}
		for _, c := range v.Checks {
			if c.Status == finding.Unchecked {
				unchecked = append(unchecked, "In "+words.Code(v.Name)+": "+c.Text)
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b *finding.Finding) int { return rules.Compare(*a, *b) })
	return wrongReply{
		Findings:   pageOf(findings, args.Offset, func(f *finding.Finding) headline { return headlineOf(*f) }),
		Clusters:   pageOf(views, args.Offset, standingOf),
		NotChecked: pageOf(unchecked, args.Offset, same),
	}, nil
}

type findingArgs struct {
	ID string `json:"id" jsonschema:"from another tool's reply"`
}

type findingReply struct {
	finding.Finding
	Damage        []string     `json:"damage,omitempty"`
	ChangedBefore page[change] `json:"changed_just_before"`
	Cleared       time.Time    `json:"cleared,omitzero"`
	Ending        string       `json:"ending,omitempty"`
}

func (o *Options) finding(args findingArgs) (reply findingReply, _ error) {
	c, a := o.Board.Holding(args.ID)
	if c == nil {
		return reply, fmt.Errorf("there is no finding with the id %s. whats_wrong lists those that are open", words.Code(args.ID))
	}
	reply = findingReply{a.Finding, a.Damage(finding.FewRanges), pageOf(a.Before(), 0, changeOf), a.Until, a.Ending}
	// Lists that can be long are in the sentences already, and a huge name would fill a reply.
	f := &reply.Finding
	f.Facts.Members, f.Facts.Repeated, f.Facts.Lost, f.Facts.GivenUp, f.Causes = nil, nil, nil, nil, nil
	f.Group, f.Subject, f.Facts.Connector, f.Facts.TransactionalID = words.Handle(f.Group), words.Handle(f.Subject), words.Handle(f.Facts.Connector), words.Handle(f.Facts.TransactionalID)
	f.Steps = slices.Clone(f.Steps)
	for i := range f.Steps {
		if len(f.Steps[i].Paste) > finding.LongestPaste {
			f.Steps[i].Text, f.Steps[i].Paste = f.Steps[i].Text+" The lines to paste are on the finding's page.", ""
		}
	}
	return reply, nil
}

type changedArgs struct {
	Cluster string `json:"cluster,omitempty" jsonschema:"only this cluster"`
	Group   string `json:"group,omitempty" jsonschema:"only what bears on this group"`
	Topic   string `json:"topic,omitempty" jsonschema:"only what bears on this topic"`
	Minutes uint16 `json:"minutes,omitempty" jsonschema:"how far back; the default is 60"`
	Offset  int    `json:"offset,omitempty" jsonschema:"the next_offset of the last reply"`
}

type change struct {
	At      time.Time       `json:"at"`
	Cluster string          `json:"cluster,omitempty"`
	Kind    view.ChangeKind `json:"kind"`
	Text    string          `json:"text"`
}

// A changedReply has the clusters' standing, since one that cannot be seen shows no change.
type changedReply struct {
	page[change]
	Clusters page[standing] `json:"clusters"`
}

func changeOf(c view.Change) change {
	return change{At: c.At.UTC().Truncate(time.Second), Kind: c.Kind, Text: c.Text}
}

func (o *Options) whatChanged(args changedArgs) (reply changedReply, _ error) {
	views, err := o.views(args.Cluster)
	if err != nil {
		return reply, err
	}
	var changes []change
	var hasGroup, hasTopic bool
	for _, v := range views {
		group, topics := args.Group, []string{args.Topic}
		if g := v.GroupByHandle(args.Group); g != nil {
			group, topics = g.Name, slices.AppendSeq(topics, g.Reads())
		}
		// One that has been deleted may still have changes.
		hasGroup = hasGroup || v.Group(group) != nil || slices.ContainsFunc(v.Changes, func(c view.Change) bool { return c.Group == group })
		hasTopic = hasTopic || v.Topic(args.Topic) != nil || slices.ContainsFunc(v.Changes, func(c view.Change) bool { return c.Topic == args.Topic })
		since := v.Time.Add(-time.Duration(cmp.Or(args.Minutes, 60)) * time.Minute)
		for _, c := range v.Changes {
			if c.At.After(since) && (args.Group+args.Topic == "" || c.Concerns(group, topics)) {
				changes = append(changes, changeOf(c))
				changes[len(changes)-1].Cluster = v.Name
			}
		}
	}
	if args.Group != "" && !hasGroup {
		return reply, notSeen("group", args.Group)
	} else if args.Topic != "" && !hasTopic {
		return reply, notSeen("topic", args.Topic)
	}
	slices.SortStableFunc(changes, func(a, b change) int { return b.At.Compare(a.At) })
	return changedReply{pageOf(changes, args.Offset, same), pageOf(views, args.Offset, standingOf)}, nil
}
