package page

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A stopAnswer says whether the broker that the address names can be stopped.
type stopAnswer struct {
	rules.StopVerdict
	id     string
	health ui.Health
}

func (r *Request) stopAnswer() *stopAnswer {
	if !r.Query.Has("stop") {
		return nil
	}
	a := &stopAnswer{id: r.Query.Get("stop"), health: ui.Health{Tone: ui.Fine, Label: "Yes"}}
	switch id, err := strconv.ParseInt(a.id, 10, 32); {
	case err != nil:
		a.Problems = []string{"That is not a broker's id."}
	case !r.View.Fresh() || r.old(r.View):
		a.Problems = []string{"There is no present reading of the brokers."}
	default:
		a.StopVerdict = rules.CanStop(r.View.Snapshot, int32(id))
	}
	if len(a.Findings) > 0 {
		a.health = ui.Health{Tone: ui.Critical, Label: "No"}
	} else if len(a.Problems) > 0 {
		a.health = ui.Health{Tone: ui.Unknown, Label: "Cannot tell"}
	}
	return a
}

// quorumFacts has a line for each controller, or one that says why there is none.
func (r *Request) quorumFacts() (facts []fact) {
	q := r.View.Snapshot.Quorum
	if q == nil || q.Refusal != "" {
		return []fact{{"Not known", rules.WhyNoQuorum(q)}}
	}
	for _, v := range q.Voters {
		text := "In step"
		switch {
		case v.ID == q.Leader:
			text = fmt.Sprintf("Leads, in epoch %d", q.Epoch)
		case v.Behind < 0:
			text = "Down or behind"
		case !v.InStep():
			text = "Down or behind, for " + words.Duration(v.Behind)
		}
		facts = append(facts, fact{fmt.Sprint("Controller ", v.ID), text})
	}
	return append(facts, fact{"Can lose", words.Number(max(q.Spare(), 0)) + " more"}, fact{"Read", r.ago(q.At) + " ago"})
}

// balanceFacts say how evenly the brokers share the work.
func (r *Request) balanceFacts(rows []*brokerRow) []fact {
	var racks []string
	var leads, used []float64
	var displaced int
	for _, b := range rows {
		if b.health.Tone == ui.Notice && len(rows) > 1 { // fenced, with no replicas
			continue
		}
		if b.Rack != "" && !slices.Contains(racks, b.Rack) {
			racks = append(racks, b.Rack)
		}
		leads, displaced = append(leads, float64(b.leads)), displaced+max(b.preferred-b.leads, 0)
		for _, d := range b.disks {
			if d.Total > 0 && d.Free >= 0 {
				used = append(used, 1-float64(d.Free)/float64(d.Total))
			}
		}
	}
	leadership := "From " + words.Amount(slices.Min(leads)) + " to " + words.Amount(slices.Max(leads)) + " partitions a broker"
	if displaced > 0 {
		leadership += ". At least " + words.Number(displaced) + " are not on their preferred one"
	}
	facts := []fact{{"Leadership", leadership}, {"Disks", ""}, {"Racks", "None is named"}, {"Reassignment", "None"}}
	if len(used) > 0 {
		facts[1].text = "From " + words.Share(slices.Min(used)) + " to " + words.Share(slices.Max(used)) + " full"
	}
	if len(racks) > 0 {
		facts[2].text = words.Names(racks, 6)
	}
	if r.View.Snapshot.Reassignment == nil {
		facts[3].text = "Not known"
	} else if r.View.Moving.Partitions > 0 {
		facts[3].text = r.View.Moving.Progress()
	}
	return facts
}
