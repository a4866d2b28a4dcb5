package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// ConnectorFailed is a Kafka Connect connector, or one of its tasks, that has stopped with an error.
var ConnectorFailed = &Rule{
	Code:        "connector-failed",
	Severity:    finding.Warning,
	Explains:    effectsOfStop,
	Lingers:     time.Minute, // a task that is restarted runs for a moment before it meets the same fault
	Consequence: "Connect restarts nothing that has failed.",
	Manual: Manual{
		Section: TheCluster,
		Text: "[Kafka Connect](connect.md) says that a connector or a task has failed. It is critical if no task runs. " +
			"A sink's finding is on its group, and then takes the place of `no-consumers` and the group's findings about lag.",
		Evidence: "the task, its worker and its error.",
		Causes:   "`crash`.",
		Remedy:   "mend what the error names, and restart the task.",
		Clears:   "a minute after it runs again, or is paused, stopped or deleted.",
	},
	Group: sinkFailed, ScrapedGroup: sinkFailed,
	Cluster: connectorFailed, ScrapedCluster: connectorFailed,
}

func sinkFailed(g *Group) Answer {
	c, awaited := g.Whole.Connect, g.Whole.Connect == nil && g.Whole.HasConnect
	if g.open != nil && (awaited || c != nil && undecided(c, g.open.Facts.Connector)) {
		return unknown("")
	}
	if c == nil {
		return moot
	}
	i := slices.IndexFunc(c.Connectors, func(k cluster.Connector) bool { return k.Group == g.Name && g.Name != "" && failed(k) })
	if i < 0 {
		return moot
	}
	answer := found(describeConnector(&c.Connectors[i]))
	answer.aside = answer.findings[0].Severity != finding.Critical
	return answer
}

// connectorFailed finds those that have no group for it to be shown on.
func connectorFailed(c *Cluster) (answer Answer) {
	if c.Connect == nil {
		if c.HasConnect {
			return unknown("Connectors: Kafka Connect has not answered yet.")
		}
		return moot
	}
	answer = fineBecause("None of %s has failed.", words.Count(len(c.Connect.Connectors), "connector"))
	for i := range c.Connect.Connectors {
		k := &c.Connect.Connectors[i]
		if !failed(*k) {
			continue
		}
		answer.note = ""
		subject := "connector " + k.Name
		groupAway := k.Group != "" && c.Snapshot != nil && c.Snapshot.GroupsPartial && c.openAbout(subject) == nil
		if g := c.Group(k.Group); (g == nil || k.Group == "") && !groupAway {
			f := describeConnector(k)
			f.Subject = subject
			answer.findings = append(answer.findings, *f)
		}
	}
	if i := slices.IndexFunc(c.Connect.Workers, func(w cluster.Worker) bool { return w.Problem != "" }); i >= 0 {
		w := c.Connect.Workers[i]
		answer.status, answer.note = isUnknown, fmt.Sprintf("The connectors at %s: %s.", words.Code(w.Address), words.Plain(w.Problem))
	}
	// Only what cannot be seen is kept open, so that one worker that is away holds no other's finding.
	answer.settled = func(f *finding.Finding) bool { return !undecided(c.Connect, f.Facts.Connector) }
	if answer.status != isUnknown && slices.ContainsFunc(c.open, func(e entry) bool { return !answer.settled(&e.Finding) }) {
		answer.status, answer.note = isUnknown, ""
	}
	return answer
}

func failed(k cluster.Connector) bool { return slices.ContainsFunc(k.Tasks, cluster.Task.Failed) }

// undecided reports whether a connector that had failed cannot be seen, or is between workers.
func undecided(c *cluster.Connect, name string) bool {
	k := c.Connector(name)
	if k == nil {
		return !c.Whole()
	}
	return !failed(*k) && slices.ContainsFunc(k.Tasks, cluster.Task.Moving)
}

func describeConnector(k *cluster.Connector) *finding.Finding {
	const mostErrors = 3
	f := &finding.Finding{Severity: finding.Critical, Facts: finding.Facts{Connector: k.Name}}
	var errors []string
	tasks := 0
	for _, t := range k.Tasks {
		who := "The connector"
		if t.Number != cluster.Itself {
			who = fmt.Sprint("Task ", t.Number)
		}
		switch {
		case t.Failed():
			if text := errorOf(t); len(errors) < mostErrors && !slices.Contains(errors, text) {
				errors = append(errors, text)
				f.Evidence = append(f.Evidence, fmt.Sprintf("%s failed on worker %s, with %s.", who, words.Code(cmp.Or(t.Worker, "unknown")), text))
			}
			if t.Number != cluster.Itself {
				tasks++
			}
		case t.Number != cluster.Itself:
			f.Severity = finding.Warning
		}
	}
	f.Summary = "Connector " + words.Code(k.Name) + " has failed."
	if tasks > 0 {
		f.Summary = fmt.Sprintf("Connector %s has failed in %d of %s.", words.Code(k.Name), tasks, words.Count(len(k.Tasks)-1, "task"))
	}
	f.Explain(finding.Explanation{Cause: finding.Crash, Text: "Connect stopped it at an error. The worker's log has all of that."})
	f.Steps = []finding.Step{{
		Text:  "Mend what the error names. Then restart what has failed, with a worker's address in `CONNECT_URL`.",
		Paste: `curl -X POST "$CONNECT_URL"` + words.Shell("/connectors/"+words.PathSegment(k.Name)+"/restart?includeTasks=true&onlyFailed=true"),
	}}
	return f
}

func errorOf(t cluster.Task) string {
	switch {
	case t.Error == "":
		return "no error given"
	case t.Cause == "":
		return words.Code(t.Error)
	}
	return words.Code(t.Error) + ", caused by " + words.Code(t.Cause)
}
