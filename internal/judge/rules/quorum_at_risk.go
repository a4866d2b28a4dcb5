package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/text/words"
)

// QuorumAtRisk is controllers that are missing from the quorum, or a quorum that does not answer.
var QuorumAtRisk = &Rule{
	Code:        "quorum-at-risk",
	Severity:    finding.Warning,
	For:         40 * time.Second, // an election takes seconds, and each broker that is asked in that time has its turn
	Consequence: "Without a majority of controllers no leader is elected, so a broker that then fails takes its partitions with it.",
	Manual: Manual{
		Section: TheCluster,
		Text: "A KRaft controller has not kept up with its leader. So that a rolling restart pages nobody, it is a notice for three minutes, and for as long as another could be lost. " +
			"It is critical, with the subject `all controllers`, if brokers that used to describe the quorum no longer can. That needs Describe on the cluster, and Kafka 3.3. " +
			"Without those, it is found if Prometheus counts no active controller, or several.",
		Remedy: "start the controller, and stop no other until it is back.",
	},
	Cluster:        quorumAtRisk,
	ScrapedCluster: scrapedControllers,
}

const allControllers, activeControllers = "all controllers", "active controllers"

func quorumAtRisk(c *Cluster) (answer Answer) {
	q := c.Snapshot.Quorum
	switch {
	case q == nil:
		return scrapedControllers(c)
	case q.Refusal == cluster.Denied && c.Metrics != nil && !slices.ContainsFunc(c.open, func(e entry) bool { return e.Subject != activeControllers }):
		if answer = scrapedControllers(c); answer.status != isUnknown {
			return answer
		}
		return unknown("The controllers' quorum. " + WhyNoQuorum(q))
	case q.Refusal == cluster.Unanswered && len(q.Voters) > 0 && !c.loneVoterAway(q):
		answer = found(&finding.Finding{
			Subject: allControllers, Severity: finding.Critical, Confidence: finding.Likely, Since: q.At,
			Summary:  "The controllers seem to have no leader: the brokers answer, but get no answer from them.",
			Evidence: []string{fmt.Sprintf("At the last answer, controller %d led %s.", q.Leader, words.Count(len(q.Voters), "voter"))},
			Steps:    []finding.Step{{Text: fmt.Sprintf("Bring back controllers until %d run and reach each other. Restart no broker until then.", q.Majority())}},
		})
		answer.status = isUnknown
		return answer
	case q.Refusal != "":
		return unknown("The controllers' quorum. " + WhyNoQuorum(q))
	}
	for _, v := range q.Voters {
		if !v.InStep() {
			answer.findings = append(answer.findings, describeVoter(q, v))
		}
	}
	if len(answer.findings) > 0 {
		return answer
	}
	return fineBecause("%s %s in step.", words.Count(len(q.Voters), "controller"), words.Verb(len(q.Voters), "is", "are"))
}

// loneVoterAway reports whether the only controller may be restarting, or is a broker that has a finding of its own.
func (c *Cluster) loneVoterAway(q *cluster.Quorum) bool {
	return len(q.Voters) == 1 && (c.Now.Sub(q.At) < restartTakes || c.Absences[q.Voters[0].ID].Down)
}

// WhyNoQuorum says why a quorum was not described.
func WhyNoQuorum(q *cluster.Quorum) string {
	if q == nil {
		return "These brokers describe no quorum, as with ZooKeeper or before Kafka 3.3."
	}
	if q.Refusal == cluster.Denied {
		return "That needs " + cluster.DescribeCluster + ", and some services never show it."
	}
	return "The brokers did not answer the request, as when the controllers have no leader."
}

func describeVoter(q *cluster.Quorum, v cluster.Voter) finding.Finding {
	f := finding.Finding{
		Subject:  fmt.Sprint("controller ", v.ID),
		Summary:  fmt.Sprintf("Controller %d is down or behind, and one more loss would stop the quorum.", v.ID),
		Evidence: []string{fmt.Sprintf("It has not caught up since controller %d became the leader.", q.Leader)},
		Steps:    []finding.Step{{Text: "Start it, or read its log for why it is behind. Stop no other controller until it is back."}},
	}
	if v.Behind >= 0 {
		f.Since, f.Evidence[0] = q.At.Add(-v.Behind), fmt.Sprintf("It has been behind its leader, controller %d, for %s.", q.Leader, words.Duration(v.Behind))
	}
	if q.Spare() > 0 {
		f.Summary = fmt.Sprintf("Controller %d is down or behind. The quorum can lose %d more.", v.ID, q.Spare())
	}
	if q.Spare() > 0 || v.Behind >= 0 && v.Behind < restartTakes {
		f.Severity = finding.Notice
	}
	return f
}

// scrapedControllers has only a sum over the nodes that are scraped, so it is never certain.
func scrapedControllers(c *Cluster) Answer {
	active, origin, known := c.scraped(measure.ActiveControllers)
	f := &finding.Finding{Subject: activeControllers, Confidence: finding.Likely, Evidence: []string{fromPrometheus(origin, c.Now)}}
	switch {
	case !known:
		return unknown("")
	case active == 1:
		return fineBecause("One controller is active.")
	case active > 1 && len(c.Metrics.Detection.Warnings) > 0: // such as that it has several clusters
		return unknown("Whether one controller is active. Prometheus counts several, perhaps of several clusters.")
	case active > 1:
		f.Summary = words.Amount(active) + " controllers say that they are the active one."
		f.Steps = []finding.Step{{Text: "If Prometheus has several clusters, pick one with `selector`. Otherwise restart the controller that has the older epoch."}}
	default:
		f.Summary = "No controller that Prometheus scrapes is the active one."
		f.Steps = []finding.Step{{Text: "Check on Prometheus's Targets page that every controller is scraped. If so, bring back controllers until a majority runs."}}
	}
	return found(f)
}
