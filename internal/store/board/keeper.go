package board

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/store/state"
)

const (
	aliveEvery = time.Minute
	saveEvery  = 5 * time.Minute // all that has changed; a finding's group is saved when it opens
	pruneEvery = 24 * time.Hour

	// resumeWithin is the longest stop after which open findings count as still open.
	resumeWithin = 30 * time.Minute
)

// A Keeper writes one cluster's views to the data directory.
type Keeper struct {
	cluster *Cluster
	monitor *monitor.Monitor
	file    *state.File
	log     *slog.Logger

	open                       []finding.Finding
	opened                     map[finding.Key]bool // and not yet saved
	unsaved                    state.Change
	aliveAt, savedAt, prunedAt time.Time
	unopened                   error
	logged                     bool
}

// NewKeeper gives a cluster and its monitor, which must not be running yet, what
// an earlier run saved. If the file is nil, unopened says why.
func NewKeeper(c *Cluster, m *monitor.Monitor, file *state.File, unopened error, log *slog.Logger) *Keeper {
	now := time.Now()
	k := &Keeper{
		cluster: c, monitor: m, file: file, log: log.With("cluster", c.Name), unopened: unopened,
		opened: make(map[finding.Key]bool), savedAt: now, prunedAt: now.Add(time.Hour - pruneEvery),
	}
	saved, err := file.Load(c.Name)
	if now.Sub(saved.Alive) > resumeWithin {
		for _, f := range saved.Open {
			k.unsaved.Cleared = append(k.unsaved.Cleared, state.Past{Finding: f, Until: saved.Alive})
		}
		saved.Open = nil
	}
	k.open = saved.Open
	c.Remember(slices.Concat(saved.Past, k.unsaved.Cleared)...)
	m.Restore(saved.Pace, saved.Open)
	k.report(err)
	return k
}

// Run keeps each view until ctx ends, and then saves all that has been learned.
func (k *Keeper) Run(ctx context.Context) {
	for {
		v, newer := k.monitor.View()
		if v.Ready() {
			_ = k.cluster.Charts.Record(v) // the store's status holds the error
			k.keep(v, time.Now())
		}
		select {
		case <-newer:
		case <-ctx.Done():
			k.save(k.monitor.Learned(nil), time.Now())
			return
		}
	}
}

func (k *Keeper) keep(v *monitor.View, now time.Time) {
	all := now.Sub(k.savedAt) >= saveEvery
	opened, cleared := finding.Changes(k.open, v.Findings)
	k.open = v.Findings
	changed := make(map[string]bool)
	for _, f := range opened {
		k.opened[f.Key()], changed[f.Group] = true, true
	}
	for _, f := range slices.Backward(cleared) {
		k.unsaved.Cleared, changed[f.Group] = append(k.unsaved.Cleared, state.Past{Finding: f, Until: now}), true
	}
	if len(cleared) > 0 {
		k.cluster.Remember(k.unsaved.Cleared[len(k.unsaved.Cleared)-len(cleared):]...)
	}

	switch {
	case all:
		k.savedAt = now
		k.save(k.monitor.Learned(nil), now)
	case len(changed) > 0 || now.Sub(k.aliveAt) >= aliveEvery:
		// A prediction rests on what was watched, which a crash must not lose.
		k.save(k.monitor.Learned(func(group string) bool { return changed[group] || predicted(v, group) }), now)
	}
	if now.Sub(k.prunedAt) >= pruneEvery && v.Fresh() {
		k.prunedAt = now
		k.report(k.file.Prune(k.cluster.Name, func(group string) bool { return v.Group(group) != nil }, now))
	}
}

func predicted(v *monitor.View, group string) bool {
	g := v.Group(group)
	return g != nil && slices.ContainsFunc(g.Findings, func(f finding.Finding) bool { return f.Code == finding.LatentOverrun })
}

// save writes what is unsaved. After a failure it is kept for the next try.
func (k *Keeper) save(learned map[string]pace.Memory, now time.Time) {
	c := &k.unsaved
	if c.Pace == nil {
		c.Pace = make(map[string]pace.Memory)
	}
	maps.Copy(c.Pace, learned)
	// A critical finding is written again each time, so that its figures stay near the truth.
	c.Opened = slices.DeleteFunc(slices.Clone(k.open), func(f finding.Finding) bool { return !k.opened[f.Key()] && f.Severity != finding.Critical })

	k.aliveAt = now
	err := k.file.Save(k.cluster.Name, *c, now)
	if err == nil {
		*c = state.Change{}
		clear(k.opened)
	} else {
		c.Cleared = c.Cleared[max(len(c.Cleared)-state.MaxPast, 0):]
	}
	k.report(err)
}

// report shows a storage problem on the pages, and logs it once.
func (k *Keeper) report(err error) {
	if k.unopened != nil {
		err = k.unopened
	}
	k.cluster.mu.Lock()
	if k.cluster.problem = ""; err != nil {
		k.cluster.problem = err.Error()
	}
	k.cluster.mu.Unlock()
	problem := k.cluster.StorageProblem()
	if problem != "" && !k.logged {
		k.log.Error("history is not being kept; live monitoring goes on", "problem", problem)
	}
	k.logged = problem != ""
}
