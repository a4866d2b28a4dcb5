package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Scraped judges a cluster that is known only from Prometheus.
func Scraped(name string, m *measure.Metrics) (findings []finding.Finding, passed []finding.Check) {
	var cs checks
	for _, rule := range []struct {
		measure           measure.Measure
		code              finding.Code
		severity          finding.Severity
		noun, state, fine string
		consequence, step string
	}{
		{measure.OfflinePartitions, finding.PartitionOffline, finding.Critical, "partition", "offline", "No partition is offline.", offlineConsequence, offlineStep},
		{measure.UnderMinISR, finding.UnderMinISR, finding.Critical, "partition", "below `min.insync.replicas`", "No partition is below `min.insync.replicas`.", refusingConsequence, refusingStep},
		{measure.FencedBrokers, finding.BrokerUnreachable, finding.Critical, "broker", "cut off by the controller", "No broker is cut off.", downConsequence, "Start it again. If it is gone for good, unregister it."},
		{measure.UnderReplicated, finding.UnderReplicated, finding.Warning, "partition", "short of a replica", "Every replica is in sync.", shortConsequence, shortStep},
	} {
		reading := m.Totals[rule.measure]
		switch total, known := reading.Total(); {
		case !known:
			cs.unchecked("%s. %s", rule.measure.Info().Title, reading.Missing)
		case total < 1:
			cs.fine("%s", rule.fine)
		case rule.code == finding.UnderReplicated && slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Code == finding.BrokerUnreachable }):
		default:
			n := int(total)
			f := finding.Finding{
				Code: rule.code, Severity: rule.severity, Confidence: finding.Certain, Cluster: name,
				Summary:  fmt.Sprintf("%s %s %s.", words.Count(n, rule.noun), words.Verb(n, "is", "are"), rule.state),
				Evidence: []string{origin(reading.Origin, m.Time)}, Consequence: rule.consequence, Steps: []finding.Step{{Text: rule.step}},
			}
			if rule.noun == "partition" {
				f.Facts.Partitions = n
			}
			findings = append(findings, f)
		}
	}

	steady := 0
	for _, line := range m.LagTrend.Lines {
		if from, to, rising := lowsRise(line.Points); rising {
			findings = append(findings, scrapedGrowth(name, line, from, to, origin(m.Lag.Origin, m.Time)))
		} else if len(line.Points) >= trendPoints {
			steady++
		}
	}
	switch young := len(m.LagTrend.Lines) - steady; {
	case len(m.Lag.Values) == 0:
		cs.unchecked("Consumer lag. %s", m.Lag.Missing)
	case steady > 0:
		cs.fine("Lag has not kept growing in %s.", words.Count(steady, "group"))
	case young == 0 || len(findings) == 0:
		cs.unchecked("Whether lag is growing. That needs eight minutes of it in Prometheus.")
	}
	cs.unchecked("Evictions, poll limits and stalls. Foghorn reads those only from the brokers: name them too, with KAFKA_BROKERS.")
	cs.sort()
	return findings, cs
}

func origin(o measure.Origin, now time.Time) string {
	return fmt.Sprintf("This is from Prometheus (%s), as of %s ago.", o.Dialect.Title, words.Duration(max(now.Sub(o.AsOf), time.Second).Round(time.Second)))
}

const trendPoints = 16

// lowsRise reports whether the low point of each quarter is above the last. No
// rates are at hand to say what chance would explain, so it asks for a lot.
func lowsRise(points []measure.Point) (from, to float64, rising bool) {
	const quarters, leastGrowth = 4, 200
	if len(points) < trendPoints {
		return 0, 0, false
	}
	var lows [quarters]float64
	for i := range lows {
		quarter := points[i*len(points)/quarters : (i+1)*len(points)/quarters]
		lows[i] = slices.MinFunc(quarter, func(a, b measure.Point) int { return cmp.Compare(a.Value, b.Value) }).Value
	}
	growth := lows[quarters-1] - lows[0]
	for i := 1; i < quarters; i++ {
		if lows[i]-lows[i-1] <= growth/10 {
			return 0, 0, false
		}
	}
	last := points[len(points)-1].Value
	return lows[0], last, growth >= leastGrowth && last >= lows[quarters-1]
}

func scrapedGrowth(name string, line measure.Line, from, to float64, origin string) finding.Finding {
	span := line.Points[len(line.Points)-1].Time.Sub(line.Points[0].Time)
	return finding.Finding{
		Code: finding.FallingBehind, Severity: finding.Warning, Confidence: finding.Likely, Cluster: name, Group: line.Group,
		Summary:     fmt.Sprintf("Group %s is falling behind, by %s.", words.Code(line.Group), words.Count(int64(to), "record")),
		Evidence:    []string{fmt.Sprintf("Its backlog has kept growing for %s, from %s.", words.Duration(span), words.Count(int64(from), "record")), origin},
		Consequence: "At this rate it will never catch up.",
		Steps:       []finding.Step{{Text: "It may be slow, stopped or in an eviction loop. To learn which, name the brokers too, with KAFKA_BROKERS."}},
		Facts:       finding.Facts{Records: int64(to)},
	}
}

// A PollGap is the longest time between polls that a client itself has reported.
type PollGap struct {
	ClientID string
	Longest  time.Duration
}

// reportedGap is direct evidence, where Prometheus has it.
func (j *judge) reportedGap() []string {
	if j.PollGap.Longest == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Client %s itself reports up to %s between polls.", words.Code(j.PollGap.ClientID), words.Duration(j.PollGap.Longest))}
}

// reportedNearLimit needs no inference from commits, so it also holds for
// clients whose commits hide their batches.
func (j *judge) reportedNearLimit() *finding.Finding {
	limit, gap := j.Pace.Limit, j.PollGap.Longest
	if limit.Value == 0 || float64(gap) < finding.NearShare*float64(limit.Value) || limit.Source == pace.LimitDefault && gap > limit.Value {
		return nil
	}
	f := &finding.Finding{
		Code: finding.NearPollLimit, Severity: finding.Warning, Confidence: finding.Certain,
		Summary: fmt.Sprintf("%s is close to eviction: it goes up to %s between polls, which is %s of its poll limit of %s.",
			j.name(), words.Duration(gap), words.Percent(float64(gap)/float64(limit.Value)), words.Duration(limit.Value)),
		Evidence:    append(j.reportedGap(), j.doubts()...),
		Consequence: "A little slower, and it will be evicted, lose its commit and repeat the batch.",
	}
	if limit.Source == pace.LimitDefault {
		f.Severity, f.Confidence = finding.Notice, finding.Assumed
	}
	b := j.Budget()
	b.Took = gap
	b.Advise(f)
	j.addSources(f)
	return f
}

// JudgeScraped judges a group that is known only from Prometheus.
func (g Group) JudgeScraped(now time.Time) []finding.Finding {
	// Only Java clients export their time between polls.
	g.Pace.Client, g.Pace.Limit = client.Java, pace.Limit{Value: client.DefaultPollLimit, Source: pace.LimitDefault}
	if g.Settings.PollLimit > 0 {
		g.Pace.Limit = pace.Limit{Value: g.Settings.PollLimit, Source: pace.LimitStated}
	}
	j := judge{Group: &g, now: now, brokerNow: now}
	var findings []finding.Finding
	for _, f := range []*finding.Finding{j.reportedNearLimit(), j.lagExceeded()} {
		if f != nil {
			f.Cluster, f.Group = g.Cluster, g.Name
			findings = append(findings, *f)
		}
	}
	return findings
}
