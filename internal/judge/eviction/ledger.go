package eviction

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	// History is how long a departure is kept.
	History = 24 * time.Hour

	// askFor is how long brokers are asked about a case, before it is judged without their answers.
	askFor = 10 * time.Minute

	maxCases = 256
	// maxUnsettled lets two hours of a quick loop wait for the brokers' answers.
	maxUnsettled = 4 * maxCases
)

// A Case is one departure, with its facts and its verdict. It is stored, so its JSON names never change.
type Case struct {
	Facts
	Client  client.Kind  `json:"client,omitzero"`
	Held    []Held       `json:"held,omitempty"`   // by partition
	Settled bool         `json:"settled,omitzero"` // the logs have no more to say of it
	Verdict view.Verdict `json:"verdict,omitzero"`
	Batch   view.Batch   `json:"batch,omitzero"` // as it was believed to be, if the member was evicted
	// Interrupted says that an interruption lay in its silence, which therefore shows no limit.
	Interrupted bool `json:"interrupted,omitzero"`

	firstAsked time.Time
}

// A Ledger keeps one group's cases, and counts its evictions. It is not safe for concurrent use.
type Ledger struct {
	roster *roster.Roster
	cases  []*Case // oldest first
	count  Count

	observed  time.Duration // an unpublished limit
	unretried map[cluster.TopicPartition]bool
	questions []Question

	reviewed int // the roster's revision at the last review
	stale    bool
	revision int

	reported   []view.Departure // views share it
	reportedAt int              // the revision
}

// NewLedger returns an empty ledger for a roster's departures.
func NewLedger(r *roster.Roster) *Ledger { return &Ledger{roster: r} }

// Add opens a case for a departure. held has the commits on its member's partitions.
func (l *Ledger) Add(d *roster.Departure, held []cluster.Offset) {
	c := &Case{Facts: Facts{Departure: d}, Held: make([]Held, len(held))}
	for i, o := range held {
		c.Held[i] = Held{TopicPartition: o.TopicPartition, Commit: o.At, From: o.At}
	}
	slices.SortFunc(c.Held, func(a, b Held) int { return a.Compare(b.TopicPartition) })
	at := sort.Search(len(l.cases), func(i int) bool { return l.cases[i].At.After(d.At) })
	l.cases = slices.Insert(l.cases, at, c)
	l.awaitRetry(c)
}

// Overfull reports whether there must be a review before the next departure.
func (l *Ledger) Overfull() bool { return len(l.cases) > maxUnsettled }

// A Review is what the cases are judged with.
type Review struct {
	Now      time.Time // of the last snapshot
	Logs     Logs
	Settings cluster.GroupSettings
	Style    view.Style
	Pace     Pace
	// Resumed is [roster.Listener.Resumed].
	Resumed func(from, to time.Time) time.Time
	// HasLimit says that its commits have shown an unknown client to be one with a poll limit.
	HasLimit bool
	// Shared says that members share partitions, so that no commit dates one's polls.
	Shared bool
	// Final says that no older record will describe a member any further.
	Final bool
}

// Pace is told what evictions show of a group's handler.
type Pace interface {
	// Evicted takes a new eviction of a process that began at started, and
	// returns the batch size that it is believed to have had.
	Evicted(started, at time.Time, limit time.Duration) view.Batch
	// Retried takes the first commit past an evicted member's records, perhaps more than once.
	Retried(evicted *view.Departure)
}

// Review adds what has been learned to the cases, and judges them again if that is anything.
func (l *Ledger) Review(r *Review) {
	for _, c := range l.cases {
		if c.LateCommit && !c.Interrupted && !r.Resumed(c.lastSignOrAt(), c.At).IsZero() {
			c.Interrupted, l.stale = true, true
		}
	}
	open := slices.ContainsFunc(l.cases, func(c *Case) bool { return !c.Settled })
	if open || l.stale || l.reviewed != l.roster.DeparturesRevision() {
		l.gather(r)
		if observeLimit(l.cases) != l.observed { // what was gathered has shown the limit
			l.gather(r)
		}
		l.judge(r)
		l.stale = false
		l.revision++
	}
	l.trim(r.Now)
	l.reviewed = l.roster.DeparturesRevision()
}

// Questions returns what the brokers could say to settle the cases, the most useful first.
func (l *Ledger) Questions() []Question { return l.questions }

func (l *Ledger) gather(r *Review) {
	l.observed, l.questions = observeLimit(l.cases), nil
	for i, c := range l.cases {
		if c.Verdict.Reason == "" {
			c.TimerPeriod, c.TimerRepeats = r.Style.Period, r.Style.Repeats
		}
		// A setting that is changed later must not explain an eviction away.
		if !c.Verdict.Evicted && !r.Shared {
			limit, supposed := l.supposedLimit(&c.Member, r.Settings)
			c.Client, c.Supposed = ClientOf(&c.Member, r.Settings), supposed && !r.HasLimit
			c.setLimit(limit.Value)
		}
		if c.Settled {
			continue
		}
		// Advice is scaled from the latest. The oldest's answers serve all that follow it in a loop.
		latest := i == len(l.cases)-1
		opens := i == 0 || len(l.cases[i-1].waiting()) == 0 || !l.cases[i-1].mayBeForced()
		questions := l.weigh(c, r.Logs, latest, opens)
		c.firstAsked = cmp.Or(c.firstAsked, r.Now)
		if r.Now.Sub(c.firstAsked) > askFor {
			questions = nil
		}
		if latest {
			l.questions = append(questions, l.questions...)
		} else {
			l.questions = append(l.questions, questions...)
		}
		if len(questions) == 0 && r.Final && r.Now.After(c.At) {
			c.settle()
		}
	}
}

func (l *Ledger) judge(r *Review) {
	alone := make([]view.Verdict, len(l.cases))
	for i, c := range l.cases {
		alone[i] = Classify(&c.Facts, c.Client.Profile())
	}
	for i, c := range l.cases {
		v, was := corroborate(l.cases, alone, i), c.Verdict
		if was.Evicted && !v.Evicted || was.Forced() && !v.Forced() || was.Certain && !v.Certain {
			v = was
		}
		c.Verdict = v
		if v.Removal != "" {
			c.Verdict.Took = workTime(&c.Facts, &v)
		}
		if !v.Evicted {
			continue
		}
		c.Verdict.Took = batchTime(&c.Facts, &v)
		if !was.Evicted {
			l.count.add(c.At)
			c.Batch = r.Pace.Evicted(l.ProcessStart(c.Joined), c.At, c.Limit)
		}
		if d := c.summary(); !d.Retry.At.IsZero() {
			r.Pace.Retried(&d)
		}
	}
}

// ProcessStart returns when the process behind a member first joined. A member
// that comes back from an eviction is new to the broker, but runs the same code.
func (l *Ledger) ProcessStart(joined time.Time) time.Time {
	for _, c := range slices.Backward(l.cases) {
		if c.Verdict.Forced() && c.SamePlace && c.Back.Equal(joined) {
			joined = c.Joined
		}
	}
	return joined
}

// trim lets go of the oldest cases, but not of how many were evictions.
func (l *Ledger) trim(now time.Time) {
	most, n := maxUnsettled, 0
	if l.Overfull() {
		most -= maxCases // so that the next review is not due at once
	}
	for ; n < len(l.cases); n++ {
		c, left := l.cases[n], len(l.cases)-n
		sameGeneration := n > 0 && c.At.Equal(l.cases[n-1].At)
		if !sameGeneration && now.Sub(c.At) <= History && left <= most && (left <= maxCases || !c.Settled) {
			break
		}
		l.count.forget(c)
	}
	if n > 0 {
		l.roster.ForgetDepartures(l.cases[n-1].At)
		l.cases = slices.Delete(l.cases, 0, n)
		l.revision++
	}
}

// LastMember returns the last member to leave, or nil.
func (l *Ledger) LastMember() *cluster.Member {
	if len(l.cases) == 0 {
		return nil
	}
	return &l.cases[len(l.cases)-1].Member
}
