package rules

import (
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	stuckAfter = 2 * time.Minute // a dead member holds a rebalance for a session, 45 s by default
	stormShare = 0.4
	stormCount = 4
)

func (j *judge) rebalanceStuck() *finding.Finding {
	r := j.Pace.Rebalancing
	if r.Since.IsZero() || j.brokerNow.Sub(r.Since) < stuckAfter {
		return nil
	}
	f := &finding.Finding{
		Code: finding.RebalanceStuck, Severity: finding.Warning, Confidence: finding.Certain, Since: r.Since,
		Summary:     fmt.Sprintf("%s has been in one rebalance for %s.", j.name(), words.Duration(j.brokerNow.Sub(r.Since))),
		Consequence: "The partitions that are changing hands are not read until it ends. With an eager assignor, that is all of them.",
	}
	switch holders := blame(f, r.Holders...); {
	case holders == "":
		f.Evidence = []string{"The broker does not say which member it waits for, and no member's commits give it away."}
		f.Steps = []finding.Step{{Text: "Look for a member whose log shows no attempt to rejoin, and take a thread dump of it."}}
	case j.Type == cluster.Classic:
		f.Evidence = []string{"It most likely waits for " + holders + ", which had records in hand and has not committed since it began."}
		f.Steps = []finding.Step{{Text: "Take a thread dump of " + holders + ". A rebalance waits for each member's batch, so smaller batches shorten it."}}
	default:
		f.Evidence = []string{"It waits for " + holders + ", which has not given up its partitions."}
		f.Steps = []finding.Step{{Text: "Take a thread dump of " + holders + "."}}
	}
	return f
}

func (j *judge) rebalanceStorm() *finding.Finding {
	r, share := j.Pace.Rebalancing, stormShare
	if j.wasOpen(finding.RebalanceStorm) != nil {
		share /= 2
	}
	if r.Count < stormCount || float64(r.Spent) < share*float64(pace.RebalanceWindow) {
		return nil
	}
	// In a rolling deploy each old member leaves once, and the new ones stay.
	var old int
	var passing []cluster.Member
	from := j.brokerNow.Add(-pace.RebalanceWindow)
	for i := range j.Pace.Departures {
		if d := &j.Pace.Departures[i]; d.Joined.After(from) {
			passing = append(passing, d.Member)
		} else if d.At.After(from) {
			old++
		}
	}
	if len(passing) < 2 && old*3 >= r.Count {
		return nil
	}
	f := &finding.Finding{
		Code: finding.RebalanceStorm, Severity: finding.Warning, Confidence: finding.Certain,
		Summary:     fmt.Sprintf("%s has spent %s of the last ten minutes in %s.", j.name(), words.Duration(r.Spent), words.Count(r.Count, "rebalance")),
		Consequence: "It does little work, and may repeat records at each rebalance.",
		Steps: []finding.Step{
			{Text: "Find what makes members come and go: an autoscaler, failing probes, pauses longer than the session timeout, or members with different subscriptions."},
			{Text: "Static members (`group.instance.id`) and the cooperative assignor make each rebalance cheaper."},
		},
	}
	if len(passing) > 0 {
		f.Evidence = []string{fmt.Sprintf("%s joined and left again in that time: %s.", words.Count(len(passing), "member"), blame(f, passing...))}
	}
	return f
}
