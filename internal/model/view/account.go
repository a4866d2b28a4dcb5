package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// An Account is all that a postmortem needs of one finding, open or past. A past
// one is stored as it last stood, so its JSON names never change.
type Account struct {
	finding.Finding
	Until  time.Time `json:"until"` // zero while it is open
	Ending string    `json:"ending,omitempty"`

	// Instants and Topics keep what a finding's own JSON leaves out.
	Instants finding.Moments `json:"moments,omitempty"`
	Topics   []string        `json:"reads,omitempty"`

	Timeline Timeline `json:"timeline,omitzero"`
	// Changes are those from shortly before it began until it ended, oldest first.
	Changes []Change `json:"changes,omitempty"`
}

const (
	// JustBefore is how long before a finding began a change may still explain it.
	JustBefore = 30 * time.Minute
	// mostOwnChanges keeps an account small.
	mostOwnChanges = 20
)

// AccountOf returns the account of one of the view's findings.
func (v *View) AccountOf(f *finding.Finding) Account {
	a := Account{Finding: *f, Instants: f.Moments, Topics: f.Reads}
	if len(a.Topics) == 0 && f.Facts.Topic != "" {
		a.Topics = []string{f.Facts.Topic}
	}
	topics := append(slices.Clip(a.Topics), f.Facts.Topic)
	if g := v.Group(f.Group); f.Group != "" && g != nil {
		a.Timeline = TimelineOf(g, f.Since.Add(-Lead(f)), v.DataTime(), v.Log.Skew)
		topics = slices.AppendSeq(topics, g.Reads()) // a finding names only the first few
	}
	a.Changes = nearest(v.ChangesTo(f.Group, topics, f.Since.Add(-JustBefore), v.Time), f.Since)
	return a
}

// Lead is how much of the time before a finding began its charts show.
func Lead(f *finding.Finding) time.Duration {
	return max(5*time.Minute, 2*time.Duration(f.Facts.PollLimitMs)*time.Millisecond)
}

// nearest keeps the last changes before a time, and the last of all.
func nearest(changes []Change, began time.Time) []Change {
	n, _ := slices.BinarySearchFunc(changes, began, func(c Change, t time.Time) int { return c.At.Compare(t) })
	const half = mostOwnChanges / 2
	return slices.Concat(changes[max(n-half, 0):n], changes[max(len(changes)-half, n):])
}

// Before returns the changes that came just before it began, the latest first.
func (a *Account) Before() (changes []Change) {
	// A change may be seen a refresh after its effect, and a surge only once it fills a minute's rate.
	const seenWithin = 30 * time.Second
	for _, c := range slices.Backward(a.Changes) {
		if c.At.Before(a.Since.Add(seenWithin)) {
			changes = append(changes, c)
		}
	}
	return changes
}

// Dated returns its finding, with times in place of how long ago.
func (a *Account) Dated(clock func(time.Time) string) *finding.Finding {
	f := a.Finding
	f.Moments = a.Instants
	return f.Dated(clock)
}

// A Milestone is one line of a finding's course.
type Milestone struct{ Label, Text string }

// Course says when it began, opened and cleared, and what ended it.
func (a *Account) Course(clock func(time.Time) string) []Milestone {
	course := []Milestone{{"Began", clock(a.Since)}, {"Opened", clock(a.Opened)}}
	if !a.Seen.IsZero() {
		course = append(course, Milestone{"Figures as of", clock(a.Seen)})
	}
	if a.Until.IsZero() {
		return append(course, Milestone{"Cleared", "Not yet"})
	}
	return append(course,
		Milestone{"Cleared", clock(a.Until) + ", " + words.Duration(a.Until.Sub(a.Since).Round(time.Second)) + " after it began"},
		Milestone{"What ended it", cmp.Or(a.Ending, "That was not recorded.")})
}

// An Event is something that happened in the course of a finding.
type Event struct {
	At   time.Time
	Text string
}

// Events returns its opening and clearing, its members' departures, and the changes since it began, oldest first.
func (a *Account) Events() []Event {
	events := []Event{{a.Opened, "Foghorn opened the finding."}}
	for i := range a.Timeline.Stays {
		if s := &a.Timeline.Stays[i]; !s.Left.IsZero() {
			who := words.Code(cmp.Or(s.Member.InstanceID, s.Member.ClientID, s.Member.ID))
			events = append(events, Event{s.Left.Add(a.Timeline.Skew), fmt.Sprintf("%s %s: %s.", who, s.Verdict.Outcome(), s.Verdict.Reason.Text())})
		}
	}
	for _, c := range a.Changes[len(a.Before()):] {
		events = append(events, Event{c.At, c.Text})
	}
	if !a.Until.IsZero() {
		events = append(events, Event{a.Until, "The finding cleared."})
	}
	slices.SortStableFunc(events, func(x, y Event) int { return x.At.Compare(y.At) })
	return events
}
