package rules

import (
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	emptyAfter     = 90 * time.Second // longer than a restart
	silentAfter    = 5 * time.Minute  // for groups that only their commits show to be alive
	abandonedAfter = 24 * time.Hour
)

// idle returns how long a group without members has been out of use. If exact
// is false it stopped before the known history, and the age of its backlog stands in.
func (j *judge) idle() (d time.Duration, exact bool) {
	if j.Problem != "" || len(j.Members) > 0 {
		return 0, true
	}
	switch p := &j.Pace; {
	case !p.LastActive.IsZero():
		d = j.brokerNow.Sub(p.LastActive)
	case j.Protocol == "" && j.Type == cluster.Classic && p.Source == pace.Sampling:
		// It may be at work on an old backlog, so only watching tells.
		if d = j.brokerNow.Sub(p.Watched); d < silentAfter {
			return d, true
		}
		fallthrough
	default:
		return max(j.brokerNow.Sub(p.Watched), j.Lag.Age.Value), false
	}
	if !j.Lag.MovedAt.IsZero() {
		d = min(d, j.now.Sub(j.Lag.MovedAt))
	}
	return d, true
}

func (j *judge) noConsumers() *finding.Finding {
	idle, exact := j.idle()
	patience := emptyAfter
	if !exact || j.Protocol == "" && j.Type == cluster.Classic {
		patience = silentAfter
	}
	// A job that has been away this long before, and came back, is on its schedule.
	patience = max(patience, j.Pace.LongestAway*3/2)
	if evictions := j.evictions(); len(evictions) > 0 { // still at work on its batch
		patience = max(patience, hungAfter(evictions[len(evictions)-1].Limit))
	}
	if idle < patience || !j.Lag.Backlogged() || j.Lag.Age.Known && j.Lag.Age.Value < emptyAfter {
		return nil
	}
	f := &finding.Finding{
		Code: finding.NoConsumers, Severity: finding.Warning, Confidence: finding.Certain, Since: j.now.Add(-idle),
		Consequence: "The backlog waits until a consumer starts, or until retention deletes it.",
		Steps: []finding.Step{
			{Text: "Start the application, and see why it stopped."},
			{Text: "If it is retired, delete the group with `kafka-consumer-groups.sh --delete`."},
		},
	}
	f.Summary = fmt.Sprintf("%s has no consumers, and is behind by %s.", j.name(), j.backlog(f))
	switch n := len(j.Pace.Departures); {
	case !exact:
		f.Confidence = finding.Likely
		f.Evidence = []string{"It has no members, and no commit in the history that Foghorn has."}
	case n > 0:
		last := &j.Pace.Departures[n-1]
		f.Evidence = []string{fmt.Sprintf("Its last member, %s, left %s.", blame(f, last.Member), j.ago(last.At))}
	default:
		f.Evidence = []string{"It has no members, and has not committed for " + words.Duration(idle) + "."}
	}
	return f
}

func (j *judge) abandonedGroup() *finding.Finding {
	idle, exact := j.idle()
	if idle < max(abandonedAfter, j.Pace.LongestAway*3/2) {
		return nil
	}
	f := &finding.Finding{
		Code: finding.Abandoned, Severity: finding.Notice, Confidence: finding.Certain,
		Summary:     fmt.Sprintf("%s looks abandoned: nobody has consumed in it for %s.", j.name(), words.Duration(idle)),
		Consequence: "Its lag raises no warning.",
		Steps:       []finding.Step{{Text: "If it is retired, delete it with `kafka-consumer-groups.sh --delete`. If not, start its application."}},
	}
	if !exact {
		f.Confidence = finding.Likely
	}
	if j.Lag.Records.Value > 0 {
		f.Evidence = []string{"It is behind by " + j.backlog(f) + "."}
	}
	return f
}

func (j *judge) abandonedTopics() *finding.Finding {
	var left []string
	for i := range j.Lag.Topics {
		// A deploy can leave a topic without readers for a moment.
		if t := &j.Lag.Topics[i]; t.Left && t.Backlogged() && (t.Lost > 0 || t.Age.Value > silentAfter) {
			left = append(left, t.Name)
		}
	}
	if len(left) == 0 {
		return nil
	}
	return &finding.Finding{
		Code: finding.Abandoned, Severity: finding.Notice, Confidence: finding.Certain,
		Summary:     fmt.Sprintf("%s still has offsets on %s, which its members no longer read.", j.name(), words.Names(left, 3)),
		Consequence: "That lag grows for ever. Foghorn leaves it out of the group's figures, but other tools count it.",
		Steps:       []finding.Step{{Text: "Delete those offsets with `kafka-consumer-groups.sh --delete-offsets`."}},
		Facts:       finding.Facts{Topic: left[0]},
	}
}

func (j *judge) fallingBehind() *finding.Finding {
	growth := j.Lag.Growth
	if growth.Since.IsZero() {
		return nil
	}
	// Growth that comes from partitions that have stopped is a stall in the making.
	var stopped int64
	for _, w := range j.Pace.Waits {
		if p := j.Lag.Partition(w.TopicPartition); p != nil && j.brokerNow.Sub(w.Since) > 2*j.Pace.CommitGap {
			stopped += p.Records
		}
	}
	if stopped*4 > j.Lag.Records.Value*3 && j.wasOpen(finding.FallingBehind) == nil {
		return nil
	}
	f := &finding.Finding{
		Code: finding.FallingBehind, Severity: finding.Warning, Confidence: finding.Certain, Since: growth.Since,
		Consequence: "At this rate it will never catch up.",
	}
	f.Summary = fmt.Sprintf("%s is falling further behind: its lag is %s.", j.name(), j.backlog(f))
	f.Evidence = append([]string{fmt.Sprintf("Its backlog has kept growing for %s, from %s.", words.Duration(j.now.Sub(growth.Since)), words.Count(growth.From, "record"))}, j.rates()...)
	f.Steps = j.moreThroughput()
	return f
}

func (j *judge) lagExceeded() *finding.Finding {
	l, s := &j.Lag, j.Settings
	share := 1.0
	if j.wasOpen(finding.LagExceeded) != nil {
		share = 0.9
	}
	var allowed string
	switch {
	case s.MaxLag > 0 && float64(l.Age.Value) > share*float64(s.MaxLag):
		allowed = words.Duration(s.MaxLag)
	case s.MaxLagRecords > 0 && float64(l.Records.Value) > share*float64(s.MaxLagRecords):
		allowed = words.Count(s.MaxLagRecords, "record")
	default:
		return nil
	}
	f := &finding.Finding{Code: finding.LagExceeded, Severity: finding.Warning, Confidence: finding.Certain, Evidence: j.rates(), Steps: j.moreThroughput()}
	f.Summary = fmt.Sprintf("%s is behind by %s, and is allowed %s.", j.name(), j.backlog(f), allowed)
	switch c := l.CatchUp; c.Outlook {
	case lag.CatchingUp:
		f.Consequence = "At this rate it will catch up in " + words.Duration(c.In) + "."
	case lag.Never:
		f.Consequence = "At this rate it will never catch up."
	default:
		f.Consequence = "Its results are later than they should be."
	}
	return f
}

func (j *judge) rates() []string {
	if l := &j.Lag; l.In.Known && l.Out.Known {
		return []string{fmt.Sprintf("It is sent %s, and finishes %s.", words.Rate(l.In.Value), words.Rate(l.Out.Value))}
	}
	return nil
}

func (j *judge) moreThroughput() []finding.Step {
	partitions := 0
	for i := range j.Lag.Topics {
		if t := &j.Lag.Topics[i]; !t.Left {
			partitions = max(partitions, len(t.Partitions))
		}
	}
	faster := finding.Step{Text: "Make the handler faster, or handle several records at a time."}
	if j.Problem != "" {
		return []finding.Step{faster}
	}
	if members := len(j.Members); members < partitions {
		return []finding.Step{{Text: fmt.Sprintf("Add members: it has %s for %s.", words.Number(members), words.Count(partitions, "partition"))}, faster}
	}
	return []finding.Step{faster, {Text: "More members will not help without more partitions: each has one already."}}
}
