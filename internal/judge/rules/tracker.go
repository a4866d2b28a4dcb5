package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// A Tracker holds the findings of one group, or of the cluster itself, from one
// refresh to the next. The zero value has none, and has not looked yet.
type Tracker struct {
	entries []entry // in the order of All
	looked  bool
}

// An entry is a finding that is open, or that has yet to last long enough.
type entry struct {
	finding.Finding
	rule   *Rule
	open   bool
	aside  bool
	seen   time.Time     // when it was last found
	fresh  bool          // at the last refresh
	lasted time.Duration // between refreshes that found it
}

// Restore opens the findings that were open when an earlier run ended.
func (t *Tracker) Restore(open []finding.Finding, ended time.Time) {
	t.looked = !ended.IsZero()
	for _, f := range open {
		if rank, known := ranks[f.Code]; known {
			t.entries = append(t.entries, entry{Finding: f, rule: All[rank], open: true, seen: cmp.Or(f.Seen, ended)})
		}
	}
	slices.SortStableFunc(t.entries, func(a, b entry) int { return ranks[a.Code] - ranks[b.Code] })
}

// Findings returns those that are open, worst first.
func (t *Tracker) Findings() (findings []finding.Finding) {
	for i := range t.entries {
		e := &t.entries[i]
		if !e.open {
			continue
		}
		f := e.Finding
		f.Seen = time.Time{}
		if !e.fresh {
			f.Seen = e.seen
		}
		findings = append(findings, f)
	}
	slices.SortFunc(findings, Compare)
	return findings
}

// JudgeGroup puts a group to each rule. It adds what they do not find to the checks, and sets the group's Doubt.
func (t *Tracker) JudgeGroup(g *Group, checks *Checks) []finding.Finding {
	blindSpot, unseen := g.blindSpot()
	whole, isSettling := g.Group, settling(g.Group, g.BrokerNow)
	g.blameless, g.forcedInDoubt = g.withoutExcused()
	g.open = nil
	looked := t.looked || !unseen // its first look is the first that shows it
	checks.beginGroup()
	t.refresh(g.Now, func(r *Rule, open []entry) Answer {
		ask := r.Group
		if g.Scraped {
			ask = r.ScrapedGroup
			if answer, told := relayed(r, g.Whole, g.Name, open); told {
				return answer
			}
		}
		if ask == nil {
			return moot
		}
		answer := unknown(blindSpot)
		if !unseen {
			answer = g.ask(r, ask, open)
		}
		if isSettling && !unseen {
			answer = whileSettling(r, answer, g.open != nil)
		}
		// What was found in spite of a lasting blind spot can clear in spite of it.
		inSpite := !unseen && g.open != nil && g.Lag.Unread <= g.open.Facts.UnknownPartitions && answer.status != isUnknown
		tracked := answer
		if blindSpot != "" {
			answer.status, answer.note = isUnknown, blindSpot
		}
		if r.Claim != "" && r.Symptom&(Stop|GivingUp) != 0 && answer.status == isUnknown && whole.Doubt == "" {
			whole.Doubt = strings.Replace(answer.note, "%s", "this group", 1)
		}
		checks.addAnswer(r, answer)
		if inSpite {
			return tracked
		}
		return answer
	})
	t.looked = looked
	findings := t.Findings()
	checks.endGroup(g, findings)
	return findings
}

func (g *Group) ask(r *Rule, ask func(*Group) Answer, open []entry) Answer {
	whole := g.Group
	defer func() { g.Group = whole }()
	g.open, g.moments = nil, nil
	if len(open) > 0 {
		g.open = &open[0].Finding
	} else {
		g.Group = g.blameless
	}
	answer := ask(g)
	if answer.status == isFine && len(answer.findings) == 0 && g.hiddenLoop(r, ask, whole) {
		return unknown("Whether members keep failing in %s. They left without progress, but its brokers were away or slow then.")
	}
	for i := range answer.findings {
		f := r.Complete(&answer.findings[i])
		f.Cluster, f.Group, f.Facts.UnknownPartitions = g.Cluster, g.Name, g.Lag.Unread
		f.Moments, f.Reads = g.moments, g.reads()
		if r.Repeats {
			g.addRepeats(f)
		}
		if r.Symptom == Stop {
			g.addRetention(f)
			g.addWait(f)
		}
		if f.Severity != finding.Notice && (slices.Contains(f.Causes, finding.StuckRecord) || r.Code == RestartLoop.Code) {
			g.addWayOut(f)
		}
	}
	return answer
}

// JudgeCluster puts the cluster itself to each rule. It adds what they do not find to the checks.
func (t *Tracker) JudgeCluster(c *Cluster, checks *Checks) []finding.Finding {
	t.refresh(c.Now, func(r *Rule, open []entry) Answer {
		ask := r.Cluster
		if c.Scraped {
			ask = r.ScrapedCluster
			if answer, told := relayed(r, c.View, "", open); told {
				return answer
			}
		}
		switch {
		case ask == nil:
			return moot
		case c.Outage != nil && r != BrokerUnreachable:
			return unknown("")
		}
		c.open = open
		answer := ask(c)
		if c.hides() {
			answer.status, answer.note, answer.settled = isUnknown, "", nil
		}
		for i := range answer.findings {
			r.Complete(&answer.findings[i]).Cluster = c.Name
		}
		checks.addNote(answer)
		return answer
	})
	return t.Findings()
}

func (t *Tracker) refresh(now time.Time, ask func(r *Rule, open []entry) Answer) {
	var next []entry
	rest := t.entries
	for _, r := range All {
		n := 0
		for n < len(rest) && rest[n].rule == r {
			n++
		}
		next = t.apply(next, r, ask(r, rest[:n]), rest[:n], now)
		rest = rest[n:]
	}
	t.entries, t.looked = withoutHidden(next), true
}

// apply appends what an answer makes of one rule's entries.
func (t *Tracker) apply(next []entry, r *Rule, answer Answer, before []entry, now time.Time) []entry {
	if len(before)+len(answer.findings) == 0 {
		return next
	}
	unfound := make(map[finding.Key]*entry, len(before))
	for i := range before {
		unfound[before[i].Key()] = &before[i]
	}
	for _, f := range answer.findings {
		e := entry{Finding: f, rule: r, aside: answer.aside, seen: now, fresh: true}
		e.Since = cmp.Or(f.Since, now)
		if was := unfound[f.Key()]; was != nil {
			e.Since, e.open, e.lasted = was.Since, was.open, was.lasted
			e.ID, e.Opened = was.ID, was.Opened
			if was.fresh {
				e.lasted += now.Sub(was.seen)
			}
		}
		e.open = e.open || e.lasted >= r.For || !t.looked
		if e.open && e.ID == "" {
			e.Open(now)
		}
		next = append(next, e)
		delete(unfound, f.Key())
	}
	// What cannot be seen has not cleared.
	for _, e := range before {
		if unfound[e.Key()] != nil && (answer.keeps(&e.Finding) || e.open && now.Sub(e.seen) < r.Lingers) {
			e.fresh = false
			next = append(next, e)
		}
	}
	return next
}

// withoutHidden drops the entries that only describe another's effects.
func withoutHidden(entries []entry) []entry {
	explains := func(e *entry) Symptom {
		if !e.open || e.aside {
			return 0
		}
		return e.rule.Explains
	}
	var explained Symptom
	for i := range entries {
		if entries[i].rule.Symptom == 0 {
			explained |= explains(&entries[i])
		}
	}
	shown := entries[:0]
	for _, e := range entries {
		if e.rule.Symptom&explained == 0 {
			shown, explained = append(shown, e), explained|explains(&e)
		}
	}
	return shown
}
