package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A chain is the members that left one partition stuck, one after another.
type chain struct {
	partition  cluster.TopicPartition
	backlog    int64
	departures []*pace.Departure
}

func (c *chain) last() *pace.Departure { return c.departures[len(c.departures)-1] }

func (c *chain) evictions() []*pace.Departure {
	return slices.DeleteFunc(slices.Clone(c.departures), func(d *pace.Departure) bool { return !d.Evicted })
}

// mostlyEvictions tells a loop from restarts that fit the limit by chance, and
// still knows it after someone has restarted it once or twice.
func (c *chain) mostlyEvictions() bool {
	latest := chain{departures: c.departures[max(len(c.departures)-4, 0):]}
	return len(latest.evictions()) >= 2
}

// chains returns those of two departures or more, the largest backlog first.
func (j *judge) chains() []*chain {
	if len(j.Pace.Departures) < 2 {
		return nil
	}
	byPartition := make(map[cluster.TopicPartition]*chain)
	var chains []*chain
	for i := range j.Pace.Departures {
		d := &j.Pace.Departures[i]
		for _, tp := range d.Stuck {
			c := byPartition[tp]
			if c == nil {
				c = &chain{partition: tp}
				if p := j.Lag.Partition(tp); p != nil {
					c.backlog = p.Records
				}
				byPartition[tp], chains = c, append(chains, c)
			}
			if !d.Saved { // that member was working its way towards this partition
				c.departures = append(c.departures, d)
			}
		}
	}
	chains = slices.DeleteFunc(chains, func(c *chain) bool {
		// One unread offset beside partitions that move is a transaction's marker.
		return len(c.departures) < 2 || c.backlog == 1 && (c.last().Progressed || c.last().LateCommit)
	})
	slices.SortStableFunc(chains, func(a, b *chain) int { return cmp.Compare(b.backlog, a.backlog) })
	return chains
}

func (j *judge) evictionLoop() *finding.Finding {
	var loops []*chain
	for _, c := range j.chains() {
		if !c.mostlyEvictions() {
			continue
		}
		// The loop is on for as long as its next eviction is not overdue.
		evictions := c.evictions()
		last, before := evictions[len(evictions)-1], evictions[len(evictions)-2]
		period := min(last.At.Sub(before.At), pace.History/4)
		if j.brokerNow.Sub(c.last().At) <= max(hungAfter(max(last.Limit, j.Pace.Limit.Value)), 2*period) {
			loops = append(loops, c)
		}
	}
	if len(loops) == 0 {
		return nil
	}
	c := loops[0]
	evictions := c.evictions()
	last := evictions[len(evictions)-1]
	count := max(j.Pace.Episode.Evictions, len(evictions))
	f := &finding.Finding{
		Code: finding.EvictionLoop, Severity: finding.Critical, Confidence: confidenceOf(evictions...), Since: evictions[0].At,
		Consequence: "Each eviction loses the commit, so the same records are handled again, with their side effects, and nothing behind them is read. A restart will not end it.",
	}
	hedge := "likely "
	if f.Confidence == finding.Certain {
		hedge = ""
	}

	budget := j.budgetAfter(evictions)
	cause := "it cannot finish a batch within its poll limit of " + words.Duration(last.Limit)
	if budget.Took > 0 {
		unit := "a batch"
		if budget.Batch == 1 {
			unit = "one record"
		}
		cause = fmt.Sprintf("%s takes %s, and its poll limit is %s", unit, words.Duration(budget.Took), words.Duration(last.Limit))
	}
	f.Summary = fmt.Sprintf("%s is %sin an eviction loop: %s.", j.name(), hedge, cause)

	stuck := j.pointAt(f, c.partition)
	if others := len(loops) - 1; others > 0 {
		stuck += fmt.Sprintf(" %s %s stuck too.", words.Count(others, "other partition"), words.Verb(others, "is", "are"))
	}
	f.Facts.Evictions, f.Facts.Partitions = count, len(loops)
	f.Evidence = append(f.Evidence, j.evictionsSeen(f, count), stuck)
	j.explainBudget(f, budget, last)
	return f
}

const (
	minRestarts = 3
	// restartsWithin covers Kubernetes's longest back-off, of five minutes.
	restartsWithin = 7 * time.Minute
)

func (j *judge) restartLoop() *finding.Finding {
	for _, c := range j.chains() {
		// A rolling deploy passes a partition among the old members. In a restart
		// loop, those that leave are themselves the replacements.
		run := c.departures
		for i := len(run) - 1; i > 0; i-- {
			if run[i].At.Sub(run[i-1].At) > 2*restartsWithin {
				run = run[i:]
				break
			}
		}
		replacements := slices.DeleteFunc(slices.Clone(run), func(d *pace.Departure) bool { return d.Joined.Before(run[0].At) })
		if len(run) < minRestarts || len(replacements) < minRestarts-1 || c.mostlyEvictions() {
			continue
		}
		last := c.last()
		period := last.At.Sub(run[0].At) / time.Duration(len(run)-1)
		if j.brokerNow.Sub(last.At) <= max(restartsWithin, 2*period) {
			return j.describeRestarts(c.partition, run, period)
		}
	}
	return nil
}

func (j *judge) describeRestarts(tp cluster.TopicPartition, run []*pace.Departure, period time.Duration) *finding.Finding {
	f := &finding.Finding{
		Code: finding.RestartLoop, Severity: finding.Critical, Confidence: finding.Certain, Since: run[0].At,
		Summary:     fmt.Sprintf("%s keeps restarting without progress: its member was replaced %s, about every %s.", j.name(), words.Times(len(run)), words.Duration(period)),
		Consequence: "Each new member starts at the same record, so nothing behind it is read.",
	}
	var members []cluster.Member
	var silences []time.Duration
	for _, d := range slices.Backward(run) {
		members, silences = append(members, d.Member), append(silences, d.Silence)
	}
	limit, lasted := j.Pace.Limit, median(silences)
	timing := fmt.Sprintf("Members (%s) were gone about %s after they were given work", blame(f, members...), words.Duration(lasted))
	if limit.Value > 0 {
		timing += ", which does not fit their poll limit of " + words.Duration(limit.Value)
		f.Facts.PollLimitMs, f.Facts.PollLimitSource = limit.Value.Milliseconds(), string(limit.Source)
	}
	f.Facts.Restarts = len(run)
	f.Evidence = []string{timing + ".", j.pointAt(f, tp)}
	f.Steps = []finding.Step{
		{Text: "Find why the process ends: a crash on that record, running out of memory, or a liveness probe that fails while a batch runs."},
	}
	if j.Pace.Client == client.KafkaJS {
		f.Steps = append(f.Steps, finding.Step{Text: "KafkaJS sends no heartbeat while a handler runs. If the process lives on, call `heartbeat()` in the handler, or raise `sessionTimeout`."})
	}
	if limit.Source == pace.LimitDefault {
		f.Confidence = finding.Likely
		f.Steps = append(f.Steps, finding.Step{
			Text:  "That limit is only the default, since the real one is not visible. If it is about " + words.Duration(lasted) + ", this is an eviction loop. State the real limit in `foghorn.yaml`:",
			Paste: finding.Statement(j.Cluster, j.Name, "max_poll_interval_ms", lasted.Round(time.Second).Milliseconds()),
		})
	}
	return f
}

func median(values []time.Duration) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
