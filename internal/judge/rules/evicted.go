package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// hungAfter is how long an evicted member may stay away before it counts as hung.
func hungAfter(limit time.Duration) time.Duration { return max(3*limit, time.Minute) }

// evictions returns the latest episode's evictions, oldest first.
func (j *judge) evictions() (evictions []*pace.Departure) {
	for i := range j.Pace.Departures {
		if d := &j.Pace.Departures[i]; d.Evicted && !d.At.Before(j.Pace.Episode.First) {
			evictions = append(evictions, d)
		}
	}
	return evictions
}

func confidenceOf(evictions ...*pace.Departure) finding.Confidence {
	if slices.ContainsFunc(evictions, func(d *pace.Departure) bool { return d.Certain }) {
		return finding.Certain
	}
	return finding.Likely
}

func (j *judge) handlerHung() *finding.Finding {
	evictions := j.evictions()
	// One that is back, and waits for the rebalance, is not yet in the offsets topic.
	if len(evictions) == 0 || j.present() > len(j.Pace.Members) {
		return nil
	}
	// One that kept coming back to the same batch is slow, not hung. Someone has stopped it.
	looped := slices.DeleteFunc(slices.Clone(evictions), func(d *pace.Departure) bool { return d.Back.IsZero() || d.Batch == 0 || len(d.Stuck) == 0 })
	if len(looped) >= 2 {
		return nil
	}
	for _, d := range slices.Backward(evictions) {
		away := j.brokerNow.Sub(d.At)
		// Where peers have taken over, it may since have been scaled away on purpose.
		forgotten := len(d.Stuck) == 0 && away > hungAfter(d.Limit)+time.Hour
		if !d.Back.IsZero() || d.LateCommit || away < hungAfter(d.Limit) || forgotten {
			continue
		}
		f := &finding.Finding{
			Code: finding.HandlerHung, Severity: finding.Critical, Confidence: confidenceOf(d), Since: d.At,
			Summary:     fmt.Sprintf("%s has a handler that seems to hang: a member was evicted at its poll limit of %s, %s, and has not come back.", j.name(), words.Duration(d.Limit), j.ago(d.At)),
			Consequence: "The process may look healthy, but it has left the group and reads nothing until its handler returns.",
			Facts:       finding.Facts{Evictions: j.Pace.Episode.Evictions, PollLimitMs: d.Limit.Milliseconds(), PollLimitSource: string(j.Pace.Limit.Source), Client: string(j.Pace.Client)},
		}
		member := blame(f, d.Member)
		f.Evidence = []string{fmt.Sprintf("%s left after %s of silence. A slow batch would have ended by now.", member, words.Duration(d.Silence))}
		if len(d.Stuck) > 0 {
			f.Evidence = append(f.Evidence, j.pointAt(f, d.Stuck[0]))
		}
		f.Evidence = append(f.Evidence, j.doubts()...)
		f.Steps = []finding.Step{
			{Text: "Take a thread dump of " + member + " to see what it waits for, and then restart it."},
			{Text: "Put a timeout on every call that the handler makes. A smaller batch or a longer limit will not help."},
		}
		return f
	}
	return nil
}

// present counts the members that the admin API shows at work.
func (j *judge) present() (n int) {
	for i := range j.Members {
		if !j.Members[i].Away {
			n++
		}
	}
	return n
}

func (j *judge) evicted() *finding.Finding {
	evictions := j.evictions()
	if len(evictions) == 0 {
		return nil
	}
	last, count := evictions[len(evictions)-1], j.Pace.Episode.Evictions
	if j.brokerNow.Sub(last.At) > pace.Recent(last.Limit) {
		return nil
	}
	f := &finding.Finding{Code: finding.Evicted, Severity: finding.Warning, Confidence: confidenceOf(evictions...), Since: j.Pace.Episode.First}
	hedge := ""
	if f.Confidence != finding.Certain {
		hedge = "likely "
	}
	f.Summary = fmt.Sprintf("%s was %sevicted %s for overrunning its poll limit of %s.", j.name(), hedge, words.Times(count), words.Duration(last.Limit))
	f.Facts.Evictions = count
	f.Evidence = []string{j.evictionsSeen(f, count)}
	if len(last.Stuck) > 0 && !last.Saved {
		f.Evidence = append(f.Evidence, j.pointAt(f, last.Stuck[0]))
		f.Consequence = "Its commit was lost, so it will be given the same batch again. If that takes as long, it will loop."
	} else {
		since := "Nothing that it held is waiting any more" // as when its topic has been deleted
		if len(last.Stuck) > 0 {
			since = "It was making progress when it left"
		} else if slices.ContainsFunc(last.Member.Assigned, func(tp cluster.TopicPartition) bool { p := j.Lag.Partition(tp); return p != nil && p.Committed > 0 }) {
			since = "It has made progress since"
		}
		f.Evidence = append(f.Evidence, since+", so it is not in a loop.")
		f.Consequence = "Each eviction stops the group for a rebalance, and may repeat records."
	}
	if now := j.Pace.Limit.Value; now > last.Limit {
		f.Evidence = append(f.Evidence, "Its limit has since been raised to "+words.Duration(now)+".")
	}
	if b := j.budgetAfter(evictions); !j.mended(f, b, evictions) {
		j.explainBudget(f, b, last)
	}
	return f
}

// mended says so if the settings have changed enough since the evictions. Advice
// drawn from the old batch's time and the new settings would be wrong.
func (j *judge) mended(f *finding.Finding, then finding.Budget, evictions []*pace.Departure) bool {
	last, now := evictions[len(evictions)-1], j.Budget()
	full := then.Took
	// The old size must explain the old time, or the size was never what was assumed.
	if explained := now.Record * time.Duration(last.MaxRecords); !now.BatchAssumed && now.Batch > 0 && now.Batch < last.MaxRecords && explained > full*2/3 && explained < full*3/2 {
		full = now.FullBatch()
	} else if now.Limit <= last.Limit {
		return false
	}
	share := float64(full) / float64(now.Limit)
	if full == 0 || share >= finding.NearShare || len(last.Stuck) > 0 {
		return false
	}
	f.Facts.PollLimitMs, f.Facts.BatchMs = now.Limit.Milliseconds(), full.Milliseconds()
	f.Steps = []finding.Step{{Text: fmt.Sprintf("Nothing more. With its new settings a full batch takes %s, which is %s of its limit. This clears %s after the last eviction.",
		words.Duration(full), words.Percent(share), words.Duration(pace.Recent(last.Limit)))}}
	j.addSources(f)
	return true
}

// evictionsSeen says who left, and why that looks like an eviction.
func (j *judge) evictionsSeen(f *finding.Finding, count int) string {
	evictions := j.evictions()
	var members []cluster.Member
	for _, d := range slices.Backward(evictions) {
		members = append(members, d.Member)
	}
	last := evictions[len(evictions)-1]
	how := "one poll limit after it took a batch"
	switch {
	case last.Committing:
		how = "in the middle of a batch (it commits each record, but a commit is not a poll)"
	case !slices.ContainsFunc(evictions, func(d *pace.Departure) bool { return !d.TwoBatches }):
		how = "one poll limit after it took the first of two batches"
	case last.Member.InstanceID != "" && j.Type == cluster.Classic:
		how = "after more than a poll limit of silence"
	}
	if count == 1 {
		return fmt.Sprintf("%s left the group %s, %s.", blame(f, members...), j.ago(last.At), how)
	}
	return fmt.Sprintf("A member left the group %s, each time %s: first %s, last %s. Seen on %s.",
		words.Times(count), how, j.ago(j.Pace.Episode.First), j.ago(last.At), blame(f, members...))
}

// Budget returns what is known of the group's poll limit and of what spends it.
func (g *Group) Budget() finding.Budget {
	p := &g.Pace
	return finding.Budget{
		Client: p.Client, Limit: p.Limit.Value, Record: p.Record.Best,
		Batch: p.Batch.Records, BatchAssumed: p.Batch.Assumed(), Static: p.Static,
	}
}

// usualBatch returns how long the latest of these members were away with their batch, or 0.
func usualBatch(evictions []*pace.Departure) time.Duration {
	var took []time.Duration
	for _, d := range evictions[max(len(evictions)-8, 0):] {
		if d.Batch > 0 {
			took = append(took, d.Batch)
		}
	}
	return median(took)
}

// budgetAfter adds what evictions have shown: a member is away for as long as
// its batch takes.
func (j *judge) budgetAfter(evictions []*pace.Departure) finding.Budget {
	last := evictions[len(evictions)-1]
	b := j.Budget()
	b.Limit, b.Session = last.Limit, last.Member.SessionTimeout
	if b.Took = usualBatch(evictions); b.Took == 0 && last.TwoBatches {
		b.Record, b.Pair = 0, max(last.Back.Sub(last.Poll), last.Limit)
		return b
	}
	if usual := j.Pace.Record; b.Took > 0 && b.Batch > 0 && usual.High > 2*usual.Low {
		b.Record = 0 // the batch itself is better evidence than a vague pace
	}
	if len(last.Stuck) > 0 {
		for _, tp := range last.Member.Assigned {
			if p := j.Lag.Partition(tp); p != nil {
				b.TookRecords += int(p.Records)
			}
		}
		if b.Batch == 0 && b.TookRecords > 1 {
			b.TookRecords = 0 // an upper bound is no size to scale from
		}
	}
	// A pace that cannot explain the overrun is not the pace of the batch that overran.
	if b.Took == 0 && b.Batch > 0 && b.FullBatch() < b.Limit {
		b.Record = 0
	}
	return b
}

// explainBudget adds the evidence and the advice that every eviction shares.
func (j *judge) explainBudget(f *finding.Finding, b finding.Budget, last *pace.Departure) {
	if b.Took > 0 {
		f.Evidence = append(f.Evidence, "It comes back "+words.Duration(b.Took)+" after taking a batch, so that is how long the batch takes.")
	}
	if usual := j.Pace.Record; b.Pair > 0 {
		f.Evidence = append(f.Evidence, "Two batches took "+words.Duration(b.Pair)+" together. On the new protocol, Java can count two against one limit.")
	} else if usual.High > 0 && b.Batch > 0 && usual.High*time.Duration(b.Batch) < last.Limit {
		f.Evidence = append(f.Evidence, "Its records usually take under "+words.Duration(usual.High)+", so look for one slow record, or a dependency that has slowed.")
	} else if b.Record > 0 {
		f.Evidence = append(f.Evidence, j.paceSeen())
	}
	f.Evidence = slices.Concat(f.Evidence, j.reportedGap(), j.doubts())
	b.Advise(f)
	j.addSources(f)
}

func (j *judge) addSources(f *finding.Finding) {
	f.Facts.PollLimitSource, f.Facts.MaxPollRecordsSource = string(j.Pace.Limit.Source), string(j.Pace.Batch.Source)
}

// doubts says what a verdict on the poll limit rests on, where that is weak.
func (j *judge) doubts() (lines []string) {
	if j.Pace.Source == pace.Sampling {
		lines = append(lines, "This rests on sampled membership, since `"+cluster.OffsetsTopic+"` cannot be read. Times are only as exact as the refresh interval.")
	}
	switch j.Pace.Limit.Source {
	case pace.LimitStated:
		lines = append(lines, "The limit is the one stated in Foghorn's configuration.")
	case pace.LimitDefault:
		lines = append(lines, "The limit is the client's default, since the real one is not visible.")
	case pace.LimitObserved:
		lines = append(lines, "This client does not publish its limit. It is inferred from members that left after the same time, and lived on.")
	}
	return lines
}
