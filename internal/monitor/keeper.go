package monitor

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/state"
)

const (
	aliveEvery = time.Minute     // and the groups that have findings
	saveEvery  = 5 * time.Minute // all that has changed

	// resumeWithin is the longest stop after which open findings count as still open.
	resumeWithin = 30 * time.Minute
)

// A Keeper writes one cluster's views, and what its judge learns, to the data directory.
type Keeper struct {
	cluster *board.Cluster
	monitor *Monitor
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
func NewKeeper(c *board.Cluster, m *Monitor, file *state.File, unopened error, log *slog.Logger) *Keeper {
	now := time.Now()
	k := &Keeper{
		cluster:  c,
		monitor:  m,
		file:     file,
		log:      log.With("cluster", c.Name),
		opened:   make(map[finding.Key]bool),
		savedAt:  now,
		unopened: unopened,
	}
	saved, err := file.Load(c.Name)
	earlier := judge.Earlier{Memory: func(group string) (judge.Memory, bool) { return file.Memory(c.Name, group) }}
	if now.Sub(saved.Alive) <= resumeWithin {
		earlier.Ended, earlier.Open = saved.Alive, saved.Open
	} else {
		for _, f := range saved.Open {
			k.unsaved.Cleared = append(k.unsaved.Cleared, state.Past{Finding: f, Until: saved.Alive})
		}
	}
	k.open = earlier.Open
	c.Remember(slices.Concat(saved.Past, k.unsaved.Cleared)...)
	m.judge.Resume(earlier)
	k.report(err)
	return k
}

// Run keeps each view until ctx ends, and then saves all that has been learned.
func (k *Keeper) Run(ctx context.Context) {
	for {
		v, newer := k.monitor.View()
		if v.Ready() {
			_ = k.cluster.Charts.Record(v, time.Now()) // the store's status holds the error
			k.keep(v, time.Now())
		}
		select {
		case <-newer:
		case <-ctx.Done():
			k.saveAll(time.Now())
			return
		}
	}
}

func (k *Keeper) keep(v *view.View, now time.Time) {
	opened, cleared := k.cluster.Compare(k.open, v.Findings, now)
	k.open, k.unsaved.Cleared = v.Findings, append(k.unsaved.Cleared, cleared...)
	changed := make(map[string]bool)
	for _, f := range opened {
		k.opened[f.Key()], changed[f.Group] = true, true
	}
	for _, f := range cleared {
		changed[f.Group] = true
	}

	switch {
	case now.Sub(k.savedAt) >= saveEvery:
		k.saveAll(now)
	case len(changed) > 0 || now.Sub(k.aliveAt) >= aliveEvery:
		// A finding rests on what was watched, which a crash must not lose.
		troubled := func(group string) bool { return changed[group] || hasFindings(v, group) }
		k.save(k.learned(troubled), finding.Critical, now)
	}
	// Until the brokers have listed every group, one that is absent may still exist.
	listed := v.Fresh() && !v.Snapshot.GroupsPartial && !v.Blind()
	if listed && now.Sub(k.prunedAt) >= saveEvery {
		k.prunedAt = now
		k.report(k.file.Prune(k.cluster.Name, v.Snapshot.Groups, now))
	}
}

func hasFindings(v *view.View, group string) bool {
	g := v.Group(group)
	return g != nil && len(g.Findings) > 0
}

func (k *Keeper) learned(only func(group string) bool) map[string]judge.Memory {
	k.monitor.mu.Lock()
	defer k.monitor.mu.Unlock()
	return k.monitor.judge.Learned(only)
}

func (k *Keeper) saveAll(now time.Time) {
	k.savedAt = now
	k.save(k.learned(nil), finding.Warning, now)
}

// save writes what is unsaved. Findings from a severity up are written again, so
// that their figures stay near the truth. After a failure, all is kept for the next try.
func (k *Keeper) save(learned map[string]judge.Memory, from finding.Severity, now time.Time) {
	c := &k.unsaved
	c.Learn(learned)
	c.Opened = slices.DeleteFunc(slices.Clone(k.open), func(f finding.Finding) bool {
		return !k.opened[f.Key()] && f.Severity.Rank() < from.Rank()
	})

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
	k.cluster.SetStorageError(cmp.Or(k.unopened, err))
	problem := k.cluster.StorageProblem()
	if problem != "" && !k.logged {
		k.log.Error("history is not being kept; live monitoring goes on", "problem", problem)
	}
	k.logged = problem != ""
}
