package judge

import (
	"cmp"
	"time"

	"github.com/foghorn/foghorn/internal/judge/capacity"
	"github.com/foghorn/foghorn/internal/judge/delivery"
	"github.com/foghorn/foghorn/internal/judge/eviction"
	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/judge/traffic"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Memory is what has been learned of one group that a restart would lose.
type Memory struct {
	Watched  time.Time // since when, without a long stop
	Roster   roster.Memory
	Pace     pace.Memory
	Lag      lag.Memory
	Capacity capacity.Tracker

	Interruptions view.Interruptions

	Deliveries delivery.Memory
	// Evictions is nil in what Learned returns, if they have not changed since it last did.
	Evictions *eviction.Memory
}

// Earlier is what an earlier run left.
type Earlier struct {
	// Ended is when that run ended, if so lately that this one carries it on. Otherwise it is zero.
	Ended   time.Time
	Open    []finding.Finding
	Changes []view.Change           // oldest first
	Weeks   map[string]traffic.Week // by topic
	// Memory looks one group up, so that only those that still exist are loaded.
	Memory func(group string) (Memory, bool)
}

type earlier struct {
	ended  time.Time
	open   map[string][]finding.Finding // of the groups that have not been seen since
	memory func(group string) (Memory, bool)

	// These are of the topics that have not been seen since.
	weeks    map[string]traffic.Week
	silences map[string]view.Silence
}

// Resume gives a new judge what an earlier run left.
func (j *Judge) Resume(e Earlier) {
	j.earlier = earlier{e.Ended, make(map[string][]finding.Finding), e.Memory, e.Weeks, make(map[string]view.Silence)}
	j.sight.wholeAt = e.Ended
	for _, f := range e.Open {
		f.Seen = cmp.Or(f.Seen, e.Ended)
		f.Identify()
		if f.Code == rules.TopicSilent.Code && f.Facts.Records > 0 {
			j.earlier.silences[f.Topic] = view.Silence{Since: f.Since, Usual: f.Facts.Records, Unusual: f.Severity != finding.Notice}
		}
		j.earlier.open[f.Group] = append(j.earlier.open[f.Group], f)
	}
	if !e.Ended.IsZero() {
		j.tracker.Restore(j.earlier.open[""], e.Ended)
	}
	delete(j.earlier.open, "")
	j.changes.Restore(e.Changes)
	j.view.Findings, j.view.Changes = j.earlier.unclaimed(), e.Changes
}

func (e *earlier) unclaimed() (findings []finding.Finding) {
	for _, open := range e.open {
		findings = append(findings, open...)
	}
	return findings
}

func (g *group) restore() {
	e := &g.judge.earlier
	if g.name != "" {
		g.tracker.Restore(e.open[g.name], e.ended)
		delete(e.open, g.name)
	}
	if e.memory == nil {
		return
	}
	memory, found := e.memory(g.name)
	if !found {
		return
	}
	// A group that appears later has been away, whatever Foghorn did.
	g.resumed = !e.ended.IsZero() && !g.listed.After(g.judge.started.Add(unlistedFor))
	g.restoreHistory(memory)
	g.deliveries.Restore(memory.Deliveries)
	g.sight.add(memory.Interruptions)
	if g.resumed {
		g.watched, g.capacity = memory.Watched, memory.Capacity
		g.judge.book.Restore(g.name, memory.Lag)
	}
}

func (g *group) restoreHistory(memory Memory) {
	evictions := cmp.Or(memory.Evictions, &eviction.Memory{})
	g.roster.Restore(memory.Roster, g.ledger.Restore(evictions), evictions.Count.Forgotten, g.resumed)
	g.pace.Restore(memory.Pace)
}

// saving says whether a group's memory has changed since it was last taken.
type saving struct {
	due        bool
	at         time.Time
	lastActive time.Time
	newcomer   time.Time
	ledger     int // its revision
}

// resaveEvery keeps it on record that a quiet group still has its members.
const resaveEvery = time.Hour

func (s *saving) note(g *view.Group, newcomer time.Time) {
	r := &g.Roster
	changed := !r.LastActive.Equal(s.lastActive) || !newcomer.Equal(s.newcomer)
	changing := len(r.Waits) > 0 || r.Rebalancing.Count > 0
	s.due = s.due || changed || changing
	s.lastActive, s.newcomer = r.LastActive, newcomer
}

// Learned returns the memory of the groups that have learned something since
// the last call. If only is not nil, it is limited to the groups that pass it.
func (j *Judge) Learned(only func(group string) bool) map[string]Memory {
	learned := make(map[string]Memory)
	for name, g := range j.groups {
		s, now := &g.saving, g.sample.Time
		quiet := len(g.roster.Members()) > 0 && now.Sub(s.at) > resaveEvery
		due := s.due || quiet || s.ledger != g.ledger.Revision()
		if !due || g.sample.Source == view.Replaying || g.briefing.provisional() || only != nil && !only(name) {
			continue
		}
		memory := Memory{
			Watched:  cmp.Or(g.watched, j.started),
			Roster:   g.roster.Memory(&g.sample),
			Pace:     g.pace.Memory(),
			Lag:      j.book.Memory(name),
			Capacity: g.capacity,
		}
		memory.Deliveries, memory.Interruptions = g.deliveries.Memory(), g.sight.interruptions
		if s.ledger != g.ledger.Revision() {
			memory.Evictions = g.ledger.Memory()
		}
		s.due, s.at, s.ledger = false, now, g.ledger.Revision()
		learned[name] = memory
	}
	return learned
}
