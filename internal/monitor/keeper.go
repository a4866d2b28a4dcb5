package monitor

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/state"
)

const (
	aliveEvery = time.Minute     // and the groups that have findings
	saveEvery  = 5 * time.Minute // all that has changed
	weeksEvery = time.Hour       // the topics' weeks, which are written whole

	// Groups are saved in shares, one each minute. All at once would be the peak of the process's memory.
	shares = 5

	// resumeWithin is the longest stop after which open findings count as still open.
	resumeWithin = 30 * time.Minute
)

// A Keeper writes one cluster's views, and what its judge learns, to the data directory.
type Keeper struct {
	cluster *board.Cluster
	monitor *Monitor
	file    *state.File
	log     *slog.Logger

	last              *view.View
	lastChange        uint64               // the number of the last that has been taken
	opened            map[finding.Key]bool // and not yet saved
	unsaved           state.Change
	aliveAt, prunedAt time.Time
	shareDue          [shares]time.Time
	weeksAt           time.Time
	loaded            bool // what an earlier run saved has been read

	fileErr      error // of the last use of the file
	loggedDown   bool
	loggedLosses map[string]bool // by where each is kept
}

// NewKeeper gives a cluster and its monitor, which must not be running yet, what
// an earlier run saved.
func NewKeeper(c *board.Cluster, m *Monitor, file *state.File, log *slog.Logger) *Keeper {
	now := time.Now()
	k := &Keeper{
		cluster: c,
		monitor: m,
		file:    file,
		log:     log.With("cluster", c.Name),
		opened:  make(map[finding.Key]bool),
		weeksAt: now,

		loggedLosses: make(map[string]bool),
	}
	for i := range k.shareDue {
		k.shareDue[i] = now.Add(saveEvery - time.Duration(i)*aliveEvery)
	}
	saved, err := file.Load(c.Name)
	k.loaded = err == nil
	earlier := judge.Earlier{Memory: func(group string) (judge.Memory, bool) { return file.Memory(c.Name, group) }}
	if now.Sub(saved.Alive) <= resumeWithin {
		earlier.Ended, earlier.Open = saved.Alive, saved.Open
	} else {
		for _, f := range saved.Open {
			k.unsaved.Cleared = append(k.unsaved.Cleared, state.Past{Finding: f, Until: saved.Alive, Ending: rules.Unwatched})
		}
	}
	earlier.Changes, earlier.Weeks = saved.Changes, saved.Weeks
	k.last, k.lastChange = &view.View{Findings: earlier.Open}, series.Last(saved.Changes).Number
	c.Remember(slices.Concat(saved.Past, k.unsaved.Cleared)...)
	m.resume(earlier)
	k.report(err)
	return k
}

// Run keeps each view until ctx ends, and then saves all that has been learned.
func (k *Keeper) Run(ctx context.Context) {
	for {
		v, newer := k.cluster.View()
		if v.Ready() {
			if !v.Time.Equal(k.last.Time) || v.Took != k.last.Took { // or only its marks are new
				_ = k.cluster.Charts.Record(v, time.Now()) // the store's status holds the error
			}
			k.keep(v, time.Now())
			k.report(k.fileErr) // history may have failed or recovered meanwhile
		}
		select {
		case <-newer:
		case <-ctx.Done():
			k.takeWeeks(time.Now())
			k.save(k.learned(nil), finding.Warning, time.Now())
			return
		}
	}
}

func (k *Keeper) keep(v *view.View, now time.Time) {
	opened, cleared := k.cluster.Compare(k.last, v, now)
	k.last, k.unsaved.Cleared = v, append(k.unsaved.Cleared, cleared...)
	unseen := int(min(series.Last(v.Changes).Number-k.lastChange, uint64(len(v.Changes))))
	k.unsaved.Changes = series.Tail(append(k.unsaved.Changes, series.Tail(v.Changes, unseen)...), view.MostChanges)
	k.lastChange = series.Last(v.Changes).Number
	changed := make(map[string]bool)
	for _, f := range opened {
		k.opened[f.Key()], changed[f.Group] = true, true
	}
	for _, f := range cleared {
		changed[f.Group] = true
	}

	if now.Sub(k.weeksAt) >= weeksEvery {
		k.takeWeeks(now)
	}
	if len(changed) > 0 || now.Sub(k.aliveAt) >= aliveEvery {
		from, due := finding.Critical, k.dueShares(now)
		if due[0] {
			from = finding.Warning
		}
		// A finding rests on what was watched, which a crash must not lose.
		k.save(k.learned(func(group string) bool {
			return changed[group] || hasFindings(v, group) || due[xxhash.Sum64String(group)%shares]
		}), from, now)
	}
	// Until the brokers have listed every group, one that is absent may still exist.
	listed := v.Fresh() && !v.Snapshot.GroupsPartial && !v.Blind()
	if listed && k.loaded && now.Sub(k.prunedAt) >= saveEvery {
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

func (k *Keeper) takeWeeks(now time.Time) {
	k.monitor.mu.Lock()
	defer k.monitor.mu.Unlock()
	if k.loaded { // or they would take the place of a whole week
		k.unsaved.Weeks, k.weeksAt = k.monitor.judge.Weeks(), now
	}
}

// dueShares says which shares of the groups have their turn.
func (k *Keeper) dueShares(now time.Time) (due [shares]bool) {
	for i, at := range k.shareDue {
		if due[i] = !now.Before(at); due[i] {
			k.shareDue[i] = now.Add(saveEvery)
		}
	}
	return due
}

// save writes what is unsaved. Findings from a severity up are written again, so
// that their figures stay near the truth. After a failure, all is kept for the next try.
func (k *Keeper) save(learned map[string]judge.Memory, from finding.Severity, now time.Time) {
	c := &k.unsaved
	err := k.loadLate()
	c.Learn(learned)
	c.Opened = slices.DeleteFunc(slices.Clone(k.last.Findings), func(f finding.Finding) bool {
		return !k.opened[f.Key()] && f.Severity.Rank() < from.Rank()
	})

	k.aliveAt = now
	if err == nil {
		err = k.file.Save(k.cluster.Name, *c, now)
	}
	if err == nil {
		*c = state.Change{}
		clear(k.opened)
	} else {
		c.Cleared = state.Kept(c.Cleared)
	}
	k.report(err)
}

// loadLate takes up the findings of a file that could not be opened at first.
// This run has judged afresh, so those that were open ended with the earlier one.
func (k *Keeper) loadLate() error {
	if k.loaded {
		return nil
	}
	saved, err := k.file.Load(k.cluster.Name)
	if err != nil {
		return err
	}
	var ended []state.Past
	for _, f := range saved.Open {
		ended = append(ended, state.Past{Finding: f, Until: saved.Alive, Ending: rules.Unwatched})
	}
	k.unsaved.Cleared = slices.Concat(ended, k.unsaved.Cleared)
	k.cluster.RememberEarlier(slices.Concat(saved.Past, ended))
	k.loaded = true
	return nil
}

// report shows the state of storage on the pages, and logs each change once.
func (k *Keeper) report(err error) {
	k.fileErr = err
	k.cluster.SetStorage(err, k.file.Losses())
	for _, loss := range k.cluster.Losses() {
		if !k.loggedLosses[loss.KeptIn] {
			k.loggedLosses[loss.KeptIn] = true
			k.log.Error("damaged storage was set aside; monitoring goes on", "problem", loss.String())
		}
	}
	problem := k.cluster.StorageProblem()
	switch {
	case problem != "" && !k.loggedDown:
		k.log.Error("history is not being kept; live monitoring goes on", "problem", problem)
	case problem == "" && k.loggedDown:
		k.log.Info("history is being kept again")
	}
	k.loggedDown = problem != ""
}
