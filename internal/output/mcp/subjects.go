package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/report"
	"github.com/foghorn/foghorn/internal/text/words"
)

type nameArgs struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster,omitempty" jsonschema:"needed only if several have the name"`
	Offset  int    `json:"offset,omitempty" jsonschema:"the next_offset of the last reply"`
}

type groupReply struct {
	report.Group
	Standing      standing           `json:"data"`
	Team          string             `json:"team,omitempty"`
	NotChecked    string             `json:"not_checked,omitempty"`
	In            *float64           `json:"records_in_per_second,omitempty"`
	Out           *float64           `json:"records_out_per_second,omitempty"`
	MembersNeeded *int               `json:"members_needed,omitempty"`
	Findings      page[headline]     `json:"findings"`
	MemberList    page[member]       `json:"member_list"`
	Partitions    page[partitionLag] `json:"partitions_by_lag"`
}

type member struct {
	Client     string `json:"client_id"`
	Host       string `json:"host"`
	Partitions int    `json:"partitions"`
}

type partitionLag struct {
	cluster.TopicPartition
	Lag *int64 `json:"lag,omitempty"`
	lag int64
}

func (o *Options) group(args nameArgs) (reply groupReply, _ error) {
	v, g, err := lookUp(o, args.Cluster, "group", args.Name, (*view.View).GroupByHandle)
	if err != nil {
		return reply, err
	}
	var partitions []partitionLag
	for topic := range g.Reads() {
		for _, p := range g.Lag.Topic(topic).Partitions {
			lag := cluster.Maybe[int64]{Value: p.Records, Known: p.State == view.Measured}
			partitions = append(partitions, partitionLag{cluster.TopicPartition{Topic: topic, Partition: p.Number}, known(lag), p.Records})
		}
	}
	slices.SortStableFunc(partitions, func(a, b partitionLag) int { return cmp.Compare(b.lag, a.lag) })
	reply = groupReply{
		Group: report.GroupOf(g), Standing: standingOf(v), Team: v.Teams.OfGroup(g.Name).Name, NotChecked: cmp.Or(g.Problem, g.Doubt),
		In: rate(g.Lag.In), Out: rate(g.Lag.Out), MembersNeeded: known(g.Capacity.KeepUp),
		Findings: pageOf(g.Findings, args.Offset, headlineOf),
		MemberList: pageOf(g.Members, args.Offset, func(m cluster.Member) member {
			return member{words.Name(m.ClientID), words.Name(m.Host), len(m.Assigned)}
		}),
		Partitions: pageOf(partitions, args.Offset, same),
	}
	reply.Name, reply.Type = words.Handle(g.Name), words.Name(reply.Type)
	return reply, nil
}

type topicReply struct {
	Name       string          `json:"name"`
	Standing   standing        `json:"data"`
	Team       string          `json:"team,omitempty"`
	In         *float64        `json:"records_in_per_second,omitempty"`
	BytesIn    *float64        `json:"bytes_in_per_second,omitempty"`
	Estimated  bool            `json:"bytes_are_estimated,omitempty"`
	Size       *int64          `json:"size_bytes,omitempty"`
	LastWrite  time.Time       `json:"last_write,omitzero"`
	Findings   page[headline]  `json:"findings"`
	Producers  page[string]    `json:"named_producers"`
	Readers    page[string]    `json:"groups"`
	Partitions page[partition] `json:"partitions"`
}

type partition struct {
	Number   int     `json:"partition"`
	Leader   *int32  `json:"leader"` // null while it is offline
	Replicas []int32 `json:"replicas"`
	InSync   []int32 `json:"in_sync"`
}

func (o *Options) topic(args nameArgs) (reply topicReply, _ error) {
	v, t, err := lookUp(o, args.Cluster, "topic", args.Name, (*view.View).Topic)
	if err != nil {
		return reply, err
	}
	findings := slices.DeleteFunc(slices.Clone(v.Findings), func(f finding.Finding) bool { return f.Topic != t.Name && f.Facts.Topic != t.Name })
	var producers []string
	for _, w := range t.Writers {
		producers = append(producers, w.ClientID)
	}
	for _, p := range t.Transactors {
		producers = append(producers, p.ID)
	}
	partitions := make([]partition, len(t.Partitions))
	for i, p := range t.Partitions {
		partitions[i] = partition{i, known(cluster.Maybe[int32]{Value: p.Leader, Known: !p.Offline()}), p.Replicas, p.ISR}
	}
	return topicReply{
		Name: t.Name, Standing: standingOf(v), Team: v.Teams.OfTopic(t.Name).Name,
		In: rate(t.In), BytesIn: rate(t.BytesIn), Estimated: t.Estimated, Size: known(t.Bytes), LastWrite: t.Traffic.LastWrite.UTC().Truncate(time.Second),
		Findings:   pageOf(findings, args.Offset, headlineOf),
		Producers:  pageOf(producers, args.Offset, words.Name),
		Readers:    pageOf(t.Readers, args.Offset, words.Handle),
		Partitions: pageOf(partitions, args.Offset, same),
	}, nil
}

type whatIfArgs struct {
	Group   string  `json:"group"`
	Cluster string  `json:"cluster,omitempty" jsonschema:"needed only if several have the name"`
	Batch   int     `json:"max_poll_records,omitempty" jsonschema:"each of the three that is left out stays as it is"`
	Limit   int     `json:"max_poll_interval_ms,omitempty"`
	Record  float64 `json:"record_ms,omitempty" jsonschema:"the time that one record takes"`
}

type whatIfReply struct {
	Verdict string `json:"verdict"`
	Detail  string `json:"detail"`
	Paste   string `json:"settings,omitempty"`
}

func (o *Options) whatIf(args whatIfArgs) (reply whatIfReply, _ error) {
	_, g, err := lookUp(o, args.Cluster, "group", args.Group, (*view.View).GroupByHandle)
	if err != nil {
		return reply, err
	}
	t := view.Trial{Batch: float64(args.Batch), Limit: float64(args.Limit), Record: args.Record}
	if min(t.Batch, t.Limit, t.Record) < 0 || max(t.Batch, t.Limit, t.Record) > view.MostSetting {
		return reply, fmt.Errorf("each figure must be above 0, and at most %d", view.MostSetting)
	}
	outcome := g.WhatIf(t)
	return whatIfReply{outcome.Verdict, outcome.Detail, outcome.Paste}, nil
}
