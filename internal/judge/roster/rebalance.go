package roster

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	maxRebalances = 256
	// longestRefresh is the most that can lie between two snapshots while Foghorn sees the cluster.
	longestRefresh = 30 * time.Second
)

// rebalances holds the stretches during which snapshots showed a rebalance. It
// is stored, so its JSON names never change.
type rebalances struct {
	Spans   []series.Span `json:"spans,omitempty"`
	Sampled time.Time     `json:"sampled,omitzero"`
	Open    bool          `json:"open,omitzero"`   // the last span has not ended
	Before  time.Time     `json:"before,omitzero"` // the last snapshot before that span
}

func (r *Roster) rebalancing(s *Sample) view.Rebalancing {
	g, h := s.Group, &r.rebalances
	if g.Problem != "" {
		return view.Rebalancing{}
	}
	// A new generation between two snapshots means that one rebalance ended and another began.
	restarted := g.Type == cluster.Classic && r.rostered && r.changedAt.After(h.Sampled)
	h.add(s.Time, g.Rebalancing(), restarted)

	report, from := view.Rebalancing{Count: len(h.Spans)}, s.Time.Add(-view.RebalanceWindow)
	for _, span := range h.Spans {
		report.Spent += span.To.Sub(series.Latest(span.From, from))
	}
	if h.Open {
		report.Since = series.Last(h.Spans).From
		if g.Type != cluster.Classic { // each change of members starts new work
			report.Since = series.Latest(report.Since, r.changedAt)
		}
		report.Holders = r.holders(s, report.Since)
	}
	return report
}

func (h *rebalances) add(now time.Time, rebalancing, restarted bool) {
	// A rebalance that ended while Foghorn could not see is not counted up to now.
	continues := h.Open && rebalancing && !restarted
	if h.Open && (continues || now.Sub(h.Sampled) <= longestRefresh) {
		h.Spans[len(h.Spans)-1].To = now
	}
	if rebalancing && !continues {
		h.Spans = series.KeepLast(h.Spans, series.Span{From: now, To: now}, maxRebalances)
		h.Before = h.Sampled
	}
	h.Open, h.Sampled = rebalancing, now
	h.Spans = slices.DeleteFunc(h.Spans, func(span series.Span) bool { return now.Sub(span.To) > view.RebalanceWindow })
}

// rebalanceSeen returns the longest that a rebalance which ends now can have run. See [Manner].
func (r *Roster) rebalanceSeen(end time.Time) time.Duration {
	h := &r.rebalances
	last := series.Last(h.Spans)
	running := len(h.Spans) > 0 && last.From.Before(end) && (h.Open || !last.To.Before(end))
	switch {
	case r.watched.IsZero(), end.Before(r.watched), end.Sub(h.Sampled) > longestRefresh:
		return cluster.Unknown
	case !running:
		return 0
	case last.From.Sub(h.Before) > longestRefresh: // it had begun by the first snapshot
		return cluster.Unknown
	}
	return end.Sub(series.Latest(h.Before, r.changedAt))
}

// holders guesses who a rebalance waits for. The new protocols say. A classic
// group does not, but a member that rejoins commits first, or had nothing to do.
func (r *Roster) holders(s *Sample, since time.Time) (holders []cluster.Member) {
	hadWork := func(tp cluster.TopicPartition) bool {
		backlog := s.Backlog(tp)
		return backlog.Records > 0 && backlog.Since.Before(since)
	}
	known := r.byID()
	for _, seen := range s.Group.Members {
		holds := seen.Revoking || seen.Away
		if m := known[seen.ID]; m != nil && s.Group.Type == cluster.Classic {
			silent := m.commits.last.Time().Before(since.Add(-AutoCommit))
			holds = silent && slices.ContainsFunc(m.Assigned, hadWork)
		}
		if holds {
			holders = append(holders, seen)
		}
	}
	return holders
}
