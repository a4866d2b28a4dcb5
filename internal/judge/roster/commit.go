package roster

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A Commit is one member's part of a commit request. A record does not name its
// member, so it is credited to whoever owns the partition.
type Commit struct {
	Member  *Member
	Time    time.Time
	Steps   []Step
	Records int64 // the growth of the offsets

	// From is the member's last commit or assignment. It is zero if that is
	// unknown, or if Records is, as after a seek, or if an interruption lies between.
	From  time.Time
	First bool // From is an assignment
	// Disturbed says that members have changed since From, or that this is the first
	// commit on a partition that changed hands. Its records may have waited for that.
	Disturbed bool
	// Carried says that the member is back from a departure, and may be committing what it did before.
	Carried bool
	// WorkFrom is like From, but passes over commits that made no progress.
	WorkFrom time.Time
	// Resumed is the end of the last interruption since the member's assignment, or zero.
	Resumed time.Time
	// InterruptedFrom is what From would be, but for an interruption.
	InterruptedFrom time.Time

	Resolution    time.Duration // how much earlier than Time it may have been
	Transactional bool
	Presumed      bool // it may have been a peer's
}

// A Step is one partition's move in one commit.
type Step struct {
	Partition *cluster.TopicPartition
	From, To  int64 // From may be Unknown
	turn      int32 // its owner's
	handed    bool  // its first move since it changed hands
}

// A request is the room in which one commit request is shared out among its members.
// All rosters use the same few, which so stay in the processor's cache.
type request struct {
	committers []*Member
	steps      []Step
	credited   Commit
}

var requests = sync.Pool{New: func() any { return new(request) }}

func (r *Roster) commit(c change) {
	req := requests.Get().(*request)
	defer requests.Put(req)
	req.committers, req.steps = req.committers[:0], req.steps[:0]
	now := cluster.InstantOf(c.Time)
	var progressed, advanced bool
	for i := range c.Offsets {
		p := r.position(c.Offsets[i].TopicPartition)
		step := Step{Partition: &p.TopicPartition, From: p.offset, To: c.Offsets[i].At}
		if step.To > step.From {
			step.handed = p.ownedAt > p.movedAt
			r.learnHabit(p, step.To, now)
		}
		p.move(step.To, now)
		progressed = progressed || step.To > step.From
		advanced = advanced || 0 <= step.From && step.From < step.To
		if 0 <= step.To && step.To < step.From {
			r.noteRewind(p, step.From, c.Time)
		}
		if p.owner == nil {
			r.noteLateCommit(p.orphanedBy, step)
			continue
		}
		if p.owner.turn == 0 {
			req.committers = append(req.committers, p.owner)
			p.owner.turn = int32(len(req.committers))
		}
		step.turn = p.owner.turn
		req.steps = append(req.steps, step)
	}
	if advanced {
		r.progressed = series.Latest(r.progressed, c.Time)
	}
	r.attendance.commit(c.Time, len(r.members) > 0, progressed)
	r.shareOut(req, c)
}

// shareOut credits each committer with its own steps.
func (r *Roster) shareOut(req *request, c change) {
	steps := req.steps
	if len(req.committers) > 1 {
		slices.SortStableFunc(steps, func(a, b Step) int { return int(a.turn - b.turn) })
	}
	for _, m := range req.committers {
		own := 0
		for own < len(steps) && steps[own].turn == m.turn {
			own++
		}
		r.credit(&req.credited, m, steps[:own], c)
		steps, m.turn = steps[own:], 0
	}
}

func (r *Roster) noteLateCommit(d *Departure, s Step) {
	if d != nil && !d.LateCommit && 0 <= s.From && s.From < s.To {
		d.LateCommit = true
		r.departures.revision++
	}
}

// credit ends a member's gap with its steps, and fills in the commit that they make.
func (r *Roster) credit(commit *Commit, m *Member, steps []Step, c change) {
	*commit = Commit{
		Member:        m,
		Time:          c.Time,
		Steps:         steps,
		From:          m.gapFrom,
		First:         m.gapIsFirst,
		Disturbed:     r.changedAt.After(m.gapFrom),
		Carried:       m.gapIsFirst && m.returned,
		WorkFrom:      series.Latest(m.advancedAt, m.LastAssigned()),
		Resolution:    c.resolution,
		Transactional: c.Transactional,
		Presumed:      m.presumed && len(r.members) > 1,
	}
	for _, s := range commit.Steps {
		commit.Records += s.To - s.From
		commit.Disturbed = commit.Disturbed || s.handed
		if s.From < 0 || s.To < s.From || c.Time.Before(m.gapFrom) {
			commit.From = time.Time{}
		}
	}
	// A member that waited for its broker was not at work.
	if !r.listener.Resumed(m.gapFrom, c.Time).IsZero() {
		commit.From, commit.InterruptedFrom = time.Time{}, commit.From
	}
	commit.Resumed = r.listener.Resumed(m.LastAssigned(), c.Time)

	m.polls.note(c.Time, m.LastAssigned())
	m.commits.note(cluster.InstantOf(c.Time))
	m.tick(cluster.InstantOf(c.Time))
	m.returned, r.transactional = false, c.Transactional
	m.gapFrom, m.gapIsFirst = c.Time, false
	if commit.Records > 0 {
		m.advancedAt = c.Time
	}
	if from := cmp.Or(commit.From, commit.InterruptedFrom); !from.IsZero() && !commit.First {
		m.rhythm.add(c.Time.Sub(from).Seconds(), commit.Records)
	}
	if !commit.From.IsZero() && !commit.First {
		m.flow.add(c.Time.Sub(commit.From).Seconds(), commit.Records)
	}
	r.listener.Committed(commit)
}

// tick keeps a commit for drawing the member's tenure, unless it is close to the last.
func (m *Member) tick(now cluster.Instant) {
	const maxTicks, ticksPerLimit = 48, 20
	if now.Sub(series.Last(m.ticks)) >= max(m.RebalanceTimeout/ticksPerLimit, time.Second) {
		m.ticks = series.Slide(m.ticks, now, maxTicks)
	}
}

// lastPolls are a member's last commit and the two polls before it, newest first.
type lastPolls [3]time.Time

func (p *lastPolls) note(commit, assigned time.Time) {
	const sameBatch = 100 * time.Millisecond // some members send a commit for each partition
	if commit.Sub(p[0]) < sameBatch {
		return
	}
	if assigned.After(p[0]) {
		*p = lastPolls{assigned}
	}
	*p = lastPolls{commit, p[0], p[1]}
}

func (p *lastPolls) earlier() []time.Time {
	return slices.DeleteFunc(slices.Clone(p[1:]), time.Time.IsZero)
}
