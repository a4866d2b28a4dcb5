// Package timeline draws a lane for each of a group's members, with its joins,
// commits and evictions against the poll limit. A loop is a pattern that repeats.
package timeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/chart"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	mostLanes = 12
	// manyCommits is so many that the roster may have dropped those before them.
	manyCommits = 40
)

// A Kind is what a mark shows. It is also a CSS class.
type Kind string

// Bars, and then points.
const (
	Member   Kind = "member"
	Earlier  Kind = "earlier" // a member, before the commits that are kept
	Waiting  Kind = "waiting" // records wait, and it has not committed
	Overrun  Kind = "overrun" // from a poll to the eviction
	Wasted   Kind = "wasted"  // from the eviction to its return
	Join     Kind = "join"
	Commit   Kind = "commit"
	Leave    Kind = "leave"
	Eviction Kind = "eviction"
)

// A Timeline is the lanes that have something in a span of time.
type Timeline struct {
	Axis   chart.Axis
	Lanes  []*Lane
	Hidden int // lanes left out, none worse than those shown
	Limit  time.Duration
	// Reasons say why members left in that time, in the order in which each first applied.
	Reasons []Reason
}

// A Reason is the departures that have the same verdict, on the same evidence.
type Reason struct {
	Kind    Kind
	Verdict string
	Why     string
	Times   int
}

// A Lane is one consumer, which has a new member id each time that it joins.
type Lane struct {
	Name, Host string
	Marks      []Mark

	counts  map[Kind]int
	thinned bool
	ticked  time.Time // its latest commit that is drawn
	until   time.Time // the end of its latest tenure
}

// A Mark is a bar or a point, placed from 0 to 100.
type Mark struct {
	Kind     Kind
	From, To float64
	Label    string // on a bar that has room
	Title    string
}

// BestSpan returns the span in which a group's recent past is plainest: its last few
// evictions, or else a few poll limits.
func BestSpan(g *view.Group, now time.Time, skew time.Duration) time.Duration {
	span := max(3*g.Pace.Limit.Value, time.Minute)
	shown := 0
	for _, d := range slices.Backward(g.Evictions.Departures) {
		ago := now.Sub(d.At.Add(skew)) + 2*cmp.Or(d.Limit, d.Took)
		if !d.Forced() {
			continue
		} else if shown == 6 || shown > 0 && ago > 3*span {
			break
		}
		span, shown = max(span, ago), shown+1
	}
	// There is no use in showing the time before its first member.
	first := now.Add(-skew)
	for _, t := range g.Roster.Members {
		first = slices.MinFunc([]time.Time{first, t.Joined}, time.Time.Compare)
	}
	for i := range g.Evictions.Departures {
		first = slices.MinFunc([]time.Time{first, g.Evictions.Departures[i].Joined}, time.Time.Compare)
	}
	return min(span, max(ui.Seconds(1.02*now.Sub(first.Add(skew)).Seconds()), time.Minute))
}

// Build lays out a group's members as of now. Skew is how far our clock is ahead of the broker's.
func Build(g *view.Group, axis chart.Axis, now time.Time, skew time.Duration) *Timeline {
	b := builder{Timeline: &Timeline{Axis: axis}, skew: skew, now: now.Add(-skew), byName: make(map[[2]string][]*Lane)}
	if g.PollBound() {
		b.Limit = g.Pace.Limit.Value
	}
	for i := range g.Evictions.Departures {
		b.departure(&g.Evictions.Departures[i])
	}
	for i := range g.Roster.Members {
		t := &g.Roster.Members[i]
		lane := b.tenure(t, b.now)
		if since := waitingSince(g, t, skew); b.Limit > 0 && !since.IsZero() && b.now.Sub(since) > b.Limit/4 {
			b.mark(lane, Waiting, since, b.now, "", fmt.Sprintf("No commit for %s while records wait; the poll limit is %s", words.Duration(b.now.Sub(since)), words.Duration(b.Limit)))
		}
	}
	b.Lanes = slices.DeleteFunc(b.Lanes, func(l *Lane) bool { return len(l.Marks) == 0 })
	slices.SortStableFunc(b.Lanes, func(x, y *Lane) int {
		return cmp.Or(min(y.counts[Eviction], 1)-min(x.counts[Eviction], 1), y.until.Compare(x.until))
	})
	b.Hidden = max(len(b.Lanes)-mostLanes, 0)
	b.Lanes = b.Lanes[:len(b.Lanes)-b.Hidden]
	slices.SortStableFunc(b.Lanes, func(x, y *Lane) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Host, y.Host)) })
	for _, lane := range b.Lanes {
		lane.thin()
		slices.SortStableFunc(lane.Marks, func(x, y Mark) int { return x.Kind.layer() - y.Kind.layer() })
	}
	return b.Timeline
}

// thin leaves out the points that would cover each other. An eviction is kept before a join or a leave.
func (l *Lane) thin() {
	const room = 2.2 // of 100: a cross is 17 pixels wide
	var kept []float64
	hidden := make(map[int]bool)
	for _, kind := range []Kind{Eviction, Leave, Join} {
		// A join may touch the eviction before it, so long as they have not run together with the next.
		crowded := len(hidden) > 0
		if !crowded {
			kept = nil
		}
		for i, m := range l.Marks {
			if m.Kind != kind {
				continue
			}
			if slices.ContainsFunc(kept, func(x float64) bool { return math.Abs(x-m.From) < room }) {
				hidden[i] = true
			} else {
				kept = append(kept, m.From)
			}
		}
	}
	var marks []Mark
	for i, m := range l.Marks {
		if !hidden[i] {
			marks = append(marks, m)
		}
	}
	l.Marks, l.thinned = marks, len(hidden) > 0
}

// Thinned reports whether some marks are drawn as one.
func (t *Timeline) Thinned() bool {
	return slices.ContainsFunc(t.Lanes, func(l *Lane) bool { return l.thinned })
}

// A builder works by the broker's clock, and converts only to place a mark.
type builder struct {
	*Timeline
	skew   time.Duration
	now    time.Time
	byName map[[2]string][]*Lane
}

// lane returns the first of a member's name and host that was free when it joined.
func (b *builder) lane(t *view.Tenure) *Lane {
	key := [2]string{cmp.Or(t.Member.InstanceID, t.Member.ClientID, t.Member.ID), t.Member.Host}
	for _, lane := range b.byName[key] {
		if !lane.until.After(t.Joined) && lane.until.Before(b.now) {
			return lane
		}
	}
	lane := &Lane{Name: ui.Name(key[0]), Host: words.Plain(key[1]), counts: make(map[Kind]int)}
	b.byName[key], b.Lanes = append(b.byName[key], lane), append(b.Lanes, lane)
	return lane
}

func (b *builder) tenure(t *view.Tenure, until time.Time) *Lane {
	lane, from := b.lane(t), t.Joined
	lane.until = until
	// Nothing is known of the time before its first commit, or before the oldest that is kept.
	if len(t.Commits) >= manyCommits || from.IsZero() && len(t.Commits) > 0 {
		b.mark(lane, Earlier, from, t.Commits[0].Time(), "", "Commits before this are not kept")
		from = t.Commits[0].Time()
	}
	b.mark(lane, Member, from, until, "", "Member "+ui.Name(t.Member.ID))
	b.point(lane, Join, t.Joined, "Joined")
	for _, commit := range t.Commits {
		at := commit.Time()
		// Closer ticks would run together, and a long range could hold thousands.
		if at.Sub(lane.ticked) >= b.Axis.End.Sub(b.Axis.Start)/300 {
			b.point(lane, Commit, at, "Committed")
			lane.ticked = at
		}
	}
	return lane
}

func (b *builder) departure(d *view.Departure) {
	lane := b.tenure(&d.Tenure, d.At)
	b.verdict(lane, d)
	if d.Forced() {
		back := cmp.Or(d.Back, b.now)
		b.mark(lane, Wasted, d.At, back, "", "Out of the group for "+words.Duration(back.Sub(d.At)))
	}
	if !d.Evicted {
		return
	}
	limit, poll := words.Duration(d.Limit), d.Poll
	if poll.IsZero() {
		poll = d.At.Add(-d.Limit)
	}
	what := "One batch"
	if d.TwoBatches {
		what = "Two batches"
	}
	b.mark(lane, Overrun, poll, d.At, limit+" limit", what+" ran through the whole poll limit of "+limit)
}

// verdict marks a departure with what it is taken for, and why.
func (b *builder) verdict(lane *Lane, d *view.Departure) {
	reason := Reason{Kind: Leave, Verdict: ui.Capital(d.Outcome()), Why: d.Reason.Text()}
	if d.Forced() {
		reason.Kind = Eviction
	}
	before := len(lane.Marks)
	b.mark(lane, reason.Kind, d.At, d.At, "", reason.Verdict+" at "+b.clock(d.At)+": "+reason.Why)
	if len(lane.Marks) == before {
		return
	}
	i := slices.IndexFunc(b.Reasons, func(r Reason) bool { return r.Verdict == reason.Verdict && r.Why == reason.Why })
	if i < 0 {
		i, b.Reasons = len(b.Reasons), append(b.Reasons, reason)
	}
	b.Reasons[i].Times++
}

func (b *builder) clock(at time.Time) string {
	return at.Add(b.skew).In(b.Axis.Zone).Format("15:04:05 MST")
}

func (b *builder) point(lane *Lane, kind Kind, at time.Time, what string) {
	b.mark(lane, kind, at, at, "", what+" at "+b.clock(at))
}

func (b *builder) mark(lane *Lane, kind Kind, from, to time.Time, label, title string) {
	from, to = from.Add(b.skew), to.Add(b.skew)
	if to.Before(b.Axis.Start) || from.After(b.Axis.End) || to.Before(from) {
		return
	}
	m := Mark{kind, b.Axis.X(from), b.Axis.X(to), label, title}
	if m.To-m.From < 8 {
		m.Label = ""
	}
	lane.Marks = append(lane.Marks, m)
	lane.counts[kind]++
}

// waitingSince returns since when a member has had records to handle and has not committed, or zero.
func waitingSince(g *view.Group, t *view.Tenure, skew time.Duration) (since time.Time) {
	for _, tp := range t.Member.Assigned {
		if p := g.Lag.Partition(tp); p != nil && p.Backlogged() {
			since = series.Earliest(since, p.Since.Time())
		}
	}
	if since.IsZero() {
		return since
	}
	return series.Latest(since.Add(-skew), t.Joined, series.Last(t.Commits).Time())
}

var legend = []struct {
	kind Kind
	text string
}{
	{Earlier, "Older commits not kept"}, {Member, "In the group"}, {Waiting, "Records wait, no commit"},
	{Overrun, "Batch uses up the poll limit"}, {Wasted, "Out of the group"},
	{Commit, "Commit"}, {Join, "Join"}, {Leave, "Leave"}, {Eviction, "Eviction"},
}

// layer puts points over bars.
func (k Kind) layer() int {
	for i, entry := range legend {
		if entry.kind == k {
			return i
		}
	}
	return 0
}

func (t *Timeline) has(kind Kind) bool {
	return slices.ContainsFunc(t.Lanes, func(l *Lane) bool { return l.counts[kind] > 0 })
}

// Summary says in words what a lane shows.
func (l *Lane) Summary() string {
	return fmt.Sprintf("%s: %s, %s shown, %s, %s.", l.Name, words.Count(l.counts[Join], "join"), words.Count(l.counts[Commit], "commit"),
		words.Count(l.counts[Eviction], "eviction"), words.Count(l.counts[Leave], "other departure"))
}
