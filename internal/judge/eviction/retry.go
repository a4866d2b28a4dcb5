package eviction

import (
	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// The first commit past the records that evicted a member is the best test of a
// cure: it is a full batch, of the very records that were too slow.

func (l *Ledger) awaitRetry(c *Case) {
	for i := range c.Held {
		if h := &c.Held[i]; h.Retry == nil {
			if l.unretried == nil {
				l.unretried = make(map[cluster.TopicPartition]bool)
			}
			l.unretried[h.TopicPartition] = true
		}
	}
}

// Committed takes each commit of the group.
func (l *Ledger) Committed(commit *roster.Commit) {
	if len(l.unretried) == 0 {
		return
	}
	for _, step := range commit.Steps {
		if step.To > step.From && l.unretried[*step.Partition] {
			l.noteRetry(commit, step)
		}
	}
}

func (l *Ledger) noteRetry(commit *roster.Commit, step roster.Step) {
	retry := &view.Retry{At: commit.Time, Records: int(commit.Records), Took: commit.Time.Sub(commit.WorkFrom), Joined: commit.Member.Joined}
	measured := !commit.From.IsZero() && !commit.WorkFrom.IsZero()
	more := step.From < 0 // the first commit that is seen may not have moved
	for _, c := range l.cases {
		switch h := c.held(*step.Partition); {
		case h == nil || h.Retry != nil:
		case !commit.Time.After(c.At): // history is being read again
			more = true
		case measured && h.Commit == step.From:
			h.Retry, l.stale = retry, true
		}
	}
	if !more {
		delete(l.unretried, *step.Partition)
	}
}
