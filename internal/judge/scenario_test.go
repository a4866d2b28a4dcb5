package judge_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// TestScenarios plays each file in testdata. testdata/README.md has their language.
// After a change to a rule, run it with -rewrite, and read the diff.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata/scenarios", func(t *testing.T, path string) {
		s := &scenario{}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s.t = t
			s.out.Reset()
			for line := range strings.Lines(d.Input) {
				if fields := strings.Fields(strings.Split(line, "#")[0]); len(fields) > 0 {
					s.step(fields[0], fields[1:])
				}
			}
			return s.out.String()
		})
	})
}

type scenario struct {
	t       *testing.T
	w       *world
	foghorn *watcher
	open    []finding.Finding
	out     strings.Builder
}

// arguments are a step's words: KEY=VALUE, or a value alone, whose key is "".
type arguments map[string]string

func (a arguments) number(key string, usual int) int {
	return must(strconv.Atoi(cmp.Or(a[key], strconv.Itoa(usual))))
}

func (a arguments) fraction(key string) float64 {
	return must(strconv.ParseFloat(cmp.Or(a[key], "0"), 64))
}

func (a arguments) duration(key string, usual time.Duration) time.Duration {
	return must(time.ParseDuration(cmp.Or(a[key], usual.String())))
}

func (s *scenario) step(name string, words []string) {
	args := make(arguments)
	for _, word := range words {
		if key, value, named := strings.Cut(word, "="); named {
			args[key] = value
		} else {
			args[""] = word
		}
	}
	if !s.changeCluster(name, args) && !s.changeApp(name, args) && !s.changeFoghorn(name, args) {
		s.t.Fatalf("%q is no step", name)
	}
}

func (s *scenario) changeCluster(name string, args arguments) bool {
	w := s.w
	switch name {
	case "cluster":
		s.w = newWorld(1, args.number("partitions", 1))
		s.w.newProtocol = args["protocol"] == "consumer"
		s.w.app = app{clientID: "consumer-billing-1", commits: "poll", limit: 5 * time.Minute, batch: 500, record: 10 * time.Millisecond, members: 1}
		s.foghorn, s.open = newWatcher(s.t, s.w), nil
		if args["offsets-topic"] == "denied" {
			s.foghorn.log = logDenied
		}
	case "traffic":
		w.produceHot(args.fraction(""), args.number("partitions", len(w.logs)), args.fraction("hot"))
	case "slow-record":
		w.writeSlow(args.duration("", 0))
	case "burst":
		w.write(args.number("partition", 0), args.number("", 0), false)
	case "poison":
		w.write(0, 1, true)
	case "unpoison":
		for i := range w.logs[0] {
			w.logs[0][i].poison = false
		}
	case "expire":
		w.starts[0] = int64(len(w.logs[0]))
	case "compact":
		w.compact()
	case "wait":
		s.wait(args.duration("", 0))
	default:
		return false
	}
	return true
}

func (s *scenario) changeApp(name string, args arguments) bool {
	w := s.w
	switch name {
	case "deploy":
		a := &w.app
		a.clientID, a.commits = cmp.Or(args["client-id"], a.clientID), cmp.Or(args["commits"], a.commits)
		a.limit, a.record = args.duration("limit", a.limit), args.duration("record", a.record)
		a.batch, a.members = args.number("batch", a.batch), args.number("members", a.members)
		a.cost, a.every = args.duration("cost", a.cost), args.duration("every", a.every)
		a.handler = strings.TrimPrefix(cmp.Or(args["handler"], a.handler), "blocking")
		a.latest = a.latest || args["reset"] == "latest"
		w.stop()
		w.deploy()
	case "stop":
		w.stop()
	case "kill":
		w.processes[0].kill()
	case "join":
		w.launch(fmt.Sprint("10.0.1.", len(w.processes)))
	case "leave":
		w.processes[len(w.processes)-1].stop()
	case "slow":
		for _, p := range w.processes[:args.number("members", len(w.processes))] {
			p.record, p.cost = args.duration("", p.record), args.duration("cost", p.cost)
		}
	case "pause", "resume":
		for _, p := range w.processes {
			p.paused = name == "pause"
			p.poll()
		}
	default:
		return false
	}
	return true
}

func (s *scenario) changeFoghorn(name string, args arguments) bool {
	f := s.foghorn
	switch name {
	case "serve":
		f.start()
		s.noteChanges()
	case "quit":
		f.stop()
	case "state":
		f.settings["billing"] = cluster.GroupSettings{
			MaxPollRecords: args.number("batch", 0),
			PollLimit:      args.duration("limit", 0),
			Handler:        client.Handler(args["handler"]),
			CommitsEvery:   args.duration("commits-every", 0),
			MaxLag:         args.duration("max-lag", 0),
		}
	case "unreachable", "reachable":
		f.cutOff = name == "unreachable"
	case "show":
		s.show(f.view, args[""])
	case "check":
		cold := newWatcher(s.t, s.w)
		cold.start()
		s.show(cold.view, args[""])
	default:
		return false
	}
	return true
}

func (s *scenario) wait(d time.Duration) { s.foghorn.watch(d, s.noteChanges) }

func (s *scenario) say(format string, args ...any) { fmt.Fprintf(&s.out, format+"\n", args...) }

func clock(at time.Time) string {
	d := at.Sub(epoch)
	return fmt.Sprintf("%d:%02d:%02d", int(d.Hours()), int(d.Minutes())%60, int(d.Seconds())%60)
}

func (s *scenario) noteChanges() {
	opened, cleared := finding.Changes(s.open, s.foghorn.view.Findings)
	for _, f := range cleared {
		s.say("%s cleared %s", clock(s.w.now), f.Code)
	}
	for _, f := range opened {
		s.say("%s %s %s", clock(s.w.now), f.Severity, f.Code)
	}
	s.open = s.foghorn.view.Findings
}

// show writes one part of a view. Without a name, that is its findings in full.
func (s *scenario) show(v *view.View, part string) {
	g := v.Group("billing")
	switch part {
	case "timeline":
		for _, d := range g.Evictions.Departures {
			verdict := d.Outcome()
			if d.Removal != "" {
				verdict = "removed"
			}
			s.say("%s to %s %s %s: %s", clock(d.Joined), clock(d.At), d.Member.ID, verdict, d.Reason.Text())
		}
	case "changes":
		for _, c := range v.Changes {
			s.say("%s %s: %s", clock(c.At), c.Kind, c.Text)
		}
	case "damage":
		for _, f := range g.Findings {
			s.say("%s: %s", f.Code, strings.Join(f.Damage(finding.FewRanges), " "))
		}
	case "count":
		s.say("evictions: %d", g.Evictions.Total)
	case "client":
		s.say("%s, with a limit of %s and a batch of %d", g.Pace.Client.Title(), g.Pace.Limit.Value, g.Pace.Batch.Records)
	case "causes":
		for _, f := range g.Findings {
			s.say("%s %s: %v; first, %s", f.Severity, f.Code, f.Causes, firstStep(f.Steps[0]))
		}
	case "members":
		s.say("members: %d at work, %d to keep up, %d to catch up", g.Capacity.Working, g.Capacity.KeepUp.Value, g.Capacity.CatchUp.Value)
	case "outlook":
		outlook := [...]string{"no outlook", "keeping up", "catching up", "never catches up", "level"}[g.Lag.CatchUp.Outlook]
		s.say("%s, at %.0f records a second (known: %t)", outlook, g.Lag.Out.Value, g.Lag.Out.Known)
	case "checks":
		for _, c := range v.Checks {
			if strings.Contains(c.Text, "billing") {
				s.say("%s: %s", c.Status, c.Text)
			}
		}
	default:
		s.showFindings(g.Findings)
	}
}

func (s *scenario) showFindings(findings []finding.Finding) {
	if len(findings) == 0 {
		s.say("no findings")
	}
	for _, f := range findings {
		s.say("%s %s, %s, since %s", f.Severity, f.Code, f.Confidence, clock(f.Since))
		if !f.Seen.IsZero() {
			s.say("  last seen at %s", clock(f.Seen))
		}
		s.say("  %s", f.Summary)
		for _, line := range append(slices.Clone(f.Evidence), f.Consequence) {
			s.say("  - %s", line)
		}
		for _, e := range f.Explanations {
			s.say("  ? %s", e)
		}
		for i, step := range f.Steps {
			s.say("  %d. %s", i+1, step.Text)
			for line := range strings.Lines(step.Paste) {
				s.say("       %s", strings.TrimSuffix(line, "\n"))
			}
		}
	}
}
