package alert

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/finding"
)

const (
	// openAfter lets a warning that is about to become something worse, or to
	// vanish, do so before anyone is told. A critical finding does not wait.
	openAfter = 30 * time.Second

	// A finding must stay away for clearAfter. Each time that it comes back
	// within flapWindow of being called clear, that time doubles.
	clearAfter, longestClear = time.Minute, 32 * time.Minute
	flapWindow               = 30 * time.Minute

	// leastFiring is how long Alertmanager must know of an alert to tell anyone: three times its default group_wait.
	leastFiring = 90 * time.Second

	keepUntold = 24 * time.Hour // news that a receiver has not taken by then is dropped
)

// A ledger is what one receiver should know, and what it has been told.
// Delivery works off the difference, so an outage loses nothing and queues
// nothing: however long it lasts, each finding has one entry.
type ledger map[entryKey]*entry

type entryKey struct {
	finding.Key
	severity finding.Severity
}

type entry struct {
	Alert
	first, last time.Time // when it was seen
	patience    time.Duration
	restored    bool // and not seen since

	raised   bool      // it has been open for long enough to tell
	told     bool      // the receiver knows the present state
	toldOpen bool      // the receiver was last told that it is open
	sentAt   time.Time // when
	openAt   time.Time // when it was first told so
	dueAt    time.Time // since when there has been news
}

// observe takes the findings that are open now.
func (l ledger) observe(open []Alert, to Kind, now time.Time) {
	for _, a := range open {
		key := entryKey{a.Key(), a.Severity}
		e := l[key]
		if a.quiet {
			l.hush(key, to, now)
			continue
		}
		switch {
		case e == nil:
			// It may have opened before a restart.
			e = &entry{first: series.Earliest(a.Opened, now), patience: clearAfter}
			l[key] = e
		case !e.firing():
			e.patience = min(2*e.patience, longestClear)
			e.told = e.toldOpen && !e.quiet
		case e.quiet:
			e.told = false
		case e.restored:
			e.patience = clearAfter
		}
		e.Alert, e.last, e.restored = a, now, false
		e.raised = e.raised || a.Severity == finding.Critical || now.Sub(e.first) >= openAfter
	}
	for key, e := range l {
		switch away := now.Sub(e.last); {
		case away == 0:
		case !e.raised, e.told && !e.firing() && away > e.patience+flapWindow, away > keepUntold:
			delete(l, key)
		case e.firing() && away >= e.patience:
			e.Cleared, e.told = e.last, false
		}
		if e.raised && !e.told {
			e.dueAt = cmp.Or(e.dueAt, now)
		} else {
			e.dueAt = time.Time{}
		}
	}
}

// hush takes a finding that is open, and is to alert this receiver no more for now. One that has
// been told still hears of its clearing. Alertmanager would go on repeating it, and so is told to stop.
func (l ledger) hush(key entryKey, to Kind, now time.Time) {
	switch e := l[key]; {
	case e == nil:
	case !e.toldOpen:
		delete(l, key)
	case to == Alertmanager:
		e.Cleared, e.last, e.told, e.quiet = now, now, false, true
	default:
		e.Cleared, e.last, e.told, e.quiet = time.Time{}, now, true, true
	}
}

// due returns what to send, worst first. For Alertmanager, that includes open alerts whose lease needs renewing.
func (l ledger) due(now time.Time, to Kind) (due []*entry) {
	for _, e := range l {
		renew := to == Alertmanager && e.firing() && now.Sub(e.sentAt) >= resendEvery
		tooSoon := to == Alertmanager && !e.firing() && e.toldOpen && !e.quiet && now.Sub(e.openAt) < leastFiring
		if e.raised && (!e.told || renew) && !tooSoon {
			due = append(due, e)
		}
	}
	slices.SortFunc(due, func(a, b *entry) int { return rules.Compare(a.Finding, b.Finding) })
	return due
}

// missed reports whether it opened and cleared while the receiver was away.
func (e *entry) missed() bool { return !e.firing() && !e.toldOpen }

// alertsOf returns the alerts to send. One that was missed is sent as both, so that it is not a
// clearing of nothing. Alertmanager would merge the two, so it is told of the clearing later.
func alertsOf(due []*entry, to Kind) (alerts []Alert) {
	for _, e := range due {
		if e.missed() {
			opened := e.Alert
			opened.Cleared = time.Time{}
			alerts = append(alerts, opened)
		}
		if !e.missed() || to != Alertmanager {
			alerts = append(alerts, e.Alert)
		}
	}
	return alerts
}

// delivered notes a successful send, and reports whether the receiver's knowledge changed.
func delivered(due []*entry, to Kind, now time.Time) (changed bool) {
	for _, e := range due {
		open := e.firing() || e.missed() && to == Alertmanager
		if open && !e.toldOpen {
			e.openAt = now
		}
		changed = changed || e.toldOpen != open || !e.told
		e.told, e.toldOpen, e.sentAt = open == e.firing(), open, now
	}
	return changed
}

// known returns the findings that the receiver believes to be open.
func (l ledger) known() (open []finding.Finding) {
	for _, e := range l {
		if e.toldOpen {
			open = append(open, e.Finding)
			open[len(open)-1].Silenced = e.quiet // its silence may end while Foghorn is stopped
		}
	}
	return open
}

// quiet counts those of them that are silenced.
func (l ledger) quiet() (n int) {
	for _, e := range l {
		if e.toldOpen && e.quiet {
			n++
		}
	}
	return n
}

// restore starts a ledger from what the receiver was told before a restart.
func restore(told []finding.Finding, link func(*finding.Finding) string, now time.Time) ledger {
	l := make(ledger)
	for _, f := range told {
		// A restarted monitor needs a while to see everything again.
		l[entryKey{f.Key(), f.Severity}] = &entry{Alert: Alert{Finding: f, Link: link(&f), quiet: f.Silenced}, first: now, last: now, patience: 4 * clearAfter, restored: true, raised: true, told: true, toldOpen: true}
	}
	return l
}
