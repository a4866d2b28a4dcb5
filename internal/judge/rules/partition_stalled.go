package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

// PartitionStalled is a live member that does not move a backlog.
var PartitionStalled = &Rule{
	Code:        "partition-stalled",
	Severity:    finding.Warning,
	Symptom:     Stop,
	Explains:    effectsOfStop,
	Consequence: "Nothing behind that record is being finished.",
	Claim:       calm,
	Manual: Manual{
		Section: Lag,
		Text: "A live member has not moved a backlog for longer than its limit and session timeout, and for at least two minutes. " +
			"A client without a limit gets about six minutes. It also gets half as long again as its batch takes at its usual pace, and as it usually holds a commit back. " +
			"A partition that waits its turn behind another deep backlog has not stalled.\n\n" +
			"Until the group has been seen to commit, nothing shows how rarely it does. The finding is then a notice for an hour, or for a day in Kafka Connect, unless [`commits_every`](configuration.md#groups) is stated. " +
			"So it is while a sink that commits rarely has gathered fewer records than it did last time.\n\n" +
			"A quiet log may end in transaction markers or aborted records, which many consumers never commit past. Where the brokers cannot rule that out, the group is listed as not checked until more records come.\n\n" +
			"[Foghorn's library](consumer.md) names its stuck record itself: one that has been failing for two minutes, or running for thirty.",
		Evidence: "the partition, offset and owner.",
		Causes:   "`stuck-record` and `paused`, and `transaction-timeout` in a group that commits in transactions.",
		Remedy:   "read the owner's log around that offset.",
		Clears:   "when that commit moves, or the partition has no owner. A restart alone does not clear it.",
	},
	Group: partitionStalled,
}

const (
	stalledAfter = 2 * time.Minute
	// runningAfter is how long a handler may run in a client whose handlers
	// overlap, before it looks hung. Slow handlers are what such a client is for.
	runningAfter = 30 * time.Minute
	// evictionShowsWithin allows for a rebalance, and for a refresh.
	evictionShowsWithin = 15 * time.Second
	// allowance is how much longer than usual a batch or a held commit may take. It is tuned.
	allowance = 1.5
	// longestHold allows for a sink that writes a file each day.
	longestHold = 25 * time.Hour
)

func partitionStalled(g *Group) Answer {
	if f := g.stuckRecord(); f != nil {
		return found(f)
	}
	if g.Type == cluster.Share || g.Pace.Client.Profile().IdleMember {
		return fine
	}
	overdue := slices.DeleteFunc(slices.Clone(g.Roster.Waits), func(w view.Wait) bool { return !g.isStall(&w) })
	stalled := slices.DeleteFunc(slices.Clone(overdue), func(w view.Wait) bool { return g.served(w.Since) < g.longestBatch(&w) })
	if len(stalled) == 0 {
		stalled = g.openStall()
	}
	switch {
	case len(stalled) == 0 && len(overdue) > 0:
		return unknown("Whether partitions have stalled in %s. At its usual pace, it may still be at work on one batch.")
	case len(stalled) == 0:
		return g.noStall()
	case g.Rebalancing():
		return unknown("Whether partitions have stalled in %s, in the middle of a rebalance.")
	}

	w := slices.MinFunc(stalled, func(a, b view.Wait) int {
		return cmp.Or(g.downstream(a.TopicPartition)-g.downstream(b.TopicPartition), a.Since.Compare(b.Since))
	})
	if g.mayBeAborted(&w) {
		return unknown("Whether partitions have stalled in %s. Its traffic all but stopped when it did, and what has come since may be aborted transactions.")
	}
	doubt, verb := g.mayHoldCommits(&w), "has"
	var confidence finding.Confidence
	switch {
	case doubt != "":
		verb = "may have"
	case g.Pace.Client.Profile().HoldsCommits && g.Settings.CommitsEvery == 0: // this may be its first long hold
		verb, confidence = "has likely", finding.Likely
	}
	f := &finding.Finding{
		Confidence: confidence,
		Since:      w.Since,
		Summary:    fmt.Sprintf("%s %s stopped on %s: its commit has not moved for %s.", g.name(), verb, Where(w.TopicPartition), words.Duration(g.since(w.Since))),
		Facts:      finding.Facts{Partitions: len(stalled)},
	}
	owner := blame(f, w.Owner)
	f.Evidence = []string{g.pointAt(f, w.TopicPartition), "Its owner, " + owner + ", is still in the group."}
	if others := len(stalled) - 1; others > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s %s stopped too.", words.Count(others, "other partition"), words.Verb(others, "has", "have")))
	}
	f.Explain(g.causesOfStall(&w)...)
	f.Steps = []finding.Step{{Text: fmt.Sprintf("Read the log of %s around offset %s.", owner, words.Number(*f.Facts.Offset))}}
	if doubt != "" {
		return g.untilHabitShows(f, doubt)
	}
	return found(f)
}

// mayBeAborted reports whether a backlog may hold nothing to read, as behind a producer whose transactions keep timing out.
func (g *Group) mayBeAborted(w *view.Wait) bool {
	const collapse = 10 // times fewer records than its usual traffic would have brought
	waiting, transactional := g.Lag.Records.Value, g.Lag.Topic(w.Topic).Transactional
	if w.PassedOver || waiting >= lag.LargestAborted || g.open != nil {
		return false
	}
	trickle := float64(waiting*collapse) < w.Rate*g.since(w.Since).Seconds()
	// An open transaction shows within a few refreshes.
	return transactional && (trickle || w.Rate == 0) || trickle && g.since(g.Roster.Watched) < stalledAfter
}

// mayHoldCommits says why a wait may be no more than the group's habit, if it may.
func (g *Group) mayHoldCommits(w *view.Wait) string {
	profile, patience := g.Pace.Client.Profile(), lag.UnknownHold
	if profile.HoldsCommits || profile.Delays {
		patience = longestHold
	}
	switch {
	case g.Settings.CommitsEvery > 0, g.since(w.Since) > patience, g.open != nil && g.open.Severity != finding.Notice:
		return ""
	case profile.Delays:
		return "Records wait on purpose in a retry topic, and these may not be due yet."
	case !g.CommitsEvery().Known:
		return "It has not been seen to commit twice, so it may simply commit rarely."
	case profile.HoldsCommits && w.Usual > stalledAfter && g.Lag.Partition(w.TopicPartition).Records < w.Step:
		return fmt.Sprintf("Its last commit there was of %s, so it may be waiting for as many.", words.Count(w.Step, "record"))
	}
	return ""
}

// longestBatch returns how long a member may be at work on one batch, with no limit to stop it.
func (g *Group) longestBatch(w *view.Wait) time.Duration {
	p := &g.Pace
	if p.Handler == client.Blocking && p.Limit.Value > 0 || p.Style.Kind == view.OnTimer {
		return 0
	}
	return g.mayTake(p.Record.High, w.InHand)
}

func (g *Group) causesOfStall(w *view.Wait) []finding.Explanation {
	stuck := finding.Explanation{
		Cause: finding.StuckRecord,
		Text:  "One record fails and is tried for ever, or its handler is blocked. ",
		Test:  "Look in its log for that offset, or take a thread dump.",
	}
	paused := finding.Explanation{
		Cause: finding.Paused,
		Text:  "The application has paused the partition, as a circuit breaker or an operator may. ",
		Test:  "Ask its framework or its health check whether the consumer is paused.",
	}
	var causes []finding.Explanation
	switch profile := g.Pace.Client.Profile(); {
	case profile.Concurrent:
		stuck.Text += "Its framework works on past such a record, but cannot commit past it."
		causes = append(causes, stuck, paused)
	case g.Roster.Progressed.After(w.Since.Add(stalledAfter / 2)):
		stuck.Text += "Other partitions advance."
		causes = append(causes, stuck, paused)
	case g.Pace.Limit.Value == 0:
		causes = append(causes, stuck, paused)
	default:
		paused.Text += "It still polls, and none of its partitions advance."
		causes = append(causes, paused, stuck)
	}
	if g.Pace.Style.Kind == view.InTransaction {
		causes = append(causes, finding.Explanation{
			Cause: finding.TransactionTimeout,
			Text:  "Its batch outlasts `transaction.timeout.ms`, so it is aborted and tried again.",
			Test:  "Look in its log for `ProducerFencedException` or `InvalidProducerEpochException`.",
		})
	}
	return causes
}

// noStall is the answer where no wait is overdue.
func (g *Group) noStall() Answer {
	if g.open != nil && g.Rebalancing() {
		return unknown("")
	}
	inDoubt := func(p view.PartitionLag) bool {
		return p.Owner >= 0 && !p.Blocked && p.MayBeMarkers() && p.Records > 1 && g.Now.Sub(p.Since.Time()) >= stalledAfter
	}
	unmoved := g.Now.Sub(g.Lag.MovedAt) >= stalledAfter
	for _, t := range g.Lag.Topics {
		if t.Inflated && (unmoved || len(g.Roster.Waits) > 0) && slices.ContainsFunc(t.Partitions, inDoubt) {
			return unknown("Whether partitions have stalled in %s. All that follows its commit on a quiet log may be an aborted transaction.")
		}
	}
	return fine
}

// openStall returns the stall of the open finding, if its commit has not moved. The wait itself starts
// again with each new owner, and a compacted history may not show for how long it has lasted.
func (g *Group) openStall() []view.Wait {
	if g.open == nil || g.open.Severity == finding.Notice && g.Now.Sub(g.open.Since) < g.Watched {
		return nil
	}
	tp, p := g.unmoved(&g.open.Facts)
	if p == nil || p.Owner < 0 || p.Blocked || !p.Backlogged() {
		return nil
	}
	return []view.Wait{{TopicPartition: tp, Since: g.open.Since, Owner: g.Members[p.Owner]}}
}

// isStall rules out the waits that have another explanation.
func (g *Group) isStall(w *view.Wait) bool {
	// Until it would have been evicted, a member may simply be in a long batch.
	limit := cmp.Or(g.Pace.Limit.Value, client.DefaultPollLimit)
	profile, usual := g.Pace.Client.Profile(), w.Usual
	switch {
	case profile.NamesStuck:
		limit = runningAfter
	case g.Pace.Handler == client.Detached: // its limit says nothing of its handler
		limit = max(limit, client.DefaultPollLimit)
	}
	if profile.HoldsCommits || profile.Delays {
		usual = w.Longest
	}
	usual = cmp.Or(g.Settings.CommitsEvery, usual)
	evictedAfter := g.Pace.Style.Period + limit + limit/10 + w.Owner.SessionTimeout + evictionShowsWithin
	patience := max(stalledAfter, evictedAfter, 3*min(g.Pace.CommitGap, limit), series.Seconds(usual.Seconds()*allowance))
	p := g.Lag.Partition(w.TopicPartition)
	return g.served(w.Since) >= patience && p != nil && p.Backlogged() && !p.Blocked && !p.MayBeMarkers()
}
