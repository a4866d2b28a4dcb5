package alert

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// People read chats and e-mail, so the findings of one incident wait for each other, and go as one item.

// A wait ends when no more news has come for quiet, or after longest. These are tuned.
type wait struct{ quiet, longest time.Duration }

var (
	forCritical = wait{6 * time.Second, 20 * time.Second}
	forTheRest  = wait{30 * time.Second, 3 * time.Minute}
	// forStragglers is for an incident of which the same news has been told.
	forStragglers = wait{3 * time.Minute, 15 * time.Minute}
)

// A gathering is the alerts of one incident that have opened, or that have cleared.
type gathering struct {
	incident finding.Incident // all its findings that have done the same, so far
	open     int              // how many of its findings are open
}

// A kind is what makes two alerts the same news.
type kind struct {
	code     finding.Code
	severity finding.Severity
}

func kindOf(f *finding.Finding) kind { return kind{f.Code, f.Severity} }

// gather leaves out of what is due those whose incident may have more news soon, and marks the rest with theirs.
func (l ledger) gather(due []*entry, now time.Time) []*entry {
	if len(due) == 0 {
		return nil
	}
	entries, findings := make(map[*finding.Finding]*entry, len(l)), make([]*finding.Finding, 0, len(l))
	for _, e := range l {
		e.gathering = nil
		entries[&e.Finding], findings = e, append(findings, &e.Finding)
	}
	slices.SortFunc(findings, func(a, b *finding.Finding) int { return rules.Compare(*a, *b) })
	held := make(map[*entry]bool)
	for _, incident := range finding.Incidents(findings) {
		var members []*entry
		for _, f := range incident.Findings {
			members = append(members, entries[f])
		}
		if len(members) > 1 {
			gatherNews(members, incident.Reason, true, now, held)
			gatherNews(members, incident.Reason, false, now, held)
		}
	}
	return slices.DeleteFunc(slices.Clone(due), func(e *entry) bool { return held[e] })
}

// gatherNews takes the members of an incident that are open, or those that are not.
func gatherNews(members []*entry, reason string, open bool, now time.Time, held map[*entry]bool) {
	g := &gathering{incident: finding.Incident{Reason: reason}}
	var news []*entry
	var first, last time.Time
	var coming bool
	told := make(map[kind]int)
	for _, e := range members {
		if e.firing() {
			g.open++
		}
		switch {
		case e.firing() != open:
			if !open && e.last.Before(now) { // it has gone, and has yet to be called clear
				coming = true
			}
			continue
		case !e.raised:
			coming = true
		case e.told:
			told[kindOf(&e.Finding)]++
		default:
			news, first, last = append(news, e), series.Earliest(first, e.dueAt), series.Latest(last, e.dueAt)
		}
		g.incident.Findings = append(g.incident.Findings, &e.Finding)
	}
	if len(news) == 0 {
		return
	}

	w := forTheRest
	unheard := slices.IndexFunc(news, func(e *entry) bool { return told[kindOf(&e.Finding)] < finding.Crowd })
	switch {
	case unheard < 0:
		w = forStragglers
	case open && news[unheard].Severity == finding.Critical:
		w, coming = forCritical, false
	}
	complete := !open && g.open == 0
	ready := complete || !coming && now.Sub(last) >= w.quiet || now.Sub(first) >= w.longest
	for _, e := range news {
		held[e] = !ready
		if len(g.incident.Findings) > 1 {
			e.gathering = g
		}
	}
}
